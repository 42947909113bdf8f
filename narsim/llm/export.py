"""Move stored answers between machines, as JSON lines."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from narsim.errors import NarSimError
from narsim.files.atomic import atomic_file
from narsim.files.outputs import write_jsonl
from narsim.llm.chat import Form
from narsim.llm.store import FILE, Stored, open_store
from narsim.paths import expand


def export_answers(cache_dir: Path, path: Path, forms: Mapping[str, Form]) -> int:
    """Write every stored answer, and count them."""
    if expand(path).resolve() == (Path(cache_dir) / FILE).resolve():
        raise NarSimError(f"{path} is the vote store itself. Export to another file.")
    with open_store(cache_dir, create=False) as store:
        rows = list(store.all(forms))
    with atomic_file(path) as file:
        for key, model, form, answer in rows:
            row = {"format": form.format, "key": key, "model": model, "mode": form.name, "answer": answer}
            write_jsonl(file, row)
    return len(rows)


def import_answers(cache_dir: Path, path: Path, forms: Mapping[str, Form]) -> int:
    """Add an export's answers, and count those that were new. One bad line imports nothing."""
    try:
        lines = expand(path).read_bytes().splitlines()
    except OSError as error:
        raise NarSimError(f"Cannot read {path}: {error.strerror}.") from None
    rows = [_parse(line, f"{path}, line {n}", forms) for n, line in enumerate(lines, 1) if line.strip()]
    with open_store(cache_dir) as store:
        return store.add(rows)


def _parse(line: bytes, where: str, forms: Mapping[str, Form]) -> Stored:
    try:
        row = json.loads(line)
        form = forms.get(row["mode"])
        if type(row["format"]) is int and row["format"] > (form.format if form else 1):
            raise NarSimError(f"{where}: this answer, of format {row['format']}, needs a newer narsim.")
        named = re.fullmatch("[0-9a-f]{64}", row["key"]) and str.isprintable(row["model"])
        if form and row["format"] == form.format and named and form.is_answer(row["answer"]):
            return Stored(row["key"], row["model"], form, row["answer"])
    except (ValueError, TypeError, KeyError, RecursionError):
        pass
    raise NarSimError(f"{where}: not a vote as `narsim votes export=FILE` writes them. Nothing was imported.")
