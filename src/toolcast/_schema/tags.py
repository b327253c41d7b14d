"""Picks the member of a union by its `Literal` fields, where the user named no discriminator.

pydantic validates the whole of a value against each member, even after a tag has failed. In a recursive
type, that takes exponential time.
"""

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


def _body(core: Any, definitions: dict[str, Any]) -> Any:
    """What gets the input, past the wrappers that leave it as it is."""
    if core["type"] == "definition-ref":
        return _body(definitions.get(core["schema_ref"], {"type": "any"}), definitions)
    if core["type"] in ("model", "dataclass", "function-after") and not core.get("custom_init"):
        return _body(core["schema"], definitions)
    return core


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
        has_default = field["schema"]["type"] == "default"
        schema = field["schema"]["schema"] if has_default else field["schema"]
        if schema["type"] == "literal" and field.get("validation_alias", name) == name:
            options = [*schema["expected"], *to_jsonable_python(schema["expected"], serialize_unknown=True)]
            tags.append(_Tag(name, options, field.get("required", True) and not has_default))
    return tags
