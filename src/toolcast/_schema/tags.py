"""Tells the members of a union apart by their fields, where the user named no discriminator.

pydantic validates the whole of a value against each member, even after a tag has failed or a member has fitted.
In a recursive type, that takes exponential time.
"""

import itertools
from collections.abc import Callable
from typing import Any, NamedTuple

from pydantic_core import to_jsonable_python

_CLASSES = ("model-fields", "dataclass-args", "typed-dict")
_NO_OBJECTS = (
    "str", "int", "float", "bool", "none", "bytes", "decimal", "date", "datetime", "time", "timedelta", "uuid",
    "list", "set", "frozenset", "tuple",
)  # fmt: skip


class _Tag(NamedTuple):
    key: str
    options: list[Any]
    required: bool

    def fits(self, value: dict[str, Any]) -> bool:
        return value[self.key] in self.options if self.key in value else not self.required


def picker(choices: list[Any], definitions: dict[str, Any]) -> Callable[[Any], int | None] | None:
    """A function from a value to the position of the only member worth trying, if tags can tell."""
    bodies = [_body(choice, definitions) for choice in choices]
    members = {
        at: _tags(body) if body["type"] in _CLASSES else []
        for at, body in enumerate(bodies)
        if body["type"] not in _NO_OBJECTS
    }
    if sum(map(bool, members.values())) < 2:
        return None

    def pick(value: Any) -> int | None:
        if type(value) is not dict:
            return None
        fitting = [at for at, tags in members.items() if all(tag.fits(value) for tag in tags)]
        if not fitting:  # It will be refused. The member with most of its keys gives the best message.
            return max(members, key=lambda at: len(value.keys() & fields_of(bodies[at]).keys()))
        return fitting[0] if len(fitting) == 1 else None

    return pick


def are_disjoint(choices: list[Any], definitions: dict[str, Any]) -> bool:
    """Whether no value can fit two of these members, so that the first to fit is the best."""
    return all(
        _excludes(left, right, definitions) or _excludes(right, left, definitions)
        for left, right in itertools.combinations(choices, 2)
    )


def _excludes(left: Any, right: Any, definitions: dict[str, Any]) -> bool:
    """Whether `left` needs a key, or a tag, that `right` refuses."""
    ours, theirs = _body(left, definitions), _body(right, definitions)
    if ours["type"] not in _CLASSES or theirs["type"] not in _CLASSES:
        return False
    tags = {tag.key: tag.options for tag in _tags(theirs)}
    if any(
        t.required and t.key in tags and all(o not in tags[t.key] for o in t.options) for t in _tags(ours)
    ):
        return True
    known = fields_of(theirs)
    if any(map(_is_open, _layers(right, definitions))) or any(
        "validation_alias" in f for f in known.values()
    ):
        return False
    needed = (
        name
        for name, field in fields_of(ours).items()
        if _is_required(field) and "validation_alias" not in field
    )
    return any(name not in known for name in needed)


def _is_open(core: Any) -> bool:
    declared = core.get("config", {}).get("extra_fields_behavior", "forbid")
    return bool(declared != "forbid" or core.get("extra_behavior") == "allow")


def _is_required(field: Any) -> bool:
    return bool(
        field.get("required", True) and field.get("init", True) and field["schema"]["type"] != "default"
    )


def _body(core: Any, definitions: dict[str, Any]) -> Any:
    """What gets the input, past the wrappers that leave it as it is."""
    return _layers(core, definitions)[-1]


def _layers(core: Any, definitions: dict[str, Any]) -> list[Any]:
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


def _tags(body: Any) -> list[_Tag]:
    tags = []
    for name, field in fields_of(body).items():
        schema = field["schema"]["schema"] if field["schema"]["type"] == "default" else field["schema"]
        if schema["type"] == "literal" and field.get("validation_alias", name) == name:
            options = [*schema["expected"], *to_jsonable_python(schema["expected"], serialize_unknown=True)]
            tags.append(_Tag(name, options, _is_required(field)))
    return tags
