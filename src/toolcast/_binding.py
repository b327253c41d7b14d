"""`Tool.bind`: takes arguments away from the model, and pins their values."""

import copy
from collections.abc import Callable, Collection, Mapping
from inspect import Parameter
from typing import Any, NamedTuple

from pydantic_core import from_json

from toolcast._arguments.explain import nearest
from toolcast._arguments.reader import Reader
from toolcast._arguments.schema_reader import SchemaReader
from toolcast._arguments.signature_reader import SignatureReader
from toolcast._definition import Definition
from toolcast._errors import definition_error
from toolcast._introspect.injection import dependency_in, is_marker
from toolcast._introspect.providers import Provider
from toolcast._introspect.signatures import written_parameters
from toolcast._jsonschema.refs import Document
from toolcast._jsonschema.walk import Schema, as_schema
from toolcast._pydantic.fields import EXTRA


def with_bound(
    definition: Definition, values: Mapping[str, Any], *, name: str, fn: Callable[..., Any]
) -> Definition:
    """A copy of a definition in which these arguments are pinned."""
    bound = copy.copy(definition)
    faults: list[str] = []
    if isinstance(reader := definition.reader, SignatureReader):
        values = _by_parameter_name(values, reader)
        bound.reader, known, takes_others = _signature_without(values, reader, fn)
        bound.hidden = tuple(each for each in definition.hidden if each.name not in values)
    else:
        bound.reader, known, takes_others = _schema_without(values, reader, faults)
    bound.bound = {**definition.bound, **values}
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


class _Rest(NamedTuple):
    """What is left for the model to fill, and which names could be bound."""

    reader: Reader
    known: list[str]
    takes_others: bool


def _by_parameter_name(values: Mapping[str, Any], reader: SignatureReader) -> dict[str, Any]:
    """An alias means its parameter."""
    names = {field.wire: field.name for field in reader.fields}
    names |= {field.name: field.name for field in reader.fields}
    return {names.get(key, key): value for key, value in values.items()}


def _signature_without(names: Collection[str], reader: SignatureReader, fn: Callable[..., Any]) -> _Rest:
    declared = written_parameters(fn)[0].values()
    known = [p.name for p in declared if p.kind is not Parameter.VAR_KEYWORD]
    known += [field.name for field in reader.fields if field.name not in known]
    # Untyped `**kwargs` are not in the schema, so a slip in the name leaves nothing open to the model.
    takes_others = EXTRA in known or any(p.kind is Parameter.VAR_KEYWORD for p in declared)
    fields = [field for field in reader.fields if field.name not in names]
    return _Rest(SignatureReader(fields, frozenset({*known, *names})), known, takes_others)


def _schema_without(values: Mapping[str, Any], reader: Reader, faults: list[str]) -> _Rest:
    schema = _with_parts_inline(from_json(reader.schema_json()), reader.document)
    known = list(_property_names(schema))
    takes_others = bool(schema.get("additionalProperties", not known))
    faults += [
        f"{key!r} decides which alternative of the schema applies, so it cannot be bound. Wrap the tool."
        for key in values
        if _is_in_alternatives(key, schema)
    ]
    return _Rest(SchemaReader(_without(schema, values)), known, takes_others)


def _is_slip(key: str, known: Collection[str]) -> bool:
    """Whether a name for `**kwargs` is so like a parameter's that the parameter must have been meant."""
    import difflib

    key, names = key.lower().replace("_", ""), [name.lower().replace("_", "") for name in known]
    is_part = any(len(min(key, name, key=len)) > 3 and (key in name or name in key) for name in names)
    return is_part or bool(difflib.get_close_matches(key, names, 1, 0.8))


def _with_parts_inline(schema: Schema, document: Document, depth: int = 0) -> Schema:
    """A copy in which the schemas for the object itself stand in place, since others may refer to them too."""
    schema = copy.deepcopy(document.resolve(schema))
    for key in ("allOf", "anyOf", "oneOf") if depth < 8 else ():
        if key in schema:
            schema[key] = [_with_parts_inline(as_schema(part), document, depth + 1) for part in schema[key]]
    return schema


def _is_in_alternatives(name: str, schema: Schema) -> bool:
    """Whether the parts of a schema differ in what they say of this property's value."""
    for key in ("anyOf", "oneOf"):
        said = [part.get("properties", {}).get(name) for part in schema.get(key, ())]
        if any(each != said[0] for each in said):
            return True
    conditions = (as_schema(schema[key]) for key in ("if", "not") if key in schema)
    return any(name in _property_names(each) for each in conditions) or any(
        _is_in_alternatives(name, part) for part in _parts(schema)
    )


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
    dependent = schema.get("dependentRequired", {})
    for name in names:
        schema.get("properties", {}).pop(name, None)
        schema["required"] = list(dict.fromkeys([*schema.get("required", ()), *dependent.pop(name, ())]))
    for name, others in dependent.items():
        dependent[name] = [other for other in others if other not in names]
    if required := [name for name in schema.pop("required", ()) if name not in names]:
        schema["required"] = required
    for part in _parts(schema):
        _without(part, names)
    return schema
