"""Tells the members of a union apart by their keys and `Literal` fields, where the user named no discriminator.

pydantic validates the whole of a value against each member, even after a key has failed or a member has fitted.
In a recursive type, that takes exponential time.
"""

import itertools
from collections.abc import Callable
from typing import Any

from pydantic_core import to_jsonable_python

_CLASSES = ("model-fields", "dataclass-args", "typed-dict")
_NO_OBJECTS = (
    "str", "int", "float", "bool", "none", "bytes", "decimal", "date", "datetime", "time", "timedelta", "uuid",
    "list", "set", "frozenset", "tuple", "literal", "enum",
)  # fmt: skip


class _Member:
    """What an object must be like to fit one member. Of a member that is no class, nothing is known."""

    def __init__(self, core: Any, definitions: dict[str, Any]) -> None:
        layers = _layers(core, definitions)
        self.kind = layers[-1]["type"]
        listed = (option.value for option in layers[-1].get("members", ()))
        self.takes_objects = self.kind not in _NO_OBJECTS or any(isinstance(o, dict) for o in listed)
        fields = fields_of(layers[-1]) if self.kind in _CLASSES else {}
        by_name = any(layer.get("config", {}).get("validate_by_name") for layer in layers)
        self.keys: set[str] = set()
        self.needed: set[str] = set()
        self.tags: dict[str, list[Any]] = {}
        self.is_closed = self.kind in _CLASSES and not any(map(_is_open, layers))
        for name, field in fields.items():
            if not isinstance(key := field.get("validation_alias", name), str):
                self.is_closed = False
            elif by_name and key != name:
                self.keys |= {key, name}
            else:
                self.keys.add(key)
                if _is_required(field):
                    self.needed.add(key)
                if options := _options(field):
                    self.tags[key] = options

    def fits(self, value: dict[str, Any]) -> bool:
        if not value.keys() >= self.needed or (self.is_closed and not value.keys() <= self.keys):
            return False
        return all(value[key] in options for key, options in self.tags.items() if key in value)

    def nearness(self, value: dict[str, Any]) -> tuple[int, int, int]:
        tags = sum(key in value and value[key] in options for key, options in self.tags.items())
        return tags, len(value.keys() & self.keys), -len(self.needed - value.keys())

    def excludes(self, other: "_Member") -> bool:
        """Whether this member needs a key, or a tag, that the other refuses."""
        if other.is_closed and not self.needed <= other.keys:
            return True
        shared = self.needed & self.tags.keys() & other.tags.keys()
        return any(all(option not in other.tags[key] for option in self.tags[key]) for key in shared)


def picker(choices: list[Any], definitions: dict[str, Any]) -> Callable[[Any], int | None] | None:
    """A function from a value to the position of the only member worth trying, if there are classes to tell apart."""
    described = enumerate(_Member(choice, definitions) for choice in choices)
    members = {at: member for at, member in described if member.takes_objects}
    if sum(member.kind in _CLASSES for member in members.values()) < 2:
        return None

    def pick(value: Any) -> int | None:
        if type(value) is not dict:
            return None
        if fitting := [at for at, member in members.items() if member.fits(value)]:
            return fitting[0] if len(fitting) == 1 else None
        # It will be refused. The nearest member gives the best message.
        return max(members, key=lambda at: members[at].nearness(value))

    return pick


def are_disjoint(choices: list[Any], definitions: dict[str, Any]) -> bool:
    """Whether no value can fit two of these members, so that the first to fit is the best."""
    pairs = itertools.combinations((_Member(choice, definitions) for choice in choices), 2)
    return all(left.excludes(right) or right.excludes(left) for left, right in pairs)


def _layers(core: Any, definitions: dict[str, Any]) -> list[Any]:
    """The wrappers that leave the input as it is, and last what gets it."""
    if core["type"] == "definition-ref":
        return _layers(definitions.get(core["schema_ref"], {"type": "any"}), definitions)
    if core["type"] in ("model", "dataclass", "function-after") and not core.get("custom_init"):
        return [core, *_layers(core["schema"], definitions)]
    return [core]


def fields_of(core: Any) -> dict[str, Any]:
    """The fields of a class's core schema, by name."""
    while core["type"] not in _CLASSES:
        if "schema" not in core:
            return {}
        core = core["schema"]
    fields = core["fields"]
    return fields if isinstance(fields, dict) else {field["name"]: field for field in fields}


def _is_open(core: Any) -> bool:
    declared = core.get("config", {}).get("extra_fields_behavior", "forbid")
    return bool(declared != "forbid" or core.get("extra_behavior") == "allow")


def _is_required(field: Any) -> bool:
    return bool(
        field.get("required", True) and field.get("init", True) and field["schema"]["type"] != "default"
    )


def _options(field: Any) -> list[Any]:
    """The values of a `Literal` field, in Python's form and in JSON's."""
    schema = field["schema"]["schema"] if field["schema"]["type"] == "default" else field["schema"]
    listed = schema["expected"] if schema["type"] == "literal" else []
    return listed and [*listed, *to_jsonable_python(listed, serialize_unknown=True)]
