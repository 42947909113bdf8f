"""One table, as terminal text, Markdown, CSV or LaTeX. Users' names stay text in each."""

import csv
import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from tabulate import tabulate

KINDS: dict[str, Callable[[Any], str]] = {
    "text": lambda text: " ".join(str(text).split()),
    "count": "{:,}".format,
    "share": "{:.1%}".format,
    "published": "{:.2%}".format,
    "points": lambda gap: f"{100 * gap:+.1f}",
    "interval": lambda ends: f"{100 * ends[0]:.1f} to {100 * ends[1]:.1f}",
    "number": "{:.3f}".format,
    "difference": lambda values: "{:+.3f} ({:+.3f} to {:+.3f})".format(*values),
    "setting": "{:g}".format,
    "p": lambda p: "<0.001" if p < 0.001 else f"{p:.3f}",
}
# What tabulate leaves unescaped. After a line's \\, a bracket or a star would be read as its argument.
_LATEX = str.maketrans({"|": r"\textbar{}", "[": "{[}", "*": "{*}"})


@dataclass(frozen=True)
class Table:
    columns: Sequence[tuple[str, str]]  # a heading, and one of KINDS
    rows: Sequence[Sequence[Any]]  # plain values; None is a figure that does not exist

    @property
    def numeric(self) -> list[bool]:
        return [kind != "text" for _, kind in self.columns]

    def cells(self) -> list[list[str]]:
        """The headings, then each row, as they are shown."""
        shows = [KINDS[kind] for _, kind in self.columns]
        return [[KINDS["text"](heading) for heading, _ in self.columns]] + [
            ["-" if value is None else show(value) for value, show in zip(row, shows, strict=True)]
            for row in self.rows
        ]

    def text(self) -> str:
        return self._tabulated("plain", self.cells())

    def markdown(self) -> str:
        escaped = [[re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", cell) for cell in row] for row in self.cells()]
        return self._tabulated("pipe", escaped) + "\n"

    def latex(self) -> str:
        """It needs the booktabs package."""
        return self._tabulated("latex_booktabs", self.cells()).translate(_LATEX) + "\n"

    def csv(self) -> str:
        """Unrounded, with shares as fractions and an interval in two columns."""
        headings = [[f"{name} low", f"{name} high"] if k == "interval" else name for name, k in self.columns]
        file = io.StringIO()
        writer = csv.writer(file, lineterminator="\n")
        for row in (headings, *self.rows):
            values: list[Any] = []
            for value, (_, kind) in zip(row, self.columns, strict=True):
                values += (value or [None, None]) if kind == "interval" else [value]
            writer.writerow(map(_no_formula, values))
        return file.getvalue()

    def records(self) -> list[dict[str, Any]]:
        return [
            {name: value for (name, _), value in zip(self.columns, row, strict=True)} for row in self.rows
        ]

    def _tabulated(self, style: str, cells: list[list[str]]) -> str:
        sides = ["right" if numeric else "left" for numeric in self.numeric]
        return tabulate(cells, "firstrow", style, disable_numparse=True, colalign=sides)


def _no_formula(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(tuple("=+-@")) else value
