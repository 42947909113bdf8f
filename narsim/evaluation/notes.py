"""What a reader must know about the data before trusting a figure."""

from collections.abc import Sequence

from narsim.data.triple import Triple
from narsim.progress import log


def data_notes(triples: Sequence[Triple], seen: int) -> list[str]:
    """Logged now, and kept for the page. `seen` counts the triples that were trained on."""
    notes = []
    if seen:
        notes.append(
            f"{seen:,} of these {len(triples):,} triples overlap the training data, so the score is too high."
        )
    if all("model-written" in str(triple.extra.get("source")) for triple in triples):
        notes.append(
            "These triples are model-written and model-labelled. Real stories may score differently."
        )
    for note in notes:
        log.warning("%s", note)
    return notes
