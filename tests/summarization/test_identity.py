"""Which video is this?"""

import json
from pathlib import Path

import numpy as np
import pytest

import vsbench
from groups import annotation_rows, longer, random_group, standard_groups, write_groups
from vsbench import UserError
from vsbench.core.benchmark import open_benchmark
from vsbench.summarization.datasets.catalog import CATALOG
from vsbench.summarization.datasets.identity import TOLERANCE, Evidence, identify
from vsbench.summarization.datasets.tvsum_annotations import match_annotations

SUMME = CATALOG["summe"].videos


def summe(**changes):
    return {key: Evidence(frames=video.frames) for key, video in SUMME.items()} | changes


def judge(protocol, data, splits=None):
    source = open_benchmark(protocol, data, splits)
    return source.task.judge(source.protocol, source.path)


@pytest.mark.parametrize("offset", range(-TOLERANCE, TOLERANCE + 1))
@pytest.mark.parametrize("dataset", CATALOG)
def test_lengths_identify_a_file_in_any_order(dataset, offset):
    videos = CATALOG[dataset].videos
    groups = {key: f"video_{n}" for n, key in enumerate(reversed(videos))}
    evidence = {group: Evidence(frames=videos[key].frames + offset) for key, group in groups.items()}
    assert identify("a.h5", evidence, dataset).groups == groups


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"video_2": Evidence(frames=4729 + TOLERANCE + 1)}, "video_2 has 4735 frames"),
        ({"video_2": Evidence(("videos/Scuba.mp4",), 4729)}, "named as 'Scuba', which has 2221"),
        ({"video_4": Evidence(("Bike Polo", "Playing on water slide"), 3064)}, "could be"),
        ({"video_4": Evidence(("bike_polo",), 3064), "video_16": Evidence(("Bike Polo",), 3065)}, "both"),
        ({"video_4": Evidence(frames=3065), "video_16": Evidence(frames=3064)}, "too alike"),
        (dict.fromkeys(SUMME, Evidence()), "Nothing says"),
    ],
)
def test_conflicting_or_thin_evidence_is_refused(changes, message):
    with pytest.raises(UserError, match=message):
        identify("a.h5", summe(**changes), "summe")
    assert not identify("a.h5", summe(**changes)).dataset


def test_a_name_settles_what_lengths_cannot():
    groups = summe(video_4=Evidence(("Playing on water slide",), 3064), video_16=Evidence(frames=3065))
    assert identify("a.h5", groups, "summe").groups["video_16"] == "video_4"


def test_video_files_are_found_by_name_or_by_a_unique_length():
    index = identify("a.h5", summe(), "summe")
    assert index.find("Bike Polo", 3065) == index.find("video_4", 3065) == "video_4"
    assert (index.find("clip", 4494 + TOLERANCE), index.find("clip", 3066)) == ("video_1", None)
    with pytest.raises(UserError, match="named as 'Scuba'"):
        index.find("Scuba", 4494)
    own = identify("a.h5", {f"video_{n + 1}": Evidence((f"video_{n}",), 100) for n in range(2)})
    assert own.find("video_1", 100) == "video_2"


def test_names_are_shown_without_an_annotation_file(own):
    write_groups("a.h5", standard_groups("tvsum"))
    assert judge("tvsum-5fold", "a.h5").name("video_5") == "When to Replace Your Tires GMC"
    assert judge(own, None).name("video_5") == "video_5"


@pytest.mark.parametrize(
    ("name", "path", "numbering", "expected"),
    [
        ("a.json", "", "", "both readings"),
        ("a.json", "SumMe/", "", "both readings"),
        ("a.json", "", "file", "video_25"),
        ("a.json", "", "standard", "video_1"),
        ("a.json", "data/mine.h5/", "", "video_25"),
        ("a.json", "../eccv16_dataset_summe_google_pool5.h5/", "", "video_1"),
        ("a.json", "../eccv16_dataset_tvsum_google_pool5.h5/", "", "is for TVSum"),
        ("a.json", "datasets/OVP/mine.h5/", "", "is for OVP"),
        ("tvsum_splits.json", "", "standard", "is for TVSum"),
    ],
)
def test_the_numbers_in_a_split(name, path, numbering, expected):
    write_groups("mine.h5", dict(zip(reversed(SUMME), standard_groups("summe").values(), strict=True)))
    Path(name).write_text(json.dumps([{"train_keys": [f"{path}video_2"], "test_keys": [f"{path}video_1"]}]))
    Path("p.toml").write_text('extends = "summe-5fold"\n' + f'numbering = "{numbering}"' * bool(numbering))
    if expected in SUMME:
        assert judge("p.toml", "mine.h5", name).tests == [[expected]]
    else:
        with pytest.raises(UserError, match=expected):
            judge("p.toml", "mine.h5", name)


@pytest.mark.parametrize(
    ("ids", "tau", "noted"),
    [(("Market", "harbour"), 1, False), (("market", "?"), 1, False), (("a", "b"), 0, True)],
)
def test_annotations_of_equally_long_videos(ids, tau, noted):
    rng = np.random.default_rng(0)
    groups = {name: random_group(rng, 600) for name in ("market", "harbour")}
    liking = {name: group.pop("user_scores")[:1] for name, group in groups.items()}
    write_groups("pair.h5", groups)
    Path("pair.toml").write_text("folds = 2")
    Path("ydata-anno.tsv").write_text(annotation_rows(dict(zip(ids, liking.values(), strict=True))))
    found = judge("pair.toml", "pair.h5")
    assert found.case("market", liking["market"][0] / 5).ranks[0] == pytest.approx(
        tau, abs=0.4 * noted + 1e-6
    )
    assert any("taken in order" in note for note in found.notes) == noted


def test_annotations_that_count_from_zero_are_not_shifted():
    index = identify("a.h5", {f"video_{n}": Evidence(frames=600) for n in (1, 2)})
    keys, notes = match_annotations({f"video_{n}": np.ones((1, 600)) for n in (0, 1)}, index)
    assert keys == {"video_0": "video_1", "video_1": "video_2"}
    assert "taken in order" in notes[0]


def test_renaming_and_reordering_never_changes_a_figure():
    """Each draw gives the groups, the split, the annotations and the predictions names of their own."""
    rng, groups = np.random.default_rng(0), standard_groups("summe")
    liking = {key: group.pop("user_scores")[:1] for key, group in groups.items()}
    scores = {key: rng.random(len(group["picks"])) for key, group in groups.items()}
    tested = ["video_1", "video_4", "video_9", "video_16"]  # two of which differ by one frame

    def shuffled(mapping):
        return {key: mapping[key] for key in rng.permutation(list(mapping)).tolist()}

    def figures(protocol, named, group_of, label_of, offsets):
        extra = {key: {"video_name": SUMME[key].name} if named else {} for key in groups}
        write_groups("d.h5", {group_of[k]: longer(g, offsets[k]) | extra[k] for k, g in groups.items()})
        Path("ydata-anno.tsv").write_text(
            annotation_rows({label_of[k]: v for k, v in shuffled(liking).items()})
        )
        split = {"train_keys": [k for k in groups if k not in tested], "test_keys": tested}
        Path("s.json").write_text(json.dumps([{p: [label_of[k] for k in keys] for p, keys in split.items()}]))
        Path("p.toml").write_text(protocol)
        table = vsbench.evaluate({label_of[k]: scores[k] for k in tested}, "p.toml", "d.h5", splits="s.json")
        return np.sort(table.tau)

    same = {key: key for key in groups}
    titles = {key: f"{video.name.replace('_', ' ')}.mp4" for key, video in SUMME.items()}
    expected, accepted = figures("", False, same, same, dict.fromkeys(groups, 0)), 0
    for _ in range(40):
        order = list(enumerate(shuffled(groups)))
        numbered = [{key: f"video_{n + first}" for n, key in order} for first in (0, 1)]
        group_of = rng.choice([same, titles, *numbered, {key: f"clip {n}" for n, key in order}])
        spread = rng.choice([0, 0, 2])
        offsets = dict(zip(groups, rng.integers(3) + rng.integers(-spread, spread + 1, 25), strict=True))
        protocol, label_of = rng.choice(["", 'dataset = "summe"']), rng.choice([group_of, group_of, titles])
        try:
            found = figures(protocol, rng.random() < 0.5, group_of, label_of, offsets)
        except UserError:
            continue
        assert found == pytest.approx(expected)
        accepted += 1
    assert accepted >= 25
