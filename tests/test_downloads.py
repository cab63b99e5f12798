"""Fetching the token ranks and the model. The only server is one on loopback."""

import base64
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from quoth import Memory
from quoth.rlm import tokens
from quoth.search import embedder
from quoth.upkeep import indexing

RANKS = b"".join(b"%s %d\n" % (base64.b64encode(bytes([byte])), byte) for byte in range(256))  # a token for each byte


@pytest.fixture
def host(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            body = RANKS if self.path == "/ranks" else b"Please sign in."
            self.send_response({"/moved": 302, "/missing": 404}.get(self.path, 200))
            self.send_header("location", "/ranks")
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    monkeypatch.setattr(tokens, "RANKS_SHA256", hashlib.sha256(RANKS).hexdigest())
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_the_ranks_are_fetched_once_and_then_counted_with(host, tmp_path):
    cache = tmp_path / "cache"
    assert tokens.counter(cache) is tokens.estimate
    for _ in range(2):
        tokens.fetch_ranks(cache, f"{host.url}/moved")
    assert host.asked == ["/moved", "/ranks"]
    assert tokens.counter(cache)("the kiln") == 8


def test_damaged_ranks_are_ignored_and_fetched_again(host, tmp_path):
    cache = tmp_path / "cache"
    tokens.fetch_ranks(cache, f"{host.url}/ranks")
    (file,) = cache.iterdir()
    file.write_bytes(RANKS[:100])
    assert tokens.counter(cache) is tokens.estimate
    tokens.fetch_ranks(cache, f"{host.url}/ranks")
    assert file.read_bytes() == RANKS


@pytest.mark.parametrize(("path", "cause"), [("/missing", "404"), ("/portal", "checksum")])
def test_a_bad_download_is_not_kept(host, tmp_path, path, cause):
    with pytest.raises(OSError, match=cause):
        tokens.fetch_ranks(tmp_path / "cache", host.url + path)
    assert not (tmp_path / "cache").exists()


def test_a_proxy_that_cannot_be_used_is_a_failed_download(host, tmp_path, monkeypatch):
    monkeypatch.setenv("all_proxy", host.url.replace("http", "gopher"))
    with pytest.raises(OSError, match="proxy"):
        tokens.fetch_ranks(tmp_path / "cache", f"{host.url}/ranks")


def test_a_failed_download_of_the_model_is_tried_again_later(notes, monkeypatch):
    attempts = []

    def fetch(name):
        attempts.append(name)
        raise embedder.ModelError("no network")

    monkeypatch.setattr(embedder, "fetch", fetch)
    monkeypatch.setattr(tokens, "fetch_ranks", lambda cache: None)
    monkeypatch.setattr(indexing, "_failed_downloads", {})
    memory = Memory(models="auto", embedder="nobody/nothing")
    for _ in range(2):
        assert "no network" in memory.index().text
    assert len(attempts) == 1
    monkeypatch.setattr(indexing, "_RETRY_SECONDS", 0)
    memory.index()
    assert len(attempts) == 2


def test_a_name_that_no_model_can_have_is_reported(notes):
    assert "QUOTH_EMBEDDER" in Memory(models="cached", embedder="no--body/no..thing").index().text
