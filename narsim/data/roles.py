"""The columns of triples and stories, and what their labels and ids mean."""

from collections.abc import Mapping, Sequence

from narsim.errors import NarSimError, brief
from narsim.files.columns import Columns, Role, matching
from narsim.files.rows import is_blank

ANCHOR = Role("anchor_text", ("anchor", "anchor_story"), setting="anchor")
A = Role("text_a", ("a", "story_a", "candidate_a"), ("similar_story", "positive"), setting="a")
B = Role("text_b", ("b", "story_b", "candidate_b"), ("dissimilar_story", "negative"), setting="b")
LABEL = Role("text_a_is_closer", ("label", "a_is_closer", "closer"), setting="label")
TEXT = Role("text", ("story", "summary", "plot"), setting="text")
ID = Role("id", setting="id")
STORY_ID = Role("id", ("title",), ("name",), setting="id")

ColumnNames = Mapping[str, str | int | None] | None  # the user's, by setting

# Spreadsheets write TRUE and FALSE in their own language.
_TRUE = ("true", "t", "1", "1.0", "1,0", "yes", "y", "a", "text_a", "wahr", "vrai", "verdadero")
_FALSE = ("false", "f", "0", "0.0", "0,0", "no", "n", "b", "text_b", "falsch", "faux", "falso")


class TripleColumns(Columns):
    def __init__(self, labelled: bool, named: ColumnNames = None) -> None:
        super().__init__((ANCHOR, A, B, LABEL) if labelled else (ANCHOR, A, B), (ID,), known(named))

    def is_contrastive(self, names: Sequence[str]) -> bool:
        """Whether the layout needs no label, as its closer story always comes first."""
        return "label" not in self.named and all(
            set(self.matches(role, names)) & set(matching(role.last_resorts, names)) for role in (A, B)
        )

    def sought(self, names: Sequence[str]) -> Sequence[Role]:
        return [role for role in self.roles if role != LABEL or not self.is_contrastive(names)]


def known(named: ColumnNames) -> ColumnNames:
    """The user's column names, once each is seen to be for a role."""
    settings = [str(role.setting) for role in (ANCHOR, A, B, LABEL, TEXT, ID)]
    if wrong := [setting for setting in named or {} if setting not in settings]:
        raise NarSimError(f"columns.{wrong[0]} is not a setting; the roles are {', '.join(settings)}")
    return named


def parse_label(value: object) -> bool:
    """True when A is the closer story."""
    if is_blank(value):
        raise NarSimError("the label is missing")
    spelling = str(value).strip().casefold()
    if spelling not in _TRUE + _FALSE:
        raise NarSimError(f"the label {brief(value)} is unreadable; write true/false, 1/0, yes/no or A/B")
    return spelling in _TRUE


def parse_id(value: object) -> str | int | None:
    """Whole numbers stay numbers; anything else is text."""
    if is_blank(value):
        return None
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value if type(value) is int else str(value).strip()
