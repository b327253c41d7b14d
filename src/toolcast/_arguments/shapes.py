"""What repair asks of one schema, worked out once for all calls."""

import operator
import re
from typing import Any

from toolcast._caching import cached_property
from toolcast._jsonschema import markers, unions, walk
from toolcast._jsonschema.patterns import matches
from toolcast._jsonschema.refs import Document
from toolcast._jsonschema.walk import Schema
from toolcast._pydantic.input_schema_generator import OPTION_NAMES, OTHER_NAMES

_SCALAR_TYPES = {"null": type(None), "boolean": bool, "integer": int, "number": float, "string": str}
_ONLY_REFERS = frozenset({"$ref", "description", markers.CHOICE})
_BOUNDS = {
    "minimum": operator.ge,
    "exclusiveMinimum": operator.gt,
    "maximum": operator.le,
    "exclusiveMaximum": operator.lt,
}
_DATES = ("date", "date-time")
# The formats of which neither a word such as "None" nor a bare number can be a value.
_FIXED_FORMATS = re.compile(
    r"(date|time|date-time)(-local)?|duration|uuid\d?|ipv.*|(multi-host-)?uri|(name-)?email"
)


class Shape:
    """One schema, with its references followed. Its parts are made on first need, as they may be cyclic."""

    def __init__(self, schema: Schema, document: Document) -> None:
        self._document = document
        self.kinds = document.kinds(schema)
        self.schema = schema = document.resolve(schema)
        self.options = walk.options(schema)
        self.is_strict = markers.STRICT in schema
        self.is_union = unions.is_union(schema)
        self.required = frozenset(schema.get("required", ()))
        self.other_names: dict[str, str] = schema.get(OTHER_NAMES, {})
        form = str(schema.get("format", ""))
        # In a schema that someone else wrote, no other format is checked.
        is_fixed = form in _DATES if document.foreign else _FIXED_FORMATS.fullmatch(form) is not None
        self.has_fixed_format = is_fixed or markers.DECIMAL in schema
        self.date_format = form if form in _DATES and not document.foreign else None
        self.fitting_types = self._fitting_types()
        self.containers = set[type]()  # Of dict and list, those that it takes, and not by way of a union.
        if not self.is_union:
            self.containers = {cls for cls in (dict, list) if walk.kind_of(cls()) in self.kinds}

    def _fitting_types(self) -> frozenset[type]:
        """The scalar types of which no value needs repair."""
        if self.is_union:
            members = map(self.of, walk.members(self.schema))  # In a cycle, one is None.
            types = frozenset[type]().union(*(member.fitting_types for member in members if member))
        elif self.options is None:
            types = frozenset(cls for kind, cls in _SCALAR_TYPES.items() if kind in self.kinds)
        else:
            return frozenset()
        if self.has_fixed_format or "pattern" in self.schema or self.schema.get("minLength"):
            types -= {str}
        if "string" in self.kinds or not _BOUNDS.keys().isdisjoint(self.schema):
            types -= {float}  # In a union it may be meant for a Decimal, or as 3.0 for an int.
        return types

    def of(self, schema: Any) -> "Shape":
        schema = walk.as_schema(schema)
        if "$ref" in schema and schema.keys() <= _ONLY_REFERS:  # All uses of a class share its shape.
            schema = self._document.target(schema["$ref"])
        return self._document.answer(Shape, schema)

    def is_within_bounds(self, number: float) -> bool:
        return all(
            holds(number, self.schema[name])
            for name, holds in _BOUNDS.items()
            if type(self.schema.get(name)) in (int, float)
        )

    def takes_word(self, word: str) -> bool:
        """Whether a string of this shape can be this word, which has no digits."""
        schema = self.schema
        if self.has_fixed_format or not schema.get("minLength", 0) <= len(word) <= schema.get(
            "maxLength", 99
        ):
            return False
        return "pattern" not in schema or matches(schema["pattern"], word)

    @cached_property
    def members(self) -> list["Shape"]:
        return [*map(self.of, walk.members(self.schema))]

    @cached_property
    def members_key(self) -> tuple[frozenset["Shape"], str]:
        """The same for all the places where one union is written out, as it is in each of its recursive classes."""
        written = walk.members(self.schema)
        classes = frozenset(self.of(member) for member in written if "$ref" in member)
        others = [{**member, markers.CHOICE: None} for member in written if "$ref" not in member]
        return classes, repr(others)

    @cached_property
    def fields(self) -> dict[str, "Shape"]:
        """The shape for each declared key, also for one that is not advertised."""
        fields = {name: self.of(field) for name, field in self.schema.get("properties", {}).items()}
        return {other: fields[name] for other, name in self.other_names.items() if name in fields} | fields

    def undeclared_field(self, key: str) -> "Shape | None":
        """The shape for a key that is not among `fields`, or None if that key is not allowed."""
        for pattern, field in self.schema.get("patternProperties", {}).items():
            if matches(pattern, key):
                return self.of(field)
        return self._other_fields

    @cached_property
    def _other_fields(self) -> "Shape | None":
        """The shape for a key that is neither declared nor matches a pattern."""
        others = self.schema.get("additionalProperties")
        return None if others is False else self.of(others)

    @cached_property
    def listed_keys(self) -> "Shape | None":
        """The shape of a mapping's keys, if they are an enum or a `Literal`."""
        keys = self.of(self.schema.get(markers.KEY) or self.schema.get("propertyNames"))
        return keys if keys.options else None

    @cached_property
    def items(self) -> list["Shape"]:
        """The shape of each item. The last is for all that follow, too."""
        items = self.schema.get("items")
        fixed = len(items if isinstance(items, list) else self.schema.get("prefixItems", ()))
        return [self.of(walk.item_schema(self.schema, at)) for at in range(fixed + 1)]

    @cached_property
    def option_spellings(self) -> dict[str, Any]:
        """The option for each case-folded text or member name that stands for only one."""
        names = self.schema.get(OPTION_NAMES, {})
        texts = {option: option for option in self.options or () if type(option) is str}
        folded: dict[str, set[Any]] = {}
        for text, option in (*texts.items(), *names.items()):
            folded.setdefault(text.casefold(), set()).add(option)
        return {text: options.pop() for text, options in folded.items() if len(options) == 1}
