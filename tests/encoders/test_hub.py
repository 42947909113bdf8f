"""Downloads, against an imitation of the hub on loopback."""

import hashlib
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pytest
from huggingface_hub import constants, hf_api, hf_hub_download

from narsim.encoders.adapter import shipped_adapter
from narsim.encoders.encoders import Encoders
from narsim.encoders.hub import fetch
from narsim.encoders.settings import BI_ENCODER, Compute, ModelSpec
from narsim.errors import NarSimError
from tests.encoders.tiny import STORY, build

NAME, COMMIT = "sentence-transformers/tiny", "c" * 40
OF_AUTOMODEL = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        hub.requests.append(path)
        name = path.partition("/resolve/")[2].partition("/")[2]
        digests = {file: hashlib.sha1(content).hexdigest() for file, content in hub.files.items()}
        if "someone/gated" in path:
            self.reply(401, b"{}", {"X-Error-Code": "GatedRepo"})
        elif f"/{NAME}/" not in f"{path}/":
            self.reply(401, b"{}", {"X-Error-Code": "RepoNotFound"})
        elif "/tree/" in path:
            rows = [
                {"type": "file", "path": f, "size": len(hub.files[f]), "oid": digests[f]} for f in digests
            ]
            self.reply(200, json.dumps(rows).encode())
        elif path.endswith("/revision/other"):
            self.reply(404, b"{}", {"X-Error-Code": "RevisionNotFound"})
        elif path.startswith("/api/"):
            self.reply(200, json.dumps({"id": NAME, "sha": COMMIT}).encode())
        elif name in hub.refused:
            self.reply(400, b"{}")
        elif name in hub.files:
            self.reply(200, hub.files[name], {"ETag": f'"{digests[name]}"'})
        else:
            self.reply(404, b"{}", {"X-Error-Code": "EntryNotFound"})

    do_HEAD = do_GET

    def reply(self, status, body, headers=()):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), "X-Repo-Commit": COMMIT, **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body * (self.command == "GET"))

    def log_message(self, *_):
        pass


def loopback_only(host, *arguments, resolve=socket.getaddrinfo, **options):
    if host != "127.0.0.1":
        pytest.fail(f"a request went to {host}")
    return resolve(host, *arguments, **options)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Its files and its vector of the story. Its pooling is not the one that a loader would guess."""
    folder = tmp_path_factory.mktemp("tiny")
    library = build(folder, pooling={"pooling_mode": "cls"})
    files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.*")}
    return files | {"results/scores.json": b"{}"}, library.encode(STORY, normalize_embeddings=True)


@pytest.fixture
def hub(model, tmp_path, monkeypatch):
    """The hub's client reads its environment on import, so the values that it derives are set too."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests, server.refused = dict(model[0]), [], set()
        url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("HF_ENDPOINT", url)
        for name, value in {
            "ENDPOINT": url,
            "HUGGINGFACE_CO_URL_TEMPLATE": url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
        }.items():
            monkeypatch.setattr(constants, name, value)
        monkeypatch.setattr(hf_api.api, "endpoint", url)
        monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
        server.go_offline = lambda: monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        fetch.cache_clear()
        yield server
        fetch.cache_clear()
        server.shutdown()


@pytest.fixture
def is_right(model, tmp_path):
    def check(name=NAME):
        fetch.cache_clear()
        encoders = Encoders(tmp_path, Compute(backend="torch", precision="fp32"))
        return encoders.read(ModelSpec(name), [(STORY,)])[STORY,].vector == pytest.approx(model[1], abs=1e-3)

    return check


def test_a_cache_that_automodel_filled_is_completed(hub, is_right, caplog):
    for name in OF_AUTOMODEL:
        hf_hub_download(NAME, name)
    hub.requests.clear()
    assert is_right()
    assert not any(path.endswith("safetensors") for path in hub.requests)
    assert "only partly cached" in caplog.text


def test_offline_such_a_cache_is_refused(hub, is_right):
    for name in OF_AUTOMODEL:
        hf_hub_download(NAME, name)
    hub.go_offline()
    with pytest.raises(NarSimError, match="download is incomplete"):
        is_right()


def test_offline_a_cache_that_sentence_transformers_filled_is_enough(hub, is_right):
    from sentence_transformers import SentenceTransformer

    SentenceTransformer(NAME, device="cpu")
    hub.go_offline()
    assert is_right()


@pytest.mark.parametrize("lost", ["modules.json", "tokenizer.json", "model.safetensors"])
def test_an_interrupted_download_is_resumed(hub, is_right, lost):
    hub.refused = {lost}
    with pytest.raises(NarSimError, match="Cannot load the model"):
        fetch(NAME)
    hub.refused = set()
    assert is_right()


def test_a_model_downloaded_by_commit_needs_no_network_under_its_name(hub):
    folder = fetch(NAME, COMMIT).folder
    hub.requests.clear()
    assert fetch(NAME).folder == folder
    assert ModelSpec("tiny").pinned() == ModelSpec(NAME, COMMIT)
    assert hub.requests == []


def test_older_weights_are_fetched_only_if_there_are_no_others(hub):
    hub.files["pytorch_model.bin"] = b"old"
    del hub.files["model.safetensors"]
    assert (fetch(NAME).folder / "pytorch_model.bin").exists()
    hub.requests.clear()
    assert fetch(NAME, COMMIT).listed
    assert hub.requests == []


def test_the_owner_may_be_left_out(hub, is_right):
    assert is_right("tiny")
    assert shipped_adapter("all-mpnet-base-v2") == shipped_adapter(BI_ENCODER) is not None


@pytest.mark.parametrize(
    ("name", "revision", "cause"),
    [
        ("someone/gated", None, "it is gated.*hf auth login"),
        ("someone/tpyo", None, "not found.*spelling"),
        ("tpyo", None, "not found.*spelling"),
        (NAME, "other", "no such revision"),
    ],
)
def test_a_refusal_gives_its_cause(hub, name, revision, cause):
    with pytest.raises(NarSimError, match=f"{name}: .*{cause}"):
        fetch(name, revision)
