"""An exhibit is one table with its title, caption and figure. Both commands write a folder of them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from narsim.errors import NarSimError
from narsim.evaluation.figures import Figure
from narsim.evaluation.tables import Table
from narsim.files.atomic import atomic_file, check_writable
from narsim.paths import expand

REPORT = "report.html"
ACCURACY = [("Accuracy", "share"), ("95% interval", "interval")]


@dataclass(frozen=True)
class Exhibit:
    key: str  # names its files
    title: str
    caption: str
    table: Table
    figure: Figure | None = None


def accuracy_cells(point: Mapping[str, Any]) -> list[Any]:
    """The values under the `ACCURACY` columns."""
    return [point["accuracy"], point["accuracy_interval"]]


def output_folder(name: str, summary: str, inputs: Sequence[str | Path]) -> Path:
    """Checked before the heavy work. `summary` is the name of its JSON file."""
    if name in ("", "-"):
        raise NarSimError("output= must name a folder.")
    folder = expand(name)
    check_writable([folder / summary, folder / REPORT, folder / "tables/-", folder / "figures/-"], inputs)
    return folder


def write_exhibits(folder: Path, exhibits: Sequence[Exhibit], inputs: Sequence[str | Path] = ()) -> None:
    files: dict[Path, str | bytes] = {}
    for exhibit in exhibits:
        table, figure = exhibit.table, exhibit.figure
        texts = {"md": table.markdown(), "csv": table.csv(), "tex": table.latex()}
        files |= {folder / "tables" / f"{exhibit.key}.{suffix}": text for suffix, text in texts.items()}
        if figure:
            files[folder / "figures" / f"{exhibit.key}.svg"] = figure.svg
            files[folder / "figures" / f"{exhibit.key}.pdf"] = figure.pdf
    check_writable(files, inputs)
    for path, content in files.items():
        write_file(path, content)


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    write_file(path, json.dumps(content, indent=2, allow_nan=False) + "\n")


def write_file(path: str | Path, content: str | bytes) -> None:
    with atomic_file(path) as file:
        file.write(content.encode(errors="replace") if isinstance(content, str) else content)


def printable(name: str) -> str:
    """A name of the user's, without what a terminal or an SVG file would choke on."""
    return "".join(character if character.isprintable() else "?" for character in " ".join(name.split()))
