"""OpenAI-compatible servers on loopback: a scripted one, and the real `transformers serve`.

with ScriptedServer(lambda call: len(call.first) < len(call.second)) as server:
    run(f"judge.base_url={server.url}")
assert len(server.requests) == 6
"""

import json
import math
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
STORIES = re.compile(
    r"<anchor(\w*)>\n(.*)\n</anchor\1>\n\n<story_a\1>\n(.*)\n</story_a\1>\n\n<story_b\1>\n(.*)\n</story_b\1>",
    re.DOTALL,
)

STORY = re.compile(r"<story((?:_\d+)?)>\n(.*)\n</story\1>", re.DOTALL)


class Call:
    """A request as it arrived. `first` and `second` are the candidates in the order shown."""

    def __init__(self, number, path, headers, body):
        self.number, self.path, self.headers, self.body = number, path, headers, body
        self.prompt = "\n".join(message["content"] for message in body["messages"])
        if stories := STORIES.match(body["messages"][-1]["content"]):
            self.anchor, self.first, self.second = stories.groups()[1:]
        story = STORY.match(body["messages"][-1]["content"])
        self.story = story and story[2]  # whose card is asked for


@dataclass
class Response:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


HANG_UP = Response(None)  # close the connection without a word


def completion(content, finish_reason="stop", logprobs=None, prompt_tokens=100, **message):
    message = {"role": "assistant", "content": content, **message}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason, "logprobs": logprobs}
    usage = {"prompt_tokens": prompt_tokens, "completion_tokens": 10, "total_tokens": prompt_tokens + 10}
    return Response({"id": "scripted", "object": "chat.completion", "choices": [choice], "usage": usage})


def first_token(**probabilities):
    """A one-token reply with log-probabilities: `first_token(A=0.8, B=0.2)`."""
    top = [{"token": token, "logprob": math.log(p)} for token, p in probabilities.items()]
    best = max(top, key=lambda entry: entry["logprob"])
    return completion(best["token"], "length", {"content": [{**best, "top_logprobs": top}]})


def graded(probability_a):
    """A graded reply whose reason and grades take the side of its probability."""
    near, far = {"theme": 8, "course": 9, "outcome": 7}, {"theme": 1, "course": 0, "outcome": 0}
    a, b, letter = (near, far, "A") if probability_a > 50 else (far, near, "B")
    return {"reason": f"Story {letter} ends alike.", "a": a, "b": b, "probability_a": probability_a}


def error(status, message="scripted fault", code=None, headers=None):
    return Response({"error": {"message": message, "code": code}}, status, headers or {})


def _as_response(answer, call):
    if isinstance(answer, bool):
        if call.body.get("logprobs"):
            return first_token(A=0.9, B=0.1) if answer else first_token(A=0.1, B=0.9)
        if '"probability_a"' in call.prompt:
            return completion(json.dumps(graded(90 if answer else 10)))
        by_aspect = dict.fromkeys(("theme", "course", "outcome"), "A" if answer else "B")
        answer = by_aspect if '"outcome": X' in call.prompt else {"text_a_is_closer": answer}
    if isinstance(answer, dict):
        answer = json.dumps(answer)
    return answer if isinstance(answer, Response) else completion(answer)


def answer_batch(folder, answer, name=None):
    """Play a batch service: write a new file of results for the folder's requests, and return their calls."""
    folder = Path(folder)
    files = sorted(folder.glob("requests*.jsonl"))
    requests = [json.loads(line) for file in files for line in file.read_text().splitlines()]
    calls, lines = [], []
    for number, request in enumerate(requests):
        calls.append(Call(number, request["url"], {}, request["body"]))
        response = _as_response(answer(calls[-1]), calls[-1])
        result = {"status_code": response.status, "body": response.body}
        lines.append(
            json.dumps({"custom_id": request["custom_id"], "response": result, "error": None}) + "\n"
        )
    name = name or f"results-{len(list(folder.glob('results*')))}.jsonl"
    (folder / name).write_text("".join(reversed(lines)))
    return calls


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # the client timed out or was killed
            super().handle()

    def do_POST(self):
        length = int(self.headers["Content-Length"])
        body = self.rfile.read(length)
        response = self.server.respond(self.path, self.headers, body) if len(body) == length else HANG_UP
        if response is HANG_UP:
            self.close_connection = True
            return
        data = response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
        self.send_response(response.status)
        headers = {"Content-Type": "application/json", "Content-Length": len(data), **response.headers}
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


class ScriptedServer(ThreadingHTTPServer):
    """Answers each `Call` with `answer(call)`, which may be changed while it runs.

    An answer is a bool (whether the candidate shown first is closer, in the form of any mode), a dict
    (sent as JSON text), a string, or a `Response`. `requests` lists the calls, and `peak` is the most
    that were open at once. To hang, an answer waits on `closing`.
    """

    request_queue_size = 256

    def __init__(self, answer=lambda call: True, delay=0.0):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.delay = answer, delay
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.peak, self.closing = [], 0, threading.Event()
        self._open, self._lock = 0, threading.Lock()

    def respond(self, path, headers, body):
        with self._lock:
            call = Call(len(self.requests), path, headers, json.loads(body))
            self.requests.append(call)
            self._open += 1
            self.peak = max(self.peak, self._open)
        try:
            time.sleep(self.delay)
            return _as_response(self.answer(call), call)
        finally:
            with self._lock:
                self._open -= 1

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


@contextmanager
def transformers_server(model=SMALL_MODEL, patience=300):
    """Start `transformers serve` on the CPU and yield its base URL. Ask it for `model` by that name."""
    from narsim.encoders.hub import fetch

    fetch(model)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", model]
    command += ["--host", "127.0.0.1", "--port", str(port), "--device", "cpu", "--dtype", "float32"]
    # One thread: on shared cores, several wait for each other at every token.
    environment = os.environ | {
        "HF_HUB_OFFLINE": "1",
        "HF_HUB_DISABLE_UPDATE_CHECK": "1",
        "OMP_NUM_THREADS": "1",
    }
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            command, env=environment, stdout=output, stderr=output, start_new_session=True
        )
        try:
            deadline = time.monotonic() + patience
            while not _healthy(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    output.seek(0)
                    raise RuntimeError(f"transformers serve did not start:\n{output.read().decode()[-3000:]}")
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)  # the model runs in a child of the server
            process.wait()


def _healthy(port):
    connection = HTTPConnection("127.0.0.1", port, timeout=5)
    try:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    except OSError:
        return False
    finally:
        connection.close()
