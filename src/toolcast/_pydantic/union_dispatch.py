"""Tells the members of a union apart by their keys and `Literal` fields, where the user named no discriminator.

pydantic validates the whole of a value against each member, even after a key has failed or a member has fitted.
In a recursive type, that takes exponential time.
"""

import itertools
from collections.abc import Sequence
from typing import Any

from pydantic_core import to_jsonable_python

from toolcast._caching import cached_property
from toolcast._jsonschema.unions import Outline, pick
from toolcast._pydantic.core_schemas import (
    CLASSES,
    MAPPINGS,
    SEQUENCES,
    Definitions,
    choices_of,
    fields_of,
    is_required,
)

_SCALARS = (
    "str", "int", "float", "bool", "none", "bytes", "decimal", "date", "datetime", "time", "timedelta", "uuid",
    "literal", "enum",
)  # fmt: skip


class Members:
    """The members of one union, by position, and which of them a value may be for."""

    def __init__(self, union: Any, definitions: Definitions) -> None:
        self._union, self._definitions = union, definitions
        self._choices = choices_of(union)
        self._for_objects: dict[int, Outline] = {}
        self._for_arrays: list[int] = []
        self._classes = 0
        for position, choice in enumerate(self._choices):
            layers = _layers(choice, definitions)
            kind = layers[-1]["type"]
            self._classes += kind in CLASSES
            if kind not in (*_SCALARS, *SEQUENCES, "tuple") or _lists_a(dict, layers[-1]):
                self._for_objects[position] = _outline(layers) if kind in CLASSES else Outline()
            if kind not in (*_SCALARS, *CLASSES, *MAPPINGS) or _lists_a(list | tuple, layers[-1]):
                self._for_arrays.append(position)

    def candidates(self, value: Any) -> list[int]:
        """The members worth trying for an object or an array. For any other value, none is ruled out or named."""
        if type(value) is dict and self._for_objects:
            return pick(value, self._for_objects)
        return self._for_arrays if type(value) is list else []

    def are_disjoint_classes(self) -> bool:
        """Whether no value can fit two members, so that the first to fit is the best."""
        return self._classes == len(self._choices) and not self._overlap(list(self._for_objects))

    def are_classes_with_unions(self) -> bool:
        """Whether there are classes to tell apart, each attempt at which would repeat the unions below it."""
        return self._classes > 1 and bool(self._definitions.unions_below(self._choices))

    def have_rivals(self) -> bool:
        """Whether one member may take a value in which another finds a field missing."""
        # One that is in both lists, such as a before-validator or `Json[...]`, may make an object of any value.
        takes_anything = not self._for_objects.keys().isdisjoint(self._for_arrays)
        return takes_anything or len(self._for_objects) > 1 or len(self._for_arrays) > 1

    def rule_out(self, value: Any) -> bool:
        """Whether an object lacks the keys or the tags for every member."""
        return type(value) is dict and not any(outline.fits(value) for outline in self._for_objects.values())

    @cached_property
    def recursive(self) -> list[int]:
        """The members that lead back to this union."""
        return [
            position
            for position in {*self._for_objects, *self._for_arrays}
            if id(self._union) in self._definitions.unions_below(self._choices[position])
        ]

    def recursive_lookalikes(self) -> frozenset[int]:
        """The recursive members, if one value could fit the top level of two of them."""
        return frozenset(self.recursive if self._look_alike(self.recursive) else ())

    def are_recursive_and_overlap(self) -> bool:
        """Whether some members are recursive, and one value could fit the top level of any two members."""
        return bool(self.recursive) and self._look_alike(range(len(self._choices)))

    def _look_alike(self, positions: Sequence[int]) -> bool:
        objects = [position for position in positions if position in self._for_objects]
        arrays = [position for position in positions if position in self._for_arrays]
        return len(arrays) > 1 or self._overlap(objects)

    def _overlap(self, positions: list[int]) -> bool:
        pairs = itertools.combinations((self._for_objects[position] for position in positions), 2)
        return not all(left.is_disjoint(right) for left, right in pairs)


def _layers(core: Any, definitions: dict[str, Any]) -> list[Any]:
    """The wrappers that leave the input as it is, and last what gets it."""
    if core["type"] == "definition-ref":
        return _layers(definitions.get(core["schema_ref"], {"type": "any"}), definitions)
    if core["type"] in ("model", "dataclass", "function-after") and not core.get("custom_init"):
        return [core, *_layers(core["schema"], definitions)]
    return [core]


def _lists_a(container: Any, core: Any) -> bool:
    return any(isinstance(member.value, container) for member in core.get("members", ()))


def _outline(layers: list[Any]) -> Outline:
    by_name = any(layer.get("config", {}).get("validate_by_name") for layer in layers)
    closed = not any(map(_is_open, layers))
    keys, required, tags = set(), set(), {}
    for name, field in fields_of(layers[-1]).items():
        if not isinstance(key := field.get("validation_alias", name), str):
            closed = False
        elif by_name and key != name:
            keys |= {key, name}
        else:
            keys.add(key)
            if is_required(field):
                required.add(key)
            if options := _options(field):
                tags[key] = options
    return Outline(frozenset(keys), frozenset(required), tags, closed)


def _is_open(core: Any) -> bool:
    declared = core.get("config", {}).get("extra_fields_behavior", "forbid")
    return bool(declared != "forbid" or core.get("extra_behavior") == "allow")


def _options(field: Any) -> list[Any]:
    """The values of a `Literal` field, in Python's form and in JSON's."""
    schema = field["schema"]["schema"] if field["schema"]["type"] == "default" else field["schema"]
    listed = schema["expected"] if schema["type"] == "literal" else []
    return listed and [*listed, *to_jsonable_python(listed, serialize_unknown=True)]
