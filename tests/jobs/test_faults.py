"""Crashes, interruptions and damage: nothing lost and nothing wrong."""

import json
import random
import resource
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pytest

import vsbench
from vsbench.core.models import Model
from vsbench.summarization.datasets.features import read_videos

TWO_STAGES = """
    def note(*words):
        with open(os.environ["DIARY"], "a") as diary:
            print(*words, os.getpid(), file=diary)

    def fit(train, config, context):
        name = f"{context.seed}-{train[0].steps}"

        def first():
            note("stage", name)
            time.sleep(0.1)
            return {"w": np.random.random(8)}

        weights = context.cached("first", {}, first)["w"]
        note("job", name)
        for epoch in range(3):
            time.sleep(float(os.environ.get("PAUSE", 0.03)))
            weights = weights + np.random.random(8)
            yield Checkpoint(lambda video: video.features @ weights)
"""
FIGURES = ["method", "f_score", "f_sd", "f_oracle", "tau", "notes"]


def start(*words, **options):
    command = [sys.executable, "-m", "vsbench", *map(str, words)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def alive(pid):
    state = subprocess.run(
        ["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True, check=False
    ).stdout
    return state.strip()[:1] not in ("", "Z")


@pytest.fixture
def diary(plugin, tmp_path, monkeypatch):
    """Installs a two-stage method, and returns a reader of the (kind, name, process) that it began."""
    plugin(TWO_STAGES)
    (path := tmp_path / "diary").touch()
    monkeypatch.setenv("DIARY", str(path))
    return lambda: [line.split() for line in path.read_text().splitlines()]


def test_ten_kills_lose_nothing(diary, own):
    rng, stored = random.Random(0), {}
    for _ in range(10):
        seen = len(diary())
        process = start("run", "mine", "--protocol", own, "--seeds", 5, "--jobs", 1)
        wait_for(lambda seen=seen, process=process: len(diary()) > seen or process.poll() is not None)
        time.sleep(rng.uniform(0, 0.3))
        workers = {line[2] for line in diary()[seen:]}
        process.kill()
        for pid in workers if rng.random() < 0.5 else ():  # otherwise they must die by themselves
            subprocess.run(["kill", "-9", pid], check=False, capture_output=True)
        process.communicate()
        wait_for(lambda workers=workers: not any(map(alive, workers)))
        for path in [*Path("runs").glob("jobs/*.h5"), *Path("runs").glob("stages/*.safetensors")]:
            stored.setdefault(path, path.stat().st_mtime_ns)
    vsbench.run("mine", own, seeds=5)
    assert len(stored) > 2
    assert all(path.stat().st_mtime_ns == written for path, written in stored.items())
    vsbench.run("mine", own, seeds=5, runs="calm")
    assert vsbench.compare()[FIGURES].equals(vsbench.compare(runs="calm")[FIGURES])


def test_ctrl_c_stops_the_workers_and_says_how_to_resume(diary, own, monkeypatch):
    monkeypatch.setenv("PAUSE", "60")
    process = start(
        "run",
        "mine",
        "--protocol",
        own,
        "--jobs",
        2,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_for(lambda: len(diary()) == 4)
    process.send_signal(signal.SIGINT)
    _, err = process.communicate(timeout=30)
    assert process.returncode == 130
    assert "same command to resume" in err
    assert "Traceback" not in err
    assert not any(alive(line[2]) for line in diary())
    monkeypatch.delenv("PAUSE")
    vsbench.run("mine", own)
    assert Counter(line[0] for line in diary()) == {"stage": 4, "job": 6}


def test_two_runs_on_one_folder(diary, own):
    processes = [start("run", "mine", "--protocol", own, "--seeds", 4) for _ in range(2)]
    outputs = [process.communicate()[0] for process in processes]
    assert [process.returncode for process in processes] == [0, 0]
    assert outputs[0] == outputs[1]
    vsbench.run("mine", own, seeds=4, runs="calm")
    assert vsbench.compare("mine")[FIGURES].equals(vsbench.compare("mine", runs="calm")[FIGURES])


def test_a_full_disk_leaves_no_half_file(own):
    def limit():  # as on a full disk, writing stops with an error partway through a file
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    process = start("run", "constant", "--protocol", own, preexec_fn=limit)
    out, err = process.communicate()
    assert process.returncode == 1
    assert "Can't write" in err
    assert "incomplete" in out
    assert not list(Path("runs/jobs").iterdir())

    vsbench.run("constant", own)
    vsbench.compare(out="board.json")
    before = Path("board.json").read_text()
    process = start("compare", "--out", "board.json", preexec_fn=limit)
    assert "Can't write" in process.communicate()[1]
    assert Path("board.json").read_text() == before
    assert not list(Path().glob(".*"))


@pytest.mark.parametrize("damage", ["cut", "flipped"])
def test_a_damaged_job_is_reported_and_redone(cli, diary, own, damage):
    whole = vsbench.run("mine", own)
    for path in [min(Path("runs/jobs").iterdir()), *Path("runs/stages").iterdir()]:
        content = path.read_bytes()
        if path.suffix == ".h5" and damage == "flipped":
            path.write_bytes(content.replace(b'"stats"', b'"state"'))
        else:
            path.write_bytes(content[:-20])
    table = vsbench.compare("mine")
    assert table.f_score.isna().all()
    assert "truncated or damaged" in table.notes[0]
    _, err = cli("run", "mine", "--protocol", own)
    assert "will run again" in err
    assert "1 job to run" in err
    assert vsbench.compare("mine")[FIGURES].equals(whole[FIGURES])


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("os.kill(os.getpid(), 9)", "died with signal 9"),
        ("sys.exit(0)", "died with status 0"),
        ("yield Checkpoint(lambda video: np.full(video.steps, np.nan))", "NaN"),
    ],
)
def test_a_failing_job_keeps_its_log_and_stops_no_other(cli, plugin, own, fault, message):
    plugin(f"""
        def fit(train, config, context):
            print("my own words")
            if context.seed == 0:
                {fault}
            yield Checkpoint(lambda video: np.ones(video.steps))
    """)
    out, err = cli("run", "mine", "constant", "--protocol", own, "--jobs", 1, status=1)
    assert message in err
    assert "my own words" in Path(err.partition("Its log is ")[2].splitlines()[0]).read_text()
    assert "mine: incomplete: 2 of 4 jobs are missing" in out
    table = vsbench.compare(["mine", "constant"]).set_index("method")
    assert table.f_score.isna().to_dict() == {"constant": False, "mine": True}
    with pytest.raises(vsbench.JobsFailed):
        vsbench.run("mine", own, folds=[0], seeds=1)


def test_the_first_released_store_and_model_still_open(refused, pytestconfig):

    shutil.copytree(pytestconfig.rootpath / "tests/fixtures/format-1", ".", dirs_exist_ok=True)
    expected = json.loads(Path("expected.json").read_text())
    expected["rows"]["trsum-paper"] = expected["rows"].pop("trsum")
    table = vsbench.compare(list(expected["rows"]), data="synthetic.h5", runs="store").set_index("method")
    assert table.settings["trsum-paper"] == "window=16 layers=1 heads=2 generator_epochs=2 epochs=2"
    for method, figures in expected["rows"].items():
        assert table.loc[method, list(figures)].tolist() == pytest.approx(list(figures.values()))
    video = read_videos(Path("synthetic.h5")).videos["video_1"]
    scores = (
        Model(Path("model.safetensors"), "summary")
        .restore(vsbench.Context(0, "cpu", "float32"))
        .predict(video)
    )
    assert scores == pytest.approx(expected["scores"], abs=1e-5)

    record = min(Path("store/requests").iterdir())
    record.write_text(json.dumps(json.loads(record.read_text()) | {"format": 99}))
    assert "Upgrade vsbench" in refused("compare", "--runs", "store")
