"""The generator of input schemas, which say what our validator accepts."""

import enum
from collections.abc import Iterable
from typing import Any

from pydantic import PydanticInvalidForJsonSchema
from pydantic.json_schema import JsonSchemaMode
from pydantic_core import PydanticOmit, to_jsonable_python

from toolcast._jsonschema import markers, walk
from toolcast._jsonschema.markers import Choice
from toolcast._jsonschema.walk import Schema
from toolcast._pydantic.compat import bytes_encoding, has_json_schema_annotation, is_secret
from toolcast._pydantic.core_schemas import aliases_of, choices_of, descend, fields_of, wire_name
from toolcast._pydantic.schema_generator import QUALIFIERS, LeanGenerator
from toolcast._pydantic.strict_keys import INTEGER_TEXT

# Two markers that only repair and errors read.
OTHER_NAMES = "$toolcast:other-names"  # On a class: the advertised key for each other key that it takes.
OPTION_NAMES = "$toolcast:option-names"  # On an enum of numbers: the value for each member's name.

_BOUNDS = {"ge": ">=", "gt": ">", "le": "<=", "lt": "<", "multiple_of": "a multiple of"}
_WORDED = (*_BOUNDS, "max_digits", "decimal_places", "now_op", "tz_constraint", "allowed_schemes")
_LATE_BOUNDS = {
    "ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum", "lt": "exclusiveMaximum",
    "multiple_of": "multipleOf",
}  # fmt: skip
_KEY_PATTERNS = {
    "integer": INTEGER_TEXT,
    "number": r"^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?$",
    "boolean": "^(true|false)$",
}
_FORMATS = {"datetime": "date-time", "date": "date", "time": "time", "timedelta": "duration"}
_SCALARS = ("str", "int", "float", "bool", "none", "any")
_RULES_TEXT = "$toolcast:rules-text"  # A sentence that joins the description once that is final.
_RAW_BYTES = "$toolcast:raw-bytes"  # Bytes, until it is known whether an encoder gives them a format.
UNTIDY = frozenset({_RULES_TEXT, _RAW_BYTES, *_LATE_BOUNDS})


class InputGenerator(LeanGenerator):
    """Input schemas, with their markers."""

    mode: JsonSchemaMode = "validation"

    def field_is_present(self, field: Any) -> bool:
        return field.get("init") is not False

    def generate_inner(self, schema: Any) -> Schema:
        generated = super().generate_inner(schema)
        # With `OnErrorOmit` any value is valid as it stands, so there is nothing to repair either.
        if (schema.get("strict") is True and schema["type"] != "str") or schema.get(
            "on_error", "raise"
        ) != "raise":
            generated = {**generated, markers.STRICT: True}
        if ("serialization" in schema or schema.get("metadata")) and _is_or_hides_secret(schema):
            generated = {**generated, markers.SECRET: True}
        return generated

    def _finish_class(self, body: Schema, schema: Any) -> None:
        super()._finish_class(body, schema)
        config = schema.get("config", {})
        if "properties" in body and "extra_fields_behavior" not in config:
            body.setdefault("additionalProperties", False)
        for setting, mark in (("strict", markers.STRICT), ("hide_input_in_errors", markers.SECRET)):
            if config.get(setting):
                for field in body.get("properties", {}).values():
                    field[mark] = True
        by_name = config.get("validate_by_name")
        for name, field in fields_of(schema).items():
            advertised = wire_name(name, field) if "validation_alias" in field else name
            if advertised not in body.get("properties", ()) and any(map(is_secret, descend(field, {}))):
                body[markers.SECRET] = True  # `SkipJsonSchema` left no node to mark.
            if "validation_alias" in field:
                for other in {*aliases_of(field), name if by_name else advertised} - {advertised}:
                    body.setdefault(OTHER_NAMES, {})[other] = advertised

    def enum_schema(self, schema: Any) -> Schema:
        return _with_names(super().enum_schema(schema), schema["cls"].__members__.items())

    def literal_schema(self, schema: Any) -> Schema:
        members = ((option.name, option) for option in schema["expected"] if isinstance(option, enum.Enum))
        return _with_names(super().literal_schema(schema), members)

    def decimal_schema(self, schema: Any) -> Schema:
        generated = {"type": "string", "pattern": r"^-?[0-9]+(\.[0-9]+)?$", markers.DECIMAL: True}
        limits = {"digits": schema.get("max_digits"), "decimal places": schema.get("decimal_places")}
        rules = [f"at most {most} {what}" for what, most in limits.items() if most is not None]
        return _with_rules(generated, schema, *rules)

    def datetime_schema(self, schema: Any) -> Schema:
        form, zone = _FORMATS[schema["type"]], schema.get("tz_constraint")
        rules = [f"in the {schema['now_op']}"] if "now_op" in schema else []
        if zone is not None:
            rules.append(f"{'without' if zone == 'naive' else 'with'} a time zone")
        # A decoder that is held to `date-time` always writes a zone.
        return _with_rules({"type": "string", "format": form + "-local" * (zone == "naive")}, schema, *rules)

    date_schema = time_schema = timedelta_schema = datetime_schema

    def url_schema(self, schema: Any) -> Schema:
        generated = (super().url_schema if schema["type"] == "url" else super().multi_host_url_schema)(schema)
        schemes = schema.get("allowed_schemes")
        return _with_rules(generated, schema, " or ".join(schemes)) if schemes else generated

    multi_host_url_schema = url_schema

    def bytes_schema(self, schema: Any) -> Schema:
        generated = super().bytes_schema(schema)
        if form := {"base64": "base64url", "hex": "hex"}.get(bytes_encoding(self)):
            return {**generated, "format": form}
        return {**generated, "format": "binary", _RAW_BYTES: True}

    def union_schema(self, schema: Any) -> Schema:
        # No union of the user's, but how pydantic builds a type such as Path.
        if "custom_error_type" in schema:
            return super().union_schema(schema)
        generated = []
        for position, choice in enumerate(choices_of(schema)):
            try:
                member = self.generate_inner(choice)
            except (PydanticOmit, PydanticInvalidForJsonSchema):
                continue
            label = member.get("format") if "$ref" not in member else None
            generated.append(
                {**member, markers.CHOICE: Choice(position, label or _label(choice), _is_plain(choice))}
            )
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
        body = {key: value for key, value in body.items() if key not in ("title", "description")}
        if key_schema := self._key_names(body):
            generated["propertyNames"] = key_schema
        if markers.SECRET in keys:
            generated[markers.SECRET] = True  # A path into it would show a key.
        if kind != "string" and (kind or "enum" in body):
            generated[markers.KEY] = body
        bounds = [f"{key}: {body[key]}" for key in _LATE_BOUNDS.values() if key in body]
        names = [f"key {text}" for text in _name_texts(body.get(OPTION_NAMES, {}))]
        return _with_rules(generated, (), *(f"each key's {bound}" for bound in bounds), *names)

    def _key_names(self, keys: Schema) -> Schema | None:
        """The schema of a key as the string that it is in JSON, unless any string will do."""
        keys = self.resolve_ref_schema(keys)
        if listed := walk.options(keys):
            return {"enum": list(map(walk.key_text, listed))}
        if keys.get("type") in _KEY_PATTERNS:
            return {"pattern": _KEY_PATTERNS[keys["type"]]}
        if members := [self._key_names(m) for m in walk.members(keys) if m.get("type") != "null"]:
            return {"anyOf": members} if all(members) else None
        return {key: value for key, value in keys.items() if key not in ("type", markers.CHOICE)} or None

    ordered_dict_schema = frozendict_schema = dict_schema

    def counter_schema(self, schema: Any) -> Schema:
        return self.dict_schema({"values_schema": {"type": "int"}, **schema})

    def named_tuple_schema(self, schema: Any) -> Schema:
        return _named(super().named_tuple_schema(schema), schema["cls"]._fields)

    def call_schema(self, schema: Any) -> Schema:
        # Before pydantic 2.14, a named tuple is a call to its class.
        return _named(super().call_schema(schema), getattr(schema["function"], "_fields", ()))

    def tuple_schema(self, schema: Any) -> Schema:
        generated = super().tuple_schema(schema)
        generated.setdefault("items", {})  # OpenAI refuses an array without it, even outside strict mode.
        return generated


def tidy(node: Schema) -> Schema:
    """Finish a node once all of the user's schema hooks have run."""
    if node.pop(_RAW_BYTES, False) and node.get("format") == "binary":
        del node["format"]  # Models take it to ask for base64, which nothing would decode.
        node = _with_rules(node, (), "plain text, read as its UTF-8 bytes")
    # A bound that follows a user's validator comes out under pydantic's own name.
    late = {name: node.pop(name) for name in _LATE_BOUNDS if name in node}
    if node.get("type") == "string":
        node = _with_rules(node, late)
    else:
        node |= {_LATE_BOUNDS[name]: bound for name, bound in late.items()}
    if _RULES_TEXT in node:
        node["description"] = f"{node.get('description', '')} {node.pop(_RULES_TEXT)}".strip()
    return node


def _with_rules(node: Schema, bounds: Any, *rules: str) -> Schema:
    """For a value that travels as a string, JSON Schema has no bounds; its description has to give them."""
    texts = [
        f"{words} {to_jsonable_python(bounds[name])}" for name, words in _BOUNDS.items() if name in bounds
    ]
    texts += rules
    return (
        {
            **node,
            markers.WORDED: {
                **node.get(markers.WORDED, {}),
                **{k: bounds[k] for k in _WORDED if k in bounds},
            },
            _RULES_TEXT: f"{node.get(_RULES_TEXT, '')} ({', '.join(texts)})".strip(),
        }
        if texts
        else node
    )


def _is_or_hides_secret(core: Any) -> bool:
    """`WithJsonSchema` and `PlainValidator` replace a type's JSON Schema, and with it the markers inside."""
    if core["type"] == "function-plain":
        return any(map(is_secret, descend([core, core.get("serialization")], {})))
    return any(map(is_secret, descend(core, {}))) if has_json_schema_annotation(core) else is_secret(core)


def _with_names(listed: Schema, members: Iterable[tuple[str, enum.Enum]]) -> Schema:
    """A number says nothing of what a member means, so the description gives its name."""
    names = {name: member.value for name, member in members if _is_number(member.value)}
    return _with_rules({**listed, OPTION_NAMES: names}, (), *_name_texts(names)) if names else listed


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) or (type(value) is str and value.isdigit())  # As `auto()` may give.


def _name_texts(names: dict[str, Any]) -> list[str]:
    return [f"{value} = {name}" for name, value in names.items()]


def _named(array: Schema, names: tuple[str, ...]) -> Schema:
    return {**array, "items": {}, markers.NAMES: names, _RULES_TEXT: f"[{', '.join(names)}]"}


def _label(core: Any) -> str:
    if "cls" in core:
        return str(core["cls"].__name__)
    if reference := core.get("schema_ref") or core.get("ref"):
        return QUALIFIERS.sub("", reference).partition("[")[0]
    if core["type"] == "call":
        return str(core["function"].__name__)
    inner = core.get("schema") or core.get("json_schema") or core.get("lax_schema")
    return _label(inner) if inner else str(core["type"])


def _is_plain(core: Any) -> bool:
    kind = core["type"]
    if kind == "literal":
        return all(type(value) in (str, int, bool, type(None)) for value in core["expected"])
    if kind == "dict" and core.get("keys_schema", {}).get("type", "str") not in ("str", "any"):
        return False
    if kind in ("list", "dict", "nullable"):
        return all(_is_plain(core[key]) for key in ("items_schema", "values_schema", "schema") if key in core)
    return all(map(_is_plain, choices_of(core))) if kind == "union" else kind in _SCALARS
