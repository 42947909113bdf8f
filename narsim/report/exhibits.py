"""An exhibit is one table with its title, caption and figure."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from narsim.report.figures import Figure
from narsim.report.tables import Table

INTERVAL = ("95% interval", "interval")
ACCURACY = [("Accuracy", "share"), INTERVAL]


@dataclass(frozen=True)
class Exhibit:
    key: str  # names its files
    title: str
    caption: str
    table: Table
    figure: Figure | None = None

    def files(self) -> dict[str, bytes]:
        """By their paths in an output folder."""
        texts = {"md": self.table.markdown(), "csv": self.table.csv(), "tex": self.table.latex()}
        files = {f"tables/{self.key}.{kind}": text.encode(errors="replace") for kind, text in texts.items()}
        if self.figure:
            files[f"figures/{self.key}.svg"] = self.figure.svg.encode()
            files[f"figures/{self.key}.pdf"] = self.figure.pdf
        return files


def accuracy_cells(summary: Mapping[str, Any]) -> list[Any]:
    """The values under the `ACCURACY` columns."""
    return [summary["accuracy"], summary["accuracy_interval"]]
