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
from nbclient import NotebookClient

import vsbench
from vsbench.jobs.live_code import LiveCode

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
    return LiveCode(defined(source)["method"]).digest


@pytest.mark.parametrize(
    "edit", ["= 2,/= 3,", "[1, 2]/[1, 3]", '"b"/"c"', "1.0/2.0", "10/11", "20/21", "30/31", "x**/x*"]
)
def test_whatever_fit_reaches_counts_as_its_code(edit):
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


def test_a_method_object_runs_once_and_goes_stale_with_its_code(own):
    cells = defined(CELLS)
    first = vsbench.run(cells["method"], own)
    assert vsbench.run(cells["method"], own).equals(first)
    assert (len(cells["losses"]), first.notes.item()) == (4, "")
    cells["POWER"] = 1
    cells["helper"].cache_clear()
    assert vsbench.status().state.item() == "out of date"
    assert vsbench.run(cells["method"], own).tau.item() != first.tau.item()
    with pytest.raises(vsbench.UserError, match="in no plugin"):
        vsbench.run(cells["method"], own, jobs=2)
    with pytest.raises(vsbench.UserError, match="taken by an installed method"):
        vsbench.run(vsbench.Method("random", cells["method"].fit), own)


def test_a_scripts_row_is_reused_by_the_next_process_until_its_module_changes(own):
    fit = "def fit(*_):\n    import cues\n    yield vsbench.Checkpoint(cues.score)\n"
    Path("idea.py").write_text(f"import vsbench\n{fit}vsbench.run(vsbench.Method('idea', fit), 'own.toml')")
    Path("cues.py").write_text("def score(video):\n    return video.features[:, 0]")

    def run():
        return subprocess.run(
            [sys.executable, "-B", "idea.py"], capture_output=True, text=True, check=True
        ).stderr

    assert "4 jobs to run" in run()
    assert "0 jobs to run" in run()
    assert vsbench.status().state.item() == "finished"
    Path("cues.py").write_text("def score(video):\n    return video.features[:, 1]")
    assert "cues.py changed" in vsbench.status().notes.item()
    assert "4 jobs to run" in run()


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


def test_debug_shares_jobs_with_workers_and_refuses_code_that_it_has_not_loaded(plugin, own, cli, refused):
    plugin("def fit(*_):\n    yield Checkpoint(lambda video: video.features[:, 0])")
    cli("run", "mine", "--protocol", own, "--debug")
    assert "0 jobs to run" in cli("run", "mine", "--protocol", own)[1]
    file = Path("site/plugin_mine.py")
    file.write_text(file.read_text().replace(":, 0", ":, 1"))
    assert "Restart Python" in refused("run", "mine", "--protocol", own, "--debug")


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
