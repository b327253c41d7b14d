"""Counts the documented parameters of real tool code whose text a docstring reader loses.

The sources are read and never run:

    pip install --no-deps --target sources agno camel-ai
    python -m benchmarks.docstrings sources/agno/tools sources/camel/toolkits

A parameter counts as documented if a line of its function's docstring starts with its name, perhaps a type
in brackets, a colon and some text.
"""

import ast
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import docstring_parser

from toolcast._introspect.docstrings import read_docstring


def public_functions(folder: Path) -> Iterator[tuple[str, str, list[str]]]:
    """The place, docstring and parameter names of each public function that has a docstring."""
    for file in sorted(folder.rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_bytes())):
            is_public = isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)) and node.name[0] != "_"
            if is_public and (text := ast.get_docstring(node, clean=False)):  # type: ignore[arg-type]
                arguments = node.args  # type: ignore[attr-defined]
                names = [
                    item.arg for item in (*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs)
                ]
                yield f"{file}:{node.lineno}", text, names  # type: ignore[attr-defined]


def parser_alone(text: str) -> set[str]:
    return {item.arg_name for item in docstring_parser.parse(text).params if item.description}


def main() -> None:
    total = lost = lost_alone = 0
    for place, text, names in (found for folder in sys.argv[1:] for found in public_functions(Path(folder))):
        documented = {name for name in names if re.search(rf"^\s*{name} ?(\(.*?\))?: +\S", text, re.M)}
        total += len(documented)
        lost_alone += len(documented - parser_alone(text))
        if missing := documented - read_docstring(text, names).parameters.keys():
            lost += len(missing)
            print(f"{place}: {', '.join(sorted(missing))}")
    print(f"Of {total} documented parameters, toolcast loses {lost} and docstring-parser alone {lost_alone}.")


if __name__ == "__main__":
    main()
