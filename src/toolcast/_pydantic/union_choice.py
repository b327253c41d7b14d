"""A validator that can be told which member of a union a value is for.

Such a value is pinned: it arrives as `{_MEMBER: position, _VALUE: value}`. A user's own code never sees a pin.
"""

from collections.abc import Callable
from typing import Any

from pydantic_core import core_schema as cs
from pydantic_core import to_json

from toolcast._jsonschema.unions import Chosen
from toolcast._jsonschema.walk import Path
from toolcast._pydantic.core_schemas import BRANCH, is_users
from toolcast._pydantic.strict import Surroundings, Tightened

_MEMBER = f"{BRANCH}member"
_VALUE = f"{BRANCH}value"


def pinned_json(value: Any) -> bytes:
    """JSON that may hold `Chosen` values, as text for the validator of a `Pinned` schema."""
    return to_json(value, fallback=_pin)


def without_pins(location: Path) -> Path:
    """An error's location, as it would be if no value were pinned."""
    return tuple(step for step in location if step != _VALUE)


class Pinned(Tightened):
    """A tightened core schema whose unions also take pinned values."""

    def _tighten(self, original: Any, node: Any, above: Surroundings) -> Any:
        kind = node.get("type")
        if kind == "tagged-union" and callable(node["discriminator"]):
            node["discriminator"] = _unpinning(node["discriminator"])
        elif kind == "tagged-union" and any(map(_takes_pins, node["choices"].values())):
            tag = node["discriminator"]
            paths = [[tag]] if isinstance(tag, str) else tag if isinstance(tag[0], list) else [tag]
            node["discriminator"] = [*paths, *([_VALUE, *path] for path in paths)]
        node = super()._tighten(original, node, above)
        if node.get("type") in _HIDE_PINS and is_users(node["function"]["function"]):
            without_seeing_pins = _HIDE_PINS[node["type"]](node["function"]["function"])
            node["function"] = {**node["function"], "function": without_seeing_pins}
        return node

    def _union(self, original: Any, union: Any, above: Surroundings) -> Any:
        members = {label: _held(choice) for choice, label in union["choices"]}
        return cs.tagged_union_schema({**members, _VALUE: super()._union(original, union, above)}, _member_of)

    def _construct(self, cls: Any, value: dict[str, Any]) -> Any:
        return cls(**unpinned(value))


def _pin(chosen: Chosen) -> dict[str, Any]:
    return {_MEMBER: f"{BRANCH}{chosen.position}", _VALUE: chosen.value}


def _is_pin(value: Any) -> bool:
    return type(value) is dict and _MEMBER in value and _VALUE in value


def _member_of(value: Any) -> Any:
    return value[_MEMBER] if _is_pin(value) else _VALUE


def _takes_pins(core: Any) -> bool:
    return _takes_pins(core["schema"]) if "schema" in core else core.get("discriminator") is _member_of


def _held(schema: Any) -> Any:
    holder = cs.typed_dict_schema({_VALUE: cs.typed_dict_field(schema)}, extra_behavior="ignore")
    return cs.no_info_after_validator_function(lambda held: held[_VALUE], holder)


def unpinned(value: Any) -> Any:
    """Parsed JSON without its pins."""
    if _is_pin(value):
        return unpinned(value[_VALUE])
    if type(value) is dict:
        return {key: unpinned(item) for key, item in value.items()}
    return [unpinned(item) for item in value] if type(value) is list else value


def _repinned(value: Any, before: Any) -> Any:
    """What a user's validator made of `before`, with each pin back in place unless the type there changed."""
    if _is_pin(before):
        inner = _repinned(value, before[_VALUE])
        return {**before, _VALUE: inner} if type(value) is type(unpinned(before)) else value
    if type(value) is type(before) is dict:
        return {key: _repinned(item, before.get(key)) for key, item in value.items()}
    if type(value) is type(before) is list and len(value) == len(before):
        return list(map(_repinned, value, before))
    return value


def _unpinning(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda value, *info: function(unpinned(value), *info)


def _before(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda value, *info: _repinned(function(unpinned(value), *info), value)


def _around(function: Callable[..., Any]) -> Callable[..., Any]:
    def around(value: Any, handler: Callable[..., Any], *info: Any) -> Any:
        return function(unpinned(value), lambda new, *where: handler(_repinned(new, value), *where), *info)

    return around


_HIDE_PINS = {"function-before": _before, "function-wrap": _around, "function-plain": _unpinning}
