"""What a core schema says about writing a value, one level at a time.

pydantic writes a whole value or fails as a whole. An `OutputType` lets pydantic write one model, or call one
serializer, and hands each value inside that back to the caller.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from types import SimpleNamespace
from typing import Any, Literal

from pydantic_core import SchemaSerializer, core_schema

from toolcast._caching import cached_property

Kind = Literal["any", "scalar", "instance", "list", "tuple", "mapping", "union", "record", "serializer"]
Write = Callable[[Any, "OutputType"], Any]

_ANY: Any = {"type": "any"}
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("any", "function-plain", "callable", "is-subclass"), "any"),
    **dict.fromkeys(("list", "set", "frozenset", "deque", "generator"), "list"),
    **dict.fromkeys(("tuple", "named-tuple", "call"), "tuple"),
    **dict.fromkeys(("dict", "frozendict", "ordered-dict", "counter"), "mapping"),
    **dict.fromkeys(("union", "tagged-union", "nullable", "json-or-python"), "union"),
    **dict.fromkeys(("model", "dataclass", "typed-dict"), "record"),
    "is-instance": "instance",
}
_ONLY_VALIDATE = ("default", "function-before", "function-after", "function-wrap", "custom-error", "json")
_FUNCTIONS = ("function-plain", "function-wrap")
_FIELD_LISTS = ("model-fields", "dataclass-args", "typed-dict")


class OutputType:
    """One node of a core schema, without the nodes around it that only validate.

    Attributes:
        kind: A "record" is a model, a dataclass or a TypedDict. A "serializer" is a type that has its own.
        core: The node.
        config: The settings of the record that the node is in.
    """

    def __init__(self, core: Any, config: Any = None, within: OutputType | None = None) -> None:
        self._definitions: dict[str, Any] = within._definitions if within else {}
        self._known: dict[tuple[int, int], tuple[Any, OutputType]] = within._known if within else {}
        self._serializer: SchemaSerializer | None = None
        self.core = core = self._unwrapped(core)
        self.config = core.get("config") or config
        self.kind: Kind = _KINDS.get(core["type"], "scalar")
        if "serialization" in core and self.kind != "record":
            self.kind = "serializer"

    def _unwrapped(self, core: Any) -> Any:
        while True:
            kind, serialization = core["type"], core.get("serialization")
            if kind == "definitions":
                self._definitions.update({each["ref"]: each for each in core["definitions"]})
            if serialization and serialization["type"] == "any":  # SerializeAsAny
                return _ANY
            if serialization and serialization["type"] == "function-wrap" and _is_pydantics(serialization):
                # It only makes a list of a Sequence or a deque, and would make one of anything else too.
                only_passes_on = kind in ("any", "function-plain")  # SkipValidation and PlainValidator
                core = (
                    serialization.get("schema", _ANY) if only_passes_on else _without(core, "serialization")
                )
            elif serialization:
                return core
            elif kind == "definitions" or kind in _ONLY_VALIDATE:
                core = core.get("schema", _ANY)
            elif kind == "definition-ref":
                core = self._definitions[core["schema_ref"]]
            elif kind == "lax-or-strict":
                core = core["lax_schema"]
            elif kind == "chain":
                core = core["steps"][-1]
            else:
                return core

    def _child(self, core: Any) -> OutputType:
        """Each node has one `OutputType`, so a recursive type has an end."""
        core = core or _ANY
        key = id(core), id(self.config)
        if key not in self._known:
            self._known[key] = core, OutputType(core, self.config, self)
        return self._known[key][1]

    # The types inside this one. Where this type has no such part, that part is `Any`.

    @cached_property
    def anything(self) -> OutputType:
        return self._child(_ANY)

    @cached_property
    def item(self) -> OutputType:
        """The type of a list's items, or of those of a tuple that repeat."""
        if self.kind == "tuple":
            repeats = self.core.get("variadic_item_index")
            return self.anything if repeats is None else self.places[repeats]
        return self._child(self.core.get("items_schema") if self.kind == "list" else None)

    @cached_property
    def places(self) -> list[OutputType]:
        core = self.core
        if self.kind != "tuple":
            return []
        if core["type"] == "tuple":
            return [*map(self._child, core["items_schema"])]
        fields = core["fields"] if "fields" in core else core["arguments_schema"]["arguments_schema"]
        return [self._child(field["schema"]) for field in fields]

    def items(self, count: int) -> list[OutputType]:
        """The type of each item of a sequence of this length."""
        places, repeats = self.places, self.core.get("variadic_item_index")
        if repeats is None:
            return (places + [self.item] * (count - len(places)))[:count]
        return (places[:repeats] + [self.item] * (count - len(places) + 1) + places[repeats + 1 :])[:count]

    @cached_property
    def key(self) -> OutputType:
        return self._child(self.core.get("keys_schema"))

    @cached_property
    def value(self) -> OutputType:
        return self._child(self.core.get("values_schema"))

    @cached_property
    def members(self) -> list[OutputType]:
        core = self.core
        if self.kind != "union":
            return []
        if core["type"] == "nullable":
            choices = [core_schema.none_schema(), core["schema"]]
        elif core["type"] == "json-or-python":
            choices = [core["json_schema"], core["python_schema"]]
        else:
            choices = core["choices"].values() if core["type"] == "tagged-union" else core["choices"]
        return [self._child(choice[0] if isinstance(choice, tuple) else choice) for choice in choices]

    @cached_property
    def inner(self) -> OutputType:
        """For a type with a serializer: the type without it."""
        wrapped = self.core["serialization"].get("schema")
        return self._child(wrapped or _without(self.core, "serialization"))

    @cached_property
    def _field_list(self) -> Any:
        """The node that lists a record's fields. A root model has none."""
        if self.kind != "record" or self.core.get("root_model"):
            return {}
        core = self.core
        while core["type"] not in _FIELD_LISTS and "schema" in core:
            core = core["schema"]
        return core if core["type"] in _FIELD_LISTS else {}

    @cached_property
    def fields(self) -> dict[str, Any]:
        """A record's fields by name, as pydantic describes them."""
        fields = self._field_list.get("fields", {})
        return fields if isinstance(fields, dict) else {field["name"]: field for field in fields}

    def field(self, name: str) -> OutputType:
        return self._child(self.fields[name]["schema"])

    def retype_field(self, name: str, declared: OutputType) -> None:
        """Use another type for a field than pydantic has given it."""
        core = self.fields[name]["schema"]
        self._known[id(core), id(self.config)] = core, declared

    @cached_property
    def required(self) -> frozenset[str]:
        return frozenset(
            name
            for name, field in self.fields.items()
            if field.get("required", True) and field["schema"]["type"] != "default"
        )

    @cached_property
    def reachable(self) -> list[OutputType]:
        """This type and each one inside it, at any depth."""
        found, seen = [self], {self}
        for each in found:
            new = [child for child in dict.fromkeys(each._children()) if child not in seen]
            found += new
            seen.update(new)
        return found

    def _children(self) -> Iterator[OutputType]:
        core = self.core
        if self.kind == "serializer":
            yield from () if self.has_pydantics_serializer else (self.inner,)
            return
        yield from (*self.members, *self.places, *map(self.field, self.fields))
        computed = [field["return_schema"] for field in self._field_list.get("computed_fields") or ()]
        root = core["schema"] if core.get("root_model") else None
        item = core.get("items_schema") if self.kind == "list" else None
        others = [*computed, root, item, core.get("keys_schema"), core.get("values_schema")]
        yield from map(self._child, filter(None, others))

    # What the type does to a value.

    @cached_property
    def has_pydantics_serializer(self) -> bool:
        """Whether this is one of pydantic's own types with a serializer, such as a path or a secret."""
        return self.kind == "serializer" and _is_pydantics(self.core["serialization"])

    @property
    def is_secret(self) -> bool:
        return self.has_pydantics_serializer and "secret" in self.core["serialization"]["function"].__name__

    @cached_property
    def may_hide(self) -> bool:
        """Whether there is a user's serializer or an excluded field, at any depth."""
        return any(
            ("serialization" in each.core and not each.has_pydantics_serializer)
            or any(
                f.get("serialization_exclude") or f.get("serialization_exclude_if")
                for f in each.fields.values()
            )
            for each in self.reachable
        )

    @cached_property
    def is_plain(self) -> bool:
        """Whether a value is written the same with this type as with none."""
        return not any(
            each.kind in ("record", "serializer") or each.core["type"] == "float" for each in self.reachable
        )

    def is_excluded(self, name: str, value: Any) -> bool:
        field = self.fields[name]
        exclude_if = field.get("serialization_exclude_if")
        return bool(field.get("serialization_exclude") or (exclude_if and exclude_if(value)))

    # Serializers.

    @cached_property
    def whole_serializer(self) -> SchemaSerializer:
        """pydantic's serializer for the whole type. With `warnings="error"` it refuses what does not fit."""
        core = _without(self.core, "ref")
        if any(each.kind == "record" for each in self.reachable):
            # Only in a union does pydantic check a record's class. Elsewhere the wrong one comes out as `{}`.
            core = core_schema.union_schema([core, core_schema.none_schema()])
        whole = core_schema.definitions_schema(core, list(self._definitions.values()))
        config: Any = {**(self.config or {}), "ser_json_inf_nan": "strings"}
        return SchemaSerializer(whole, config)

    def dump(self, value: Any, write: Write) -> Any:
        """JSON data for a record, or from a serializer. `write` gives it for each value inside."""
        if self._serializer is None:
            self._serializer = SchemaSerializer(self._one_level(write), self.config, _use_prebuilt=False)
        return self._serializer.to_python(value, mode="json", by_alias=True, warnings="error")

    def dump_field(self, name: str, values: Any, write: Write) -> Any:
        """JSON data for one field, where a mapping has come in place of the record."""
        field = self.field(name)
        serialization = field.core.get("serialization", {})
        if not serialization.get("is_field_serializer"):
            return write(values[name], field)
        owner = SimpleNamespace(**{known: values.get(known) for known in self.fields})
        method = partial(serialization["function"], owner)
        bound = {
            **serialization,
            "function": method,
            "is_field_serializer": False,
            "schema": field.inner.core,
        }
        return OutputType({**field.core, "serialization": bound}, self.config, self).dump(values[name], write)

    def _one_level(self, write: Write) -> Any:
        core = _without(self.core, "ref")
        serialization = core.get("serialization")
        if serialization and serialization["type"] in _FUNCTIONS:
            serialization = {
                **serialization,
                "return_schema": self._callback(serialization.get("return_schema"), write),
            }
            if self.kind == "serializer" and serialization["type"] == "function-wrap":
                serialization["schema"] = self.inner._as_callback(write)
            core["serialization"] = serialization
        if self.kind == "serializer":
            return {"type": "any", "serialization": serialization}
        if core["type"] == "typed-dict":
            return {**core, **self._fields_by_callback(write)}
        if not self._field_list:
            return {**core, "schema": self._callback(core["schema"], write)}
        return {**core, "schema": {**self._field_list, **self._fields_by_callback(write)}}

    def _fields_by_callback(self, write: Write) -> dict[str, Any]:
        listed = self._field_list
        fields = {
            name: {**f, "schema": self._callback(f["schema"], write)} for name, f in self.fields.items()
        }
        changed = {
            "fields": fields if isinstance(listed["fields"], dict) else list(fields.values()),
            "computed_fields": [
                {**field, "return_schema": self._callback(field["return_schema"], write)}
                for field in listed.get("computed_fields") or ()
            ],
        }
        extra = listed.get("extra_behavior") or (self.config or {}).get("extra_fields_behavior")
        if extra == "allow" and listed["type"] != "dataclass-args":
            changed["extras_schema"] = self._callback(listed.get("extras_schema"), write)
        return changed

    def _callback(self, core: Any, write: Write) -> Any:
        child = self._child(core)
        if child.kind == "serializer" and not child.has_pydantics_serializer:
            # A field serializer stays on its model, since it may need `self` or `info.field_name`.
            return child._one_level(write)
        return child._as_callback(write)

    def _as_callback(self, write: Write) -> Any:
        function = core_schema.plain_serializer_function_ser_schema(lambda value: write(value, self))
        return core_schema.any_schema(serialization=function)


def _is_pydantics(serialization: Any) -> bool:
    module = getattr(serialization.get("function"), "__module__", None) or ""
    return module.startswith("pydantic.")


def _without(core: Any, key: str) -> Any:
    return {name: value for name, value in core.items() if name != key}


ANY = OutputType(_ANY)
