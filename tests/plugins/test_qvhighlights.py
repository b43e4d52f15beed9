"""The QVHighlights plugin, on a small synthetic folder in the released layout, and on the real labels."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import vsbench
from vsbench import Checkpoint, Method, Rule, UserError
from vsbench_qvhighlights.metrics import average_precision, hit

TEST, TRAINING = Path("qvh/highlight_val_release.jsonl"), Path("qvh/highlight_train_release.jsonl")
WHERE = "qvhighlights", "qvh"
STEPS = 10


def write_lines(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(each) + "\n" for each in lines))
    return path


def query(qid, source, start):
    first = qid % (STEPS - 2)
    return {
        "qid": qid,
        "query": f"a dog, number {qid}",
        "vid": f"{source:_<11}_{start}.0_{start + 2 * STEPS}.0",
        "duration": 2 * STEPS,
        "relevant_clip_ids": [first, first + 1],
        "saliency_scores": [[4, 4, 1], [2, 4, 0]],
    }


@pytest.fixture
def queries():
    """Six source videos with two clips each. The first clip has two queries."""
    lines = [query(n, f"test{n // 2}", 20 * (n % 2)) for n in range(12)] + [query(12, "test0", 0)]
    write_lines(TEST, lines)
    return lines


@pytest.fixture
def clips(queries):
    """Features for those clips, for four labelled training clips, and for one with no label."""
    others = [query(20 + n, f"train{n}", 0) for n in range(5)]
    write_lines(TRAINING, others[:4])
    vids, rng = sorted({each["vid"] for each in queries + others}), np.random.default_rng(0)
    Path("qvh/features").mkdir()
    for vid in vids:
        np.savez(f"qvh/features/{vid}.npz", features=rng.random((STEPS, 8), np.float32))
    return vids


def predictions(queries, **more):
    rng = np.random.default_rng(0)
    lines = [
        {"qid": q["qid"], "pred_saliency_scores": rng.normal(size=STEPS).tolist(), **more} for q in queries
    ]
    return write_lines(Path("theirs.jsonl"), lines)


@given(st.integers(0, 10**6), st.integers(1, 12), st.integers(1, 12))
def test_average_precision_follows_its_definition(seed, steps, length):
    rng = np.random.default_rng(seed)
    sets, positive = rng.integers(-2, 3, (2, length)), rng.random((3, steps)) < rng.random((3, 1))

    def plain(scores, truth):
        scores = np.append(scores, np.zeros(steps))[:steps]
        curve = [(truth[scores >= at].sum(), truth[scores >= at].mean()) for at in np.unique(scores)]
        recalls = {found for found, _ in curve} - {0}
        return np.mean([max(p for found, p in curve if found >= recall) for recall in recalls] or [0])

    wanted = [100 * np.mean([plain(scores, truth) for truth in positive]) for scores in sets]
    assert average_precision(sets, positive) == pytest.approx(wanted)


def test_a_hit_is_the_first_top_step_before_any_padding():
    positive = np.array([[False, False, True], [False, True, False]])
    scores = [[0, 1, 0], [1, 1, 0], [-2, -1], [0, 0, 0, 1]]
    assert [hit(np.array(each), positive) for each in scores] == [100, 0, 100, 0]


def test_the_published_rows_and_the_references_have_their_known_figures(real):
    where = "qvhighlights", real / "qvhighlights"
    for name, wanted in {"moment_detr": [35.65, 55.55], "qd_detr": [39.49, 64.13]}.items():
        row = vsbench.score(where[1] / f"predictions/{name}.jsonl", name, *where).iloc[0]
        assert [row.hl_map, row.hit1] == pytest.approx(wanted, abs=0.01)
    table = vsbench.compare(["early", "random", "qd_detr"], published=True).set_index("method")
    assert table.hl_map["early"] == pytest.approx(21.55, abs=0.01)
    assert table.hl_map["random"] == pytest.approx(15.4, abs=0.3)
    assert table.hl_map_sd["random"] < 0.5  # clips of one length get noise of their own
    assert (table.kind["QD-DETR"], table.departures["early"]) == ("quoted", "")


def test_scores_need_no_features_and_stay_when_those_come(queries, request, refused):
    before = vsbench.score(predictions(queries), "theirs", *WHERE).iloc[0]
    assert "data extract" in refused("run", "contrastive", "--protocol", WHERE[0], "--data", "qvh")
    request.getfixturevalue("clips")
    vsbench.run("contrastive", *WHERE, debug=True)
    table = vsbench.compare(published=True, out="board.html").set_index("method")
    assert {*table.index} == {"theirs", "contrastive", "random", "constant", "position", "early"}
    assert table.hl_map["theirs"] == before.hl_map
    assert {*table.table} == {"qvhighlights (NOT STANDARD: other labels), on features (8-d)"}
    assert "Each row's prediction for 12" in Path("board.html").read_text()


def test_clips_of_one_source_video_are_one_unit(queries):
    row = vsbench.score(predictions(queries), "theirs", *WHERE).iloc[0]
    each = vsbench.compare("theirs", per_video=True)
    sources = each.groupby(each.name.str[:11]).hl_map
    shares = sources.size() / len(each)
    error = np.sqrt(((sources.mean() - row.hl_map) ** 2 * shares**2 / (1 - shares)).sum())
    assert (len(each), len(shares), row.hl_map) == (13, 6, pytest.approx(each.hl_map.mean()))
    assert row.hl_map_high - row.hl_map == pytest.approx(
        error * stats.t.ppf(0.975, 1 / (shares**2).sum() - 1)
    )


def test_a_file_that_repeats_the_query_ranks_apart(queries):
    path = predictions(queries, query="a dog")
    assert vsbench.score(path, "theirs", *WHERE).inputs[0] == "query"
    assert vsbench.score(path, "other", *WHERE, query=False).inputs[0] == ""


@pytest.mark.parametrize("suffix", [".h5", ".csv"])
def test_an_export_and_evaluate_give_the_row_s_figures(queries, suffix):
    short = [{"qid": each["qid"], "pred_saliency_scores": [-3, -1, -2]} for each in queries]
    row = vsbench.score(write_lines(Path("theirs.jsonl"), short), "theirs", *WHERE)
    again = vsbench.score(vsbench.export("theirs", f"row{suffix}"), "again", *WHERE)
    direct = vsbench.evaluate({each["qid"]: each["pred_saliency_scores"] for each in short}, *WHERE)
    for metric in ("hl_map", "hit1"):
        assert again[metric][0] == row[metric][0] == pytest.approx(direct[metric].mean())
        assert row[metric][0] > 0


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda lines: lines[1:], "no scores for 1 queries, such as the qid 0"),
        (lambda lines: lines + lines[:1], "qid 0 is there twice"),
        (lambda lines: [lines[0] | {"vid": "other"}, *lines[1:]], "qid 0 is on other"),
        (lambda lines: [*lines[:2], {"qid": 2}], "line 3: pred_saliency_scores: Field required"),
        (lambda lines: [lines[0] | {"pred_saliency_scores": [1e99]}, *lines[1:]], "NaN or infinity"),
    ],
)
def test_faulty_predictions_are_refused_by_name(queries, change, cause):
    lines = list(map(json.loads, predictions(queries).read_text().splitlines()))
    with pytest.raises(UserError, match=cause):
        vsbench.score(write_lines(Path("theirs.jsonl"), change(lines)), "theirs", *WHERE)
    assert not Path("runs").exists()


def test_faulty_data_is_refused_by_name(queries, clips):
    def problem():
        return vsbench.check_dataset("qvh")[0][0]

    assert vsbench.check_dataset("qvh")[0] == []
    first, last = (Path(f"qvh/features/{clips[at]}.npz") for at in (0, -1))
    last.write_bytes(first.read_bytes())
    assert "copy" in problem()
    with pytest.raises(UserError, match="holds a video twice"):
        vsbench.run("contrastive", *WHERE)
    for features, cause in [(np.full((STEPS, 8), np.nan), "finite"), (np.ones((STEPS, 9)), "another width")]:
        np.savez(last, features=features)
        assert last.name in problem()
        assert cause in problem()
    last.unlink()
    first.unlink()
    assert f"lacks {first.name}" in problem()
    write_lines(TEST, [*queries, query(13, "late", 0) | {"relevant_clip_ids": [9, 10]}])
    assert "line 14: `relevant_clip_ids`" in problem()


def test_only_untested_clips_train_and_labels_reach_only_a_supervised_method(clips):
    def fit(train, config, context):
        about = {"train": len(train), "validation": len(context.validation), "labels": len(context.labels)}
        about["top"] = max((each.max() for each in context.labels), default=0)
        about["shots"] = len(train[0].shots)
        yield Checkpoint(lambda video: video.features[:, 0], about, {"w": np.ones(1)})

    def seen(method, protocol):
        vsbench.run(method, protocol, "qvh", seeds=1)
        return dict(vsbench.curves(method.name)[["curve", "value"]].values[:5])

    Path("held.toml").write_text('extends = "qvhighlights"\nvalidation = 0.25\n')
    taught = Method("taught", fit, supervised=True, select=Rule("validation"))
    assert seen(Method("plain", fit), WHERE[0]) == {
        "train": 5,
        "validation": 0,
        "labels": 0,
        "top": 0,
        "shots": 4,
    }
    assert seen(taught, "held.toml") == {"train": 3, "validation": 1, "labels": 3, "top": 0.75, "shots": 4}
    model = vsbench.train("trsum-plus", "qvh", "model.safetensors", backbone="mine")
    assert model(vsbench.load_dataset(*WHERE).items["0"]).shape == (STEPS,)


def test_edited_features_outdate_a_row(clips):
    vsbench.run("contrastive", *WHERE, debug=True)
    np.savez(f"qvh/features/{clips[0]}.npz", features=np.eye(STEPS, 8))
    assert "changed" in vsbench.compare("contrastive").notes[0]


def test_queries_captions_and_streams_reach_each_item(queries, clips):
    for vid in clips:
        write_lines(Path(f"captions/{vid}.jsonl"), [{"description": f"{vid} {n}"} for n in range(STEPS - 1)])
    options = {"captions": "captions", "query": True, "streams": {"more": "qvh/features"}}
    items = vsbench.load_dataset(*WHERE, **options).items
    assert [items[key].query for key in ("0", "12", clips[-1])] == ["a dog, number 0", "a dog, number 12", ""]
    assert items["12"].captions[-2:] == (f"{queries[0]['vid']} {STEPS - 2}",) * 2
    assert np.array_equal(items["3"].streams["more"], items["3"].features)
    write_lines(Path(f"captions/{clips[0]}.jsonl"), [{"description": "a dog"}])
    with pytest.raises(UserError, match=f"1 steps for {clips[0]}"):
        vsbench.load_dataset(*WHERE, **options)


def test_an_outside_program_runs_on_it(clips):
    Path("theirs.py").write_text(
        "import h5py, json, sys\n"
        "data, (split,) = h5py.File(sys.argv[1]), json.load(open(sys.argv[2]))\n"
        "scores = {key: data[key]['features'][:, 0].tolist() for key in split['test_keys']}\n"
        "json.dump(scores, open(sys.argv[3] + '/scores.json', 'w'))\n"
    )
    command = [sys.executable, "theirs.py", "{data}", "{splits}", "{out}"]
    scores = {key: video.features[:, 0] for key, video in vsbench.load_dataset(*WHERE).items.items()}
    wanted = vsbench.evaluate(scores, *WHERE).hl_map.mean()
    assert vsbench.run("theirs", *WHERE, command=command, seeds=1).hl_map[0] == pytest.approx(wanted)


def test_a_folder_of_captions_becomes_a_folder_of_features(queries, monkeypatch):
    pytest.importorskip("sentence_transformers")
    from tiny_models import save_sentence_model
    from vsbench.media.sentences import SentenceModel

    model, texts = save_sentence_model("text"), ["a dog", "a cat runs"] * (STEPS // 2)
    for vid in {each["vid"] for each in queries}:
        write_lines(Path(f"captions/{vid}.jsonl"), [{"description": each} for each in texts])
    options = {"captions": "captions", "out": "qvh/features", "precision": "float32"}
    vsbench.extract(backbone="text", **options)
    dataset = vsbench.load_dataset(*WHERE)
    assert dataset.features == "text (8-d)"
    assert dataset.items["0"].features == pytest.approx(
        model.encode(texts, normalize_embeddings=True), abs=1e-5
    )
    monkeypatch.delattr(SentenceModel, "embed")
    vsbench.extract(backbone="text", **options)  # nothing is left to do
    with pytest.raises(UserError, match="holds other features"):
        vsbench.extract(backbone="another", **options)
