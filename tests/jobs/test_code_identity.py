"""Which code is this? What trains afresh, and what doesn't."""

import ast
import io
import os
import shutil
import subprocess
import sys
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import save_file

import vsbench
from vsbench.core.benchmark import open_benchmark
from vsbench.planning import versions
from vsbench.planning.manifest import Manifest
from vsbench.store.records import Record
from vsbench.tracking.owners import CORE, owner_of
from vsbench.tracking.reads import Read, Source, content_of

STAGED = """
    {top}
    @dataclass(frozen=True)
    class Config:
        path: str = ""

    def fit(train, config, context):
        def stage():
            {inside}
            return {{"sign": np.array([sign])}}

        sign = context.cached("sign", {{}}, stage)["sign"]
        yield Checkpoint(lambda video: sign * video.features[:, 0])
"""
ONE_JOB = {"seeds": 1, "folds": [0]}


def staged(inside, top=""):
    return {"body": STAGED.format(top=top, inside=inside), "arguments": "Config"}


def is_current(own, method="mine", **settings):
    """Whether `run` has nothing to do. `compare` and `status` must say the same."""
    with redirect_stdout(commands := io.StringIO()):
        vsbench.run(method, own, settings=settings, dry_run=True, **ONE_JOB)
    says = {
        not commands.getvalue(),
        "made " not in vsbench.compare(method).notes[0],
        vsbench.status().set_index("row").state.filter(like=method).item() == "finished",
    }
    assert len(says) == 1
    return says.pop()


@pytest.mark.parametrize(
    ("edited", "inside", "top"),
    [
        ("lab/deep/value.py", "from lab.front import sign", ""),
        ("lab/deep/value.py", "sign = value", "from lab.front import sign as value"),
        ("lab/deep/value.py", "sign = __import__('lab.' + config.path + 'front', fromlist='*').sign", ""),
        ("lab/table.txt", "import lab; sign = int(open(lab.__path__[0] + '/table.txt').read()[6:])", ""),
        ("clone/model.py", "sys.path.insert(0, 'site/clone'); from model import sign", ""),
        ("clone/model.py", "import runpy; sign = runpy.run_path('site/clone/model.py')['sign']", ""),
        ("named.txt", "sign = int(open(config.path).read()[6:])", ""),
        ("named/inner.txt", "sign = int(open(config.path + '/inner.txt').read()[6:])", ""),
        ("../far.txt", "sign = int(open('far.txt').read()[6:])", ""),
        ("../far.txt", "sign = value", "value = np.loadtxt('far.txt', usecols=2)"),
    ],
)
def test_an_edit_trains_afresh_with_its_stages_and_undoing_it_does_not(
    plugin, site, own, edited, inside, top
):
    site("lab/__init__.py", "")
    site("lab/front.py", "from .deep.value import sign")
    site(edited, "sign = 1")
    plugin(**staged(inside, top))
    settings = {"path": f"site/{Path(edited).parts[0]}"} if edited.startswith("named") else {}
    tau = vsbench.run("mine", own, settings=settings, **ONE_JOB).tau[0]
    site("lab/unused.py", "other = 2")
    assert is_current(own, **settings)

    site(edited, "sign = -1")
    assert not is_current(own, **settings)
    old = vsbench.compare("mine")
    assert old.tau[0] == tau != 0
    assert ("made by older code" if edited.endswith(".py") else "changed or moved") in old.notes[0]
    vsbench.run("mine", own, settings=settings, **ONE_JOB)
    assert vsbench.compare("mine").tau.tolist() == pytest.approx([-tau])

    site(edited, "sign = 1" + "  # as it was" * edited.endswith(".py"))
    assert is_current(own, **settings)
    assert vsbench.compare("mine").tau.tolist() == [tau]


def save_hdf5(name, sign):
    with h5py.File(name, "w") as file:
        file["sign"] = sign


def save_linked(sign):
    save_hdf5("far.h5", sign)
    if sign > 0:
        with h5py.File("near.h5", "w") as file:
            file["sign"] = h5py.ExternalLink("far.h5", "sign")


def save_flag(sign):
    Path("flags").mkdir(exist_ok=True)
    if sign < 0:
        Path("flags/on").touch()


INPUTS = {
    "import h5py; sign = h5py.File('far.h5')['sign'][()]": lambda sign: save_hdf5("far.h5", sign),
    "import h5py; sign = h5py.File('near.h5')['sign'][()]": save_linked,
    "from safetensors.numpy import load_file; sign = load_file('far.st')['s'][0]": lambda sign: save_file(
        {"s": np.array([sign])}, "far.st"
    ),
    "import concurrent.futures as c; sign = c.ThreadPoolExecutor().submit(np.load, 'far.npy').result()": (
        lambda sign: np.save("far.npy", sign)
    ),
    "sign = -1 if os.path.exists('flags/on') else 1": save_flag,
    "import glob; sign = -1 if glob.glob('flags/*') else 1": save_flag,
    "sign = int(os.getenv('SIGN', 1))": lambda sign: sign < 0 and os.environ.update(SIGN="-1"),
    "sign = int(os.environ.copy()['SIGN'])": lambda sign: os.environ.update(SIGN=str(sign)),
}


@pytest.mark.parametrize("inside", INPUTS)
def test_whatever_else_the_code_reads_counts_too(plugin, own, monkeypatch, inside):
    monkeypatch.setenv("SIGN", "1")
    INPUTS[inside](1)
    plugin(**staged(inside))
    tau = vsbench.run("mine", own, **ONE_JOB).tau[0]
    assert is_current(own)
    INPUTS[inside](-1)
    assert not is_current(own)
    assert vsbench.run("mine", own, **ONE_JOB).tau[0] == pytest.approx(-tau)
    assert is_current(own)


def test_a_variable_read_on_import_counts_and_its_value_is_not_stored(plugin, own, monkeypatch):
    monkeypatch.setenv("KEY", "open sesame")
    plugin(**staged("sign = 1", "KEY = os.environ['KEY']; np.random.default_rng(0)"))
    vsbench.run("mine", own, **ONE_JOB)
    monkeypatch.setenv("UNREAD", "1")
    assert is_current(own)
    assert not any(b"sesame" in path.read_bytes() for path in Path("runs").rglob("*.*"))
    monkeypatch.setenv("KEY", "another")
    assert not is_current(own)
    assert "the environment variable KEY" in vsbench.status().notes.item()


def test_a_plugin_may_move_and_is_judged_where_it_is_now(plugin, site, own, monkeypatch):
    site("lab/__init__.py", "sign = 1")
    plugin(**staged("from lab import sign"))
    vsbench.run("mine", own, **ONE_JOB)
    shutil.copytree("site/lab", "elsewhere/lab")
    monkeypatch.syspath_prepend(Path("elsewhere").absolute())
    assert is_current(own)
    Path("elsewhere/lab/__init__.py").write_text("sign = -1")
    assert not is_current(own)


def test_editing_one_baseline_or_a_shared_helper_outdates_only_those_that_use_it(own, pytestconfig):
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(CORE, "copy/vsbench", ignore=ignored)
    shutil.copytree(pytestconfig.rootpath / "plugins/baselines", "copy", ignore=ignored, dirs_exist_ok=True)

    def call(*words):
        command = [sys.executable, "-m", "vsbench", *map(str, words), "--protocol", own]
        return subprocess.check_output(command, cwd="copy", text=True, stderr=subprocess.DEVNULL)

    def outdated_by(name):
        with Path("copy", name).open("a") as file:
            file.write("EDITED = True\n")
        return {line.split()[0] for line in call("status").splitlines() if "out of date" in line}

    call("run", "constant", "contrastive", "--folds", 0)
    assert outdated_by("vsbench_baselines/entries/drdsn.py") == set()
    assert outdated_by("vsbench_baselines/entries/contrastive.py") == {"contrastive"}
    assert outdated_by("vsbench/signals.py") == {"contrastive", "constant"}


@given(st.sampled_from(sorted(CORE.glob("jobs/*.py"))), st.randoms(use_true_random=False))
def test_comments_docstrings_and_formatting_never_count_and_code_always_does(path, rng):
    tree = ast.parse(path.read_text())
    tree.body[0].value.value = "Another docstring."
    lines = ast.unparse(tree).splitlines()
    lines.insert(rng.randrange(len(lines)), "# a comment")
    with TemporaryDirectory() as folder:
        (same := Path(folder, "same.py")).write_text("\n".join(lines))
        assert content_of(same) == content_of(path)
        if names := [node for node in ast.walk(tree) if isinstance(node, ast.Name)]:
            rng.choice(names).id += "_"
            (other := Path(folder, "other.py")).write_text(ast.unparse(tree))
            assert content_of(other) != content_of(path)


def test_an_upgraded_package_is_noted_and_trains_nothing(cli, plugin, site, own):
    def install(version):
        site("theirs/__init__.py", f"sign = {version}")
        site("their_tools-1.dist-info/RECORD", "theirs/__init__.py,,")
        site("their_tools-1.dist-info/METADATA", f"Name: their-tools\nVersion: {version}\n")

    install("1.0")
    plugin(**staged("from theirs import sign"))
    command = [sys.executable, "-m", "vsbench", "run", "mine", "--protocol", own, "--seeds", "1"]
    assert "made with" not in subprocess.check_output(command, text=True)
    install("2.10")
    out, err = cli(*command[3:])
    assert "0 jobs to run" in err
    assert "made with their_tools 1.0, and 2.10 is installed" in out


def test_a_package_installed_from_a_folder_is_the_users_own(site, tmp_path):
    module = site("lab.py", "")
    site("lab-1.dist-info/RECORD", "lab.py,,")
    site("lab-1.dist-info/direct_url.json", f'{{"url": "{tmp_path.as_uri()}", "dir_info": {{}}}}')
    assert [owner_of(Path(each)) for each in (module, pytest.__file__, ast.__file__)] == [
        None,
        "pytest",
        "python",
    ]


def test_a_row_never_mixes_two_versions(cli, plugin, site, own):
    site("lab.py", "sign = 1")
    plugin(**staged("from lab import sign; os.system('echo sign = -1 > site/lab.py')"))
    _, err = cli("run", "mine", "--protocol", own, "--seeds", 1, "--jobs", 1, status=1)
    assert "lab.py changed after this job was planned" in err
    assert len(list(Path("runs").glob("jobs/*"))) == 1


def test_of_two_jobs_that_read_differently_at_once_only_the_first_is_recorded():
    record, source = Record(Path("record")), Source("file", "lab.py")
    record.add([Read(source, "old")])
    with pytest.raises(vsbench.UserError, match="changed after this job was planned"):
        record.add([Read(source, "new")])
    assert record.reads() == [Read(source, "old")]


def test_a_damaged_record_vouches_for_nothing(plugin, own):
    plugin(**staged("sign = 1"))
    vsbench.run("mine", own, **ONE_JOB)
    next(Path("runs/reads").rglob("*.json")).write_text("[[")
    assert not is_current(own)
    vsbench.run("mine", own, **ONE_JOB)
    assert is_current(own)


def test_outputs_generated_modules_and_plain_text_are_not_inputs(plugin, own):
    Path("log.txt").touch()
    plugin(
        """
        import runpy, tempfile
        from pathlib import Path
        from vsbench import setting

        @dataclass(frozen=True)
        class Config:
            log: Path = setting(Path("log.txt"), "Where to log", output=True)
            separator: str = "/"
            prompt: str = "~long " * 100

        def fit(train, config, context):
            config.log.write_text(str(time.time()))
            with tempfile.NamedTemporaryFile(suffix=".py") as generated:
                runpy.run_path(generated.name)
            os.makedirs("made", exist_ok=True)
            calls = int(Path("made/calls").read_text()) if os.listdir("made") else 0
            Path("made/calls").write_text(str(calls + 1))
            time.sleep(0.02)
            os.system(f"echo {calls} > best.txt")  # as torch.save does, this writes where Python can't see
            Path("best.txt").read_text()
            yield Checkpoint(lambda video: video.picks)
        """,
        arguments="Config",
    )
    vsbench.run("mine", own, jobs=1)
    assert Path("made/calls").read_text() == "4"
    for name in ("made/calls", "best.txt", "log.txt"):
        Path(name).write_text("9")
    assert is_current(own)


def test_a_new_field_on_a_video_changes_no_hash(own):
    @dataclass(frozen=True, eq=False)
    class Richer(vsbench.Video):
        fps: float = 30.0

    source = open_benchmark(own, None)
    dataset = source.task.load(source.protocol, source.path)
    richer = replace(dataset, items={key: Richer(**vars(video)) for key, video in dataset.items.items()})
    assert Manifest.of(richer, source.task) == Manifest.of(dataset, source.task)


def test_jobs_of_two_job_versions_never_share_a_row(own, monkeypatch):
    vsbench.run("contrastive", own, seeds=1, folds=[0])
    monkeypatch.setattr(versions, "JOB_VERSION", versions.JOB_VERSION + 1)
    assert "older code" in vsbench.compare("contrastive").notes[0]
    newer = vsbench.run("contrastive", own, seeds=2, folds=[1])
    assert vsbench.compare("contrastive")[["folds", "f_score"]].equals(newer[["folds", "f_score"]])
