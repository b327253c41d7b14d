"""Ranks tools for a query, with the BM25 and the stemmer of SQLite's FTS5."""

import itertools
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from typing import Any

from toolcast._jsonschema import walk
from toolcast._search.words import STOP_WORDS, words
from toolcast._tool import Tool

MAX_QUERY_CHARACTERS = 2000
_MAX_QUERY_WORDS = 64
_FIRST_PAGE = 25

# How much a word counts in each column. `beginnings` holds the first letters of each longer word, which match
# across the endings that the English stemmer does not know, as in "Rechnung" and "Rechnungen".
_WEIGHTS = {"name": 2.0, "description": 1.5, "parameters": 1.0, "beginnings": 0.3}
_BEGINNING = 5
_CREATE = (
    f"""CREATE VIRTUAL TABLE tools USING fts5({", ".join(_WEIGHTS)}, content='', tokenize="porter ascii")"""
)
_INSERT = f"INSERT INTO tools (rowid, {', '.join(_WEIGHTS)}) VALUES (?{', ?' * len(_WEIGHTS)})"
_SEARCH = f"""SELECT rowid FROM tools WHERE tools MATCH ?
    ORDER BY bm25(tools, {", ".join(map(str, _WEIGHTS.values()))}), rowid LIMIT ? OFFSET ?"""


class Index:
    """A full-text index of tools. `build` it before the first search."""

    def __init__(self, tools: Iterable[Tool[..., Any]]) -> None:
        self._tools = list(tools)
        self._by_name = {item.name: at for at, item in enumerate(self._tools)}
        self._lock = threading.Lock()
        self._database: sqlite3.Connection | None = None

    @property
    def is_built(self) -> bool:
        return self._database is not None

    def build(self) -> None:
        with self._lock:
            if self._database is None:
                database = sqlite3.connect(":memory:", check_same_thread=False)
                with database:
                    database.execute(_CREATE)
                    database.executemany(_INSERT, ((at, *_row(item)) for at, item in enumerate(self._tools)))
                self._database = database

    def search(self, query: str) -> Iterator[Tool[..., Any]]:
        """The tools that fit, the best first. One whose name is the query comes before all others."""
        query = query[:MAX_QUERY_CHARACTERS]
        named = self._by_name.get(query.strip())
        if named is not None:
            yield self._tools[named]
        if not (expression := _any_of(words(query))):
            return
        # The rest is read only if the caller has had to pass over most of the first page.
        for limit, offset in ((_FIRST_PAGE, 0), (-1, _FIRST_PAGE)):
            with self._lock:
                assert self._database is not None
                rows = self._database.execute(_SEARCH, (expression, limit, offset)).fetchall()
            yield from (self._tools[at] for (at,) in rows if at != named)
            if len(rows) < _FIRST_PAGE:
                return

    def __del__(self) -> None:
        if self._database is not None:
            self._database.close()


def _row(item: Tool[..., Any]) -> tuple[str, ...]:
    """A tool's text for each column."""
    labels = " ".join([item.name, item.title or "", *item.tags])
    columns = [words(text) for text in (labels, item.description, " ".join(_schema_texts(item.input_schema)))]
    columns = [[word for word in column if word not in STOP_WORDS] or column for column in columns]
    return tuple(" ".join(column) for column in (*columns, _beginnings(columns[0] + columns[1])))


def _schema_texts(schema: walk.Schema) -> Iterator[str]:
    """The names, descriptions and options of the parameters, at any depth."""
    for node in walk.descend(schema):
        yield from node.get("properties", ())
        for text in (node.get("description"), node.get("const"), *node.get("enum", ())):
            if isinstance(text, str):
                yield text


def _beginnings(found: list[str]) -> list[str]:
    # The digit keeps the stemmer off them, and keeps them apart from whole words.
    return [f"{word[:_BEGINNING]}0" for word in found if len(word) >= _BEGINNING and not word.isdigit()]


def _any_of(found: list[str]) -> str:
    """An FTS5 expression for any of these words. They hold no quotes, so a query is never read as syntax."""
    telling = [word for word in found if word not in STOP_WORDS] or found
    telling = list(itertools.islice(dict.fromkeys(telling), _MAX_QUERY_WORDS))
    return " OR ".join(f'"{word}"' for word in dict.fromkeys(telling + _beginnings(telling)))
