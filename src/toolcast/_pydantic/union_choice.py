"""A validator that can be told which member of a union a value is for.

Such a value arrives in a wrapper: `{_MEMBER: position, _VALUE: value}`. A user's own code never sees the wrapper.
"""

from collections.abc import Callable
from typing import Any

from pydantic_core import core_schema as cs
from pydantic_core import to_json

from toolcast._jsonschema.unions import Chosen
from toolcast._jsonschema.walk import Path
from toolcast._pydantic.core_schemas import BRANCH, is_users
from toolcast._pydantic.strict import StrictCopy, Surroundings

_MEMBER = f"{BRANCH}member"
_VALUE = f"{BRANCH}value"


def wrapped_json(value: Any) -> bytes:
    """JSON that may hold `Chosen` values, as text for the validator of a `StrictCopyWithChoices` schema."""
    return to_json(value, fallback=_wrapper_for)


def without_wrappers(location: Path) -> Path:
    """An error's location, as it would be if no value were wrapped."""
    return tuple(step for step in location if step != _VALUE)


class StrictCopyWithChoices(StrictCopy):
    """A strict core schema whose unions also take wrapped values."""

    def _made_strict(self, original: Any, node: Any, above: Surroundings) -> Any:
        kind = node.get("type")
        if kind == "tagged-union" and callable(node["discriminator"]):
            node["discriminator"] = _given_plain_json(node["discriminator"])
        elif kind == "tagged-union" and any(map(_takes_wrappers, node["choices"].values())):
            tag = node["discriminator"]
            paths = [[tag]] if isinstance(tag, str) else tag if isinstance(tag[0], list) else [tag]
            node["discriminator"] = [*paths, *([_VALUE, *path] for path in paths)]
        node = super()._made_strict(original, node, above)
        if node.get("type") in _HIDE_WRAPPERS and is_users(node["function"]["function"]):
            without_seeing_wrappers = _HIDE_WRAPPERS[node["type"]](node["function"]["function"])
            node["function"] = {**node["function"], "function": without_seeing_wrappers}
        return node

    def _union(self, original: Any, union: Any, above: Surroundings) -> Any:
        members = {label: _held(choice) for choice, label in union["choices"]}
        return cs.tagged_union_schema({**members, _VALUE: super()._union(original, union, above)}, _member_of)

    def _construct(self, cls: Any, value: dict[str, Any]) -> Any:
        return cls(**unwrapped(value))


def _wrapper_for(chosen: Chosen) -> dict[str, Any]:
    return {_MEMBER: f"{BRANCH}{chosen.position}", _VALUE: chosen.value}


def _is_wrapper(value: Any) -> bool:
    return type(value) is dict and _MEMBER in value and _VALUE in value


def _member_of(value: Any) -> Any:
    return value[_MEMBER] if _is_wrapper(value) else _VALUE


def _takes_wrappers(core: Any) -> bool:
    return _takes_wrappers(core["schema"]) if "schema" in core else core.get("discriminator") is _member_of


def _held(schema: Any) -> Any:
    holder = cs.typed_dict_schema({_VALUE: cs.typed_dict_field(schema)}, extra_behavior="ignore")
    return cs.no_info_after_validator_function(lambda held: held[_VALUE], holder)


def unwrapped(value: Any) -> Any:
    """Parsed JSON without its wrappers."""
    if _is_wrapper(value):
        return unwrapped(value[_VALUE])
    if type(value) is dict:
        return {key: unwrapped(item) for key, item in value.items()}
    return [unwrapped(item) for item in value] if type(value) is list else value


def _rewrapped(value: Any, before: Any) -> Any:
    """What a user's validator made of `before`, with each wrapper back in place unless the type there changed."""
    if _is_wrapper(before):
        inner = _rewrapped(value, before[_VALUE])
        return {**before, _VALUE: inner} if type(value) is type(unwrapped(before)) else value
    if type(value) is type(before) is dict:
        return {key: _rewrapped(item, before.get(key)) for key, item in value.items()}
    if type(value) is type(before) is list and len(value) == len(before):
        return list(map(_rewrapped, value, before))
    return value


def _given_plain_json(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda value, *info: function(unwrapped(value), *info)


def _before(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda value, *info: _rewrapped(function(unwrapped(value), *info), value)


def _around(function: Callable[..., Any]) -> Callable[..., Any]:
    def around(value: Any, handler: Callable[..., Any], *info: Any) -> Any:
        return function(unwrapped(value), lambda new, *where: handler(_rewrapped(new, value), *where), *info)

    return around


_HIDE_WRAPPERS = {"function-before": _before, "function-wrap": _around, "function-plain": _given_plain_json}
