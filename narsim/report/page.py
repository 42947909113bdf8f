"""The page: one HTML file that holds its own styles, script, figures and data."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from narsim import __version__
from narsim.data.triple import Triple
from narsim.files.atomic import atomic_file
from narsim.model.decision import Verdict
from narsim.predictor import NarSim
from narsim.report.browser import browser_data
from narsim.report.exhibits import Exhibit

_ASSETS = Path(__file__).parent / "assets"


def write_browser(path: str, model: NarSim, rows: Sequence[tuple[Triple, Verdict]]) -> None:
    """The browser alone, for triples that need no labels."""
    for_a = sum(verdict.text_a_is_closer for _, verdict in rows)
    browser = browser_data(rows, model.explain(triple for triple, _ in rows), checkpoint=model.checkpoint)
    size = f"{len(rows):,} triple{'s' * (len(rows) != 1)}"
    page = render_page("Verdicts", f"{size}; A is closer in {for_a:,}.", browser=browser)
    with atomic_file(path) as file:
        file.write(page)


def render_page(
    title: str,
    subtitle: str,
    notes: Sequence[str] = (),
    exhibits: Sequence[Exhibit] = (),
    headline: Mapping[str, Any] | None = None,
    browser: Mapping[str, Any] | None = None,
) -> bytes:
    """`headline` holds the main system's metrics, and `browser` comes from `browser_data`."""
    return render(
        "report.html",
        title=title,
        subtitle=subtitle,
        notes=notes,
        exhibits=exhibits,
        headline=headline,
        browser=browser,
    )


def render(template: str, **values: Any) -> bytes:
    pages = Environment(
        loader=FileSystemLoader(_ASSETS), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    pages.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    html = pages.get_template(template).render(
        **values, version=__version__, asset=lambda name: (_ASSETS / name).read_text(encoding="utf-8")
    )
    return html.encode(errors="replace")
