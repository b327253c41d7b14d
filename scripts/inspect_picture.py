"""Draws docs/images/inspect.svg from the real output of `toolcast inspect` on the shop example.

Run it with the cli extra installed: `python scripts/inspect_picture.py`.
"""

import os
import subprocess
import sys
from pathlib import Path
from xml.sax.saxutils import escape

from rich.console import Console
from rich.text import Text

ROOT = Path(__file__).parent.parent
ARGUMENTS = ["inspect", "examples/shop.py", "--to", "openai-agents"]
SHOWN = ("place_order", "refund")
COLUMNS, CELL, LINE, MARGIN = 80, 9, 20, 20
COLOURS = {None: "#e6edf3", "dim": "#9198a1", 2: "#7ee787", 3: "#f2cc60", 6: "#79c0ff"}


def screen() -> list[Text]:
    """The command line, the summary, and the sections of the tools that are shown."""
    env = {**os.environ, "COLUMNS": str(COLUMNS), "FORCE_COLOR": "1", "TERM": "xterm", "NO_COLOR": ""}
    output = subprocess.check_output([sys.executable, "-m", "toolcast.cli", *ARGUMENTS], cwd=ROOT, env=env)
    summary, *rest = Text.from_ansi(output.decode().rstrip()).split()
    lines, shown = [Text(f"$ toolcast {' '.join(ARGUMENTS)}"), summary, Text("...", "dim")], False
    for line in rest:
        if line.plain[:1].strip():
            shown = line.plain.split()[0] in SHOWN
        if shown:
            lines.append(line)
    return [*lines[:3], Text(), *lines[3:], Text("...", "dim")]


def draw(lines: list[Text]) -> str:
    """Each word is placed on its own, so that the columns hold in whichever monospace font the reader has."""
    console, words = Console(), []
    for row, line in enumerate(lines):
        column = 0
        for word in line.plain.split():
            column = line.plain.index(word, column)
            style = line.get_style_at_offset(console, column)
            colour = COLOURS["dim" if style.dim else style.color and style.color.number]
            weight = ' font-weight="bold"' if style.bold else ""
            place = f'x="{MARGIN + column * CELL}" y="{MARGIN + row * LINE + 14}"'
            words.append(f'<text {place} fill="{colour}"{weight}>{escape(word)}</text>')
            column += len(word)
    width, height = 2 * MARGIN + COLUMNS * CELL, 2 * MARGIN + len(lines) * LINE
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}"',
            """ font-family="Menlo, 'DejaVu Sans Mono', Consolas, monospace" font-size="15" role="img">""",
            "<title>toolcast inspect, showing two tools of the shop example</title>",
            f'<rect width="{width}" height="{height}" rx="8" fill="#0d1117"/>',
            *words,
            "</svg>\n",
        ]
    )


if __name__ == "__main__":
    (ROOT / "docs/images/inspect.svg").write_text(draw(screen()), "utf-8")
