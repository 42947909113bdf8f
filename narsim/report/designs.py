"""What `narsim benchmark` prints."""

from narsim.evaluation.designs import Benchmark, Comparison
from narsim.report.tables import Table

_COLUMNS = [
    ("", "text"),
    ("baseline", "number"),
    ("candidate", "number"),
    ("difference (95% interval)", "difference"),
]


def benchmark_text(result: Benchmark) -> str:
    advice = "Keep it: it helps on both." if result.helps else "Leave it: it does not help on both."
    tables = _table("Cross-validated on", result.cross_validated), _table("On", result.validated)
    changes = [
        f"{key}: {before} in the baseline, {after} in the candidate"
        for key, (before, after) in result.changes.items()
    ]
    return "\n".join([*changes, *tables, advice])


def _table(lead_in: str, comparison: Comparison) -> str:
    rows = [
        [measure, one.baseline, one.candidate, (one.candidate - one.baseline, *one.interval)]
        for measure, one in comparison.differences.items()
    ]
    title = f"{lead_in} {comparison.scored.name}, {len(comparison.scored.triples)} triples"
    return f"{title}\n{Table(_COLUMNS, rows).text()}"
