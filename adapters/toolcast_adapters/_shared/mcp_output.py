"""A tool's `outputSchema`, in a form that no MCP client raises on. This needs no SDK.

The official clients check each successful result against the schema and raise if it does not fit. By then the
tool has run, and the model never learns of it. So the schema promises only what all clients read alike.
"""

import logging
from typing import Any

from toolcast import Tool
from toolcast.adapting import ObjectOutput

Json = dict[str, Any]

SHORTENED = "shortened_result"
"""The one key of the structured content, when a budget or middleware has left text that is not the declared data."""

_ONE_SCHEMA_OR_LIST = frozenset(
    {"items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "contentSchema"}
    | {"additionalProperties", "unevaluatedProperties", "propertyNames"}
    | {"anyOf", "oneOf", "allOf", "not", "if", "then", "else"}
)
_SCHEMAS_BY_NAME = frozenset({"properties", "$defs", "definitions", "dependentSchemas", "dependencies"})
# With any other keyword at the root, one more property is not enough to let a shortened result through.
_PLAIN_OBJECT = frozenset(
    {"type", "properties", "required", "additionalProperties"}
    | {"title", "description", "examples", "$defs", "definitions", "$schema", "$id"}
)


class Output:
    """How one tool's results go out as structured content.

    Attributes:
        schema: What to list as `outputSchema`, or None if no schema would hold for every result.
        is_wrapped: Whether the data goes under `result`, because older clients take only an object.
        may_shorten: Whether a budget or middleware can replace what the function returned.
    """

    def __init__(self, schema: Json, *, may_shorten: bool) -> None:
        self._object = ObjectOutput(_for_every_client(schema))
        declared = for_old_clients(self._object.schema)
        self.schema = _or_shortened(declared) if may_shorten else declared
        self.is_wrapped = schema.get("type") != "object"
        self.may_shorten = may_shorten

    def content(self, data: Any) -> Json | None:
        """The structured content for a result's JSON data, or None if that is not what the tool declared."""
        content: Json | None = self._object.content(data)
        return content


def output_of(item: Tool) -> Output | None:
    """None for a tool that returns text or media, or whose output schema is not valid."""
    if not (schema := item.output_schema):
        return None
    try:
        return Output(schema, may_shorten=bool(item.middleware or item.max_result_chars))
    except ValueError as error:
        logging.getLogger("toolcast").warning("Serving %s without its output schema: %s", item.name, error)
        return None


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


def _for_every_client(schema: Any) -> Any:
    """A copy without the keywords that clients disagree on. It takes every value that `schema` takes."""
    if isinstance(schema, list):
        return [_for_every_client(member) for member in schema]
    if not isinstance(schema, dict):
        return schema
    node = dict(schema)
    for keyword, value in schema.items():
        if keyword in _ONE_SCHEMA_OR_LIST:
            node[keyword] = _for_every_client(value)
        elif keyword in _SCHEMAS_BY_NAME and isinstance(value, dict):
            node[keyword] = {name: _for_every_client(member) for name, member in value.items()}
    _drop_disputed_keywords(node)
    # Under these keywords, a subschema that takes more values would make the whole take fewer.
    if node.get("oneOf") != schema.get("oneOf"):
        members = node.pop("oneOf")
        node.setdefault("anyOf", members)
    for keyword, *dependents in (("not",), ("if", "then", "else"), ("contains", "maxContains")):
        if node.get(keyword) != schema.get(keyword):
            _drop(node, keyword, *dependents)
    return node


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
    _drop(node, "id")  # Draft 4's spelling of `$id`, which the TypeScript client raises on.


def _drop(node: Json, *keywords: str) -> None:
    for keyword in keywords:
        node.pop(keyword, None)
