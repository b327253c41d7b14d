"""Property tests for tools: a Hypothesis strategy for valid arguments, and a round trip through each dialect.

Nothing here runs a tool's body. Needs the `testing` extra.
"""

from collections.abc import Iterable
from typing import Any

try:
    from hypothesis import HealthCheck, given, reject, settings
    from hypothesis import strategies as st
    from hypothesis.errors import Unsatisfiable
except ImportError as error:
    raise ImportError(
        'toolcast.testing needs Hypothesis: in a clone of toolcast, pip install ".[testing]"'
    ) from error

from pydantic_core import to_json

from toolcast._arguments.parse import Refused
from toolcast._call.messages import invalid_arguments
from toolcast._decorator import tool as as_tool
from toolcast._jsonschema import unions, walk
from toolcast._jsonschema.refs import Document
from toolcast._jsonschema.validation import validator_for
from toolcast._pydantic.encode import same_value
from toolcast._tool import Tool
from toolcast._toolset import Tools, Toolset
from toolcast.dialects import ANTHROPIC_STRICT, GEMINI, GEMINI_OPENAPI, LOCAL, OPENAI_STRICT, Dialect
from toolcast.testing._strategies import draw_instance

__all__ = ["arguments", "assert_round_trips"]

_DIALECTS = (OPENAI_STRICT, ANTHROPIC_STRICT, GEMINI, GEMINI_OPENAPI, LOCAL)
_TRIES = 10


def arguments(tool: Any) -> st.SearchStrategy[dict[str, Any]]:
    """A strategy for a tool's valid arguments, as Python values by parameter name.

    `tool.encode(**values)` turns them into the JSON that a model would send. Where a validator of yours
    refuses nearly everything, give its field `examples=[...]`, and those are drawn too.
    """
    reader = as_tool(tool)._definition.reader
    document = reader.document

    @st.composite
    def valid(draw: st.DrawFn) -> dict[str, Any]:
        sent = draw_instance(draw, document.root, document)
        for _ in range(_TRIES):
            try:
                return reader.read_chosen(sent)
            except Refused as refusal:
                # Keep the arguments that passed, or a few picky validators would refuse every whole draw.
                wrong = {path[0] if path else None for path, _ in refusal.problems}
                fresh = draw_instance(draw, document.root, document)
                kept = {} if None in wrong else {name: v for name, v in sent.items() if name not in wrong}
                sent = kept | {name: v for name, v in fresh.items() if name in wrong or None in wrong}
        return reject()

    return valid()


def assert_round_trips(tools: Tools, *, dialects: Iterable[Dialect] = _DIALECTS, examples: int = 50) -> None:
    """Assert that valid values survive each dialect: encoded, they fit its schema and arrive unchanged.

    Args:
        tools: A tool, a function, a toolset or a list.
        dialects: By default, every dialect but `PORTABLE`.
        examples: How many sets of arguments to try for each tool. They are the same on every run.
    """
    dialects = tuple(dialects)
    for tool in Toolset.of(tools).values():
        try:
            _assert_one([tool.in_dialect(dialect) for dialect in dialects], arguments(tool), examples)
        except Unsatisfiable:
            raise AssertionError(
                f"No valid arguments were found for {tool.name}. "
                "Give each field with a picky validator some values to draw, with Field(examples=[...])."
            ) from None


def _assert_one(
    versions: list[Tool[..., Any]], valid: st.SearchStrategy[dict[str, Any]], examples: int
) -> None:
    schemas = [validator_for(version.input_schema) for version in versions]

    @settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )
    @given(valid)
    def check(values: dict[str, Any]) -> None:
        for version, schema in zip(versions, schemas, strict=True):
            _assert_arrives(version, schema, values)

    check()


def _assert_arrives(tool: Tool[..., Any], schema: Any, values: dict[str, Any]) -> None:
    sent = tool.encode(**values)
    where = f"{tool.name} in {tool.dialect}: {to_json(sent).decode()}"
    if not schema.is_valid(sent):
        raise AssertionError(f"{where} does not fit the schema: {next(schema.iter_errors(sent)).message}")
    try:
        arrived = tool._reader.read(sent)
    except Refused as refusal:
        raise AssertionError(f"{where} was refused: {invalid_arguments(tool.name, refusal).text}") from None
    document = tool._definition.reader.document
    if document.foreign:
        arrived, values = (_without_defaults(each, document.root, document) for each in (arrived, values))
    if not same_value(arrived, values):
        raise AssertionError(f"{where} delivered {arrived!r}, not {values!r}")


def _without_defaults(value: Any, schema: walk.Schema, document: Document) -> Any:
    """A schema-first tool's handler gets no defaults filled in, so to it a default and an omission are one."""
    schema = document.resolve(schema)
    for member in walk.members(schema):
        value = (
            _without_defaults(value, member, document) if unions.resembles(value, member, document) else value
        )
    if type(value) is list:
        return [
            _without_defaults(item, walk.item_schema(schema, at), document) for at, item in enumerate(value)
        ]
    if type(value) is not dict:
        return value
    fields = {key: document.resolve(walk.property_schema(schema, key)) for key in value}
    return {
        key: _without_defaults(item, fields[key], document)
        for key, item in value.items()
        if not walk.same_json(item, fields[key].get("default", ...))
    }
