"""Ranks tools for a query, with SQLite's FTS5."""

import re
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from typing import Any

from toolcast._tool import Tool


class Index:
    """A full-text index of tools, which is built on first need."""

    def __init__(self, tools: Iterable[Tool[..., Any]]) -> None:
        self._tools = list(tools)
        self._lock = threading.Lock()
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        self.is_built = False

    def build(self) -> None:
        with self._lock:
            if not self.is_built:
                self._database.execute("CREATE VIRTUAL TABLE tools USING fts5(name, text, tokenize=porter)")
                rows = ((item.name, f"{item.description} {item.input_schema}") for item in self._tools)
                self._database.executemany("INSERT INTO tools VALUES (?, ?)", rows)
                self.is_built = True

    def search(self, query: str) -> Iterator[str]:
        """The names of the tools that fit, the best first."""
        if words := " OR ".join(f'"{word}"' for word in re.findall(r"[^\W_]+", query)[:64]):
            with self._lock:
                rows = self._database.execute("SELECT name FROM tools(?) ORDER BY rank", [words]).fetchall()
            yield from (name for (name,) in rows)
