"""What users should hear about stories that can be read all the same. Each thing is said once."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

from narsim.data.cleaning import clean_story, is_english, is_one_case, tidied
from narsim.errors import NarSimError
from narsim.files.rows import Row
from narsim.progress import log

_FOREIGN = "the text is not English{rows}. narsim is built for English, so do not trust its answers there."
_ONE_CASE = (
    "the text is all in one letter case{rows}. Names cannot be masked in it, so answers are less sure."
)
_MARKUP = "removed {markup} from the text{rows}."


class Cautions:
    def __init__(self) -> None:
        self._rows = 0
        self._counts: Counter[str] = Counter()
        self._first: dict[str, str] = {}
        self._markup: dict[str, None] = {}

    def see(self, row: Row, stories: Sequence[str]) -> None:
        """`stories` are the clean texts that came of the row."""
        self._rows += 1
        if getattr(row.item, "origin", ""):  # a record that was read, and so seen, before
            return
        markup = [kind for text in _texts(row.values or row.item) for kind in _markup(text, stories)]
        self._markup |= dict.fromkeys(markup)
        found = {
            _MARKUP: bool(markup),
            _FOREIGN: not all(map(is_english, stories)),
            _ONE_CASE: any(map(is_one_case, stories)),
        }
        for caution in filter(found.get, found):
            self._counts[caution] += 1
            self._first.setdefault(caution, row.origin)

    def report(self) -> None:
        for caution, count in self._counts.items():
            rows = f" ({count:,} of {self._rows:,} rows)" if self._rows > 1 else ""
            log.warning(
                f"{self._first[caution]}: {caution.format(rows=rows, markup=', '.join(self._markup))}"
            )


def checked_story(value: object, what: str) -> str:
    """One story on its own, such as a query: cleaned, with any caution given."""
    story, cautions = clean_story(value, what), Cautions()
    cautions.see(Row(what[:1].upper() + what[1:], item=value), [story])
    cautions.report()
    return story


def _markup(text: str, stories: Sequence[str]) -> list[str]:
    """What was removed from the text, if it is one of the stories and not some other cell."""
    if stories and text not in stories:
        with suppress(NarSimError):
            story, removed = tidied(text)
            return removed if story in stories else []
    return []


def _texts(value: object, depth: int = 4) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif depth and isinstance(value, dict | list | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts(part, depth - 1)
