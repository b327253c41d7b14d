"""pydantic's JSON Schema generator, made lean and made to say what our validator accepts."""

import inspect
import typing
from collections import Counter
from collections.abc import Set
from typing import Annotated, Any, get_origin

from pydantic import BaseModel, PydanticInvalidForJsonSchema
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode
from pydantic_core import PydanticOmit, PydanticSerializationError, to_json, to_jsonable_python

from toolcast._introspect.docstring import read_docstring
from toolcast._schema import walk
from toolcast._schema.tighten import choices_of, is_secret
from toolcast._schema.walk import Choice, Schema

_BOUNDS = {"ge": ">=", "gt": ">", "le": "<=", "lt": "<", "multiple_of": "a multiple of"}
_LATE_BOUNDS = {
    "ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum", "lt": "exclusiveMaximum",
    "multiple_of": "multipleOf",
}  # fmt: skip
_KEY_PATTERNS = {
    "integer": "^(0|-?[1-9][0-9]*)$",
    "number": r"^-?(0|[1-9][0-9]*)(\.[0-9]+)?$",
    "boolean": "^(true|false)$",
}
_SCALARS = ("str", "int", "float", "bool", "none", "any")
_SAYS = "$toolcast:says"  # A sentence that joins the description once that is final.


def generate(core: Any, mode: JsonSchemaMode = "validation") -> tuple[Schema, frozenset[str]]:
    """The marked JSON Schema of a core schema, and the names of the classes in it.

    `$defs` holds only the types that are used more than once.
    """
    generator = _Generator() if mode == "validation" else _Lean()
    schema = generator.generate(core, mode)
    definitions = schema.pop("$defs", {})
    uses = Counter(
        node.get("$ref") for part in (schema, *definitions.values()) for node in walk.descend(part)
    )
    document = walk.Document({"$defs": definitions})

    def finish(node: Schema) -> Schema:
        while "$ref" in node and uses[node["$ref"]] == 1:
            node = walk.merge(document.target(node["$ref"]), {k: v for k, v in node.items() if k != "$ref"})
        return _tidy(walk.map_children(node, finish))

    for definition in definitions.values():
        definition.pop("title", None)
    for part in (schema, *definitions.values()):
        for node in walk.descend(part):
            _require_tag(node, document)
    shared = {name: finish(body) for name, body in definitions.items() if uses[f"#/$defs/{name}"] > 1}
    return {**finish(schema), "$defs": shared} if shared else finish(schema), frozenset(definitions)


def _require_tag(union: Schema, document: walk.Document) -> None:
    """A discriminator must be sent even where its field has a default."""
    tag = union.get(walk.TAGGED)
    todo = walk.members(union) if tag else []
    for member in todo:
        member = document.target(member["$ref"]) if "$ref" in member else member
        todo += walk.members(member)
        if tag in member.get("properties", ()) and tag not in member.get("required", ()):
            member["required"] = [tag, *member.get("required", ())]


def _tidy(node: Schema) -> Schema:
    # A bound that follows a user's validator comes out under pydantic's own name.
    for name in [name for name in _LATE_BOUNDS if name in node]:
        node[_LATE_BOUNDS[name]] = node.pop(name)
    if _SAYS in node:
        node["description"] = f"{node.get('description', '')} {node.pop(_SAYS)}".strip()
    return node


def json_default(value: Any) -> Any:
    """A default as JSON, the same on every run. Raises PydanticSerializationError if it has no such form."""
    if value is None or type(value) in (str, int, bool):
        return value
    encoded = _sorted_sets(value, to_jsonable_python(value))
    text = to_json(encoded)
    if b"**********" in text or text != to_json(encoded, inf_nan_mode="null"):
        raise PydanticSerializationError("a secret or a non-finite number")
    return encoded


def _sorted_sets(value: Any, encoded: Any) -> Any:
    if isinstance(value, Set):
        return sorted(map(json_default, value), key=to_json)
    if isinstance(encoded, dict):
        value = value if isinstance(value, dict) else getattr(value, "__dict__", {})
        return {key: _sorted_sets(value.get(key), item) for key, item in encoded.items()}
    if isinstance(value, (list, tuple)) and isinstance(encoded, list):
        return list(map(_sorted_sets, value, encoded))
    return encoded


class _Lean(GenerateJsonSchema):
    """What input and output schemas share."""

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
        return {"anyOf": union["oneOf"], walk.TAGGED: union.get("discriminator", {}).get("propertyName")}

    def generate_inner(self, schema: Any) -> Schema:
        generated = super().generate_inner(schema)
        if schema["type"] in ("model", "dataclass", "typed-dict") and "cls" in schema:
            body = self.get_schema_from_definitions(generated["$ref"]) if "$ref" in generated else generated
            if body is not None and body.get("title") == schema["cls"].__name__:
                del body["title"]
                self._finish_class(body, schema)
        return generated

    def _finish_class(self, body: Schema, schema: Any) -> None:
        """Hand the `Attributes:` of a class's docstring, and its `Annotated` texts, to its fields."""
        fields = _fields_of(schema)
        doc = read_docstring(body.pop("description", None), fields, of_class=True)
        if doc.description:
            body["description"] = doc.description
        texts = doc.parameters | _annotated_texts(schema["cls"])
        for name, field in fields.items():
            alias = field.get(f"{self.mode}_alias")
            target = body.get("properties", {}).get(alias if isinstance(alias, str) else name)
            if target is not None and texts.get(name):
                target.setdefault("description", texts[name])


class _Generator(_Lean):
    """Input schemas, with the marks that `walk` lists."""

    def generate_inner(self, schema: Any) -> Schema:
        generated = super().generate_inner(schema)
        if schema.get("strict") is True and schema["type"] != "str":
            generated = {**generated, walk.STRICT: True}
        if is_secret(schema):
            generated = {**generated, walk.SECRET: True}
        return generated

    def _finish_class(self, body: Schema, schema: Any) -> None:
        super()._finish_class(body, schema)
        config = schema.get("config", {})
        if "properties" in body and "extra_fields_behavior" not in config:
            body.setdefault("additionalProperties", False)
        for setting, mark in (("strict", walk.STRICT), ("hide_input_in_errors", walk.SECRET)):
            if config.get(setting):
                for field in body.get("properties", {}).values():
                    field[mark] = True

    def default_schema(self, schema: Any) -> Schema:
        generated = super().default_schema(schema)
        if walk.SECRET in generated and generated.get("default") is not None:
            del generated["default"]
        return generated

    def decimal_schema(self, schema: Any) -> Schema:
        generated = {"type": "string", "pattern": r"^-?[0-9]+(\.[0-9]+)?$", walk.DECIMAL: True}
        rules = [f"{words} {schema[name]}" for name, words in _BOUNDS.items() if name in schema]
        for name in ("max_digits", "decimal_places"):
            if name in schema:
                rules.append(f"at most {schema[name]} {name.removeprefix('max_').replace('_', ' ')}")
        return {**generated, _SAYS: f"({', '.join(rules)})"} if rules else generated

    def datetime_schema(self, schema: Any) -> Schema:
        generated = super().datetime_schema(schema)
        rules = [f"{words} {schema[name].isoformat()}" for name, words in _BOUNDS.items() if name in schema]
        if "now_op" in schema:
            rules.append(f"in the {schema['now_op']}")
        if schema.get("tz_constraint") == "naive":
            rules.append("without a time zone")
        if schema["type"] == "date":
            generated["format"] = "date"
        return {**generated, _SAYS: f"({', '.join(rules)})"} if rules else generated

    date_schema = datetime_schema

    def union_schema(self, schema: Any) -> Schema:
        generated = []
        for position, choice in enumerate(choices_of(schema)):
            try:
                member = self.generate_inner(choice)
            except (PydanticOmit, PydanticInvalidForJsonSchema):
                continue
            generated.append({**member, walk.CHOICE: Choice(position, _label(choice), _is_plain(choice))})
        if not generated:
            raise PydanticInvalidForJsonSchema("no member of the union has a JSON form")
        return {"anyOf": generated}

    def dict_schema(self, schema: Any) -> Schema:
        keys = self.generate_inner(schema.get("keys_schema", {"type": "any"}))
        values = self.generate_inner(schema.get("values_schema", {"type": "any"}))
        generated: Schema = {"type": "object", "additionalProperties": values or True}
        self.update_with_validations(generated, schema, self.ValidationsMapping.object)
        body = self.resolve_ref_schema(keys)
        kind = body.get("type")
        if kind in ("array", "object"):
            raise PydanticInvalidForJsonSchema("the keys of a JSON object cannot be arrays or objects")
        if kind in _KEY_PATTERNS:
            texts = [to_json(option).decode() for option in walk.options(body) or ()]
            generated["propertyNames"] = {"enum": texts} if texts else {"pattern": _KEY_PATTERNS[kind]}
            generated[walk.KEY] = {key: value for key, value in body.items() if key != "title"}
        elif keys and keys != {"type": "string"} and (kind or "enum" in body):
            generated["propertyNames"] = keys
        return generated

    ordered_dict_schema = frozendict_schema = dict_schema

    def counter_schema(self, schema: Any) -> Schema:
        return self.dict_schema({"values_schema": {"type": "int"}, **schema})

    def named_tuple_schema(self, schema: Any) -> Schema:
        return {**super().named_tuple_schema(schema), walk.NAMES: schema["cls"]._fields}

    def call_schema(self, schema: Any) -> Schema:
        # Before pydantic 2.14, a named tuple is a call to its class.
        return {**super().call_schema(schema), walk.NAMES: getattr(schema["function"], "_fields", ())}


def _fields_of(schema: Any) -> dict[str, Any]:
    while schema["type"] not in ("model-fields", "dataclass-args", "typed-dict"):
        if "schema" not in schema:
            return {}
        schema = schema["schema"]
    fields = schema["fields"]
    return fields if isinstance(fields, dict) else {field["name"]: field for field in fields}


def _annotated_texts(cls: type) -> dict[str, str]:
    if issubclass(cls, BaseModel):
        metadata = {name: field.metadata for name, field in cls.model_fields.items()}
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


def _label(core: Any) -> str:
    if "cls" in core:
        return str(core["cls"].__name__)
    if "schema_ref" in core:
        return str(core["schema_ref"].partition(":")[0].rpartition(".")[2])
    return _label(core["schema"]) if "schema" in core else str(core["type"])


def _is_plain(core: Any) -> bool:
    kind = core["type"]
    if kind == "literal":
        return all(type(value) in (str, int, bool, type(None)) for value in core["expected"])
    if kind == "dict" and core.get("keys_schema", {}).get("type", "str") not in ("str", "any"):
        return False
    if kind in ("list", "dict", "nullable"):
        return all(_is_plain(core[key]) for key in ("items_schema", "values_schema", "schema") if key in core)
    return all(map(_is_plain, choices_of(core))) if kind == "union" else kind in _SCALARS
