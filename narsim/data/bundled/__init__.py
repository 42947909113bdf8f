"""Stories that ship with narsim. A language model wrote and labelled all of them."""

from pathlib import Path

FOLDER = Path(__file__).parent
BUNDLED = {"example": FOLDER / "example.jsonl", "diagnostic": FOLDER / "diagnostic.jsonl"}
GROUPS = FOLDER / "groups"
