"""The chart of the headline rows: a small panel for each, with a bar for each side."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from benchmarks.report import amount
from benchmarks.rows import FLOOR, IDLE, OURS, Row

_COLOURS = {OURS: "#1f6feb", FLOOR: "#d5dae0", IDLE: "#d5dae0"}
_PEER, _INK = "#8c959f", "#24292f"
_STYLE = {
    "font.size": 9,
    "text.color": _INK,
    "svg.fonttype": "none",
    "svg.hashsalt": "toolcast",
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
}


def draw(rows: list[Row], path: Path) -> None:
    rows = sorted(rows, key=lambda row: -len(row.samples))
    pairs = [rows[at : at + 2] for at in range(0, len(rows), 2)]
    heights = [max(len(row.samples) for row in pair) for pair in pairs]
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(10, 0.2 * sum(heights) + 0.45 * len(pairs) + 0.4), layout="constrained")
        figure.suptitle(
            "Shorter is better. Each panel has its own scale. Pale bars are baselines, not peers.", fontsize=9
        )
        grid = figure.add_gridspec(len(pairs), 2, height_ratios=heights, hspace=0.06)
        for at, row in enumerate(rows):
            axes = figure.add_subplot(grid[divmod(at, 2)])
            sides = sorted(row.samples, key=row.value)
            values = [*map(row.value, sides)]
            bars = axes.barh(sides, values, height=0.7, color=[_COLOURS.get(side, _PEER) for side in sides])
            labels = axes.bar_label(bars, [amount(value, row.unit) for value in values], padding=4)
            for text in (labels[sides.index(OURS)], axes.get_yticklabels()[sides.index(OURS)]):
                text.set_fontweight("bold")
            axes.set_title(row.name, loc="left", x=-0.25, fontsize=9, fontweight="bold")
            axes.set(xlim=(0, values[-1] * 1.35), ylim=(heights[at // 2] - 0.5, -0.5), xticks=[])
            axes.tick_params(length=0, labelcolor=_INK)
            axes.spines[:].set_visible(False)
        figure.savefig(path, metadata={"Date": None, "Creator": None} if path.suffix == ".svg" else None)
