"""Copies a core schema so that it takes only what the JSON Schema advertises.

pydantic's lax mode reads `true` as 1, 2027 as a day in 1970, and rounds long numbers. Its strict mode breaks
users' own before-validators. So each kind of node is tightened on its own, and `repair` forgives afterwards
whatever has exactly one reading.
"""

import enum
import functools
import operator
import sys
from collections.abc import Callable
from typing import Any

from pydantic_core import SchemaValidator
from pydantic_core import core_schema as cs

from toolcast._pydantic.strict_scalars import (
    LEAVES,
    checked_as_a_whole,
    keys_can_collide,
    text_only,
    tighten_key,
    tighten_leaf,
    unranked,
    with_distinct_keys,
)
from toolcast._pydantic.union_dispatch import are_disjoint, fields_of, picker

BRANCH = "\0"  # Starts each union label, so that an error's location tells labels from keys.

_COLLECTIONS = ("list", "set", "frozenset", "tuple", "deque", "dict", "ordered-dict", "frozendict", "counter")
_CHILDREN = frozenset({
    "schema", "items_schema", "keys_schema", "values_schema", "extras_schema", "json_schema", "lax_schema",
    "strict_schema", "arguments_schema", "steps", "fields", "choices",
})  # fmt: skip


def build_validator(schema: Any) -> SchemaValidator:
    # Without this keyword, pydantic-core would use each model's own validator and not our tightened copy.
    return SchemaValidator(schema, _use_prebuilt=False)


def choices_of(union: Any) -> list[Any]:
    return [choice[0] if isinstance(choice, tuple) else choice for choice in union["choices"]]


def is_secret(core: Any) -> bool:
    return "_serialize_secret" in getattr(core.get("serialization", {}).get("function"), "__name__", "")


def wire_name(name: str, field: Any) -> str:
    """The name that the JSON Schema gives a field: its first alias that is not a path, else its own."""
    alias = field.get("validation_alias", name)
    if isinstance(alias, str):
        return alias
    return next((path[0] for path in alias if isinstance(path, list) and len(path) == 1), name)


class Tightened:
    """A tightened copy of one type's core schema.

    Unless it is `thorough`, a collection stops at its first bad item: millions of errors would cost gigabytes.

    Attributes:
        schema: The copy.
        sees_raw: Whether a user's own code gets to look at input before it is validated.
    """

    def __init__(self, core: Any, *, thorough: bool = False) -> None:
        self._thorough = thorough
        self.sees_raw = False
        self._config: Any = {}
        self._loose_refs = self._in_union = False
        self._definitions = {definition["ref"]: definition for definition in core.get("definitions", ())}
        if core["type"] != "definitions":
            self.schema = self._copy(core, False)
            return
        while True:  # A reference below a function makes every definition loose; that takes a second round.
            loose, self._in_union = self._loose_refs, True  # Any union may refer to a definition.
            definitions = [self._copy(definition, loose) for definition in core["definitions"]]
            self._in_union = False
            self.schema = {**core, "schema": self._copy(core["schema"], False), "definitions": definitions}
            if loose == self._loose_refs:
                return

    def _copy(self, node: Any, loose: bool) -> Any:
        """`loose` is true below a before or wrap validator, where input is a Python object and not JSON."""
        if isinstance(node, (list, tuple)):
            return type(node)(self._copy(item, loose) for item in node)
        if not isinstance(node, dict):
            return node
        kind = node.get("type")
        if kind in ("function-before", "function-wrap", "function-plain"):
            loose = True
            self.sees_raw |= is_users(node["function"]["function"])
        elif kind == "definition-ref":
            self._loose_refs |= loose
        elif kind == "model" and node.get("custom_init"):
            loose = self.sees_raw = True
        copy, distinct = node.copy(), False
        copy.pop("metadata", None)
        copy.pop("serialization", None)
        above = self._in_union, self._config
        self._in_union, self._config = above[0] or kind == "union", node.get("config", above[1])
        for key in _CHILDREN.intersection(node):
            if key in ("fields", "choices") and isinstance(node[key], dict):
                copy[key] = {name: self._copy(child, loose) for name, child in node[key].items()}
            elif key == "keys_schema":
                keys = self._definitions.get(node[key].get("schema_ref"), node[key])
                copy[key] = tighten_key(keys, functools.partial(self._copy, node[key]), self._is_alone(loose))
                distinct = keys_can_collide(keys)
            else:
                copy[key] = self._copy(node[key], loose)
        self._in_union, self._config = above
        ref = copy.pop("ref", None)
        if kind == "union":
            if self._is_alone(loose) and are_disjoint(choices_of(node), self._definitions):
                copy["mode"] = "left_to_right"
            choices = {f"{BRANCH}{at}": unranked(choice) for at, choice in enumerate(choices_of(copy))}
            copy = self._union(node, copy, choices)
        else:
            copy = self._tighten(copy, kind, loose)
        if kind == "default" and node.get("validate_default", self._config.get("validate_default")):
            copy = _with_own_default(copy, node["schema"])
        if distinct:
            copy = with_distinct_keys(copy)
        elif kind in ("list", "dict") and self._is_alone(loose) and not self._thorough:
            copy = checked_as_a_whole(copy)
        return {**copy, "ref": ref} if ref else copy

    def _is_alone(self, loose: bool) -> bool:
        """Whether input here is JSON and no union is above, which would rank its members by how they validated."""
        return not (self._in_union or loose)

    def _union(self, original: Any, node: Any, choices: dict[str, Any]) -> Any:
        union = {**node, "choices": [(choice, label) for label, choice in choices.items()]}
        members, definitions = choices_of(original), self._definitions
        # Picking costs a Python call. It pays where each member's attempt would repeat the unions below it.
        pick = picker(members, definitions) if definitions and _holds_union(members, definitions) else None
        if pick is None:
            return union
        labels = [*choices, f"{BRANCH}{len(choices)}"]  # The last is no member's: it stands for them all.
        return cs.tagged_union_schema(
            {**choices, labels[-1]: union}, lambda value: labels[-1 if (at := pick(value)) is None else at]
        )

    def _tighten(self, node: Any, kind: str | None, loose: bool) -> Any:
        if kind in LEAVES:
            return tighten_leaf(node, kind, loose, self._is_alone(loose))
        if kind == "function-plain" and not is_users(node["function"]["function"]):
            return text_only(node)
        if kind in _COLLECTIONS and not self._thorough:
            node["fail_fast"] = True
        if kind == "generator":  # A lazy validator would fail inside the tool's body.
            return self._tighten({**node, "type": "list"}, "list", loose)
        if kind == "tagged-union":  # JSON has an enum's value where pydantic looks for its member.
            for tag in [tag for tag in node["choices"] if isinstance(tag, enum.Enum) and tag != tag.value]:
                node["choices"][tag.value] = node["choices"][tag] if loose else node["choices"].pop(tag)
        if kind in ("model", "dataclass", "typed-dict"):
            _close(node)
            return self._with_custom_init(node) if node.get("custom_init") else node
        return node

    def _with_custom_init(self, node: Any) -> Any:
        """A custom `__init__` runs the class's own validator, so ours checks the input first."""
        check = {key: value for key, value in node.items() if key != "post_init"} | {"custom_init": False}

        def construct(value: Any, validate: Callable[[Any], Any]) -> Any:
            checked = validate(value)
            return self._construct(node["cls"], value) if isinstance(value, dict) else checked

        return cs.no_info_wrap_validator_function(construct, check)

    def _construct(self, cls: Any, value: dict[str, Any]) -> Any:
        return cls(**value)


def _holds_union(nodes: list[Any], definitions: dict[str, Any]) -> bool:
    todo, unseen = list(nodes), dict(definitions)
    for node in todo:
        if isinstance(node, (list, tuple)):
            todo += node
        elif isinstance(node, dict):
            if node.get("type") == "union":
                return True
            todo.append(unseen.pop(node.get("schema_ref", ""), None))
            for key in _CHILDREN.intersection(node):
                named = key in ("fields", "choices") and isinstance(node[key], dict)
                todo.append([*node[key].values()] if named else node[key])
    return False


class _Default(tuple[Any]):
    """Holds a default on its way to validation. pydantic copies it just when it would copy the default."""


def _with_own_default(node: Any, original: Any) -> Any:
    """A default is a Python value, so the user's own schema validates it. What is sent gets the tightened one."""
    if factory := node.get("default_factory"):
        node["default_factory"] = lambda *data: _Default([factory(*data)])
    elif "default" in node:
        node["default"] = _Default([node["default"]])
    sent, default = f"{BRANCH}{sys.maxsize}", f"{BRANCH}{sys.maxsize - 1}"  # No union has these positions.
    choices = {
        sent: node["schema"],
        default: cs.no_info_before_validator_function(operator.itemgetter(0), original),
    }
    return {
        **node,
        "schema": cs.tagged_union_schema(choices, lambda v: default if type(v) is _Default else sent),
    }


def is_users(function: Any) -> bool:
    """Whether a validator function is a user's, and not pydantic's or ours."""
    while isinstance(function, functools.partial):
        function = function.func
    return (getattr(function, "__module__", None) or "").partition(".")[0] not in ("pydantic", "toolcast")


def _close(node: Any) -> None:
    """Refuse unknown keys, unless the user's class says what to do with them. Take each advertised name."""
    if "extra_fields_behavior" not in node.get("config", {}):
        node["config"] = {**node.get("config", {}), "extra_fields_behavior": "forbid"}
        if node.get("extra_behavior") == "ignore":
            node["extra_behavior"] = "forbid"
    for name, field in fields_of(node).items():
        if isinstance(paths := field.get("validation_alias"), list) and wire_name(name, field) == name:
            field["validation_alias"] = [[name], *(paths if isinstance(paths[0], list) else [paths])]
