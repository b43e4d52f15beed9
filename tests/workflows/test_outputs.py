"""No command overwrites an input, a dataset, or a file of another kind than it writes."""

import json
import shutil
from pathlib import Path

import pytest

import vsbench
from vsbench.io.outputs import KINDS, check_output

WRITERS = {
    "a leaderboard": (lambda out: vsbench.compare("trsum-plus", out=out), ".csv .json .md .tex .html"),
    "a paper's table": (lambda out: vsbench.table("trsum-plus", out=out), ".csv .md .tex"),
    "a figure": (lambda out: vsbench.plot("ranking", "trsum-plus", out=out), ".pdf .png .svg"),
    "exported predictions": (lambda out: vsbench.export("trsum-plus", out), ".h5 .json .csv"),
    "exported curves": (lambda out: vsbench.export("trsum-plus", out, curves=True), ".csv"),
    "a model": (lambda out: vsbench.train("trsum-plus", "own.h5", out), ".safetensors"),
}


def test_each_command_replaces_its_own_kind_and_no_other(own):
    vsbench.run("trsum-plus", own, seeds=1)
    written = {}
    for number, (kind, (write, suffixes)) in enumerate(WRITERS.items()):
        for suffix in suffixes.split():
            write(path := Path(f"{number}{suffix}"))
            check_output(path, kind)
            written[path] = kind
            (theirs := Path(f"notes{suffix}")).write_text("# Months of work\n")
            shutil.copy("own.h5", dataset := Path(f"data{suffix}"))
            for precious in (theirs, dataset):
                before = precious.read_bytes()
                with pytest.raises(vsbench.UserError, match=f"exists, and is not {kind}"):
                    write(precious)
                assert precious.read_bytes() == before
    for path, kind in written.items():
        for other in (
            each
            for each in KINDS.keys() - {kind, "a damaged download"}
            if path.suffix in (".csv", ".json", ".h5")
        ):
            with pytest.raises(vsbench.UserError):
                check_output(path, other)


def test_inputs_of_the_same_kind_are_kept_too(own, refused):
    Path("split.json").write_text(json.dumps({"train_keys": ["video_1"], "test_keys": ["video_2"]}))
    Path("split.toml").write_text('data = "own.h5"\nsplits = "split.json"')
    vsbench.run("constant", "split.toml")
    vsbench.score(vsbench.export("constant", "theirs.json"), "copy", "split.toml")
    Path("link.json").symlink_to("theirs.json")
    for out in ("split.json", "theirs.json", "link.json", "runs/requests/new.json"):
        assert out in refused("export", "copy", "--out", out)
        assert out in refused("compare", "--out", out)


def test_a_model_gets_no_name_of_another_format(own, refused):
    assert "End it in .safetensors" in refused("train", "trsum-plus", "--data", "own.h5", "--out", "new.h5")
    assert not Path("new.h5").exists()


def test_a_name_with_rows_in_two_tables_is_not_removed(own, refused):
    vsbench.run("constant", own)
    own.write_text(own.read_text() + "budget = 0.3")
    vsbench.run("constant", own)
    assert "several tables" in refused("remove", "constant", "--yes")
    assert vsbench.remove("constant", own, yes=True)
    assert len(vsbench.status()) == 1
