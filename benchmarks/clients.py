"""Counts how many methods of real clients each library can make a tool of, with no edit.

Run `python -m benchmarks.clients`, after `pip install redis PyGithub GitPython`. `--more` adds each client of
`MORE` that is installed. No client connects to anything.
"""

import argparse
import asyncio
import inspect
import logging
import pkgutil
import warnings
from collections.abc import Awaitable, Callable
from typing import Any

import toolcast
from toolcast import dialects

CLIENTS = ["redis:Redis", "github:Github", "github.Repository:Repository", "git:Repo"]
MORE = [
    "anthropic.resources:Messages",
    "docker:APIClient",
    "elasticsearch:Elasticsearch",
    "httpx:Client",
    "jira:JIRA",
    "kubernetes.client:AppsV1Api",
    "minio:Minio",
    "openai.resources:Files",
    "pymongo.collection:Collection",
    "qdrant_client:QdrantClient",
    "slack_sdk:WebClient",
    "stripe:CustomerService",
]
DIALECTS = [value for value in vars(dialects).values() if isinstance(value, dialects.Dialect)]
Define = Callable[[Callable[..., Any]], Awaitable[object]]


def methods_of(path: str) -> list[Callable[..., Any]]:
    """A class's public functions, taken from an instance that was never initialised."""
    cls = pkgutil.resolve_name(path)
    # Some peers hash or print a bound method, and with it the instance.
    harmless = {name: getattr(object, name) for name in ("__hash__", "__eq__", "__repr__")}
    instance: object = object.__new__(type(cls.__name__, (cls,), {**harmless, "__module__": cls.__module__}))
    names = [name for name, _ in inspect.getmembers(cls, inspect.isfunction) if not name.startswith("_")]
    return [getattr(instance, name) for name in names]


async def in_every_dialect(method: Callable[..., Any]) -> object:
    made = toolcast.tool(method)
    return [made.output_schema, *(made.in_dialect(dialect).input_schema for dialect in DIALECTS)]


async def failures(define: Define, methods: list[Callable[..., Any]]) -> list[str]:
    found = []
    for method in methods:
        try:
            await define(method)
        except Exception as error:
            found.append(f"{method.__name__}: {type(error).__name__}: {' '.join(str(error).split())[:300]}")
    return found


async def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.clients", description=__doc__)
    parser.add_argument("clients", nargs="*", metavar="module:Class", help="in place of the usual clients")
    parser.add_argument("--more", action="store_true", help="count the further clients too")
    parser.add_argument("--why", action="store_true", help="count toolcast alone, and print each failure")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    sides: dict[str, Define] = {"toolcast": in_every_dialect}
    if not options.why:
        from benchmarks.libraries import PEERS

        sides.update(PEERS)
    print(f"| Client | Methods | {' | '.join(sides)} |\n{'|---' * (len(sides) + 2)}|")
    rows = []
    for path in (options.clients or CLIENTS) + MORE * options.more:
        try:
            methods = methods_of(path)
        except (ImportError, AttributeError) as error:
            print(f"| `{path}` | not counted: {error} |")
            continue
        failed = [await failures(define, methods) for define in sides.values()]
        rows.append([len(methods), *(len(methods) - len(lines) for lines in failed)])
        print(f"| `{path}` | {' | '.join(map(str, rows[-1]))} |", *failed[0] * options.why, sep="\n    ")
    print(f"| All | {' | '.join(str(sum(column)) for column in zip(*rows, strict=True))} |")


if __name__ == "__main__":
    asyncio.run(main())
