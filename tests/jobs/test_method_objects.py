"""--debug, and methods that a script or notebook defines."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jupyter_client.manager import start_new_kernel
from nbclient import NotebookClient

import vsbench
from vsbench.core.method_objects import state_of
from vsbench.processes import worker

TUTORIAL = Path(__file__).parents[2] / "docs/tutorial.md"
CELLS = """
import functools, threading
from dataclasses import dataclass
import numpy as np
import vsbench

POWER, TABLE, NAMES, LOCK, UNUSED, losses = 2, np.array([1, 2]), {"a", "b"}, threading.Lock(), 5, []

@dataclass
class Config:
    gain: float = 1.0

class Base:
    @property
    def offset(self):
        return 10

class Scorer(Base):
    def __call__(self, video):
        return [helper(x) + self.offset for x in video.features[:, 0].tolist()]

@functools.cache
def helper(x, shift=20):
    return x**POWER + shift + TABLE[0] + len(NAMES)

def make(column):
    scorer = functools.partial(Scorer())
    def fit(train, config, context):
        with LOCK:
            losses.append(column)
        yield vsbench.Checkpoint(scorer)
    return fit

method = vsbench.Method("idea", make(30), Config)
"""


def defined(source):
    exec(source, namespace := {"__name__": "__main__"})
    return namespace


def hashed(source):
    return state_of(defined(source)["method"])[0]


@pytest.mark.parametrize(
    "edit", ["= 2,/= 3,", "[1, 2]/[1, 3]", '"b"/"c"', "1.0/2.0", "10/11", "20/21", "30/31", "x**/x*"]
)
def test_whatever_fit_reaches_counts_as_its_state(edit):
    assert hashed(CELLS.replace(*edit.split("/"))) != hashed(CELLS)


@given(st.integers(0, CELLS.count("\n")), st.sampled_from(["", "# a note"]))
def test_comments_positions_and_unused_globals_dont(at, line):
    lines = CELLS.replace(", 5,", f", {at},").split("\n")
    assert hashed("\n".join([*lines[:at], line, *lines[at:]])) == hashed(CELLS)


def test_the_state_of_a_global_generator_or_an_open_file_is_not_code():
    source = "from random import random\nfrom numpy.random import rand\nfrom sys import __stderr__ as log\n"
    source += CELLS.replace("append(column)", "append([random(), rand(), log])")
    before = hashed(source)
    assert hashed(source + "random(), rand()") == before


def test_a_method_with_no_file_always_runs_again(own, capsys):
    cells = defined(CELLS)
    first = vsbench.run(cells["method"], own)
    assert vsbench.run(cells["method"], own).tau.equals(first.tau)
    assert capsys.readouterr().err.count("4 jobs to run") == 2
    assert "always trains it again" in first.notes.item() == vsbench.status().notes.item()
    assert cells["losses"] == []  # each training changed only its own copy
    cells["POWER"] = 1
    assert vsbench.status().state.item() == "out of date"
    assert vsbench.run(cells["method"], own).tau.item() != first.tau.item()
    assert vsbench.compare("idea").tau.item() != first.tau.item()
    with pytest.raises(vsbench.UserError, match="in no plugin"):
        vsbench.run(cells["method"], own, jobs=2)
    with pytest.raises(vsbench.UserError, match="taken by an installed method"):
        vsbench.run(vsbench.Method("random", cells["method"].fit), own)


SCRIPT = """
import dataclasses, sys, vsbench, helpers

@dataclasses.dataclass
class Config:
    kinds: str = "a"

COLUMN, NAMES = int(sys.argv[1]), {"a", "b", "c"}

def fit(*_):
    import cues
    yield vsbench.Checkpoint(lambda video: helpers.scaled(cues.score(video, COLUMN)) + len(NAMES))

vsbench.run(vsbench.Method("idea", fit, Config), "own.toml")
"""


def test_a_scripts_row_is_reused_until_its_modules_or_its_values_change(own):
    Path("idea.py").write_text(SCRIPT)
    Path("helpers.py").write_text("def scaled(scores):\n    return 2 * scores")
    Path("cues.py").write_text("def score(video, column):\n    return video.features[:, column]")

    def run(column):
        command = [sys.executable, "-B", "idea.py", str(column)]
        return subprocess.run(command, capture_output=True, text=True, check=True).stderr

    assert "4 jobs to run" in run(0)
    Path("idea.py").write_text(f"# A comment.\n{SCRIPT}")
    assert "0 jobs to run" in run(0)
    assert "4 jobs to run" in run(1)
    assert vsbench.status().state.item() == "finished"
    Path("cues.py").write_text("def score(video, column):\n    return -video.features[:, column]")
    assert vsbench.status().state.item() == "out of date"
    assert "4 jobs to run" in run(1)


def test_without_fork_a_copy_gives_the_same_figures(own, monkeypatch, capsys):
    source = "from random import random\n" + CELLS.replace("self.offset for", "self.offset * random() for")
    method = defined(source.replace("losses.append(column)", "print('in fit')"))["method"]
    forked = vsbench.run(method, own, seeds=1)
    monkeypatch.setattr(worker, "can_fork", lambda: False)
    assert vsbench.run(method, own, seeds=1).tau.equals(forked.tau)
    assert capsys.readouterr().out == "in fit\n" * 4
    with pytest.raises(vsbench.UserError, match=r"can't be copied.*generator"):
        vsbench.run(defined(CELLS.replace("5, []", "5, (n for n in [])"))["method"], own)


def test_a_notebooks_exception_reaches_it_with_its_traceback(own):
    def fit(*_):
        yield {}["absent"]

    with pytest.raises(KeyError, match="absent") as raised:
        vsbench.run(vsbench.Method("idea", fit), own)
    assert 'yield {}["absent"]' in str(raised.value.__cause__)
    assert vsbench.status().state.item() == "failed"


def test_debug_gives_breakpoints_prints_and_the_whole_traceback(plugin, own, cli):
    plugin("""
        def fit(train, config, context):
            secret = 6 * 7
            print("in fit")
            breakpoint()
            open("absent")
            yield
    """)
    run = ["run", "mine", "--protocol", str(own), "--seeds=1", "--folds=0"]
    assert "with --debug" in cli(*run, status=1)[1]
    command = [sys.executable, "-m", "vsbench", *run, "--debug"]
    done = subprocess.run(command, input="p secret\nc\n", capture_output=True, text=True, check=False)
    assert re.search(r"(?s)in fit.*\(Pdb\) 42", done.stdout)
    assert re.search(r'(?s)Traceback.*open\("absent"\).*FileNotFoundError', done.stderr)
    assert done.returncode == 1


def test_debug_shares_jobs_with_workers_and_runs_the_code_that_is_on_disk(plugin, own, cli):
    plugin("def fit(*_):\n    yield Checkpoint(lambda video: video.features[:, 0])")
    tau = vsbench.run("mine", own, debug=True).tau.item()
    assert "0 jobs to run" in cli("run", "mine", "--protocol", own)[1]
    file = Path("site/plugin_mine.py")
    file.write_text(file.read_text().replace(": video.", ": -video."))
    assert vsbench.run("mine", own, debug=True).tau.item() == pytest.approx(-tau)


def test_breakpoints_and_threaded_torch_work_in_a_jupyter_kernel(own, monkeypatch, tmp_path):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.setenv("JUPYTER_RUNTIME_DIR", str(tmp_path / "jupyter"))
    cell = """if True:
        import torch, vsbench
        torch.set_num_threads(2)
        square = lambda: torch.ones(999, 999).exp().sum()
        square()  # starts OpenMP's threads, which a fork doesn't have

        def fit(*_):
            secret = 6 * 7 + 0 * int(square())
            breakpoint()
            yield vsbench.Checkpoint(lambda video: video.picks)

        print("rows:", len(vsbench.run(vsbench.Method("idea", fit), "own.toml", seeds=1, folds=[0])))
    """
    answers, shown = iter(["p secret", "c"]), []
    manager, client = start_new_kernel()
    try:
        client.execute_interactive(
            cell,
            timeout=120,
            stdin_hook=lambda _: client.input(next(answers)),
            output_hook=lambda message: shown.append(message["content"].get("text", "")),
        )
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    assert re.search(r"(?s)42\n.*rows: 1", "".join(shown))


def test_the_tutorial_runs_on_the_demo_data_in_a_jupyter_kernel(plugin, cli, monkeypatch, tmp_path):
    text = re.sub(r"tvsum-(dev|5fold)", "demo", TUTORIAL.read_text())
    blocks = re.findall(r"(?s)```(python|sh)\n(.*?)```", text)
    cells = [code for kind, code in blocks if kind == "python" and "hookimpl" not in code]
    definition = next(code for code in cells if "def novelty" in code)
    cells += [
        definition,  # running a cell again changes nothing
        "assert set(vsbench.status().state) == {'finished'}",
        definition.replace("1 - ", "2 - "),
        "assert 'made by older code' in vsbench.compare('novelty').notes.item()",
    ]
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.setenv("JUPYTER_RUNTIME_DIR", str(tmp_path / "jupyter"))
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    NotebookClient(notebook, timeout=300).execute()
    in_notebook = vsbench.compare("novelty").f_score.item()

    for line in (line for kind, code in blocks if kind == "sh" for line in code.splitlines()):
        if line.startswith("pip install -e"):  # as pip would, but into the tests' own folder
            source = next(code for _, code in blocks if "hookimpl" in code)
            assert Path("novelty/vsbench_novelty/__init__.py").exists()
            plugin("")
            Path("site/plugin_mine.py").write_text(source)
        elif line.startswith("vsbench") and "data fetch" not in line:
            cli(*shlex.split(line)[1:])
    final = vsbench.compare("novelty").iloc[0]
    assert (final.f_score, final.notes) == (in_notebook, "")
    assert vsbench.load_model("novelty.safetensors").card.method == "novelty"
