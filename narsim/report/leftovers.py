"""Remove the tables and figures of the run before, and nothing that somebody else wrote or edited."""

import hashlib
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from narsim.progress import log

FORMAT, RECORD = 1, ".written.json"
PAGE = "report.html"
_SECTION = re.compile(r'<section class="card exhibit" id="(\w+)">(.*?)</section>', re.DOTALL)


def record_of(files: Mapping[str, bytes]) -> bytes:
    """The content of `RECORD`, by which the next run knows these files."""
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    return json.dumps({"format": FORMAT, "sha256": digests}, indent=2).encode()


def earlier_files(folder: Path) -> dict[str, bool]:
    """What the last run wrote, each with whether it is still as written. What cannot be read is not known."""
    found = [path for part in ("tables", "figures") for path in (folder / part).glob("*") if path.is_file()]
    files = {path.relative_to(folder).as_posix(): path for path in found}
    with suppress(OSError, ValueError, LookupError, TypeError):
        return _by_record(folder / RECORD, files) if (folder / RECORD).exists() else _by_page(folder, files)
    return {}


def remove_leftovers(folder: Path, leftovers: Mapping[str, bool]) -> None:
    for name, intact in leftovers.items():
        if intact:
            with suppress(OSError):
                (folder / name).unlink()
    if kept := sorted(name for name in leftovers if (folder / name).exists()):
        log.warning("%s still holds edited or locked files of an earlier run: %s.", folder, ", ".join(kept))


def _by_record(record: Path, files: Mapping[str, Path]) -> dict[str, bool]:
    digests = json.loads(record.read_bytes())["sha256"]
    return {
        name: hashlib.sha256(path.read_bytes()).hexdigest() == digests[name]
        for name, path in files.items()
        if name in digests
    }


def _by_page(folder: Path, files: Mapping[str, Path]) -> dict[str, bool]:
    """Release 1.0 kept no record. Its page names the exhibits, and was written after their files."""
    page, written = folder / PAGE, []
    for key, content in _SECTION.findall(page.read_text(encoding="utf-8")):
        written += [f"tables/{key}.{kind}" for kind in ("md", "csv", "tex")]
        written += [f"figures/{key}.{kind}" for kind in ("svg", "pdf") if "<figure" in content]
    return {name: files[name].stat().st_mtime <= page.stat().st_mtime for name in written if name in files}
