"""Downloads, against a server on loopback."""

import hashlib
import re
import socket
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Event, Thread
from types import SimpleNamespace

import pooch
import pytest

from pdmlib.datasets import DataUnavailable, download

BODY = b"landmarks" * 1000
CHECKSUM = hashlib.sha256(BODY).hexdigest()
NAMES = ["rice/Long/grain (1).jpg", "rice/Long/grain (2).jpg", "wheels/some.whl"]


@pytest.fixture
def host(tmp_path, monkeypatch):
    """A server, an empty cache, and a registry that lists only that server."""
    state = SimpleNamespace(fault=None, requests=0, cache=tmp_path / "cache")
    finished = Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.requests += 1
            if state.fault == "silent":
                finished.wait()
                return
            self.send_response(404 if state.fault == "gone" else 200)
            self.send_header("Content-Length", str(len(BODY)))
            self.end_headers()
            self.wfile.write({"cut off": BODY[:99], "corrupt": BODY[::-1]}.get(state.fault, BODY))

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        state.port = server.server_port
        monkeypatch.setattr(
            download,
            "registry",
            lambda: dict.fromkeys(NAMES, (CHECKSUM, f"http://127.0.0.1:{state.port}/file")),
        )
        monkeypatch.setattr(pooch, "os_cache", lambda _: state.cache)
        monkeypatch.delenv("PDMLIB_DATA", raising=False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield state
        finished.set()
        server.shutdown()


def files(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_files_are_downloaded_once_with_a_progress_bar(host, capsys):
    assert [path.read_bytes() for path in download.fetch("rice/")] == [BODY, BODY]
    assert "Downloading rice" in capsys.readouterr().err
    download.fetch_field()
    assert (host.requests, capsys.readouterr().err) == (2, "")


def test_a_damaged_copy_in_the_cache_is_replaced(host):
    download.fetch("wheels/")[0].write_bytes(b"damaged")
    assert download.fetch("wheels/")[0].read_bytes() == BODY


@pytest.mark.parametrize("fault", ["gone", "cut off", "corrupt", "silent"])
def test_a_failed_download_leaves_nothing_and_the_next_works(host, fault, monkeypatch):
    host.fault = fault
    with monkeypatch.context() as patch:
        patch.setattr(download, "TIMEOUT", 0.2)
        with pytest.raises(DataUnavailable, match=r"127\.0\.0\.1"):
            download.fetch_field()
    assert files(host.cache) == []
    host.fault = None
    download.fetch_field()
    assert len(files(host.cache)) == 2


def test_a_host_that_refuses_is_unavailable(host):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        host.port = not_listening.getsockname()[1]
        with pytest.raises(DataUnavailable, match="Could not download"):
            download.fetch_main()


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_an_interruption_or_a_full_disk_leaves_nothing(host, error, monkeypatch):
    def write_a_little(self, url, path, pooch):
        Path(path).write_bytes(BODY[:99])
        raise error

    monkeypatch.setattr(pooch.HTTPDownloader, "__call__", write_a_little)
    with pytest.raises(type(error)) as raised:
        download.fetch_main()
    assert not isinstance(raised.value, DataUnavailable)
    assert files(host.cache) == []


def test_a_local_folder_is_checked_and_never_written(host, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PDMLIB_DATA", "mine")
    with pytest.raises(DataUnavailable, match="has no rice"):
        download.fetch("rice/")
    paths = [tmp_path.resolve() / "mine" / name for name in NAMES[:2]]
    paths[0].parent.mkdir(parents=True)
    for path in paths:
        path.write_bytes(BODY)
    assert download.fetch("rice/") == paths
    paths[1].write_bytes(b"other")
    with pytest.raises(ValueError, match=r"\(2\).jpg does not match its checksum"):
        download.fetch("rice/")
    assert host.requests == 0
    assert download.fetch("wheels/") == [host.cache / NAMES[2]]
    assert sorted(files(tmp_path.resolve() / "mine")) == paths


def test_every_address_is_pinned():
    pinned = r"https://(files\.pythonhosted\.org/packages|raw\.[\w.]+/[^/]+/[^/]+/[0-9a-f]{40})/\S+"
    for name, (checksum, address) in download.registry().items():
        assert name.startswith(("wheels/", "leaves/", "scenes/", *download.FIELD_FOLDERS))
        assert re.fullmatch("[0-9a-f]{64}", checksum)
        assert re.fullmatch(pinned, address)
