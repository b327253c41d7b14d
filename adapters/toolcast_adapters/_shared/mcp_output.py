"""A tool's `outputSchema`, in a form that no MCP client raises on. This needs no SDK.

The official clients check each successful result against the schema and raise if it does not fit. By then the
tool has run, and the model never learns of it. So the schema promises only what all clients read alike.
"""

import functools
import logging
from typing import Any

from pydantic_core import from_json, to_json

from toolcast import Tool

Json = dict[str, Any]

SHORTENED = "shortened_result"
"""The one key of the structured content, when a budget or middleware has left text that is not the declared data."""

_ONE_SCHEMA_OR_LIST = frozenset(
    {"items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "contentSchema"}
    | {"additionalProperties", "unevaluatedProperties", "propertyNames"}
    | {"anyOf", "oneOf", "allOf", "not", "if", "then", "else"}
)
_SCHEMAS_BY_NAME = frozenset({"properties", "$defs", "definitions", "dependentSchemas", "dependencies"})
_DISPUTED = frozenset(
    {
        "format",
        "pattern",
        "patternProperties",
        "prefixItems",
        "multipleOf",
        "id",
        "nullable",
        "$id",
        "$schema",
    }
)
_NARROWING = frozenset({"oneOf", "not", "if", "contains"})
# With any other keyword at the root, one more property is not enough to let a shortened result through.
_PLAIN_OBJECT = frozenset(
    {"type", "properties", "required", "additionalProperties"}
    | {"title", "description", "examples", "$defs", "definitions"}
)


class Output:
    """How one tool's results go out as structured content.

    Attributes:
        schema: What to list as `outputSchema`, or None if no schema would hold for every result. Tools share it.
        is_wrapped: Whether the data goes under `result`, because older clients take only an object.
        may_shorten: Whether a budget or middleware can replace what the function returned.
    """

    def __init__(self, schema: Json, *, may_shorten: bool) -> None:
        import jsonschema_rs

        self.is_wrapped = schema.get("type") != "object"
        self.may_shorten = may_shorten
        declared = _for_every_client(schema, "#/properties/result" if self.is_wrapped else "#")
        declared = for_old_clients(_under_result(declared) if self.is_wrapped else declared)
        self._validator = jsonschema_rs.validator_for(declared, retriever=_never_fetch)
        self.schema = _or_shortened(declared) if may_shorten else declared

    def content(self, data: Any) -> Json | None:
        """The structured content for a result's JSON data, or None if that is not what the tool declared."""
        content: Json = {"result": data} if self.is_wrapped else data
        return content if self._validator.is_valid(content) else None


def output_of(item: Tool) -> Output | None:
    """None for a tool that returns text or media, or whose output schema is not valid."""
    if not (schema := item.output_schema):
        return None
    try:
        return _shared_output(to_json(schema), bool(item.middleware or item.max_result_chars))
    except ValueError as error:
        logging.getLogger("toolcast").warning("Serving %s without its output schema: %s", item.name, error)
        return None


@functools.lru_cache(maxsize=256)
def _shared_output(schema: bytes, may_shorten: bool) -> Output:
    """Many tools return the same type."""
    return Output(from_json(schema), may_shorten=may_shorten)


def _never_fetch(uri: str) -> Any:
    raise ValueError(f"{uri} is a remote reference, which is never fetched")


def _under_result(schema: Json) -> Json:
    definitions = {"$defs": schema.pop("$defs")} if "$defs" in schema else {}
    return {"type": "object", "properties": {"result": schema}, "required": ["result"], **definitions}


def for_old_clients(schema: Json) -> Json:
    """Before 2026-07-28, `true` or `false` as a property's schema fails the whole list of tools."""
    properties = schema.get("properties")
    for name, value in properties.items() if isinstance(properties, dict) else ():
        if isinstance(value, bool):
            schema["properties"][name] = {} if value else {"not": {}}
    return schema


def _or_shortened(schema: Json) -> Json | None:
    properties = schema.get("properties", {})
    if SHORTENED in properties:  # It comes from another toolcast server.
        return schema
    if not schema.keys() <= _PLAIN_OBJECT:
        return None
    text = {"type": "string", "description": "In place of the other fields, if the result was cut or edited."}
    wider = {**schema, "properties": {**properties, SHORTENED: text}}
    if required := wider.pop("required", None):
        wider["anyOf"] = [{"required": required}, {"required": [SHORTENED]}]
    return wider


def _for_every_client(schema: Any, root: str) -> Any:
    """A copy without the keywords that clients disagree on. It takes every value that `schema` takes.

    `root` is the pointer to where the whole copy will stand. Its `$defs` will stay at the top.
    """
    if isinstance(schema, list):
        return [_for_every_client(member, root) for member in schema]
    if not isinstance(schema, dict):
        return schema
    node = dict(schema)
    for keyword, value in schema.items():
        if keyword in _ONE_SCHEMA_OR_LIST:
            node[keyword] = _for_every_client(value, root)
        elif keyword in _SCHEMAS_BY_NAME and isinstance(value, dict):
            node[keyword] = {name: _for_every_client(member, root) for name, member in value.items()}
        elif keyword == "$ref" and str(value).startswith("#") and not value.startswith("#/$defs/"):
            node[keyword] = root + value[1:]
    if not _DISPUTED.isdisjoint(node):
        _drop_disputed_keywords(node)
    if not _NARROWING.isdisjoint(node):
        _keep_no_narrower(node, schema)
    return node


def _keep_no_narrower(node: Json, schema: Json) -> None:
    """Under these keywords, a subschema that now takes more values would make the whole take fewer."""
    if node.get("oneOf") != schema.get("oneOf"):
        members = node.pop("oneOf")
        node.setdefault("anyOf", members)
    for keyword, *dependents in (("not",), ("if", "then", "else"), ("contains", "maxContains")):
        if node.get(keyword) != schema.get(keyword):
            _drop(node, keyword, *dependents)


def _drop_disputed_keywords(node: Json) -> None:
    # The TypeScript client enforces formats that a naive datetime breaks. Each client has its own regular
    # expressions: `\-` does not compile there, and its `\w` refuses "é".
    notes = [
        f"{keyword.capitalize()}: {node.pop(keyword)}" for keyword in ("format", "pattern") if keyword in node
    ]
    if notes:
        node["description"] = "\n".join(filter(None, [node.get("description"), *notes]))
    if "patternProperties" in node:
        _drop(node, "patternProperties", "additionalProperties", "unevaluatedProperties")
    if "prefixItems" in node:  # The TypeScript client reads draft 7, where `items` covers the prefix too.
        _drop(node, "items")
    if isinstance(node.get("multipleOf"), float):  # In floating point, 0.07 is no multiple of 0.01.
        _drop(node, "multipleOf")
    # References are plain pointers by now, and the draft is MCP's default.
    _drop(node, "id", "nullable", "$id", "$schema")


def _drop(node: Json, *keywords: str) -> None:
    for keyword in keywords:
        node.pop(keyword, None)
