import json
import os
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from narsim.data import official
from narsim.data.official import FILES, SPLITS, DataUnavailable, data_folder, download, locate
from narsim.data.readers import TripleFile
from narsim.errors import NarSimError

REAL_DATA = os.environ.get("NARSIM_DATA_DIR")
ROW = {"anchor_text": "x", "text_a": "y", "text_b": "z", "text_a_is_closer": True, "text": "é"}
CONTENT = json.dumps(ROW).encode()


class Repository(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        content = self.server.changed.get(self.path, CONTENT)
        if content == "silence":
            self.rfile.read()  # until the client hangs up
        elif content is None:
            self.send_error(404)
        else:
            self.send_response(200)
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    """A loopback stand-in for the organisers' repository, with one made-up row in each file."""
    server = HTTPServer(("127.0.0.1", 0), Repository)
    server.asked, server.changed = [], {}
    threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
    files = [replace(file, digest=official.digest(CONTENT, file.fields)) for file in FILES]
    monkeypatch.setattr(official, "FILES", files)
    monkeypatch.setattr(official, "DEFAULT_URL", "never used by tests")
    monkeypatch.setenv("NARSIM_DATA_URL", f"http://127.0.0.1:{server.server_port}/")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("NARSIM_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("NARSIM_DATA_DIR", raising=False)
    monkeypatch.chdir(tmp_path)
    yield server
    server.shutdown()
    server.server_close()


def test_a_split_is_fetched_on_first_need_only(server):
    assert [locate(name).relative_to(data_folder()).as_posix() for name in SPLITS] == [
        "sample/sample_track_a.jsonl",
        "dev/dev_track_a_labels.jsonl",
        "validation/validation_track_a.jsonl",
        "test/test_track_a.jsonl",
    ]
    assert len(server.asked) == len(FILES)
    assert [path for path in server.asked if "/labels/" in path] == ["/test/labels/test_track_b_labels.jsonl"]


def test_only_a_damaged_file_is_fetched_again(server):
    locate("sample").write_bytes(CONTENT[:-5])
    server.asked.clear()
    assert locate("sample").read_bytes() == CONTENT
    assert server.asked == ["/sample/sample_track_a.jsonl"]


def test_other_fields_and_spacing_do_not_matter(server):
    content = json.dumps({"more": 1} | ROW, ensure_ascii=False).encode() + b"\r\n\r\n"
    server.changed = {f"/{file.path}": content for file in FILES}
    download(Path("mine"))
    assert Path("mine/dev/dev_track_b.jsonl").read_bytes() == content


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CONTENT.replace(b"true", b"false"), "not the official ones"),
        (CONTENT[:-5], "not the official ones"),
        (b"<html>Sign in</html>", "not the official ones"),
        (None, "HTTP 404"),
    ],
)
def test_a_wrong_file_is_not_kept_and_spoils_no_other(server, content, cause):
    server.changed["/sample/sample_track_a.jsonl"] = content
    assert locate("dev").is_file()
    with pytest.raises(DataUnavailable, match=cause):
        locate("sample")
    assert [path.name for path in (data_folder() / "sample").iterdir()] == ["sample_track_b.jsonl"]


def test_the_file_of_each_annotators_answer_is_optional(server):
    server.changed["/dev/dev_track_a_labels.jsonl"] = None
    download()
    server.changed["/dev/dev_track_a_labels.jsonl"] = "silence"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(official, "_SILENCE_SECONDS", 0.1)
        download()
    server.asked.clear()
    assert locate("dev").name == "dev_track_a.jsonl" and not server.asked


def test_a_mirrors_password_is_not_shown(monkeypatch):
    monkeypatch.setenv("NARSIM_DATA_URL", "htp://me:secret@127.0.0.1")
    with pytest.raises(DataUnavailable, match=r"from 127\.0\.0\.1") as caught:
        download()
    assert "secret" not in str(caught.value)


def test_a_silent_server_is_waited_for_once(server, monkeypatch):
    monkeypatch.setattr(official, "_SILENCE_SECONDS", 0.1)
    server.changed["/sample/sample_track_a.jsonl"] = "silence"
    with pytest.raises(DataUnavailable, match="timed out"):
        locate("dev")
    assert not data_folder().exists()


def test_a_named_folder_is_never_filled_or_replaced(server, monkeypatch):
    monkeypatch.setenv("NARSIM_DATA_DIR", "mine")
    Path("mine/dev").mkdir(parents=True)
    Path("mine/dev/dev_track_a.jsonl").touch()
    assert locate("dev") == Path("mine/dev/dev_track_a.jsonl")
    with pytest.raises(NarSimError, match="lacks sample/") as caught:
        locate("sample")
    assert not isinstance(caught.value, DataUnavailable) and not server.asked


def test_any_other_name_is_a_path(server):
    Path("dev").touch()
    assert (locate("dev"), locate("-")) == (Path("dev"), Path("-"))
    with pytest.raises(NarSimError, match="no such file") as caught:
        locate("dev.jsonl")
    assert not isinstance(caught.value, DataUnavailable) and not server.asked
    Path("test").mkdir()
    assert locate("test").name == "test_track_a.jsonl"


@pytest.mark.skipif(not REAL_DATA, reason="NARSIM_DATA_DIR is unset, so there is no official data")
def test_the_official_files_match_their_digests_and_read_cleanly(monkeypatch, request, caplog):
    folder = request.config.invocation_params.dir / Path(REAL_DATA).expanduser()
    monkeypatch.setenv("NARSIM_DATA_DIR", str(folder))
    assert [file.path for file in FILES if not file.is_in(folder)] == []
    assert [len(TripleFile(locate(name), labelled=name != "test")) for name in SPLITS] == [39, 200, 400, 400]
    assert "not English" not in caplog.text
