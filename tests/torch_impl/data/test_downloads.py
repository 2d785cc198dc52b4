"""Downloads, from a server on loopback."""

import gzip
import hashlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pooch
import pytest

from tests.torch_impl.data.samples import (
    assert_is_cifar_sample,
    assert_is_grey_sample,
    assert_refused,
    binary_cifar,
    idx_files,
    python_cifar,
    tar,
    write,
)
from torch_impl import load_data
from torch_impl.data import cache_folder, downloads, named

IDX = idx_files("{split}-{role}-idx{axes}-ubyte.gz")
FIRST = next(iter(IDX))
BINARY = {"cifar-10-binary.tar.gz": gzip.compress(tar(binary_cifar()))}
PYTHON = {"cifar-10-python.tar.gz": gzip.compress(tar(python_cifar()))}


class Mirrors(BaseHTTPRequestHandler):
    """The first part of the path says how the mirror behaves."""

    def do_GET(self):
        _, mirror, name = self.path.split("/")
        self.server.asked.append(mirror)
        body = b"<html>Sign in</html>" if mirror == "html" else (IDX | BINARY | PYTHON)[name]
        self.send_response(403 if mirror == "forbidden" else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:10] if mirror == "cut" else body)

    def log_message(self, *arguments):
        """Keeps the requests off standard error."""


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Mirrors) as http,
        socket.socket() as offline,
        socket.create_server(("127.0.0.1", 0)) as silent,
    ):
        offline.bind(("127.0.0.1", 0))
        ports = {"offline": offline.getsockname()[1], "silent": silent.getsockname()[1]}

        def publish(name, files, *mirrors):
            urls = tuple(f"http://127.0.0.1:{ports.get(m, http.server_port)}/{m}/" for m in mirrors)
            md5 = {file: hashlib.md5(raw).hexdigest() for file, raw in files.items()}
            named.EDITIONS.setdefault(name, []).append(downloads.Edition(urls, md5))

        http.asked, http.publish = [], publish
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield http
        http.shutdown()


def cached(name):
    return {file.name: file.read_bytes() for file in (cache_folder() / name).iterdir()}


def test_mirrors_fall_through_and_a_set_is_fetched_once(server):
    server.publish("mnist", IDX, "forbidden", "html", "offline", "cut", "good")
    assert_is_grey_sample(load_data("mnist"))
    assert_is_grey_sample(load_data("mnist"))
    assert server.asked == ["forbidden", "html", "cut", "good", "good", "good", "good"]
    assert cached("mnist") == IDX


def test_pooch_is_quiet_but_only_for_us(server, caplog, monkeypatch):
    monkeypatch.setattr(pooch.get_logger(), "handlers", [caplog.handler])
    server.publish("mnist", IDX, "html", "good")
    load_data("mnist")
    pooch.get_logger().info("another library's download")
    assert caplog.messages == ["another library's download"]


def test_nothing_bad_is_cached(server):
    server.publish("mnist", IDX, "forbidden", "html", "cut")
    assert_refused("mnist", "HTTP 403", "not the expected file", "broke off")
    assert cached("mnist") == {}


def test_only_a_damaged_file_is_fetched_again(server):
    server.publish("mnist", IDX, "good")
    write(cache_folder() / "mnist", IDX | {FIRST: IDX[FIRST][:-1]})
    assert_is_grey_sample(load_data("mnist"))
    assert (server.asked, cached("mnist")) == (["good"], IDX)


def test_offline_the_advice_works(server):
    server.publish("mnist", IDX, "offline")
    folder = cache_folder() / "mnist"
    assert_refused("mnist", "no connection", *IDX, str(folder), "give the path")
    write(folder, IDX | {FIRST: b"the user's own"})
    assert_refused("mnist", f"{FIRST} there has the wrong digest")
    assert cached("mnist")[FIRST] == b"the user's own"
    write(folder, IDX)
    assert_is_grey_sample(load_data("mnist"))


def test_a_silent_mirror_is_given_up(server, monkeypatch):
    monkeypatch.setattr(downloads, "TIMEOUT_SECONDS", (1, 0.05))
    server.publish("mnist", IDX, "silent")
    assert_refused("mnist", "no connection")


def test_an_overlong_download_is_stopped(server, monkeypatch):
    monkeypatch.setattr(downloads, "MOST_BYTES", 100)
    server.publish("mnist", IDX, "good")
    assert_refused("mnist", "not the expected file")
    assert cached("mnist") == {}


def test_fashion_has_its_names_and_its_own_folder(server):
    server.publish("fashion-mnist", IDX, "good")
    classes = load_data("fashion-mnist").classes
    assert (len(classes), classes[1], classes[9]) == (10, "Trouser", "Ankle boot")
    assert cached("fashion-mnist") == IDX


@pytest.mark.parametrize(("mirror", "kept"), [("good", BINARY), ("forbidden", PYTHON)])
def test_cifar_prefers_the_binary_version(server, mirror, kept):
    server.publish("cifar10", BINARY, mirror)
    server.publish("cifar10", PYTHON, "good")
    assert_is_cifar_sample(load_data("cifar10"))
    server.asked.clear()
    assert_is_cifar_sample(load_data("cifar10"))
    assert (cached("cifar10"), server.asked) == (kept, [])


def test_a_cache_that_cannot_be_written(server, tmp_path, monkeypatch):
    monkeypatch.setenv("RELUBIAS_CACHE", str(write(tmp_path, {"file": b""}) / "file"))
    server.publish("mnist", IDX, "good")
    assert_refused("mnist", "cannot keep mnist", "RELUBIAS_CACHE")


def test_where_the_cache_is(monkeypatch):
    monkeypatch.setenv("RELUBIAS_CACHE", "~/sets")
    assert cache_folder() == Path.home() / "sets"
    monkeypatch.setenv("RELUBIAS_CACHE", "")
    assert cache_folder() == pooch.os_cache("relubias")
