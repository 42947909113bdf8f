"""Which column plays which role."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from narsim.errors import NarSimError, brief
from narsim.files.rows import Row


@lru_cache(maxsize=256)
def _key(name: str) -> str:
    """A name without its case, spaces and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name[:200]).casefold()))


def matching(wanted: Iterable[str], names: Sequence[str]) -> list[int]:
    """The positions of the names that are among the wanted, however they are spelled."""
    keys = set(map(_key, wanted)) - {""}
    return [i for i, name in enumerate(names) if _key(name) in keys]


def find_column(wanted: str, names: Iterable[str]) -> str | None:
    """The one of `names`, such as a record's other columns, that the user means by `wanted`."""
    names = list(names)
    found = [names[i] for i in _called(wanted, names)]
    if len(found) > 1:
        raise NarSimError(f"{brief(found[0])} and {brief(found[1])} could each be {wanted}; rename one")
    return found[0] if found else None


def _called(wanted: str, names: Sequence[str]) -> list[int]:
    return [i for i, name in enumerate(names) if name == wanted] or matching([wanted], names)


@dataclass(frozen=True)
class Role:
    """A column that a reader looks for: by its `name`, else by `aliases`, else by `last_resorts`."""

    name: str
    aliases: tuple[str, ...] = ()
    last_resorts: tuple[str, ...] = ()
    setting: str | None = None  # users name another column with columns.SETTING


class Columns:
    """The roles that a reader needs or can use. `named` holds the user's names for them, by setting."""

    def __init__(
        self, required: Sequence[Role], optional: Sequence[Role] = (), named: Mapping[str, Any] | None = None
    ) -> None:
        self.required, self.roles = required, (*required, *optional)
        self.named = {setting: str(name) for setting, name in (named or {}).items() if name is not None}
        self._last: tuple[tuple[str, ...], dict[Role, int]] | None = None

    @property
    def numbered(self) -> bool:
        """Whether the user gave a column by its number, as for a table with no header."""
        return any(self.named.get(role.setting or "", "").isdigit() for role in self.required)

    def cells(self, row: Row) -> dict[Role, Any]:
        """The row's value for each role that it fills."""
        found = self.find(row.names)
        return {role: row.values[i] if i < len(row.values) else None for role, i in found.items()}

    def others(self, row: Row, without: Sequence[Role] = ()) -> dict[str, Any]:
        """The row's other columns, by their own names."""
        used = {i for role in (*self.roles, *without) for i in self.matches(role, row.names)}
        cells = enumerate(zip(row.names, row.values, strict=False))
        return {name: value for i, (name, value) in cells if name and i not in used}

    def recognised(self, names: Sequence[str]) -> int:
        """How many roles these names fill, which tells a header from a title."""
        return sum(bool(self.matches(role, names)) for role in self.roles)

    def fit(self, names: tuple[str, ...]) -> bool:
        try:
            return bool(self.find(names))
        except NarSimError:
            return False

    def find(self, names: tuple[str, ...]) -> dict[Role, int]:
        """Each role's position."""
        if self._last is None or self._last[0] != names:
            self._last = names, self._find(names)
        return self._last[1]

    def matches(self, role: Role, names: Sequence[str]) -> list[int]:
        """The columns with the best claim to a role."""
        if role.setting in self.named:
            return _called(self.named[role.setting], names)
        taken = matching((self.named.get(other.setting or "", "") for other in self.roles), names)
        for choices in ([role.name], role.aliases, role.last_resorts):
            if found := [i for i in matching(choices, names) if i not in taken]:
                return found
        return []

    def sought(self, names: Sequence[str]) -> Sequence[Role]:
        """The roles to look for among these names."""
        return self.roles

    def _find(self, names: tuple[str, ...]) -> dict[Role, int]:
        found: dict[Role, int] = {}
        for role in self.sought(names):
            matches, setting = self.matches(role, names), f"columns.{role.setting}"
            if len(matches) > 1:
                rivals = " and ".join(brief(names[i]) for i in matches[:3])
                advice = f", or choose with {setting}=NAME" if role.setting else ""
                raise NarSimError(f"ambiguous header: {rivals} could each be {role.name}; rename one{advice}")
            if matches and matches[0] in found.values():
                raise NarSimError(f"{setting} names {brief(names[matches[0]])}, which has another role")
            if matches:
                found[role] = matches[0]
            elif role in self.required or role.setting in self.named:
                present = ", ".join(map(brief, names[:8])) + (", ..." if names[8:] else "")
                advice = f"; name yours with {setting}=NAME" if role.setting else ""
                name = self.named.get(role.setting or "", role.name)
                raise NarSimError(f"the column {name} is missing (found {present or 'none'}){advice}")
        return found
