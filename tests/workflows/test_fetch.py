"""Downloads, from a server on loopback."""

import hashlib
import os
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from groups import standard_groups, write_groups
from vsbench.summarization.datasets.catalog import CATALOG, Download


@pytest.fixture
def server(monkeypatch, tmp_path):
    """Stands in for SumMe's host. `server.spoil` alters what it sends."""
    write_groups("served", standard_groups("summe"))
    content = Path("served").read_bytes()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.requests += 1
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(self.server.spoil(content))

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as host:
        host.requests, host.spoil = 0, bytes
        download = Download(
            f"http://127.0.0.1:{host.server_port}/summe.h5",
            hashlib.sha256(content).hexdigest(),
            "A mirror has it",
        )
        monkeypatch.setitem(CATALOG, "summe", replace(CATALOG["summe"], downloads=(download,)))
        monkeypatch.setenv("VSBENCH_DATA", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=host.serve_forever, daemon=True).start()
        yield host
        host.shutdown()


def test_data_is_fetched_only_when_asked_and_only_once(cli, refused, server):
    command = ["run", "constant", "--protocol", "summe-5fold", "--seeds", 1]
    assert len(refused(*command).splitlines()) == 2
    assert server.requests == 0
    assert "non-commercial" in cli(*command, "--download")[1]
    assert cli("data", "fetch", "summe")[0].strip() == str(Path("cache/summe").absolute())
    assert "5 already stored" in cli(*command)[1]
    assert server.requests == 1


@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o644), (0o007, 0o660)])
def test_a_download_follows_the_umask(cli, server, umask, mode):
    before = os.umask(umask)
    try:
        cli("data", "fetch", "summe")
    finally:
        os.umask(before)
    assert Path("cache/summe/summe.h5").stat().st_mode & 0o777 == mode


@pytest.mark.parametrize("spoil", [lambda content: content[:5000], lambda content: content[::-1]])
def test_an_interrupted_or_corrupt_download_is_never_used(cli, server, spoil):
    server.spoil = spoil
    cause, elsewhere, remedy = cli("data", "fetch", "summe", status=2)[1].splitlines()[-3:]
    assert "Could not download" in cause
    assert elsewhere == "A mirror has it."
    assert f"Put summe.h5 into {Path('cache/summe').absolute()}" in remedy
    assert "--data" in remedy
    assert not list(Path("cache/summe").iterdir())
    server.spoil = bytes
    cli("data", "fetch", "summe")
    assert Path("cache/summe/summe.h5").read_bytes() == Path("served").read_bytes()
