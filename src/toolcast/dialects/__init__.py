"""What each provider accepts in a schema, as a table of rules. Use one with `Tool.in_dialect`.

Where the providers' documents and SDKs disagree, a table takes the choice that all of them allow.
"""

from dataclasses import replace

from toolcast.dialects._rules import Dialect

__all__ = ["ANTHROPIC_STRICT", "GEMINI", "GEMINI_OPENAPI", "LOCAL", "OPENAI_STRICT", "PORTABLE", "Dialect"]

_FORMATS = frozenset({"date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"})
_BOUNDS = frozenset({"minimum", "maximum", "minItems", "maxItems"})
_LENGTHS = frozenset({"minLength", "maxLength"})
# Lookaround, backreferences, word boundaries, and what only Python's or Rust's engine reads, such as `(?i)`.
_UNPORTABLE = r"\(\?[^:]|\\[1-9kbBAZzpP]|\[:"

PORTABLE = Dialect(name="portable", property_name=r"[a-zA-Z0-9_.-]{1,64}", anchors_patterns=True, boxes=False)
"""Plain JSON Schema, changed only where Anthropic, Claude or llama-server would refuse it even without strict mode."""

# For a tool that is over a strict mode's limits. It still gets the very member of a union that was meant.
_NON_STRICT = replace(PORTABLE, name="non-strict", boxes=True)

OPENAI_STRICT = Dialect(
    name="openai-strict",
    strict=True,
    keywords=_BOUNDS | {"exclusiveMinimum", "exclusiveMaximum", "multipleOf", "pattern", "format"},
    formats=_FORMATS,
    refused_in_pattern=_UNPORTABLE,
    anchors_patterns=True,
    refused_in_enum='"\n',
    all_required=True,
    open_objects=False,
    prefix_items=False,
    untyped=False,
    ref_siblings=False,
    limits={
        "properties": 5000,
        "levels": 10,
        "enum values": 1000,
        "characters": 120_000,
        "characters of a long enum": 15_000,
    },
    fallback=_NON_STRICT,
)
"""OpenAI's strict mode, in Chat Completions and Responses."""

ANTHROPIC_STRICT = Dialect(
    name="anthropic-strict",
    strict=True,
    keywords=frozenset({"default", "minItems", "pattern", "format"}),
    formats=_FORMATS | {"uri"},
    refused_in_pattern=rf"{_UNPORTABLE}|\{{(\d+,)?\d{{3,}},?\}}",
    anchors_patterns=True,
    most_min_items=1,
    property_name=PORTABLE.property_name,
    open_objects=False,
    prefix_items=False,
    untyped=False,
    recursion="never",
    ref_siblings=False,
    limits={"strict tools": 20, "optional parameters": 24, "union parameters": 16},
    limits_span_request=True,
    fallback=_NON_STRICT,
)
"""Anthropic's strict tool use, also on Bedrock."""

GEMINI = Dialect(
    name="gemini",
    keywords=_BOUNDS | _LENGTHS | {"default", "pattern", "format", "uniqueItems"},
    formats=frozenset({"date-time"}),
    refused_in_pattern=_UNPORTABLE,
    recursion="optional",
)
"""Gemini's `parametersJsonSchema` field."""

GEMINI_OPENAPI = replace(
    GEMINI,
    name="gemini-openapi",
    keywords=_BOUNDS | _LENGTHS | {"default", "pattern", "format"},
    property_name=r"[A-Za-z_][A-Za-z0-9_]{0,63}",
    open_objects=False,
    prefix_items=False,
    untyped=False,
    recursion="never",
    openapi=True,
)
"""Gemini's `parameters` field, a subset of OpenAPI 3.0."""

# Ollama shows the model only a property's type, description, enum, anyOf, properties, required and items.
# llama-server compiles the schema to a grammar, which many patterns and large sizes break. A grammar that forced
# a value into its bounds would also turn an error, which the model can mend, into a wrong call that runs.
LOCAL = Dialect(
    name="local",
    keywords=frozenset(),
    open_objects=False,
    prefix_items=False,
    describes_untyped=True,
    plain_words=True,
    references=False,
    recursion="never",
    root_description=False,
)
"""llama.cpp's `llama-server` and Ollama."""
