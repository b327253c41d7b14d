"""Property tests for tools: a Hypothesis strategy for valid arguments, and a round trip through each dialect.

Nothing here runs a tool's body. Needs the `testing` extra.
"""

from collections.abc import Iterable
from typing import Any

try:
    from hypothesis import HealthCheck, given, reject, settings
    from hypothesis import strategies as st
except ImportError as error:
    raise ImportError('toolcast.testing needs Hypothesis: pip install "toolcast[testing]"') from error

import jsonschema_rs
from pydantic_core import to_json

from toolcast._call.wording import refused
from toolcast._decorator import tool as as_tool
from toolcast._schema import walk
from toolcast._schema.dump import same_value
from toolcast._schema.instances import instances
from toolcast._schema.parse import Refused
from toolcast._tool import Tool
from toolcast._toolset import Tools, Toolset
from toolcast.dialects import ANTHROPIC_STRICT, GEMINI, GEMINI_OPENAPI, OPENAI_STRICT, Dialect

__all__ = ["arguments", "assert_round_trips"]

_DIALECTS = (OPENAI_STRICT, ANTHROPIC_STRICT, GEMINI, GEMINI_OPENAPI)


def arguments(tool: Any) -> st.SearchStrategy[dict[str, Any]]:
    """A strategy for a tool's valid arguments, as Python values by parameter name.

    `tool.encode(**values)` turns them into the JSON that a model would send.
    """
    reader = as_tool(tool)._definition.reader

    def validated(instance: Any) -> dict[str, Any]:
        try:
            return reader.settle_chosen(instance)
        except Refused:  # A constraint that the schema does not show, such as the user's own validator.
            reject()

    return instances(reader.document).map(validated)


def assert_round_trips(tools: Tools, *, dialects: Iterable[Dialect] = _DIALECTS, examples: int = 50) -> None:
    """Assert that valid values survive each dialect: encoded, they fit its schema and arrive unchanged.

    Args:
        tools: A tool, a function, a toolset or a list.
        dialects: By default, all four providers' dialects.
        examples: How many sets of arguments to try for each tool. They are the same on every run.
    """
    dialects = tuple(dialects)
    for tool in Toolset.of(tools).values():
        _assert_one(tool, dialects, examples)


def _assert_one(tool: Tool[..., Any], dialects: tuple[Dialect, ...], examples: int) -> None:
    spoken = [tool.in_dialect(dialect) for dialect in dialects]
    schemas = [
        jsonschema_rs.validator_for(_json_schema(t.input_schema), validate_formats=False) for t in spoken
    ]

    @settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(arguments(tool))
    def check(values: dict[str, Any]) -> None:
        for version, schema in zip(spoken, schemas, strict=True):
            sent = version.encode(**values)
            where = f"{tool.name} in {version.dialect}: {to_json(sent).decode()}"
            if not schema.is_valid(sent):
                raise AssertionError(
                    f"{where} does not fit the schema: {next(schema.iter_errors(sent)).message}"
                )
            try:
                arrived = version._reader.read(sent)
            except Refused as refusal:
                raise AssertionError(f"{where} was refused: {refused(tool.name, refusal).text}") from None
            if not same_value(_with_defaults(tool, arrived, values), values):
                raise AssertionError(f"{where} delivered {arrived!r}, not {values!r}")

    check()


def _with_defaults(tool: Tool[..., Any], arrived: dict[str, Any], values: dict[str, Any]) -> dict[str, Any]:
    """A schema-first tool's handler gets no defaults filled in, so there an omitted value equals its default."""
    document = tool._definition.reader.document
    if not document.foreign:
        return arrived

    def fill(got: Any, want: Any, schema: walk.Schema) -> Any:
        schema = document.resolve(schema)
        schema = next(
            (document.resolve(m) for m in walk.members(schema) if document.resembles(want, m)), schema
        )
        if type(got) is list and type(want) is list and len(got) == len(want):
            return [
                fill(g, w, walk.item_schema(schema, at))
                for at, (g, w) in enumerate(zip(got, want, strict=True))
            ]
        if type(got) is not dict or type(want) is not dict:
            return got
        filled = {}
        for key in got.keys() | want.keys():
            field = walk.property_schema(schema, key)
            if key in got and key in want:
                filled[key] = fill(got[key], want[key], field)
            elif field.get("default", ...) == {**got, **want}[key]:
                filled.update({key: want[key]} if key in want else {})
            elif key in got:
                filled[key] = got[key]
        return filled

    result: dict[str, Any] = fill(arrived, values, document.root)
    return result


def _json_schema(schema: walk.Schema) -> walk.Schema:
    """OpenAPI's `nullable` in JSON Schema's spelling."""
    schema = walk.map_children(schema, _json_schema)
    return {"anyOf": [schema, {"type": "null"}]} if schema.pop("nullable", None) is True else schema
