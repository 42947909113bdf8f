"""The folder that `evaluate` and `reproduce` write: a JSON file, the page, tables and figures."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from narsim.errors import NarSimError
from narsim.files.atomic import atomic_file, check_writable
from narsim.paths import expand
from narsim.progress import log
from narsim.report.exhibits import Exhibit
from narsim.report.leftovers import PAGE, RECORD, earlier_files, record_of, remove_leftovers


class ReportFolder:
    """Checked when it is made, which is before the heavy work."""

    def __init__(self, name: str, json_name: str, inputs: Sequence[str | Path] = ()) -> None:
        if name in ("", "-"):
            raise NarSimError("output= must name a folder.")
        self.path, self._json_name, self._inputs = expand(name), json_name, inputs
        files = json_name, PAGE, RECORD, "tables/-", "figures/-"
        check_writable([self.path / file for file in files], inputs)

    def write(self, results: Mapping[str, Any], page: bytes, exhibits: Sequence[Exhibit]) -> None:
        shown = {name: content for exhibit in exhibits for name, content in exhibit.files().items()}
        text = json.dumps(results, indent=2, allow_nan=False) + "\n"
        files = shown | {RECORD: record_of(shown), PAGE: page, self._json_name: text.encode()}
        check_writable([self.path / name for name in shown], self._inputs)
        leftovers = {name: intact for name, intact in earlier_files(self.path).items() if name not in shown}
        for name, content in files.items():
            with atomic_file(self.path / name) as file:
                file.write(content)
        remove_leftovers(self.path, leftovers)
        written = self.path / self._json_name, self.path / PAGE
        log.info("Wrote %s and %s, with the tables and figures beside them.", *written)
