"""From Python values back to the JSON that delivers them.

pydantic's serializer cannot do this: it masks secrets, writes output aliases and computed fields, and does
not say which member of a union it used.
"""

import dataclasses
from collections import deque
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

from pydantic import BaseModel
from pydantic_core import (
    PydanticSerializationError,
    SchemaSerializer,
    SchemaValidator,
    to_json,
    to_jsonable_python,
)

from toolcast._jsonschema.unions import Chosen, unchoose
from toolcast._jsonschema.walk import key_text
from toolcast._pydantic import union_trials
from toolcast._pydantic.compat import build_validator, is_encoded, is_secret
from toolcast._pydantic.core_schemas import CLASSES, MAPPINGS, SEQUENCES, choices_of, fields_of, wire_name
from toolcast._pydantic.union_choice import StrictCopyWithChoices, wrapped_json

_ANY = {"type": "any"}


def dump(value: Any, core: Any) -> Any:
    """JSON for `value` under a core schema. The value of each union is `Chosen`."""
    return _Dumper(core.get("definitions", [])).dump(value, core)


def same_value(left: Any, right: Any) -> bool:
    """Whether two values are equal and have the same types, at every depth."""
    if type(left) is not type(right):
        return False
    if _has_fields(left):
        return same_value(_attributes(left), _attributes(right))
    if isinstance(left, Mapping):
        keys = same_value(set(left), set(right))
        return keys and all(same_value(item, right[key]) for key, item in left.items())
    if isinstance(left, (set, frozenset)):
        twins = {item: item for item in right}
        return left == right and all(same_value(item, twins[item]) for item in left)
    if isinstance(left, (list, tuple, deque)):
        return len(left) == len(right) and all(map(same_value, left, right))
    return bool(left == right or (left != left and right != right))  # NaN is not equal to itself.


def _has_fields(value: Any) -> bool:
    return isinstance(value, BaseModel) or dataclasses.is_dataclass(value)


def _attributes(value: Any) -> dict[str, Any]:
    if isinstance(value, BaseModel):
        return dict(value)
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.init}


class _Dumper:
    def __init__(self, definitions: list[Any]) -> None:
        self._definitions = {definition["ref"]: definition for definition in definitions}
        self._validators: dict[int, SchemaValidator] = {}
        self._bytes_mode: Any = "utf8"

    def dump(self, value: Any, core: Any) -> Any:
        outer = self._bytes_mode
        if "config" in core:
            self._bytes_mode = core["config"].get("val_json_bytes", "utf8")
        try:
            return self._by_kind(value, core)
        finally:
            self._bytes_mode = outer

    def _by_kind(self, value: Any, core: Any) -> Any:
        kind = core["type"]
        if is_secret(core) and hasattr(value, "get_secret_value"):
            value = value.get_secret_value()
        if kind == "definition-ref":
            return self.dump(value, self._definitions[core["schema_ref"]])
        if kind == "tagged-union" or (kind == "union" and "custom_error_type" not in core):
            return self._union(value, core)
        if value is None and kind != "json":
            return None
        if kind == "json":
            return to_json(unchoose(self.dump(value, core.get("schema", _ANY)))).decode()
        if kind in ("model", "dataclass") and _has_fields(value):
            return self._instance(value, core)
        if kind in CLASSES and isinstance(value, Mapping):
            return self._fields(value, core)
        if kind in MAPPINGS and isinstance(value, Mapping):
            return self._mapping(value, core)
        if _is_array(value) and (items := _item_schemas(core)):
            return [self.dump(item, items[min(at, len(items) - 1)]) for at, item in enumerate(value)]
        return self._scalar(value, core)

    def _instance(self, value: Any, core: Any) -> Any:
        if not isinstance(value, core.get("generic_origin") or core["cls"]):
            raise TypeError(f"Expected {core['cls'].__name__}, not {type(value).__name__}.")
        if core["type"] == "dataclass":
            return self.dump(_attributes(value), core["schema"])
        return self.dump(value.root if core.get("root_model") else _sent_fields(value), core["schema"])

    def _mapping(self, value: Mapping[Any, Any], core: Any) -> dict[str, Any]:
        keys, values = core.get("keys_schema", _ANY), core.get("values_schema", _ANY)
        entries = {key_text(unchoose(self.dump(k, keys))): self.dump(v, values) for k, v in value.items()}
        if len(entries) < len(value) or (None in value and keys["type"] != "literal"):
            raise ValueError(
                "The keys of a mapping travel as strings, so they must differ as text and not be None."
            )
        takes_text = keys["type"] == "union" and any(choice["type"] == "str" for choice in choices_of(keys))
        if takes_text and (lost := [key for key in value if type(key) is not str]):
            raise ValueError(f"The key {lost[0]!r} would arrive as a string, since its type allows one.")
        return entries

    def _scalar(self, value: Any, core: Any) -> Any:
        """A scalar, or any value whose node only wraps another."""
        if core["type"] == "function-plain" or is_encoded(core):
            return self._serialized(value, core)  # Only the type knows its JSON form.
        try:
            return self._below(value, core)
        except PydanticSerializationError:
            return self._serialized(value, core)

    def _below(self, value: Any, core: Any) -> Any:
        for key in ("schema", "json_schema", "lax_schema", "steps"):
            if key in core:
                return self.dump(value, core[key][0] if key == "steps" else core[key])
        if isinstance(value, Decimal):
            return format(value, "f")
        return to_jsonable_python(value, bytes_mode=self._bytes_mode)

    def _serialized(self, value: Any, core: Any) -> Any:
        return SchemaSerializer(self._whole(core)).to_python(value, mode="json", warnings=False)

    def _whole(self, core: Any) -> Any:
        return {"type": "definitions", "schema": core, "definitions": list(self._definitions.values())}

    def _fields(self, value: Mapping[str, Any], core: Any) -> dict[str, Any]:
        fields = fields_of(core)
        dumped = {}
        for name, item in value.items():
            field = fields.get(name) or {"schema": core.get("extras_schema", _ANY)}
            dumped[wire_name(name, field)] = self.dump(item, field["schema"])
        return dumped

    def _union(self, value: Any, core: Any) -> Any:
        """Choose the first member through which the value comes back the same, else the first that takes it."""
        tagged = core["type"] == "tagged-union"
        taken = []
        for position, choice in enumerate(core["choices"].values() if tagged else choices_of(core)):
            try:
                dumped = self.dump(value, choice)
                back = union_trials.validate_json(self._validator(choice), wrapped_json(dumped))
            except (ValueError, TypeError, AttributeError):  # The value is not of this member.
                continue
            taken.append(dumped if tagged else Chosen(position, dumped))
            if same_value(back, value):
                return taken[-1]
        return taken[0] if taken else to_jsonable_python(value)

    def _validator(self, choice: Any) -> SchemaValidator:
        if id(choice) not in self._validators:
            self._validators[id(choice)] = build_validator(StrictCopyWithChoices(self._whole(choice)).schema)
        return self._validators[id(choice)]


def _is_array(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, (str, bytes, Mapping, BaseModel))


def _sent_fields(model: BaseModel) -> dict[str, Any]:
    """The fields that were set. An unset one is sent too if it may be a tag, or came from a factory."""
    declared = type(model).model_fields
    return {
        name: value
        for name, value in model
        if name in model.model_fields_set
        or name not in declared
        or declared[name].default_factory is not None
        or getattr(declared[name].annotation, "__name__", "") == "Literal"
    }


def _item_schemas(core: Any) -> list[Any]:
    """The schema of each item of an array. The last is for all that follow, too."""
    if core["type"] in SEQUENCES:
        return [core.get("items_schema", _ANY)]
    if core["type"] == "tuple":
        return list(core["items_schema"])
    if core["type"] == "named-tuple":
        return [field["schema"] for field in core["fields"]]
    if core["type"] == "call":
        return [argument["schema"] for argument in core["arguments_schema"]["arguments_schema"]]
    return []
