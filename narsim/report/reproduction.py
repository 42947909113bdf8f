"""The report of the experiments."""

from collections.abc import Iterator

from narsim.evaluation.experiments.reproduce import Reproduction
from narsim.report.exhibits import Exhibit
from narsim.report.experiments import cicl26, duluth, graded, ours
from narsim.report.folder import ReportFolder
from narsim.report.page import render_page

FORMAT, RESULTS = 1, "results.json"


def report_reproduction(results: Reproduction, folder: ReportFolder) -> str:
    """Writes the folder, and gives the tables for the terminal."""
    scored, exhibits = results.scored, list(_exhibits(results))
    content = {
        "format": FORMAT,
        "input": scored.name,
        "n": len(scored.triples),
        "seen": results.seen,
        "notes": results.notes,
        "tables": {one.key: {"caption": one.caption, "rows": one.table.records()} for one in exhibits},
    }
    page = render_page("Experiments", f"Scored on {scored}", results.notes, exhibits)
    folder.write(content, page, exhibits)
    return "\n\n".join(f"{one.title}\n{one.caption}\n{one.table.text()}" for one in exhibits)


def _exhibits(results: Reproduction) -> Iterator[Exhibit]:
    this_run = f"This run: fitted on {results.training}, scored on {results.scored}."
    if results.duluth:
        yield from duluth.exhibits(results.duluth, this_run)
    if results.cascade:
        yield from cicl26.exhibits(results.cascade)
    if results.position_bias:
        yield cicl26.position_bias(results.position_bias)
    if results.ours:
        yield from ours.exhibits(results.ours, this_run)
    if results.routing:
        yield ours.routing(results.routing, this_run)
    if results.graded:
        yield from graded.exhibits(results.graded, this_run)
