"""Finds the methods of an object that become tools."""

import difflib
import functools
import inspect
import logging
import sys
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Any

from toolcast._decorator import tool
from toolcast._discovery.file_loader import is_library
from toolcast._errors import DefinitionError
from toolcast._tool import Tool, wrapped_tool

logger = logging.getLogger("toolcast")

_ERRORS_SHOWN = 3
_ERROR_CHARS = 300


def object_tools(
    obj: object,
    *,
    include: str | Iterable[str] | None = None,
    exclude: str | Iterable[str] | None = (),
    skip_invalid: bool = False,
) -> list[Tool[..., Any]]:
    """An object's `@tool` methods or, if it has none, its public methods.

    Args:
        obj: The instance.
        include: Names or glob patterns of the methods to take. An exact name can be any method's.
        exclude: Names or glob patterns of the methods to leave out. It wins over `include`.
        skip_invalid: Log each method that cannot be a tool and go on, instead of raising.
    """
    if isinstance(obj, type):
        raise DefinitionError(f"Toolset.from_object takes an instance. Pass {obj.__name__}(), not the class.")
    methods = _methods(obj)
    marked = _marked(obj, methods)
    public = [name for name in methods if not name.startswith("_")]
    names = marked or _own(obj, public)
    if include is not None:  # An empty list allows nothing.
        names = _included(obj, _patterns(include), names, public)
    names = _without_excluded(obj, _patterns(exclude), names)
    if not names and not (marked or exclude) and include is None:
        raise DefinitionError(
            f"{type(obj).__name__} has no @tool method and no public method of its own. "
            "Name those that it inherits in include=."
        )
    tools: list[Tool[..., Any]] = []
    errors: dict[str, DefinitionError] = {}
    for name in names:
        try:
            # By the attribute's name: a decorator without `wraps` leaves every method named `wrapper`.
            tools.append(tool(getattr(obj, name)) if name in marked else tool(getattr(obj, name), name=name))
        except DefinitionError as error:
            errors[name] = error
    if errors and not skip_invalid:
        raise _summary(obj, errors, len(names)) from next(iter(errors.values()))
    for name, cause in errors.items():
        logger.warning("Skipped %s.%s: %s", type(obj).__name__, name, _faults(cause))
    return tools


def _without_excluded(obj: object, patterns: Iterable[str], names: list[str]) -> list[str]:
    for pattern in patterns:
        # A misspelt name would leave in the very method that was to be kept from the model.
        if not (found := _matching(obj, pattern, names)) and _is_name(pattern) and not hasattr(obj, pattern):
            raise _no_match("exclude", pattern, obj, names)
        names = [name for name in names if name not in found]
    return names


def _methods(obj: object) -> dict[str, Any]:
    """Each method's function by name, with those of base classes first. No property is run."""
    members: dict[str, Any] = {}
    for cls in reversed(type(obj).__mro__):
        members.update(vars(cls))
    members.update({k: value for k, value in getattr(obj, "__dict__", {}).items() if isinstance(value, Tool)})
    functions = {
        name: member.__func__ if isinstance(member, (classmethod, staticmethod)) else member
        for name, member in members.items()
    }
    return {name: function for name, function in functions.items() if _is_method(function)}


def _is_method(member: Any) -> bool:
    return (callable(member) and inspect.isroutine(member)) or isinstance(member, functools.partialmethod)


def _marked(obj: object, methods: dict[str, Any]) -> list[str]:
    """The names of the `@tool` methods, and of the methods that override one."""
    inherited: dict[str, Any] = {}
    overriding: set[str] = set()
    for cls in reversed(type(obj).__mro__):
        for name, member in vars(cls).items():
            if (old := wrapped_tool(inherited.get(name))) and _is_method(member) and not wrapped_tool(member):
                if old._has_rules:
                    raise DefinitionError(
                        f"{cls.__name__}.{name} overrides a tool and would lose its options. Mark it with @tool too."
                    )
                overriding.add(name)
        inherited.update(vars(cls))
    marked: dict[int, str] = {}  # A tool that has two names in its class is still one tool.
    for name, function in methods.items():
        if wrapped_tool(function) or name in overriding:
            marked.setdefault(id(function), name)
    return list(marked.values())


def _own(obj: object, names: list[str]) -> list[str]:
    """`names` without the methods of a base such as `BaseModel`, and without overrides of those."""
    hooks = _validators(obj)
    for base in type(obj).__mro__:
        if _is_foreign_base(base, type(obj)):
            hooks.update(vars(base).keys() - getattr(base, "__abstractmethods__", ()))
    return [name for name in names if name not in hooks]


def _validators(obj: object) -> set[str]:
    decorators = getattr(type(obj), "__pydantic_decorators__", None)
    kinds = ("field_validators", "model_validators", "field_serializers", "model_serializers", "validators")
    return {name for kind in kinds for name in getattr(decorators, kind, ())}


def _is_foreign_base(base: type, cls: type) -> bool:
    package = base.__module__.partition(".")[0]
    if package == cls.__module__.partition(".")[0]:
        return False
    if package in sys.stdlib_module_names or package == "pydantic":
        return True
    # One library's client may be built on another's, as fakeredis is on redis, and then it is all one client.
    return is_library(base.__module__) and not is_library(cls.__module__)


def _patterns(given: str | Iterable[str] | None) -> list[str]:
    patterns = [given] if isinstance(given, str) else list(given or ())
    for pattern in patterns:
        if not isinstance(pattern, str):
            raise DefinitionError(f"include= and exclude= take names and glob patterns, not {pattern!r}.")
    return patterns


def _is_name(pattern: str) -> bool:
    return not any(sign in pattern for sign in "*?[")


def _matching(obj: object, pattern: str, names: list[str]) -> list[str]:
    """The methods whose name fits, or whose tool's name does."""
    return [
        name
        for name in names
        if fnmatchcase(name, pattern)
        or ((made := wrapped_tool(getattr(obj, name))) and fnmatchcase(made.name, pattern))
    ]


def _included(obj: object, patterns: list[str], usual: list[str], public: list[str]) -> list[str]:
    """What `include` picks. A pattern looks among the usual methods, or all public ones if there is none."""
    picked: list[str] = []
    for pattern in patterns:
        found = _matching(obj, pattern, usual or public)
        if not found and _is_name(pattern) and callable(getattr(obj, pattern, None)):
            found = [pattern]
        if not found:
            raise _no_match("include", pattern, obj, usual or public)
        picked += found
    return list(dict.fromkeys(picked))


def _no_match(option: str, pattern: str, obj: object, names: list[str]) -> DefinitionError:
    hint = "".join(f" Did you mean {name!r}?" for name in difflib.get_close_matches(pattern, names, 1))
    return DefinitionError(f"{option}= has {pattern!r}, which fits no method of {type(obj).__name__}.{hint}")


def _faults(error: DefinitionError) -> str:
    """The faults of one tool on one line, without their heading."""
    heading, *faults = str(error).split("\n  - ")
    return " ".join(faults or [heading])


def _summary(obj: object, errors: dict[str, DefinitionError], total: int) -> DefinitionError:
    """An error of a few lines, however many methods failed."""
    lines = [f"{len(errors)} of the {total} methods of {type(obj).__name__} cannot be tools:"]
    for name in list(errors)[:_ERRORS_SHOWN]:
        faults = _faults(errors[name])
        lines.append(f"  - {name!r}: {faults[:_ERROR_CHARS]}{'...' * (len(faults) > _ERROR_CHARS)}")
    if len(errors) > _ERRORS_SHOWN:
        lines.append(f"  - and {len(errors) - _ERRORS_SHOWN} more")
    lines.append(
        "Choose methods with include= or exclude=, or pass skip_invalid=True to log these and go on."
    )
    return DefinitionError("\n".join(lines))
