"""Which column plays which role, and what its labels and ids mean."""

import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache

from narsim.errors import NarSimError, brief

# The first name of each role is the official one, and wins over the others.
NAMES = {
    "anchor": ("anchor_text", "anchor", "anchor_story"),
    "a": ("text_a", "a", "story_a", "candidate_a"),
    "b": ("text_b", "b", "story_b", "candidate_b"),
    "label": ("text_a_is_closer", "label", "a_is_closer", "closer"),
    "text": ("text", "story", "summary", "plot"),
    "id": ("id",),
    "probability": ("probability",),
    "decided_by": ("decided_by",),
}
# Layouts with no label column, as the closer story always comes first.
CONTRASTIVE = {"a": ("similar_story", "positive"), "b": ("dissimilar_story", "negative")}
SETTABLE = ("anchor", "a", "b", "label", "text", "id")

# Spreadsheets write TRUE and FALSE in their own language.
_TRUE = ("true", "t", "1", "1.0", "1,0", "yes", "y", "a", "text_a", "wahr", "vrai", "verdadero")
_FALSE = ("false", "f", "0", "0.0", "0,0", "no", "n", "b", "text_b", "falsch", "faux", "falso")


@lru_cache(maxsize=256)
def _key(name: str) -> str:
    """A name without its case, spaces and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name[:200]).casefold()))


class Columns:
    """The roles that a reader needs or can use. `named` holds the user's names for them."""

    def __init__(
        self,
        required: Sequence[str],
        optional: Sequence[str] = (),
        named: Mapping[str, str | None] | None = None,
    ) -> None:
        for role in named or {}:
            if role not in SETTABLE:
                raise NarSimError(f"columns.{role} is not a setting; the roles are {', '.join(SETTABLE)}")
        self.required = required
        self.roles = (*required, *optional)
        self.named = {role: str(name) for role, name in (named or {}).items() if name is not None}
        self._last: tuple[tuple[str, ...], dict[str, int]] | None = None

    def recognised(self, names: Sequence[str]) -> int:
        """How many roles these names fill, which tells a header from a title."""
        return sum(bool(self.matches(role, names)) for role in self.roles)

    def fit(self, names: tuple[str, ...]) -> bool:
        try:
            return bool(self.find(names))
        except NarSimError:
            return False

    def find(self, names: tuple[str, ...]) -> dict[str, int]:
        """Each role's position. A contrastive layout has no `label`."""
        if self._last is None or self._last[0] != names:
            self._last = names, self._find(names)
        return self._last[1]

    def matches(self, role: str, names: Sequence[str]) -> list[int]:
        """The columns with the best claim to a role."""
        if role in self.named:
            wanted = self.named[role]
            exact = [i for i, name in enumerate(names) if name == wanted]
            return exact or [i for i, name in enumerate(names) if _key(name) == _key(wanted) != ""]
        taken = {_key(name) for other, name in self.named.items() if other in self.roles}
        for choices in (NAMES[role][:1], NAMES[role][1:], CONTRASTIVE.get(role, ())):
            keys = set(map(_key, choices)) - taken
            if found := [i for i, name in enumerate(names) if _key(name) in keys]:
                return found
        return []

    def is_contrastive(self, names: Sequence[str], found: Mapping[str, int]) -> bool:
        return "label" not in self.named and all(
            role in found and _key(names[found[role]]) in map(_key, choices)
            for role, choices in CONTRASTIVE.items()
        )

    def _find(self, names: tuple[str, ...]) -> dict[str, int]:
        found: dict[str, int] = {}
        for role in self.roles:
            if role == "label" and self.is_contrastive(names, found):
                continue
            matches = self.matches(role, names)
            if len(matches) > 1:
                rivals = " and ".join(brief(names[i]) for i in matches[:3])
                raise NarSimError(
                    f"ambiguous header: {rivals} could each be {NAMES[role][0]}; "
                    f"rename one{self._setting(role, ', or choose with')}"
                )
            if matches and matches[0] in found.values():
                raise NarSimError(f"columns.{role} names {brief(names[matches[0]])}, which has another role")
            if matches:
                found[role] = matches[0]
            elif role in self.required or role in self.named:
                present = ", ".join(brief(name) for name in names[:8]) + (", ..." if names[8:] else "")
                raise NarSimError(
                    f"the column {self.name(role)} is missing (found {present or 'none'})"
                    f"{self._setting(role, '; name yours with')}"
                )
        return found

    def name(self, role: str) -> str:
        return self.named.get(role, NAMES[role][0])

    @staticmethod
    def _setting(role: str, lead: str) -> str:
        return f"{lead} columns.{role}=NAME" if role in SETTABLE else ""


def is_blank(value: object) -> bool:
    if isinstance(value, str):
        return not value.strip()
    return value is None or (isinstance(value, float) and value != value)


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
