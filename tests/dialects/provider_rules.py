"""What each provider refuses, restated from its documents. Nothing here imports toolcast."""

import json
import re

import jsonschema
import jsonschema_rs

try:
    from llguidance import LLMatcher
except ImportError:
    LLMatcher = None
try:
    from google.genai.types import Schema as GoogleSchema
except ImportError:
    GoogleSchema = None

FORMATS = {"date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"}
SHAPE = {"type", "description", "properties", "required", "items", "enum", "anyOf", "pattern", "format"}
CLOSED = SHAPE | {"additionalProperties", "$ref", "$defs"}
SIZES = {"minimum", "maximum", "minItems", "maxItems"}
KEYWORDS = {
    "openai-strict": CLOSED | SIZES | {"exclusiveMinimum", "exclusiveMaximum", "multipleOf"},
    "anthropic-strict": CLOSED | {"default", "minItems"},
    "gemini": CLOSED | SIZES | {"default", "minLength", "maxLength", "uniqueItems", "prefixItems"},
    # All that Ollama passes on to the prompt, and what closes an object in llama-server's grammar.
    "local": SHAPE - {"pattern", "format"} | {"additionalProperties"},
    "gemini-openapi": SHAPE | SIZES | {"default", "minLength", "maxLength", "nullable"},
}
META = jsonschema_rs.validator_for(jsonschema.Draft202012Validator.META_SCHEMA)  # Far quicker at this.


def children(node):
    """Each subschema, and whether a value can do without it."""
    for name, child in node.get("properties", {}).items():
        yield child, name not in node.get("required", ())
    for child in [*node.get("anyOf", ()), *node.get("prefixItems", ())]:
        yield child, False
    if isinstance(node.get("items"), dict):
        yield node["items"], not node.get("minItems")
    if isinstance(node.get("additionalProperties"), dict):
        yield node["additionalProperties"], True


def nodes(node):
    yield node
    for child in [*(child for child, _ in children(node)), *node.get("$defs", {}).values()]:
        yield from nodes(child)


def has_cycle(root, *, through_optional):
    def reaches(node, trail):
        if "$ref" in node:
            name = node["$ref"].removeprefix("#/$defs/")
            return name in trail or reaches(root["$defs"][name], trail | {name})
        return any(reaches(c, trail) for c, optional in children(node) if through_optional or not optional)

    return any(reaches(body, {name}) for name, body in root.get("$defs", {}).items())


def levels(node, root, trail=frozenset()):
    if "$ref" in node:
        name = node["$ref"].removeprefix("#/$defs/")
        return 0 if name in trail else levels(root["$defs"][name], root, trail | {name})
    below = max((levels(child, root, trail) for child, _ in children(node)), default=0)
    return below + (node.get("type") == "object")


def check_anthropic_request(schemas):
    every = [node for schema in schemas for node in nodes(schema)]
    fields = [(n, name, field) for n in every for name, field in n.get("properties", {}).items()]
    assert len(schemas) <= 20
    assert sum(name not in node.get("required", ()) for node, name, _ in fields) <= 24
    assert sum("anyOf" in field for _, _, field in fields) <= 16


def check(schema, dialect):
    """Assert that a schema is valid, and is within the rules of the dialect that has this name."""
    META.validate(schema)
    assert schema["type"] == "object" and "properties" in schema
    assert not schema.keys() & {"anyOf", "oneOf", "allOf", "enum", "not", "$ref"}
    assert "$toolcast" not in json.dumps(schema, allow_nan=False)
    for node in nodes(schema):
        if dialect in ("portable", "non-strict", "anthropic-strict"):
            assert all(re.fullmatch(r"[a-zA-Z0-9_.-]{1,64}", name) for name in node.get("properties", ()))
        if not dialect.startswith("gemini"):  # Without both anchors, llama-server refuses the whole request.
            assert re.fullmatch(r"\^.*\$", node.get("pattern", "^$"), re.DOTALL), node
        if dialect in KEYWORDS:
            _check_node(node, schema, dialect)
    if dialect == "openai-strict":
        assert levels(schema, schema) <= 10
        assert sum(len(node.get("properties", ())) for node in nodes(schema)) <= 5000
        assert sum(len(node.get("enum", ())) for node in nodes(schema)) <= 1000
    if dialect == "anthropic-strict":
        assert not has_cycle(schema, through_optional=True)
        check_anthropic_request([schema])
    if dialect == "gemini":
        assert not has_cycle(schema, through_optional=False)
    if dialect in ("openai-strict", "anthropic-strict") and LLMatcher:
        assert not LLMatcher.validate_grammar(LLMatcher.grammar_from_json_schema(json.dumps(schema)))
    if dialect == "gemini-openapi" and GoogleSchema:
        GoogleSchema.model_validate(schema)


def _check_node(node, root, dialect):
    assert node.keys() <= KEYWORDS[dialect], node
    assert node is root or "$defs" not in node
    assert isinstance(node.get("type", ""), str), node
    assert set(node.get("required", ())) <= set(node.get("properties", ())), node
    assert node.get("type") != "array" or "items" in node, node
    assert "enum" not in node or ("type" in node and node["enum"]), node
    assert all(type(option) not in (dict, list) for option in node.get("enum", ())), node
    assert "anyOf" not in node or not node.keys() & {"type", "properties"}, node
    if "$ref" in node:
        assert node["$ref"].removeprefix("#/$defs/") in root["$defs"], node
        assert node.keys() <= ({"$ref", "description", "default"} if dialect == "gemini" else {"$ref"}), node
    if dialect == "local":
        assert node, "llama-server takes the empty schema for an object"
        assert node is not root or not (root["properties"] and "description" in root), "Ollama drops it"
        assert all(abs(option) < 2**53 for option in node.get("enum", ()) if type(option) is int), node
    elif dialect != "gemini":
        assert node.keys() & {"type", "anyOf", "$ref"}, node
    if dialect.startswith("gemini"):
        assert node.get("format", "date-time") == "date-time", node
    else:
        in_words = dialect == "local" and "properties" not in node and "Maps names to" in str(root)
        assert node.get("type") != "object" or node["additionalProperties"] is False or in_words, node
        assert not re.search(r"\(\?<?[=!]|\\[1-9bB]", node.get("pattern", "")), node
    if dialect == "openai-strict":
        assert node.get("format", "date") in FORMATS, node
        assert node.get("type") != "object" or node["required"] == list(node["properties"]), node
        assert not any(isinstance(o, str) and {'"', "\n"} & set(o) for o in node.get("enum", ())), node
    if dialect == "anthropic-strict":
        assert node.get("format", "uri") in FORMATS | {"uri"} and node.get("minItems", 0) <= 1, node
    if dialect == "gemini-openapi":
        assert node.get("type") != "null" and all(type(o) is str and o for o in node.get("enum", ())), node
        assert node is root or node.get("type") != "object" or node["properties"], node
        assert all(re.fullmatch(r"[A-Za-z_]\w{0,63}", name, re.A) for name in node.get("properties", ()))


def _nullable(keyword):
    def check_unless_null(validator, value, instance, schema):
        if instance is not None or not schema.get("nullable"):
            yield from jsonschema.Draft202012Validator.VALIDATORS[keyword](validator, value, instance, schema)

    return check_unless_null


Validator = jsonschema.validators.extend(
    jsonschema.Draft202012Validator, {keyword: _nullable(keyword) for keyword in ("type", "enum", "anyOf")}
)
"""JSON Schema, with OpenAPI's `nullable`."""
