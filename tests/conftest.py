import os
from pathlib import Path

import pytest
from hypothesis import settings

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


@pytest.fixture(scope="session")
def real(pytestconfig):
    """The folder of real benchmark data."""
    folder = pytestconfig.rootpath / Path(os.environ.get("VSBENCH_TEST_DATA", "../shared/data"))
    if not folder.is_dir():
        pytest.skip("the real datasets are absent; VSBENCH_TEST_DATA names their folder")
    return folder.resolve()
