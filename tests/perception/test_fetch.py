"""`beampilot model fetch` against a local server, and what then drives."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from beampilot.cli import main
from beampilot.graph import sim_graph
from beampilot.model_choice import which_model
from beampilot_core.errors import InputError
from beampilot_perception import model_files
from beampilot_perception.check_records import record_check
from beampilot_perception.model import Model


@pytest.fixture
def store(stand_in):
    """A server that holds a stand-in model: whole, behind Git LFS, and spoiled in several ways."""
    data = stand_in("B").read_bytes()
    wanted = {"oid": hashlib.sha256(data).hexdigest(), "size": len(data)}
    files = {
        "/whole": data,
        "/cut": data,
        "/altered": data[:-1] + b"?",
        "/longer": data + b"?",
        "/pointer": b"version https://git-lfs.github.com/spec/v1\n",
    }

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            signed = self.path == "/signed" and self.headers["Authorization"] == "Basic abc"
            if body := data if signed else files.get(self.path):
                self.answer(body, 1000 if self.path == "/cut" else None)
            else:
                self.send_error(404)

        def do_POST(self):
            question = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            action = {"href": f"{server.url}/signed", "header": {"Authorization": "Basic abc"}}
            found = {"actions": {"download": action}}
            if question["objects"] != [wanted] or self.path.startswith("/bare"):
                found = {"error": {"code": 404, "message": "Object does not exist"}}
            lfs = (
                self.headers["Accept"] == "application/vnd.git-lfs+json" and "html" not in self.path
            )
            self.answer(json.dumps({"objects": [found]}).encode() if lfs else b"<html>")

        def answer(self, body, sent=None):
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:sent])

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.data, server.asked = f"http://127.0.0.1:{server.server_port}", data, []
        thread = threading.Thread(target=server.serve_forever, args=(0.005,))
        thread.start()
        yield server
        server.shutdown()
        thread.join()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    return tmp_path / "data/beampilot/models"


@pytest.fixture
def fetch(store, folder, monkeypatch):
    """Run the command, with the stand-in as the pinned release and these paths as its sources."""
    monkeypatch.setenv("no_proxy", "*")

    def run(*paths, options=()):
        sources = tuple(store.url + path for path in paths)
        pinned = model_files.Release(
            len(store.data), hashlib.sha256(store.data).hexdigest(), sources
        )
        monkeypatch.setattr(model_files, "RELEASE", pinned)
        return main(["model", "fetch", *options])

    return run


def test_the_board_neither_fetches_it_nor_drives_with_it(
    fetch, folder, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(model_files, "NPU_LIBRARY", library := tmp_path / "libax_engine.so")
    library.touch()
    assert fetch("/whole") == 2
    assert "MaixCAM2" in capsys.readouterr().err and not model_files.RELEASE.path.exists()
    library.unlink()
    assert (fetch("/whole"), model_files.default_model()) == (0, "comma")
    library.touch()
    assert model_files.default_model() == "own"


@pytest.mark.parametrize(
    "paths", [["/whole"], ["/lfs/objects/batch"], ["/gone", "/longer", "/cut", "/whole"]]
)
def test_the_first_source_with_the_right_file_serves(fetch, store, folder, paths):
    assert fetch(*paths) == 0
    assert [path.read_bytes() for path in folder.iterdir()] == [store.data]


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("/gone", "HTTP Error 404"),
        ("/cut", "it sent 1,000 bytes instead of"),
        ("/pointer", "it sent 43 bytes instead of"),
        ("/longer", "it sent more than"),
        ("/altered", "the SHA-256 is"),
        ("/bare/objects/batch", "it answers 'Object does not exist'"),
        ("/html/objects/batch", "its answer is not that of a Git LFS server"),
    ],
)
def test_a_failed_download_says_why_and_leaves_nothing(fetch, folder, capsys, path, reason):
    assert fetch(path) == 2
    assert f"{path}: {reason}" in capsys.readouterr().err
    assert not list(folder.iterdir())


def test_ctrl_c_leaves_nothing(fetch, folder, monkeypatch):
    def interrupt(*_):
        assert not list(folder.glob("comma*"))
        raise KeyboardInterrupt

    monkeypatch.setattr("tqdm.tqdm.update", interrupt)
    assert fetch("/whole") == 130
    assert not list(folder.iterdir())


def test_a_mirror_takes_the_place_of_the_sources(fetch, store, capsys):
    assert fetch("/whole", options=["--url", "mirror"]) == 2
    assert "unknown url type" in capsys.readouterr().err
    assert fetch("/gone", options=["--url", f"{store.url}/whole"]) == 0
    assert store.asked == ["/whole"]


def test_an_intact_file_is_kept_and_a_damaged_one_refused_and_replaced(fetch, store, folder):
    assert (fetch("/whole"), fetch("/whole"), store.asked) == (0, 0, ["/whole"])
    (path,) = folder.iterdir()
    path.write_bytes(store.data[:-1] + b"?")
    with pytest.raises(InputError, match="is damaged: run `beampilot model fetch`"):
        model_files.find_model("comma")
    assert fetch("/whole") == 0
    assert model_files.find_model("comma").read_bytes() == store.data


@pytest.mark.parametrize("backend", ["beamng", "k7"])
def test_the_game_and_the_car_take_the_fetched_model_unless_told(fetch, tmp_path, backend):
    from beampilot.beamng_graph import beamng_graph
    from beampilot.k7_graph import K7Sources, k7_graph

    def driver(**options):
        graph = beamng_graph(**options) if backend == "beamng" else k7_graph(K7Sources(), **options)
        node = Model(Model.interface().settings(**graph.values[Model]))
        return which_model(graph).split(",")[0].split(" is ")[1], node.model.interface.name

    assert driver() == ("beampilot's own", "own")
    with pytest.raises(InputError, match="is not there: run `beampilot model fetch`"):
        driver(model="comma")
    fetch("/whole")
    if backend == "k7":
        assert driver() == ("beampilot's own", "own")
        record_check(model_files.RELEASE.sha256, passed=True)
    assert driver() == ("comma's", "B")
    assert driver(model="own") == ("beampilot's own", "own")
    (file := tmp_path / "own.yaml").write_text("model: {ros__parameters: {file: own}}")
    assert driver(params_file=file) == ("beampilot's own", "own")
    assert driver(params_file=file, model="comma") == ("comma's", "B")


def test_the_simulator_keeps_to_beampilots_own(fetch):
    fetch("/whole")
    assert "beampilot's own" in which_model(sim_graph("motorway"))
