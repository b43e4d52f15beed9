"""vsbench run NAME --command, which runs an outside program."""

import json
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path

import h5py
import numpy as np
import psutil
import pytest

import vsbench
from vsbench import JobsFailed, UserError
from vsbench.io.arrays import unit_length
from vsbench.planning.programs import code_of, program_of

PYTHON = shlex.quote(sys.executable)
COMMAND = f"{PYTHON} train.py {{data}} {{splits}} {{out}} {{seed}}"
HEAD = """
import json, os, sys
import h5py, numpy as np
data, splits, out, *seed = sys.argv[1:]
videos, (split,) = h5py.File(data, "r"), json.load(open(splits))
def write(name, score, keys=split["test_keys"]):
    os.makedirs(os.path.dirname(path := f"{out}/{name}"), exist_ok=True)
    json.dump({key: np.array(score(videos[key])).tolist() for key in keys}, open(path, "w"))
def first(video):
    return video["features"][:, 0]
"""


def run(own, body, **options):
    Path("train.py").write_text(HEAD + body)
    return vsbench.run("theirs", own, **{"command": COMMAND, "seeds": 1, **options}).iloc[0]


def test_the_manual_s_example_gives_a_row_like_any_other(own, cli, pytestconfig):
    page = (pytestconfig.rootpath / "docs/outside-programs.md").read_text()
    Path("train.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    runs = Path("my runs; $(touch injected) {seed}")
    row = vsbench.run("theirs", own, command=COMMAND, runs=runs, jobs=2).iloc[0]
    assert (row.kind, row.seeds, row.folds, row["rank"], row.device) == ("measured", 2, 2, 1, "")
    assert row.f_sd > 0
    assert not Path("injected").exists()
    assert "0 jobs to run, 4 already stored" in cli(*shlex.split(row.command)[1:], "--runs", runs)[1]
    assert vsbench.status(runs=runs).state.tolist() == ["finished"]

    written = [json.loads(each.read_text()) for each in runs.glob("outputs/*/scores.json")]
    for each in vsbench.predictions("theirs", runs=runs).itertuples():
        assert any(np.allclose(scores[each.video], each.scores) for scores in written if each.video in scores)
    vsbench.compare(runs=runs, out="board.html")
    vsbench.remove("theirs", runs=runs, yes=True)
    assert not any((runs / "outputs").iterdir())


def test_the_program_s_file_is_the_same_whatever_the_labels(own):
    body = 'write("scores.json", lambda video: video["gtscore"][()])'
    assert abs(run(own, body).tau) < 0.1
    with h5py.File("own.h5", "a") as file:
        for group in file.values():
            for name in ("user_summary", "user_scores", "gtscore"):
                group[name][...] = group[name][()][..., ::-1]
    run(own, body, runs="scrambled")
    (first,), (second,) = (Path(each).glob("cache/*/own.h5") for each in ("runs", "scrambled"))
    assert first.read_bytes() == second.read_bytes()
    with h5py.File(first) as theirs, h5py.File("own.h5") as ours:
        for key, group in theirs.items():
            assert group["features"][()] == pytest.approx(unit_length(ours[key]["features"][()]), abs=1e-6)
            assert np.array_equal(group["change_points"], ours[key]["change_points"])
            assert group["user_summary"][()].mean(1) == pytest.approx(0.15, abs=0.01)
            assert len(group["gtsummary"]) == group["n_steps"][()]


def test_a_file_for_each_epoch_gives_curves_and_other_files_are_ignored(own):
    body = """
for epoch, sign in {-1: 1, 2: 1, 10: -1}.items():
    write(f"exp1/results/split0/own_{epoch}.json", lambda video: sign * first(video))
write("rewards.json", lambda video: [0.5, 0.6], split["train_keys"])
write("f_scores.json", lambda video: 0.5)
open(f"{out}/losses.json", "w").write("[1, 2]")
"""
    row, last = run(own, body), run(own, 'write("a.json", lambda video: -first(video))', runs="last")
    assert row.chosen_epochs == "2 | 2"
    assert row.f_score == last.f_score <= row.f_oracle
    assert vsbench.curves("theirs").epoch.unique().tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('print("epoch 1"); 1 / 0', r"(?s)status 1\. Its log ends:.*epoch 1.*ZeroDivisionError"),
        ("", "wrote no scores for the test videos"),
        ('write("a.json", first, split["test_keys"][1:])', "no scores for video_"),
        ('write("a.json", first); write("b.json", first)', "both hold test videos"),
        ('write("a_1.json", first); open(f"{out}/a_2.json", "w").write("{")', "a_2.json can't be read"),
        ('write("a.json", lambda video: first(video) * np.nan)', "NaN"),
        ('write("a.json", first); open("train.py", "a").write("; x = 1")', "train.py changed"),
    ],
)
def test_a_failure_says_why_and_stores_nothing(own, capsys, body, message):
    with pytest.raises(JobsFailed):
        run(own, body, folds=[0])
    assert re.search(message, capsys.readouterr().err)
    assert vsbench.status()[["state", "done"]].to_numpy().tolist() == [["failed", 0]]


def test_an_edit_to_an_imported_module_runs_it_again(own):
    Path("model.py").write_text("SIGN = 1")
    body = 'from model import SIGN\nwrite("a.json", lambda video: SIGN * first(video))'
    before = run(own, body).tau
    Path("model.py").write_text("SIGN = -1")
    assert vsbench.status().state[0] == "out of date"
    assert run(own, body).tau == pytest.approx(-before)
    assert vsbench.compare("theirs").tau.tolist() == pytest.approx([-before])


def test_which_files_count_as_its_code():
    files = {
        "repo/main.py": "print 'old'\nimport numpy, nets.lstm as net\nfrom tools import (\n  losses,\n)",
        "repo/nets/__init__.py": "",
        "repo/nets/lstm.py": "def build():\n    from . import cell\n    from ..shared import *",
        "repo/nets/cell.py": "import main",
        "repo/shared.py": "",
        "repo/tools/losses.py": "",
        "config.yaml": "",
    }
    for name, text in (files | {"repo/unused.py": "", "train.log": ""}).items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)

    def code(command, folder="."):
        found = code_of(program_of(f"{PYTHON} {command} {{out}}", Path(folder).absolute()))
        return {each.relative_to(Path.cwd()).as_posix() for each in found}

    assert code("repo/main.py --config=config.yaml --log train.log") == files.keys()
    assert code("-m nets.lstm", "repo") == files.keys() - {"config.yaml"}


def test_with_no_seed_it_counts_as_one_run(own):
    row = run(own, 'write("a.json", first)', command=COMMAND.removesuffix(" {seed}"), seeds=2)
    assert row.single_run
    assert "has no {seed}" in row.notes


def test_a_dry_run_s_commands_work_from_any_folder(own, cli, tmp_path_factory):
    Path("train.py").write_text(HEAD + 'write("a.json", first)')
    out, _ = cli("run", "theirs", "--protocol", own, "--command", COMMAND, "--seeds=1", "--dry-run")
    for line in out.splitlines():
        subprocess.run(shlex.split(line), cwd=tmp_path_factory.mktemp("elsewhere"), check=True)
    assert vsbench.status()[["state", "done"]].to_numpy().tolist() == [["finished", 2]]


def test_the_program_dies_with_a_killed_run(own):
    Path("train.py").write_text("import os, time\nopen('pid', 'w').write(f'{os.getpid()} ')\ntime.sleep(60)")
    words = ["run", "theirs", "--protocol", own, "--command", COMMAND, "--jobs=1"]
    with subprocess.Popen([sys.executable, "-m", "vsbench", *words]) as launcher:
        while launcher.poll() is None and not (Path("pid").exists() and Path("pid").read_text()):
            time.sleep(0.05)
        program = psutil.Process(int(Path("pid").read_text()))
        launcher.kill()
    for _ in range(200):
        try:
            if program.status() == psutil.STATUS_ZOMBIE:
                return
        except psutil.NoSuchProcess:
            return
        time.sleep(0.05)
    pytest.fail("it is still running")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("theirs", {"command": f"{PYTHON} train.py"}, "needs {out}"),
        ("theirs", {"command": f"{PYTHON} train.py {{out}} {{split}}"}, "Did you mean {splits}"),
        ("theirs", {"command": "cd repo && python train.py {out}"}, "no shell"),
        ("theirs", {"command": "no-such-program {out}"}, "no program no-such-program"),
        ("theirs", {"command": "python 'train.py {out}"}, "can't be split"),
        ("theirs", {"command": COMMAND, "settings": {"lr": 1}}, "are for methods"),
        ("trsum", {"command": COMMAND}, "belongs to an installed method"),
        (["one", "two"], {"command": COMMAND}, "one name"),
    ],
)
def test_a_faulty_command_is_refused(own, name, options, message):
    with pytest.raises(UserError, match=re.escape(message)):
        vsbench.run(name, own, **options)
    assert not Path("runs").exists()
