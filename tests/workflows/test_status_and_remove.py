"""status, remove and --version."""

import io
import os
import socket
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

import vsbench
from vsbench.store import activity
from vsbench.store.folder import Store

OBEYS = """
    def fit(train, config, context):
        exec(os.environ.get("ORDER", ""))
        yield Checkpoint(lambda video: video.features[:, 0])
"""


def states():
    return dict(vsbench.status()[["row", "state"]].values)


def stored():
    return {path for folder in ("jobs", "weights", "requests") for path in Path("runs", folder).glob("*")}


def test_version(cli):
    assert cli("--version")[0] == f"vsbench {version('vsbench')}\n"


def test_status_follows_a_row_through_its_life(plugin, own, cli, monkeypatch):
    plugin(OBEYS)
    monkeypatch.setenv("ORDER", "raise KeyboardInterrupt")
    cli("run", "mine", "--protocol", own, "--debug", status=130)
    assert states() == {"mine": "unfinished"}

    monkeypatch.setenv("ORDER", "os._exit(3)")
    cli("run", "mine", "--protocol", own, "--seeds", 1, "--folds", 0, status=1)
    assert states() == {"mine": "failed"}
    assert "died with status 3" in cli("status")[0]

    monkeypatch.setenv("ORDER", "import vsbench; assert vsbench.status().state.item() == 'running'")
    vsbench.run("mine", own, debug=True)
    row = vsbench.status().iloc[0]
    assert (row.state, row.done, row.jobs) == ("finished", 4, 4)
    assert row.bytes == sum(path.stat().st_size for path in Path("runs").glob("[jl]o[bg]s/*"))

    plugin(OBEYS.replace(":, 0", ":, 1"))
    assert states() == {"mine": "out of date"}


def test_a_killed_or_silent_run_is_not_running(tmp_path):
    store = Store(tmp_path)
    with subprocess.Popen([sys.executable, "-S", "-c", ""]) as ended:
        pass
    (tmp_path / "running").mkdir()
    (tmp_path / "running/a.json").write_text(f'["{socket.gethostname()}", {ended.pid}, ["killed"]]')
    (tmp_path / "running/b.json").write_text(f'["another machine", {ended.pid}, ["remote"]]')
    assert activity.running(store) == {"remote"}
    os.utime(tmp_path / "running/b.json", (0, 0))
    assert activity.running(store) == set()


def test_remove_asks_and_spares_what_another_row_needs(own, cli, refused, monkeypatch):
    Path("other.toml").write_text('extends = "own.toml"\n')
    vsbench.run("random", "other.toml", seeds=1, debug=True)
    needed = stored()
    vsbench.run(["random", "trsum-plus"], own, debug=True, keep_weights=True)
    everything, remove = stored(), ["remove", "random", "trsum-plus", "--protocol", own]

    assert "several tables" in refused("remove", "random", "--yes")
    assert "'random', 'trsum-plus'" in refused("remove", "trsum-plus", "nothing", "--yes")
    for answer, status in [("", 2), ("n\n", 1)]:
        monkeypatch.setattr(sys, "stdin", io.StringIO(answer))
        _, said = cli(*remove, status=status)
        assert "Jobs to delete: 4" in said
        assert "other rows need them: 2" in said
    assert stored() == everything

    monkeypatch.setattr(sys, "stdin", io.StringIO("y\n"))
    cli(*remove)
    assert stored() == needed
    assert states() == {"random": "finished"}


def test_remove_never_guesses_and_needs_no_data(own):
    vsbench.run("contrastive", own, settings={"smoothing": 2}, debug=True)
    with pytest.raises(vsbench.UserError, match="no row 'contrastive'"):
        vsbench.remove("contrastive", yes=True)
    store, name = Store.at("runs"), "contrastive smoothing=2"
    with (
        activity.under_way(store, store.requests()[0][0].jobs),
        pytest.raises(vsbench.UserError, match="running"),
    ):
        vsbench.remove(name, yes=True)
    Path("runs/requests/cut.json").write_text("{")
    with pytest.raises(vsbench.UserError, match="which jobs it needs"):
        vsbench.remove(name, yes=True)
    Path("runs/requests/cut.json").unlink()

    Path("own.h5").unlink()
    assert list(states().values()) == ["out of date"]
    assert vsbench.remove(name, yes=True)
    assert stored() == set()
