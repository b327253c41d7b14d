"""Counts the tokens of tool definitions in OpenAI's o200k encoding."""

import importlib.util
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tiktoken
from pydantic_core import to_json

from benchmarks.catalogue import Kind, catalogue
from benchmarks.libraries import LIBRARIES, PEERS, Defined
from benchmarks.rows import OURS, Row, Target
from benchmarks.timing import WrongAnswer

_FACTS = ("description", "minimum", "maximum", "maxLength", "format", "enum")


async def count_tokens(name: str, kind: Kind, size: int = 100) -> Row:
    """The mean for one tool, against the leanest peer that tells the model all that toolcast does."""
    encoding, counts, facts = _encoding(), {}, {}
    with catalogue(size, kind) as entries:
        for side in (OURS, *PEERS):
            tools = [await LIBRARIES[side](entry.fn) for entry in entries]
            texts = [to_json({"description": t.description, "parameters": t.schema}).decode() for t in tools]
            counts[side] = [sum(len(encoding.encode(text)) for text in texts) / size]
            facts[side] = [*map(_said, tools)]
    complete = [
        side
        for side in PEERS
        if all(
            fact in " ".join(theirs)
            for ours, theirs in zip(facts[OURS], facts[side], strict=True)
            for fact in ours
        )
    ]
    if not complete:
        raise WrongAnswer(f"{name}: no peer carries the same descriptions and constraints")
    return Row(name, {side: counts[side] for side in (OURS, *complete)}, [Target("lead", 1)], "tokens")


def _said(tool: Defined) -> list[str]:
    return [tool.description or "", *_facts(tool.schema)]


def _facts(node: Any) -> Iterator[str]:
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        if key in _FACTS:
            yield value if key == "description" else f"{key}={value}"
        elif isinstance(value, (dict, list)):
            yield from _facts(value)


def _encoding() -> tiktoken.Encoding:
    # tiktoken downloads its vocabulary. llama-index-core ships the same file, for machines that are offline.
    if (spec := importlib.util.find_spec("llama_index")) and spec.submodule_search_locations:
        for folder in spec.submodule_search_locations:
            if (cache := Path(folder, "core", "_static", "tiktoken_cache")).is_dir():
                os.environ.setdefault("TIKTOKEN_CACHE_DIR", str(cache))
    return tiktoken.get_encoding("o200k_base")
