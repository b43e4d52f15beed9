"""Which code is this? What trains afresh, and what doesn't."""

import ast
import shutil
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given
from hypothesis import strategies as st

import vsbench
from vsbench.core.benchmark import open_benchmark
from vsbench.core.code_hash import CORE, code_of, content_of, owner_of
from vsbench.core.registry import get_method
from vsbench.jobs import plan
from vsbench.jobs.plan import CodeVersions, Manifest, Planner, grid_points
from vsbench.jobs.store import Store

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


def planned(own, **settings):
    benchmark = open_benchmark(own, None)
    manifest = Manifest.of(benchmark.load(), benchmark.task)
    points = grid_points([get_method("mine")], benchmark.protocol, settings)
    planner = Planner(benchmark.protocol, benchmark.path, manifest, **ONE_JOB)
    return planner.plan(points, CodeVersions(Store.at("runs")))[0].jobs


@pytest.mark.parametrize(
    ("edited", "inside"),
    [
        ("lab/deep/value.py", "from lab.front import sign"),
        ("lab/deep/value.py", "sign = __import__('lab.' + config.path + 'front', fromlist='*').sign"),
        ("lab/table.txt", "import lab; sign = int(open(lab.__path__[0] + '/table.txt').read()[6:])"),
        ("clone/model.py", "sys.path.insert(0, 'site/clone'); from model import sign"),
        ("clone/model.py", "import runpy; sign = runpy.run_path('site/clone/model.py')['sign']"),
        ("named.txt", "sign = int(open(config.path).read()[6:])"),
        ("named/inner.txt", "sign = int(open(config.path + '/inner.txt').read()[6:])"),
    ],
)
def test_an_edit_trains_afresh_with_its_stages_and_undoing_it_does_not(plugin, site, own, edited, inside):
    site("lab/__init__.py", "")
    site("lab/front.py", "from .deep.value import sign")
    site(edited, "sign = 1")
    plugin(**staged(inside))
    settings = {"path": f"site/{Path(edited).parts[0]}"} if edited.startswith("named") else {}
    first = planned(own, **settings)
    tau = vsbench.run("mine", own, settings=settings, **ONE_JOB).tau[0]
    site("lab/unused.py", "other = 2")
    assert planned(own, **settings) == first
    assert "made" not in vsbench.compare("mine").notes[0]

    site(edited, "sign = -1")
    old = vsbench.compare("mine")
    assert old.tau[0] == tau != 0
    assert ("changed or moved" if settings else "made by older code") in old.notes[0]
    vsbench.run("mine", own, settings=settings, **ONE_JOB)
    assert vsbench.compare("mine").tau.tolist() == pytest.approx([-tau])

    site(edited, "sign = 1" + "  # as it was" * edited.endswith(".py"))
    assert planned(own, **settings) == first
    assert vsbench.compare("mine").tau.tolist() == [tau]


@pytest.mark.parametrize("top", ["import lab", "from vsbench import lazy; later = lazy('lab:fit')"])
def test_what_the_source_names_counts_before_any_job_has_run(plugin, site, own, top):
    site("lab.py", "def fit():\n    import deeper")
    site("deeper.py", "size = 1")
    plugin(**staged("sign = 1", top))
    first, theirs = planned(own), code_of("vsbench_baselines").digest
    site("deeper.py", "size = 22")
    assert planned(own) != first
    assert code_of("vsbench_baselines").digest == theirs


def test_the_shared_helpers_count(own, tmp_path):
    shutil.copytree(CORE, "copy/vsbench", ignore=shutil.ignore_patterns("__pycache__"))

    def job():
        words = ["run", "constant", "--protocol", own, "--dry-run", "--runs", tmp_path / "runs"]
        return subprocess.check_output([sys.executable, "-m", "vsbench", *words], cwd="copy").split()[-1]

    seen = {job()}
    for name in ("signals.py", "compute/training.py"):
        with Path("copy/vsbench", name).open("a") as file:
            file.write("EDITED = True\n")
        seen.add(job())
    assert len(seen) == 3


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


def test_a_module_that_is_edited_while_its_job_runs_is_not_loaded(cli, plugin, site, own):
    site("lab.py", "sign = 1")
    plugin(**staged("open('site/lab.py', 'w').write('sign = -1'); from lab import sign"))
    _, err = cli("run", "mine", "--protocol", own, "--seeds", 1, "--folds", 0, status=1)
    assert "lab.py changed after this job was planned" in err
    assert not list(Path("runs").glob("[js]*/*"))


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
            yield Checkpoint(lambda video: video.picks)
        """,
        arguments="Config",
    )
    first = planned(own)
    vsbench.run("mine", own, **ONE_JOB)
    assert planned(own) == first


def test_a_new_field_on_a_video_changes_no_hash(own):
    @dataclass(frozen=True, eq=False)
    class Richer(vsbench.Video):
        fps: float = 30.0

    source = open_benchmark(own, None)
    dataset = source.task.load(source.protocol, source.path)
    richer = replace(dataset, items={key: Richer(**vars(video)) for key, video in dataset.items.items()})
    assert plan.Manifest.of(richer, source.task) == plan.Manifest.of(dataset, source.task)


def test_jobs_of_two_job_versions_never_share_a_row(own, monkeypatch):
    vsbench.run("contrastive", own, seeds=1, folds=[0])
    monkeypatch.setattr(plan, "JOB_VERSION", plan.JOB_VERSION + 1)
    assert "older code" in vsbench.compare("contrastive").notes[0]
    newer = vsbench.run("contrastive", own, seeds=2, folds=[1])
    assert vsbench.compare("contrastive")[["folds", "f_score"]].equals(newer[["folds", "f_score"]])
