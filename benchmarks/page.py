"""Writes a run's figures into docs/performance.md or benchmarks/REPORT.md, between each section's markers."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

from benchmarks import report
from benchmarks.rows import Row

_DOCS = Path(__file__).parent.parent / "docs"
_MEASURED = (
    "toolcast", "pydantic", "anthropic", "pydantic-ai-slim", "openai-agents", "mcp", "fastmcp", "langchain-core",
    "claude-agent-sdk", "google-genai",
)  # fmt: skip


def write(section: str, rows: list[Row]) -> None:
    page = _DOCS / "performance.md" if section == "headline" else Path(__file__).with_name("REPORT.md")
    text = page.read_text("utf-8")
    blocks = {"machine": _machine(), section: report.table(rows)}
    for name, block in blocks.items():
        before, start, rest = text.partition(f"<!-- {name} -->\n")
        _, end, after = rest.partition(f"<!-- /{name} -->")
        if not end:
            raise SystemExit(f"{page} has no pair of markers for {name!r}.")
        text = f"{before}{start}{block}\n{end}{after}"
    page.write_text(text, "utf-8")
    if section == "headline":
        from benchmarks import chart

        (_DOCS / "images").mkdir(exist_ok=True)
        chart.draw(rows, _DOCS / "images" / "benchmarks.svg")


def _machine() -> str:
    info = Path("/proc/cpuinfo")
    models = re.findall(r"model name\s*: (.+)", info.read_text()) if info.exists() else []
    processor = models[0] if models else platform.processor()
    return (
        f"Measured on {processor} ({os.cpu_count()} cores, {platform.machine()}), {platform.system()}, "
        f"{platform.python_implementation()} {platform.python_version()}, with "
        f"{', '.join(f'{name} {version(name)}' for name in _MEASURED)}."
    )
