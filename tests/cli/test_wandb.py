"""Whether a run uploads is up to wandb. Its own client talks to a server on loopback."""

import gzip
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support import SCORES, run_python, scored_rows, write_rows

PROJECT = {"name": "narsim", "entity": {"name": "lab"}}
DATA = {
    "viewer": {"id": "1", "entity": "lab", "username": "lab", "flags": "{}", "teams": {"edges": []}},
    "upsertBucket": {"bucket": {"id": "1", "name": "run", "displayName": "run", "project": PROJECT}},
    "createRunFiles": {"runID": "1", "uploadHeaders": [], "files": []},
}


class Service(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.received.append(gzip.decompress(body) if self.headers["Content-Encoding"] else body)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"data": DATA}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def service(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("WANDB_MODE", "WANDB_API_KEY", "WANDB_IDENTITY_TOKEN_FILE", "WANDB_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    for name in ("NETRC", "WANDB_CONFIG_DIR", "WANDB_CACHE_DIR", "WANDB_DATA_DIR"):
        monkeypatch.setenv(name, str(tmp_path / name))
    with ThreadingHTTPServer(("127.0.0.1", 0), Service) as server:
        server.received, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def run(*arguments, **environment):
    done = run_python("-m", *arguments, **environment)
    assert done.returncode == 0, done.stderr
    return done.stderr


def train(**environment):
    data = f"data.train={write_rows('in.jsonl', scored_rows(40))}"
    return run("narsim", "train", data, *SCORES, "logger=wandb", "ranker.epochs=1", **environment)


def test_a_login_uploads_until_wandb_is_told_offline(service):
    run("wandb", "login", "--no-verify", "--host", service.url, "k" * 40)
    assert f"wandb is online: {service.url}" in train()
    assert any(b"cv/auc" in body for body in service.received)

    run("wandb", "offline")
    service.received.clear()
    assert "wandb is offline" in train()
    assert not service.received


def test_without_a_login_the_run_is_offline_and_asks_nothing(service):
    assert "wandb is offline" in train(WANDB_BASE_URL=service.url)
    assert not service.received
