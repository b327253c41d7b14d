"""A tool's options, and what each of them may be."""

from __future__ import annotations

import functools
import inspect
import re
from collections.abc import Awaitable, Callable, Collection, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, TypedDict

from pydantic_core import from_json, to_json

from toolcast._call.call import Call

if TYPE_CHECKING:
    from concurrent.futures import Executor

# What every provider and framework takes as a tool's name.
TOOL_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")

HINTS = ("read_only", "destructive", "idempotent", "open_world")
"""The options that only describe a tool, as MCP's annotations do."""


class Behaviour(TypedDict, total=False):
    """The options that are neither a tool's name nor its description. `tool` documents them."""

    read_only: bool | None
    destructive: bool | None
    idempotent: bool | None
    open_world: bool | None
    approval: bool | Callable[[Call], bool | Awaitable[bool]]
    enabled: Callable[[Any], bool] | None
    deferred: bool
    timeout: float | None
    max_concurrency: int | None
    executor: Executor | None
    max_result_chars: int | None
    title: str | None
    tags: Collection[str] | None
    meta: Mapping[str, Any] | None
    return_direct: bool


class Options(Behaviour, total=False):
    name: str | None
    description: str | None


def _is_hint(value: Any) -> bool:
    return value is None or isinstance(value, bool)


def _is_executor(value: Any) -> bool:
    from concurrent.futures import Executor

    return isinstance(value, Executor)


def _is_tags(value: Any) -> bool:
    is_collection = isinstance(value, Collection) and not isinstance(value, str)
    return value is None or (is_collection and all(isinstance(tag, str) for tag in value))


def _is_json_object(value: Any) -> bool:
    try:
        return value is None or (isinstance(value, Mapping) and bool(to_json(dict(value))))
    except ValueError:
        return False


_RULES: dict[str, tuple[Callable[[Any], object], str]] = {
    "name": (
        lambda v: isinstance(v, str) and TOOL_NAME.fullmatch(v),
        "1 to 64 ASCII letters, digits, _ or -, starting with a letter or _, or some target will refuse it",
    ),
    **dict.fromkeys(("description", "title"), (lambda v: v is None or isinstance(v, str), "a string")),
    "tags": (_is_tags, "a list or set of strings"),
    "meta": (_is_json_object, "a mapping of JSON data"),
    **dict.fromkeys(HINTS, (_is_hint, "True, False or None")),
    "approval": (lambda v: isinstance(v, bool) or callable(v), "True, False or a predicate over the call"),
    "enabled": (
        lambda v: v is None or (callable(v) and not inspect.iscoroutinefunction(v)),
        "a sync predicate over deps",
    ),
    **dict.fromkeys(("deferred", "return_direct"), (lambda v: isinstance(v, bool), "True or False")),
    "timeout": (
        lambda v: v is None or (type(v) in (int, float) and 0 < v < 1e9),
        "a positive number of seconds",
    ),
    **dict.fromkeys(
        ("max_concurrency", "max_result_chars"),
        (lambda v: v is None or (type(v) is int and v > 0), "a positive integer"),
    ),
    "executor": (lambda v: v is None or _is_executor(v), "a concurrent.futures.Executor"),
}


def as_attributes(options: Mapping[str, Any]) -> dict[str, Any]:
    """Valid options in the form in which a tool keeps them."""
    settings = dict(options)
    if "tags" in settings:
        settings["tags"] = frozenset(settings["tags"] or ())
    if "meta" in settings:
        settings["meta"] = MappingProxyType(from_json(to_json(dict(settings["meta"] or {}))))
    # A predicate must count as set, even if it is an object that is false, such as an empty set.
    for name in ("approval", "enabled"):
        if callable(predicate := settings.get(name)) and not inspect.isroutine(predicate):
            settings[name] = functools.partial(predicate)
    return settings


def option_faults(options: Mapping[str, Any], *, is_async: bool) -> list[str]:
    faults = []
    for name, value in options.items():
        if name not in _RULES:
            from toolcast._arguments.explain import nearest

            faults.append(f"there is no option {name!r}. {nearest(name, _RULES)}")
        elif not _RULES[name][0](value):
            faults.append(f"{name} is {value!r}. Pass {name}= as {_RULES[name][1]}.")
    if is_async and options.get("executor"):
        faults.append("an executor cannot run an async function. Drop executor=, or make the function sync.")
    return faults
