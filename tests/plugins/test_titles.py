"""The titles task, through the same commands as summaries."""

import json
from pathlib import Path

import h5py
import numpy as np
import pytest
from PIL import Image
from rouge_score.rouge_scorer import RougeScorer

import vsbench
from clips import write_clip
from vsbench_tcr.config import PAPER
from vsbench_tcr.demo import write_demo
from vsbench_tcr.rouge import rouge
from vsbench_tcr.talks import read_folder
from vsbench_tcr.titling import read_transcript

SMALL = ["--set=model=tiny", "--set=epochs=1", "--set=max_title=4"]


@pytest.fixture
def folder():
    write_demo(Path("talks"), train=16, others=4)
    return Path("talks")


def test_rouge_is_the_librarys_in_english_and_keeps_other_scripts():
    truth, title = "Learning to rank: 3 stories, isn't it?", "a story of learned ranking isn't 3"
    expected = RougeScorer(["rouge1", "rouge2", "rougeL"], use_stemmer=True).score(truth, title)
    assert rouge(truth, title) == pytest.approx(
        {name: 100 * each.fmeasure for name, each in expected.items()}
    )
    assert rouge("今天天气", "今天下雨") == pytest.approx({"rouge1": 50, "rouge2": 100 / 3, "rougeL": 50})
    assert rouge("Привет, мир", "привет всем")["rouge1"] == rouge("नमस्ते दुनिया", "नमस्ते भारत")["rouge1"] == 50


def test_test_titles_never_reach_the_method(folder):
    dataset = read_folder(folder)
    fold = dataset.folds[0]
    assert all(dataset.items[key].title for key in fold.train + fold.validation)
    assert [dataset.items[key].title for key in fold.test] == [None] * 4


def test_the_demo_runs_resumes_compares_and_exports(cli):
    command = ["run", "tcr", "--protocol", "titles-demo"]
    assert "SYNTHETIC" in cli(*command)[0]
    assert "0 jobs to run" in cli(*command)[1]
    table = vsbench.compare(["tcr", "lead"])
    assert {"rouge1", "rouge2", "rougeL", "cover_accuracy"} <= set(table.columns)
    assert "f_score" not in table
    assert table[["labels", "rank"]].to_numpy().tolist() == [["training", 1], ["none", 2]]
    assert table.attrs["paired"][0]["low"] > 10
    for suffix in ("csv", "json", "md", "tex", "html"):
        cli("compare", "--out", f"board.{suffix}")
        assert "lead" in Path(f"board.{suffix}").read_text()
    assert "true title" in Path("board.html").read_text()

    for path in Path("runs/requests").iterdir():  # as version 0.1.0 stored them
        request = json.loads(path.read_text())
        request["settings"] = {
            name: value for name, value in request["settings"].items() if name not in PAPER
        }
        del request["labels"]
        path.write_text(json.dumps(request))
    stored = vsbench.compare("tcr").iloc[0]
    assert stored.settings.endswith("title_position=after-source frame_score=ranks keep_rounds=all")
    assert stored.labels == "training"


def test_rouge_on_the_titles_that_training_lacks():
    parts = {
        "train": [("Opening  Remarks", "a")],
        "val": [("rivers", "b")],
        "test": [("opening remarks ", "opening remarks"), ("rivers in winter", "rivers in"), ("rivers", "c")],
    }
    for part, samples in parts.items():
        lines = [{"id": text, "title": title, "sentences": [text]} for title, text in samples]
        Path(f"{part}.jsonl").write_text("\n".join(map(json.dumps, lines)))
    row = vsbench.run("lead", "titles", ".", debug=True).iloc[0]
    assert [row.rougeL, row.rougeL_new, row.rouge1_new, row.rouge2_new] == pytest.approx(
        [60, 40, 40, 100 / 3]
    )


def test_text_and_frames_on_real_talks(real):
    settings = {"model": "google/bert_uncased_L-2_H-128_A-2", "epochs": 1, "max_tokens": 96, "max_title": 6}
    settings |= {"threshold": -1, "beam": 2, "keep_rounds": "all"}
    table = vsbench.run("tcr", "titles", real / "titles/talks", settings=settings)
    assert table.chosen_epochs[0] == "2"
    assert "512-d" in table.features[0]
    assert 0 <= table.rougeL[0] <= 100


def test_files_as_windows_saves_them(folder):
    clean = vsbench.run("lead", "titles", folder)
    for path in folder.glob("*.jsonl"):
        path.write_text(path.read_text().replace("\n", "\n\n"), encoding="utf-8-sig", newline="\r\n")
    assert vsbench.compare("lead").rougeL.tolist() == clean.rougeL.tolist()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"id": "x", "title": ', "line 5: not valid JSON"),
        ('{"id": "x", "sentences": []}', "line 5: title"),
        ('{"id": "x", "title": "t", "sentences": "one"}', "line 5: sentences"),
        ('{"id": "test-0", "title": "t", "sentences": []}', "line 5: the id test-0 is there twice"),
        ('{"id": "train-0", "title": "t", "sentences": []}', "both train.jsonl and test.jsonl"),
    ],
)
def test_bad_lines(refused, folder, line, message):
    (folder / "test.jsonl").write_text((folder / "test.jsonl").read_text() + line)
    assert message in refused("run", "lead", "--protocol", "titles", "--data", folder)


TRANSCRIPTS = {
    "a.srt": "1\n00:00:00,000 --> 00:00:01,000\n<i>All about</i>\nrivers. So\n\n"
    "2\n00:00:01,000 --> 00:00:02,000\nwell & then.\n",
    "a.vtt": "WEBVTT\n\nNOTE by me\n\nintro\n00:00.000 --> 00:01.000 align:start\n"
    "<v Ann>All about rivers. So\n\n"
    "NOTE more\n\nsecond\n00:01.000 --> 00:02.000\nwell <00:01.500><c>&amp; then.</c>\n",
    "a.txt": "All about\nrivers.  So well & then.\n\n",
}


@pytest.mark.parametrize("name", TRANSCRIPTS)
def test_transcripts(name):
    Path(name).write_text(TRANSCRIPTS[name], encoding="utf-8-sig", newline="\r\n")
    assert read_transcript(Path(name)) == ("All about rivers.", "So well & then.")


@pytest.mark.parametrize(
    ("cues", "expected"),
    [
        (
            [" \nall<00:00:00.500><c> about</c>", "all about\n ", "all about\nno", "no\n ", "no\nno"],
            "all about|no|no",
        ),
        (["a", "a\nb", "a\nb\nc", "b\nc\nd"], "a|b|c|d"),
        (["no", "no", "all\nabout"], "no|no|all about"),
    ],
)
def test_rolling_captions_give_each_line_once(cues, expected):
    timed = [f"00:00:0{n}.000 --> 00:00:0{n + 1}.000 align:start\n{cue}\n" for n, cue in enumerate(cues)]
    Path("a.vtt").write_text("\n".join(["WEBVTT\nKind: captions\n", *timed]))
    assert "|".join(read_transcript(Path("a.vtt"))) == expected


@pytest.mark.parametrize("part", ["train", "val"])
def test_a_test_sample_that_repeats_another_under_a_new_id(refused, folder, part):
    seen = json.loads((folder / f"{part}.jsonl").read_text().splitlines()[1])
    copy = seen | {"id": "fresh", "sentences": [" ".join(seen["sentences"]).upper()]}
    (folder / "test.jsonl").write_text(json.dumps(copy))
    message = refused("run", "lead", "--protocol", "titles", "--data", folder)
    assert "fresh in test.jsonl" in message
    assert f"repeats {seen['id']} in {part}.jsonl" in message
    (folder / "test.jsonl").write_text(json.dumps(copy | {"sentences": ["Only the title is the same."]}))
    assert read_folder(folder).folds[0].test == ["fresh"]


@pytest.mark.parametrize(("method", "frames"), [("tcr", True), ("tcr", False), ("bert2bert", True)])
def test_the_title_command(cli, refused, folder, method, frames):
    (folder / "features.h5").unlink()
    if frames:
        with h5py.File(folder / "features.h5", "w") as file:
            for line in (folder / "train.jsonl").read_text().splitlines():
                file[json.loads(line)["id"]] = np.random.default_rng(0).random((6, 512))
    cli(
        "train", method, "--data", folder, "--out", "model", *SMALL, *["--backbone=resnet18.a1_in1k"] * frames
    )
    write_clip("talk.mp4", 4, sound=None)
    Path("a.srt").write_text(TRANSCRIPTS["a.srt"])
    out, err = cli("title", "talk.mp4", "--model", "model", "--transcript", "a.srt", "--cover", "cover.jpg")
    assert 1 <= len(out.split()) <= 4
    assert Image.open("cover.jpg").size == (160, 96)
    assert ("without frames, so the cover is the middle" in err) != frames
    assert ("picks no cover" in err) == (method == "bert2bert")
    assert "titles task" in refused("summarize", "talk.mp4", "--model", "model", "--out", "a.json")
    if frames:
        assert cli("title", "talk.mp4", "--model", "model")[0].strip()
    else:
        assert "--transcript" in refused("title", "talk.mp4", "--model", "model")
