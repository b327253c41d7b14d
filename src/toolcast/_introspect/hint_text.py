"""Compiles the text of a postponed hint, and says which names it reads."""

import ast
import functools
from types import CodeType


def names_in_lambdas(code: CodeType) -> list[str]:
    lambdas = [inner for inner in code.co_consts if type(inner) is CodeType]
    return [name for inner in lambdas for name in (*inner.co_names, *names_in_lambdas(inner))]


@functools.lru_cache(maxsize=2048)
def names_in(source: str) -> tuple[str, ...]:
    """The variables that a hint's text reads."""
    nodes = list(ast.walk(ast.parse(f"[{source.strip()}\n]", mode="eval")))
    own = {node.arg for node in nodes if isinstance(node, ast.arg)}
    return tuple(node.id for node in nodes if isinstance(node, ast.Name) and node.id not in own)


@functools.lru_cache(maxsize=2048)
def compiled(source: str) -> CodeType:
    source = source.strip()
    return compile(f"({source},)[0]" if source.startswith("*") else f"({source}\n)", "<hint>", "eval")
