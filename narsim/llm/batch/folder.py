"""The back end that finds results in a folder, and leaves requests there."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from narsim.llm.batch.ids import CustomId, Topic
from narsim.llm.batch.pending import Exchange, Pending
from narsim.llm.batch.results import Results
from narsim.llm.chat import THINKING_TOKENS, Attempt, Form, Request
from narsim.llm.faults import BadReply, Deferred, NoAnswer, StillThinking
from narsim.llm.protocol import request_body
from narsim.llm.settings import LLMSettings
from narsim.llm.store import AnswerStore
from narsim.paths import expand


class BatchFolder:
    """Without `batch_dir`, which only an offline run may lack, it finds nothing."""

    def __init__(self, settings: LLMSettings, forms: Mapping[str, Form]) -> None:
        self._settings, self._forms = settings, forms
        self._path = expand(settings.batch_dir or "")
        self._results = Results([], forms, settings.model)
        self._files: dict[Path, tuple[int, int]] = {}  # their sizes and times when they were read

    def read(self) -> Results:
        """The files are read again only when they have changed."""
        paths = sorted(self._path.glob("results*.jsonl")) if self._settings.batch_dir else []
        files = {path: (path.stat().st_size, path.stat().st_mtime_ns) for path in paths}
        if files != self._files:
            self._results, self._files = Results(paths, self._forms, self._settings.model), files
        return self._results

    def store_results(self, store: AnswerStore, pending: Pending) -> None:
        results, exchange = self.read(), self._exchange(pending)
        if results not in exchange.results:
            store.add(results.answers.values())
            exchange.results.append(results)

    def note_asked(self, requests: Iterable[Request], pending: Pending) -> None:
        self._exchange(pending).topics.update(map(Topic.of, requests))

    def defer(self, request: Request, pending: Pending) -> NoAnswer:
        """Queue the request's next attempt, if it has one left, and give the reason that it has no answer."""
        settings, exchange = self._settings, self._exchange(pending)
        attempt = Attempt(request, settings.max_tokens)
        if failures := self._results.failures.get(request.key):
            tried, (place, fault) = max(failures) + 1, failures[max(failures)]
            if tried > settings.retries:
                return NoAnswer(f"{place}: {fault}, and judge.retries={settings.retries} is spent")
            thinks = sum(isinstance(earlier, StillThinking) for _, earlier in failures.values())
            if thinks > 1 and settings.max_tokens <= THINKING_TOKENS:
                return NoAnswer(f"{place}: {fault}, twice; raise judge.max_tokens above {THINKING_TOKENS}")
            limit = max(settings.max_tokens, THINKING_TOKENS) if thinks else settings.max_tokens
            attempt = Attempt(request, limit, tried, rehearsed=type(fault) is BadReply)
            again = f"with judge.max_tokens={limit}" if thinks else "with a new seed"
            exchange.retried[f"{fault}. It is asked again, {again}"].append(place)
        if settings.max_calls == 0:
            return NoAnswer("judge.max_calls=0 is spent")
        line = {
            "custom_id": str(CustomId(Topic.of(request), attempt.number, request.key)),
            "method": "POST",
            "url": "/v1/chat/completions",
            "body": request_body(attempt, settings.model, settings.omit),
        }
        exchange.requests[request.key] = settings.model, json.dumps(line).encode() + b"\n"
        return Deferred()

    def _exchange(self, pending: Pending) -> Exchange:
        if self._path not in pending:
            pending[self._path] = Exchange(self._path, self._settings.max_calls)
        return pending[self._path]
