"""A tool's name and schema as smolagents takes them. This imports no framework."""

import keyword
from typing import Any

from toolcast.dialects import OPENAI_STRICT, Dialect

Schema = dict[str, Any]

DIALECT = Dialect(
    name="smolagents",
    keywords=frozenset(
        {"default", "pattern", "format", "uniqueItems", "minItems", "maxItems", "minLength", "maxLength"}
        | {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
    ),
    formats=OPENAI_STRICT.formats,
    anchors_patterns=True,
    references=False,
    recursion="never",
    root_description=False,
)
"""smolagents sends only the properties, so there can be no `$defs`. Rare constraints go in the description."""

_JSON_TYPES = ["string", "integer", "number", "boolean", "array", "object", "null"]


def python_name(name: str) -> str:
    """A code agent calls tools as functions, so each name has to be an identifier."""
    name = name.replace("-", "_")
    return f"{name}_" if keyword.iskeyword(name) else name


def inputs_of(schema: Schema) -> dict[str, Schema]:
    """`Tool.inputs` for a schema in `DIALECT`. Each has a type and a description, and `nullable` if optional."""
    required = schema.get("required", ())
    return {name: _input(node, name in required) for name, node in schema.get("properties", {}).items()}


def _input(node: Schema, is_required: bool) -> Schema:
    types = _types(node)
    if not is_required and len(types) > 1:
        types = [each for each in types if each != "null"]  # `nullable` says it.
    if "number" in types and "integer" not in types and len(types) > 1:
        types.append("integer")  # In a list of types, its check does not take an integer for a number.
    written = {**_without_any_of(node), "type": types if len(types) > 1 else types[0]}
    written.setdefault("description", "")
    if "array" in types:
        written.setdefault("items", {})  # OpenAI refuses an array without it.
    return written if is_required else {**written, "nullable": True}


def _types(node: Schema) -> list[str]:
    if "type" in node:
        return [node["type"]] if isinstance(node["type"], str) else list(node["type"])
    members = node.get("anyOf") or node.get("oneOf")
    return (
        list(dict.fromkeys(each for member in members for each in _types(member)))
        if members
        else [*_JSON_TYPES]
    )


def _without_any_of(node: Schema) -> Schema:
    """smolagents would reduce a parameter's own `anyOf` to the names of its types, and lose the rest."""
    if "anyOf" not in node:
        return node
    rest = {key: value for key, value in node.items() if key != "anyOf"}
    members = [member for member in node["anyOf"] if member != {"type": "null"}]
    if all(member.keys() == {"type"} for member in members):
        return rest
    if len(members) == 1 and not members[0].keys() & {"anyOf", "oneOf", "const"}:
        merged = members[0] | rest
        takes_null = "enum" in merged and len(node["anyOf"]) > 1
        return {**merged, "enum": [*merged["enum"], None]} if takes_null else merged
    return {**rest, "allOf": [*rest.get("allOf", ()), {"anyOf": node["anyOf"]}]}
