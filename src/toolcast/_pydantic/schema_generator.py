"""pydantic's JSON Schema generator, without titles and with the texts of each class's docstring."""

import functools
import inspect
import re
import sys
import typing
from typing import Annotated, Any, get_origin

from pydantic import BaseModel, PydanticInvalidForJsonSchema
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode

from toolcast._introspect.docstrings import read_docstring
from toolcast._jsonschema import markers, walk
from toolcast._jsonschema.walk import Schema
from toolcast._pydantic.core_schemas import fields_of, wire_name
from toolcast._pydantic.defaults import json_default

QUALIFIERS = re.compile(r"[^.,\[\]]*\.|:[^,\[\]]*")  # Of `shop.Page:1407[shop.Order:1409]`.


class _Methods(dict[str, Any]):
    """Finds a generator's method for a kind of core schema when it is needed.

    Each type gets a generator of its own, and pydantic would look up all sixty methods for each.
    """

    def __init__(self, generator: GenerateJsonSchema) -> None:
        self._generator = generator

    def __missing__(self, kind: str) -> Any:
        return getattr(self._generator, _method_name(kind))


@functools.cache
def _method_name(kind: str) -> str:
    return sys.intern(f"{kind.replace('-', '_')}_schema")


class LeanGenerator(GenerateJsonSchema):
    """Output schemas, and what input schemas share with them."""

    mode: JsonSchemaMode = "serialization"  # Fixed, whatever a class's `json_schema_mode_override` says.

    def build_schema_type_to_method(self) -> Any:
        self._methods = _Methods(self)
        return self._methods

    def get_defs_ref(self, core_mode_ref: Any) -> Any:
        """A class's bare name, numbered if another class has it too."""
        name = self.normalize_name(QUALIFIERS.sub("", core_mode_ref[0])).strip("_")
        return walk.unique(name, self.defs_to_core_refs)

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def sort(self, value: Schema, parent_key: str | None = None) -> Schema:
        return value

    def emit_warning(self, kind: Any, detail: str) -> None:
        if kind == "skipped-choice" and self.mode == "serialization":
            raise PydanticInvalidForJsonSchema(detail)

    def encode_default(self, dft: Any) -> Any:
        return json_default(dft)

    def decimal_schema(self, schema: Any) -> Schema:
        return {"type": "string"}

    def tagged_union_schema(self, schema: Any) -> Schema:
        union = super().tagged_union_schema(schema)
        # The discriminator's mapping would point at definitions that get inlined.
        return {"anyOf": union["oneOf"], markers.TAGGED: union.get("discriminator", {}).get("propertyName")}

    def generate_inner(self, schema: Any) -> Schema:
        if schema.get("metadata") or "ref" in schema or "serialization" in schema:
            generated = super().generate_inner(schema)
        else:  # No hook to run and no definition to keep.
            generated = self._methods[schema["type"]](schema)
        if schema["type"] in ("model", "dataclass", "typed-dict") and "cls" in schema:
            body = self.get_schema_from_definitions(generated["$ref"]) if "$ref" in generated else generated
            if body is not None and body.pop("title", None):  # With no title, it is finished already.
                self._finish_class(body, schema)
        return generated

    def _finish_class(self, body: Schema, schema: Any) -> None:
        """Hand the `Attributes:` of a class's docstring, and its `Annotated` texts, to its fields."""
        fields = fields_of(schema)
        doc = read_docstring(body.pop("description", None), fields, of_class=True)
        if doc.description:
            body["description"] = doc.description
        texts: dict[str, str] = {}
        for base in reversed(schema["cls"].__mro__[1:]):
            if base.__module__.partition(".")[0] not in ("builtins", "typing", "pydantic"):
                texts |= read_docstring(base.__doc__, fields, of_class=True).parameters
        texts |= doc.parameters | _annotated_texts(schema["cls"])
        for name, field in fields.items():
            if not texts.get(name):
                continue
            key = (
                wire_name(name, field)
                if self.mode == "validation"
                else field.get("serialization_alias", name)
            )
            if (target := body.get("properties", {}).get(key)) is not None:
                target.setdefault("description", texts[name])


def _annotated_texts(cls: type) -> dict[str, str]:
    if issubclass(cls, BaseModel):
        metadata = {name: field.metadata for name, field in cls.__pydantic_fields__.items()}
    else:
        try:
            hints = typing.get_type_hints(cls, include_extras=True)
        except NameError:
            return {}
        metadata = {name: hint.__metadata__ for name, hint in hints.items() if get_origin(hint) is Annotated}
    return {
        name: inspect.cleandoc(item)
        for name, items in metadata.items()
        for item in items
        if type(item) is str
    }
