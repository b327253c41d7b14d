"""`Tool.bind`: takes arguments away from the model, and pins their values."""

import copy
from collections.abc import Callable, Collection, Mapping
from inspect import Parameter
from typing import Any

from pydantic_core import from_json

from toolcast._arguments.explain import nearest
from toolcast._arguments.schema_reader import SchemaReader
from toolcast._arguments.signature_reader import SignatureReader
from toolcast._definition import Definition
from toolcast._errors import definition_error
from toolcast._introspect.injection import dependency_in, is_marker
from toolcast._introspect.providers import Provider
from toolcast._introspect.signatures import written_parameters
from toolcast._jsonschema.walk import Schema
from toolcast._pydantic.fields import EXTRA


def with_bound(
    definition: Definition, values: Mapping[str, Any], *, name: str, fn: Callable[..., Any]
) -> Definition:
    """A copy of a definition in which these arguments are pinned."""
    bound = copy.copy(definition)
    bound.bound = {**definition.bound, **values}
    if isinstance(reader := definition.reader, SignatureReader):
        declared = written_parameters(fn)[0].values()
        takes_others = any(field.name == EXTRA for field in reader.fields)
        known = [p.name for p in declared if p.kind is not Parameter.VAR_KEYWORD]
        known += [field.name for field in reader.fields]
        # Untyped `**kwargs` are not in the schema, so a slip in the name leaves nothing open to the model.
        takes_others |= any(p.kind is Parameter.VAR_KEYWORD for p in declared)
        fields = [field for field in reader.fields if field.name not in values]
        bound.reader = SignatureReader(fields, frozenset({*known, *values}))
        bound.hidden = tuple(each for each in definition.hidden if each.name not in values)
    else:
        schema = from_json(reader.schema_json())
        known = list(_property_names(schema))
        takes_others = bool(schema.get("additionalProperties", not known))
        bound.reader = SchemaReader(_without(schema, values))
    faults = []
    for key, value in values.items():
        if key not in known and key not in definition.bound and (not takes_others or _is_slip(key, known)):
            faults.append(f"it has no parameter {key!r} to bind. {nearest(key, known)}".strip())
        if dependency := dependency_in(value, Any):
            Provider.of(dependency.provider, bound.providers)
        elif is_marker(value):
            faults.append(f"{key}= is a marker that only its own server can fill. Bind a value or a Depends.")
    if faults:
        raise definition_error(name, faults)
    return bound


def _is_slip(key: str, known: Collection[str]) -> bool:
    """Whether a name for `**kwargs` is so like a parameter's that the parameter must have been meant."""
    import difflib

    return bool(difflib.get_close_matches(key.lower(), [name.lower() for name in known], 1, 0.85))


def _parts(schema: Schema) -> list[Schema]:
    """The schemas that describe the same object as this one."""
    return [
        part for key in ("allOf", "anyOf", "oneOf") for part in schema.get(key, ()) if isinstance(part, dict)
    ]


def _property_names(schema: Schema) -> set[str]:
    return set(schema.get("properties", ())).union(
        schema.get("required", ()), *map(_property_names, _parts(schema))
    )


def _without(schema: Schema, names: Collection[str]) -> Schema:
    for name in names:
        schema.get("properties", {}).pop(name, None)
    if required := [name for name in schema.pop("required", ()) if name not in names]:
        schema["required"] = required
    for part in _parts(schema):
        _without(part, names)
    return schema
