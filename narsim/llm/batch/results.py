"""Read files of results, in any order and with any failures. They are never changed."""

import json
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from narsim.errors import NarSimError
from narsim.llm.batch.ids import CustomId, Topic, mark
from narsim.llm.chat import Form
from narsim.llm.faults import NoAnswer, StillThinking
from narsim.llm.protocol import MALFORMED, error_in, explanation, quotable, read_completion
from narsim.llm.store import Stored


class Results:
    """What some files hold. A place is "file, line N"."""

    def __init__(self, paths: list[Path], forms: Mapping[str, Form], model: str) -> None:
        self.answers: dict[str, Stored] = {}  # by key
        self.failures: dict[str, dict[int, tuple[str, NoAnswer]]] = defaultdict(dict)  # by key and attempt
        self.topics: dict[Topic, list[str]] = defaultdict(list)  # the places of each
        self.remarks: dict[str, list[str]] = defaultdict(list)  # likewise
        self._forms, self._model = forms, model
        for path in paths:
            self._read_file(path)

    def _read_file(self, path: Path) -> None:
        try:
            with path.open(encoding=_encoding(path), errors="replace") as file:
                for number, line in enumerate(file, 1):
                    if line := line.strip().lstrip("\ufeff"):
                        self._read_line(line, f"{path}, line {number}")
        except OSError as error:
            raise NarSimError(f"Cannot read {path}: {error.strerror}.") from None

    def _read_line(self, line: str, place: str) -> None:
        try:
            row = json.loads(line)
            name = CustomId.parse(row["custom_id"])
        except MALFORMED:
            self.remarks["the line is damaged or is no batch result, so it was skipped"].append(place)
            return
        if not name:
            self.remarks["its custom_id is not one of narsim's, so it was skipped"].append(place)
            return
        self.topics[name.topic].append(place)
        if form := self._forms.get(name.topic.form):
            try:
                body = _completion(row)
                answer = form.read(read_completion(body))
            except NoAnswer as fault:
                self.failures[name.key][name.attempt] = place, fault
            except MALFORMED:
                self.failures[name.key][name.attempt] = place, NoAnswer("it holds no chat completion")
            else:
                self.answers.setdefault(
                    name.key, Stored(name.key, self._author(name, body, place), form, answer)
                )

    def _author(self, name: CustomId, body: Any, place: str) -> str:
        """Services add a date to a model's name, and Azure answers a deployment under its model's."""
        signed = quotable(str(body.get("model") or ""))
        if name.topic.model != mark(self._model):
            return signed
        if signed and signed not in self._model and self._model not in signed:
            self.remarks[f"it is signed by {signed}, and was taken as the answer of {self._model}"].append(
                place
            )
        return self._model


def _completion(row: Any) -> Any:
    response = row.get("response") or {}
    body = response.get("body", response)  # vLLM has also put it directly under `response`
    status = response.get("status_code", 200)
    if row.get("error") or error_in(body) or status != 200:
        words = quotable(explanation(row if row.get("error") else body))
        if "could not finish the message" in words.lower():
            raise StillThinking
        raise NoAnswer(
            f"the request failed{'' if status == 200 else f' with status {status!r:.3}'} ({words})"
        )
    return body


def _encoding(path: Path) -> str:
    with path.open("rb") as file:
        return json.detect_encoding(file.read(4))  # PowerShell's `>` writes UTF-16
