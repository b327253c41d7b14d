"""Compiles the text of a postponed hint, and says which names it reads."""

import dis
import functools
from collections.abc import Iterator
from types import CodeType


def names_in_lambdas(code: CodeType) -> list[str]:
    lambdas = [inner for inner in code.co_consts if type(inner) is CodeType]
    return [name for inner in lambdas for name in (*inner.co_names, *names_in_lambdas(inner))]


@functools.lru_cache(maxsize=2048)
def names_in(source: str) -> tuple[str, ...]:
    """The variables that a hint's text reads."""
    return tuple(_variables(compiled(source)))


def _variables(code: CodeType) -> Iterator[str]:
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_NAME", "LOAD_GLOBAL"):
            yield step.argval
        elif type(step.argval) is CodeType:
            yield from _variables(step.argval)


@functools.lru_cache(maxsize=2048)
def compiled(source: str) -> CodeType:
    source = source.strip()
    return compile(f"({source},)[0]" if source.startswith("*") else f"({source}\n)", "<hint>", "eval")
