"""What `search`, `pairs` and `similarity` share: their filters, and where their results go."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from narsim.cli.parts import OneByOne
from narsim.collection.tags import TagFilter
from narsim.files.outputs import is_page, write_results
from narsim.progress import log, show
from narsim.report.matches import Listing, as_text, write_page


@dataclass(frozen=True)
class FindsMatches(OneByOne):
    corpus: str
    k: int
    motif: str | list[str] | None
    ending: str | list[str] | None
    output: str | None

    @property
    def conditions(self) -> str:
        """For a page's subtitle."""
        tags = TagFilter.checked(self.motif, self.ending)
        return f", by {self.aspect} alone" * bool(self.aspect) + f", with {tags}" * bool(tags)


def deliver(
    output: str | None,
    results: Sequence[Any],
    listings: Sequence[Listing],
    title: str,
    subtitle: str,
    columns: Sequence[str] = (),
) -> None:
    """`columns` head a table that has no rows."""
    if not output:
        if listings:
            show(as_text(listings))
        return
    if is_page(output):
        write_page(output, title, subtitle, listings)
    else:
        write_results(results, output, columns)
    if output != "-":
        log.info("Wrote %d result%s to %s.", len(results), "s" * (len(results) != 1), output)
