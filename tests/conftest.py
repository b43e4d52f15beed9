import importlib
import os
import sys
import textwrap
from dataclasses import replace
from pathlib import Path

import pytest
import submitit  # noqa: F401  (loaded later, it closes other log handlers and the captured stream)
from hypothesis import settings

from groups import standard_groups, write_groups
from vsbench.cli import main
from vsbench.core import registry
from vsbench.summarization.datasets.catalog import CATALOG
from vsbench.summarization.datasets.demo import write_demo
from vsbench.summarization.datasets.labels import LabelReader
from vsbench.summarization.datasets.standard import hashes_of
from vsbench.summarization.inputs import open_videos

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VSBENCH_DATA", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("COLUMNS", "80")
        yield


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _one_worker(monkeypatch):
    """Unless a test asks for more. Tests already run side by side, and each worker imports torch anew."""
    monkeypatch.setattr("vsbench.processes.resources.cores", lambda: 1)


@pytest.fixture(autouse=True)
def _forget_method_objects():
    yield
    methods = registry.registry().entries["method"]
    for name in [name for name, entries in methods.items() if not entries[0].module]:
        del methods[name]


@pytest.fixture(autouse=True)
def _keep_denormals():
    """Training makes its process flush denormals, and hypothesis then refuses to draw floats."""
    yield
    if torch := sys.modules.get("torch"):
        torch.set_flush_denormal(False)


@pytest.fixture(scope="session")
def real(pytestconfig, tmp_path_factory):
    """The folder of real benchmark data, with one file for each dataset."""
    folder = pytestconfig.rootpath / Path(os.environ.get("VSBENCH_TEST_DATA", "../shared/data"))
    if not folder.is_dir():
        pytest.skip("the real datasets are absent; VSBENCH_TEST_DATA names their folder")
    view = tmp_path_factory.mktemp("real")
    (view / "summe").mkdir()
    for path in [*folder.resolve().iterdir(), folder.resolve() / "summe/summe_histograms.h5"]:
        if path.name != "summe":
            (view / path.relative_to(folder.resolve())).symlink_to(path)
    return view


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs the command line in this process, and returns its standard output and error."""

    def call(*words, status=0):
        monkeypatch.setattr(sys, "argv", ["vsbench", *map(str, words)])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        assert ended.value.code == status, err
        return out, err

    return call


@pytest.fixture
def refused(cli):
    """Expects a user's mistake, and returns its message."""

    def call(*words):
        out, err = cli(*words, status=2)
        message = err[err.index("Error: ") :]
        assert not out
        assert len(message.splitlines()) <= 2
        return message

    return call


@pytest.fixture
def own(tmp_path):
    """A user's own small dataset, as own.h5, and its protocol."""
    write_demo(tmp_path / "own.h5", videos=6, shots=14, dim=8)
    (tmp_path / "own.toml").write_text('data = "own.h5"\nfolds = 2\nseeds = 2\n')
    return tmp_path / "own.toml"


@pytest.fixture
def standard(monkeypatch):
    """Writes DATASET.h5 with synthetic videos, which then count as that dataset's standard ones."""

    def write(dataset):
        source = open_videos(write_groups(f"{dataset}.h5", groups := standard_groups(dataset)), dataset)
        videos = CATALOG[dataset].videos
        for key, labels in LabelReader(source).read(groups):
            hashes = hashes_of(source.videos[key], labels, videos[key].frames)[:2]
            monkeypatch.setitem(videos, key, replace(videos[key], hashes=hashes))
        return groups

    return write


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    """Installs a one-file plugin, for this process and its children."""
    site, modules = tmp_path / "site", set()
    site.mkdir()
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        for module in modules:
            sys.modules.pop(module, None)
        importlib.invalidate_caches()
        registry.registry.cache_clear()

    def install(body, name="mine", package="mine", arguments=""):
        module = f"plugin_{package}"
        head = "import os, sys, time\nfrom dataclasses import dataclass\nimport numpy as np\n"
        head += "from vsbench import Checkpoint, Method, Rule, hookimpl\n"
        tail = f"\n@hookimpl\ndef vsbench_methods():\n    return [Method({name!r}, fit, {arguments})]\n"
        (site / f"{module}.py").write_text(head + textwrap.dedent(body) + tail)
        info = site / f"{package}-1.0.dist-info"
        info.mkdir(exist_ok=True)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[vsbench]\n{package} = {module}\n")
        modules.add(module)
        forget()

    yield install
    forget()


@pytest.fixture
def site(plugin, tmp_path):
    """Writes a file into the folder that the test plugins are imported from."""

    def write(name, text):
        (path := tmp_path / "site" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        importlib.invalidate_caches()
        return path

    yield write
    for path in (tmp_path / "site").iterdir():
        sys.modules.pop(path.stem, None)
