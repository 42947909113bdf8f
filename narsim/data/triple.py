"""The records that every stage passes on."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self


@dataclass(frozen=True)
class Triple:
    """An anchor and two candidates. `label` is true when A is the closer one."""

    anchor: str
    a: str
    b: str
    label: bool | None = None
    id: str | int | None = None
    origin: str = field(default="", compare=False)  # "file, line N", for messages
    extra: Mapping[str, Any] = field(default_factory=dict, compare=False)  # the row's other columns

    @property
    def stories(self) -> tuple[str, str, str]:
        return self.anchor, self.a, self.b

    def as_row(self) -> dict[str, Any]:
        """In the task's names. The label is `label`, so that a verdict can stand beside it."""
        row = {"id": self.id, "anchor_text": self.anchor, "text_a": self.a, "text_b": self.b}
        return {name: value for name, value in (row | {"label": self.label}).items() if value is not None}

    def swapped(self) -> Self:
        """The same question with the candidates in the other order."""
        return replace(self, a=self.b, b=self.a, label=None if self.label is None else not self.label)


@dataclass(frozen=True)
class Story:
    """One story of a collection."""

    text: str
    id: str | int | None = None
    origin: str = field(default="", compare=False)
    extra: Mapping[str, Any] = field(default_factory=dict, compare=False)

    def as_row(self) -> dict[str, Any]:
        return ({} if self.id is None else {"id": self.id}) | {"text": self.text}
