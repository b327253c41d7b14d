"""A validator that can be told which member of a union a value is for.

Such a value is pinned: it arrives as `{_MEMBER: position, _VALUE: value}`. A user's own code never sees a pin.
"""

from collections.abc import Callable
from typing import Any

from pydantic_core import SchemaValidator, ValidationError, to_json
from pydantic_core import core_schema as cs

from toolcast._arguments.explain import Fault, explain, faults_of
from toolcast._jsonschema.refs import Document
from toolcast._jsonschema.unions import Chosen, unchoose
from toolcast._pydantic.strict import BRANCH, Tightened, is_users

_MEMBER = f"{BRANCH}member"
_VALUE = f"{BRANCH}value"


def validate_chosen(validator: SchemaValidator, value: Any) -> Any:
    """Validate JSON that holds `Chosen` values, with a validator of a `Pinned` schema."""
    return validator.validate_json(to_json(value, fallback=_pin))


def check_chosen(validator: SchemaValidator, arguments: Any, document: Document) -> dict[str, Any]:
    """`validate_chosen` for repaired arguments, with a failure explained."""
    try:
        values: dict[str, Any] = validate_chosen(validator, arguments)
    except ValidationError as error:
        faults: list[Fault] = [
            {**fault, "loc": tuple(step for step in fault["loc"] if step != _VALUE)}
            for fault in faults_of(error)
        ]
        raise explain(faults, unchoose(arguments), document) from None
    return values


class Pinned(Tightened):
    """A tightened core schema whose unions also take pinned values."""

    def _tighten(self, node: Any, kind: str | None, loose: bool) -> Any:
        if kind == "tagged-union" and callable(node["discriminator"]):
            node["discriminator"] = _on_plain(node["discriminator"])
        elif kind == "tagged-union" and any(map(_takes_pins, node["choices"].values())):
            tag = node["discriminator"]
            paths = [[tag]] if isinstance(tag, str) else tag if isinstance(tag[0], list) else [tag]
            node["discriminator"] = [*paths, *([_VALUE, *path] for path in paths)]
        node = super()._tighten(node, kind, loose)
        if node.get("type") in _SHIELDS and is_users(node["function"]["function"]):
            shielded = _SHIELDS[node["type"]](node["function"]["function"])
            node["function"] = {**node["function"], "function": shielded}
        return node

    def _union(self, original: Any, node: Any, choices: dict[str, Any]) -> Any:
        members = {label: _held(choice) for label, choice in choices.items()}
        return cs.tagged_union_schema(
            {**members, _VALUE: super()._union(original, node, choices)}, _member_of
        )

    def _construct(self, cls: Any, value: dict[str, Any]) -> Any:
        return cls(**_unpinned(value))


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


def _unpinned(value: Any) -> Any:
    if _is_pin(value):
        return _unpinned(value[_VALUE])
    if type(value) is dict:
        return {key: _unpinned(item) for key, item in value.items()}
    return [_unpinned(item) for item in value] if type(value) is list else value


def _repinned(value: Any, before: Any) -> Any:
    """What a user's validator made of `before`, with each pin back in place unless the type there changed."""
    if _is_pin(before):
        inner = _repinned(value, before[_VALUE])
        return {**before, _VALUE: inner} if type(value) is type(_unpinned(before)) else value
    if type(value) is type(before) is dict:
        return {key: _repinned(item, before.get(key)) for key, item in value.items()}
    if type(value) is type(before) is list and len(value) == len(before):
        return list(map(_repinned, value, before))
    return value


def _on_plain(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda value, *info: function(_unpinned(value), *info)


def _before(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda value, *info: _repinned(function(_unpinned(value), *info), value)


def _around(function: Callable[..., Any]) -> Callable[..., Any]:
    def around(value: Any, handler: Callable[..., Any], *info: Any) -> Any:
        return function(_unpinned(value), lambda new, *where: handler(_repinned(new, value), *where), *info)

    return around


_SHIELDS = {"function-before": _before, "function-wrap": _around, "function-plain": _on_plain}
