"""Follows the location of a validator's error through the arguments and the schema."""

import copy
from typing import Any, NamedTuple

from toolcast._arguments.redact import may_name_a_secret
from toolcast._jsonschema import markers, unions, walk
from toolcast._jsonschema.refs import Document, named_fields, reachable
from toolcast._jsonschema.secrets import MASK, declares_secret, holds_secret
from toolcast._jsonschema.walk import Path, Schema
from toolcast._pydantic.core_schemas import BRANCH
from toolcast._pydantic.input_schema_generator import OTHER_NAMES

ABSENT: Any = object()
KEY_STEP = "[key]"  # pydantic's last step for an error in a mapping's key.


class Branch(NamedTuple):
    """One member of a union, which the validator tried."""

    path: Path
    label: str
    value: Any
    union: Schema
    member: Schema


class Location:
    """Where one error is. `Location(arguments, document)` is the top, and `follow` leads down from it.

    Attributes:
        path: Its path in the arguments, without the labels of union members.
        value: What was sent there, or `ABSENT`.
        schema: What is wanted there: the whole union, if it is one.
        parent: The schema of the last object on the way.
        branches: The union members on the way.
    """

    def __init__(self, arguments: Any, document: Document) -> None:
        self._document = document
        self.path: Path = ()
        self.value = arguments
        self.schema = self.parent = self._member = document.root
        self.branches: tuple[Branch, ...] = ()
        self._in_secret = self._is_key = False
        self._next: dict[tuple[str | int, bool], Location] = {}

    @property
    def secret(self) -> bool:
        """Whether the value is, holds or is inside a secret, or may be."""
        return self._in_secret or self._document.answer(holds_secret, self.schema)

    def follow(self, steps: Path, *, missing: bool) -> "Location":
        """Where an error's steps lead. Those that it shares with another error are worked out once."""
        at = self
        for step in steps:
            at = at._next.get((step, missing)) or at._after(step, missing)
            if at._is_key:
                break
        return at

    def _after(self, step: str | int, missing: bool) -> "Location":
        at = self._next[step, missing] = copy.copy(self)
        at._next = {}
        at._step_into_optional()
        if at._step_into_member(step):
            return at
        if step == KEY_STEP and at.path:
            at._is_key = True
            at._enter(step, at.path[-1], at.parent.get("propertyNames", {}))
        else:
            at._step_into_value(step, missing)
        return at

    def _step_into_optional(self) -> None:
        """An optional adds no step to an error's location."""
        document, kind = self._document, walk.kind_of(self.value)
        while True:
            schema = self._member = document.resolve(self._member)
            self._in_secret |= _is_secret(schema)
            if "type" in schema or markers.TAGGED in schema:
                return
            inner = [m for m in walk.members(schema) if markers.CHOICE not in m and kind in document.kinds(m)]
            if len(inner) != 1 or document.resolve(inner[0]) is schema:
                return
            self._member = inner[0]

    def _step_into_member(self, step: str | int) -> bool:
        """Take the step if it names a union's member, by its tag or by our label."""
        document, union = self._document, self._member
        if "type" not in union:
            tag = union.get(markers.TAGGED)
            if tag and len(named := self._with_tags({tag: step})) == 1:
                self._member = named[0]
                return True
            # The value may have been meant for another member, which keeps it secret.
            self._in_secret |= document.answer(holds_secret, union)
        if type(step) is str and step.startswith(BRANCH) and step[1:].isdecimal() and len(step) < 30:
            self._member = unions.member_at(union, int(step[1:]), document)
            self.branches += (Branch(self.path, step, self.value, union, self._member),)
            return True
        if markers.TAGGED in union:  # A function of the user's gave the tag.
            members = walk.members(union)
            self._member = next((members[at] for at in unions.candidates(self.value, members, document)), {})
            return True
        return False

    def _with_tags(self, tags: dict[str, Any]) -> list[Schema]:
        members = walk.members(self._member)
        return [member for member in members if unions.outline(member, self._document).tags_fit(tags)]

    def _step_into_value(self, step: str | int, missing: bool) -> None:
        value, schema = self.value, self._member
        if type(value) is dict:
            self.parent = self._document.answer(named_fields, schema) if markers.NAMES in schema else schema
            name = self.parent.get(OTHER_NAMES, {}).get(step, str(step))
            if name not in self.parent.get("properties", (name,)):
                # pydantic knows a field that the schema does not show, which could be anything.
                is_hidden = self.parent.get("additionalProperties") is False
                self._in_secret |= is_hidden or may_name_a_secret(name, self.parent, self._document)
            self._enter(step, value.get(step, ABSENT), walk.property_schema(self.parent, name))
        elif type(value) is list and isinstance(step, int):
            if "prefixItems" in schema:  # A tuple's items may have been sent in the wrong order.
                self._in_secret |= self._document.answer(holds_secret, schema)
            self._enter(step, value[step] if step < len(value) else ABSENT, walk.item_schema(schema, step))
        elif type(value) is list and missing:
            self._enter(step, ABSENT, {})

    def _enter(self, step: str | int, value: Any, schema: Schema) -> None:
        self.path, self.value = (*self.path, step), value
        self.schema = self._member = schema


def _is_secret(schema: Schema) -> bool:
    return markers.SECRET in schema or declares_secret(schema)


def without_secret_keys(path: Path, document: Document) -> Path:
    """A path, with the keys that the model made up masked if their argument holds a secret object."""
    schema = walk.property_schema(document.root, str(path[0])) if path else {}
    if (declared := document.answer(_names_beside_secret_keys, schema)) is None:
        return path
    return (path[0], *(step if type(step) is int or step in declared else MASK for step in path[1:]))


def _names_beside_secret_keys(schema: Schema, document: Document) -> set[str] | None:
    """All the names that a schema declares, or None if no key under it is secret."""
    names, has_secret_keys = {KEY_STEP}, False
    for node in reachable(schema, document):
        names.update(node.get("properties", ()), node.get(OTHER_NAMES, ()))
        has_secret_keys |= _is_secret(node) and not document.kinds(node).isdisjoint(("object", "array"))
        has_secret_keys |= holds_secret(walk.as_schema(node.get("propertyNames")), document)
    return names if has_secret_keys else None


def holds_url(schema: Schema, document: Document) -> bool:
    return any(str(node.get("format")).endswith("uri") for node in reachable(schema, document))
