"""The figures. Each is drawn once, for the page as SVG and for a paper as PDF."""

import io
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any

import numpy as np

Point = Mapping[str, Any]  # has `accuracy` and `accuracy_interval`
_COLOURS = {"ink": "#22282f", "muted": "#626c77", "line": "#dcdfe3", "accent": "#2b6a9b", "b": "#a8571b"}
INK, MUTED, LINE, ACCENT, OTHER = _COLOURS.values()
_STYLE = {
    "font.size": 9.5,
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "narsim",
    "pdf.fonttype": 42,
    "legend.frameon": False,
    "axes.axisbelow": True,
    **dict.fromkeys(["axes.spines.top", "axes.spines.right", "xtick.bottom", "ytick.left"], False),
    **dict.fromkeys(["text.color", "xtick.color", "ytick.color"], INK),
    **dict.fromkeys(["axes.edgecolor", "grid.color"], LINE),
    "axes.labelcolor": MUTED,
}


@dataclass(frozen=True)
class Figure:
    svg: str
    pdf: bytes

    def inline(self) -> str:
        """The SVG element, in the page's colours, so that it follows light and dark."""
        svg = self.svg[self.svg.index("<svg") :]
        for name, colour in _COLOURS.items():
            svg = re.sub(rf"(fill|stroke): {colour}", rf"\1: var(--{name})", svg)
        return svg


def _figure(draw: Callable[..., None]) -> Callable[..., Figure]:
    """Hands `draw` its axes, ahead of the caller's arguments."""

    @wraps(draw)
    def render(*arguments: Any) -> Figure:
        import matplotlib.figure

        svg, pdf = io.BytesIO(), io.BytesIO()
        with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure = matplotlib.figure.Figure((5.4, 3), layout="constrained")
            draw(figure.subplots(), *arguments)
            blank = dict.fromkeys(["Date", "Creator", "Format", "Type"])
            figure.savefig(svg, format="svg", transparent=True, metadata=blank)
            figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
        return Figure(svg.getvalue().decode(), pdf.getvalue())

    return render


@_figure
def intervals(axes: Any, points: Mapping[str, Point], published: Sequence[float] = ()) -> None:
    """A row for each accuracy."""
    _rows(axes, list(points))
    axes.axvline(0.5, color=MUTED, linewidth=0.8, linestyle=":")
    for row, point in enumerate(points.values()):
        colour = MUTED if point.get("role") == "baseline" else ACCENT
        axes.plot(point["accuracy_interval"], [row, row], color=colour, linewidth=2, alpha=0.45)
        axes.plot(point["accuracy"], row, "o", color=colour, label="" if row else "this run")
    if published:
        axes.plot(published, range(len(published)), "D", color=OTHER, markersize=4.5, label="published")
        _legend(axes)
    _percent(axes.xaxis, "Accuracy, with its 95% interval")


@_figure
def bars(axes: Any, values: Mapping[str, float], label: str, percent: bool = False) -> None:
    _rows(axes, list(values))
    axes.barh(range(len(values)), list(values.values()), height=0.55, color=ACCENT)
    axes.set_xlabel(label)
    if percent:
        axes.set_xlim(0, 1)
        _percent(axes.xaxis, label)


@_figure
def curve(
    axes: Any,
    xs: Sequence[float],
    points: Sequence[Point],
    label: str,
    reference: tuple[str, Sequence[float]] | None = None,
) -> None:
    """Accuracy and its interval along `xs`, which are shares unless they are all whole numbers."""
    low, high = zip(*(point["accuracy_interval"] for point in points), strict=True)
    axes.vlines(xs, low, high, color=ACCENT, linewidth=2, alpha=0.3)
    axes.plot(xs, [point["accuracy"] for point in points], "o-", color=ACCENT, markersize=5, label="this run")
    if reference:
        axes.plot(xs, reference[1], "D--", color=OTHER, markersize=4, linewidth=1, label=reference[0])
        _legend(axes)
    _percent(axes.yaxis, "Accuracy")
    if all(isinstance(x, int) for x in xs):
        axes.set(xticks=xs, xlabel=label)
    else:
        _percent(axes.xaxis, label)
    axes.grid(axis="y")


@_figure
def matrix(axes: Any, counts: np.ndarray, names: Sequence[str], rows: str, columns: str) -> None:
    for (row, column), count in np.ndenumerate(counts):
        colour, depth = ACCENT if row == column else OTHER, 0.06 + 0.45 * count / counts.max()
        axes.bar(column, 0.96, 0.98, row - 0.48, color=colour, alpha=depth)
        axes.text(column, row, f"{count:,}", ha="center", va="center", fontsize=13)
    axes.set_xticks(range(len(names)), names)
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel=columns, ylabel=rows, ylim=(len(names) - 0.5, -0.5), frame_on=False)


def _rows(axes: Any, names: list[str]) -> None:
    axes.figure.set_figheight(0.9 + 0.3 * len(names))
    axes.set_yticks(range(len(names)), [name if len(name) <= 28 else f"…{name[-27:]}" for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.grid(axis="x")


def _percent(axis: Any, label: str) -> None:
    axis.get_major_locator().set_params(nbins=6, steps=[1, 2, 5, 10])
    axis.set_major_formatter(lambda value, _: f"{round(100 * value, 2):g}%")
    axis.set_label_text(label)


def _legend(axes: Any) -> None:
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, borderaxespad=0)
