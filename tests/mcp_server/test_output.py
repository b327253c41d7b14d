"""`outputSchema` and `structuredContent`. The SDK's client checks each result against the listed schema."""

from mcp_server.serving import both_generations, client_of, text  # isort: skip

import json
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Annotated

import pytest
from mcp import types
from pydantic import BaseModel, Field

from toolcast import Result, Tool, ToolError, Toolset, tool

pytestmark = [pytest.mark.anyio, both_generations]


class Node(BaseModel):
    label: str = Field(serialization_alias="Label")
    parent: int | None = None
    below: list["Node"] = []


TREE = Node(label="a", below=[Node(label="b")])
TREE_DATA = {"Label": "a", "parent": None, "below": [{"Label": "b", "parent": None, "below": []}]}


def returning(hint, value):
    def get():
        return value

    get.__annotations__["return"] = hint
    return get


def adopted(schema, value):
    return Tool.from_schema(
        lambda _: value, name="get", input_schema={"type": "object"}, output_schema=schema
    )


async def call(tools, mode):
    async with client_of(tools, mode) as client:
        [listed] = (await client.list_tools()).tools
        return listed.output_schema, await client.call_tool("get")


@pytest.mark.parametrize(
    ("hint", "value", "structured"),
    [
        (Node, TREE, TREE_DATA),
        (list[Node], [TREE], {"result": [TREE_DATA]}),
        (Node | None, None, {"result": None}),
        (Node | None, TREE, {"result": TREE_DATA}),
        (dict[str, int], {}, {}),
        (list[int], [], {"result": []}),
        (Iterator[int], range(2), {"result": [0, 1]}),
        (bool, False, {"result": False}),
        (int, 2**70 + 1, {"result": 2**70 + 1}),
        (int | str, "5", {"result": "5"}),
        (int | str, "", {"result": ""}),
        (tuple[date, Decimal], (date(2030, 1, 2), Decimal("1.10")), {"result": ["2030-01-02", "1.10"]}),
    ],
)
async def test_the_root_is_always_an_object(mode, hint, value, structured):
    schema, answer = await call(returning(hint, value), mode)
    assert schema["type"] == "object"
    assert (answer.is_error, answer.structured_content) == (False, structured)


@pytest.mark.parametrize(("hint", "value"), [(str, "hello"), (None, None), (str | None, None)])
async def test_text_has_no_structure(mode, hint, value):
    schema, answer = await call(returning(hint, value), mode)
    assert (schema, answer.structured_content, answer.is_error) == (None, None, False)
    assert text(answer)


@pytest.mark.parametrize(
    ("hint", "value", "shown"),
    [(int, "many", "many"), (Node, None, "no output"), (float, float("nan"), "NaN")],
)
async def test_a_result_that_does_not_fit_still_reaches_the_model(mode, hint, value, shown):
    _, answer = await call(returning(hint, value), mode)
    assert answer.is_error and answer.structured_content is None
    assert shown in text(answer) and "did run" in text(answer)


async def test_an_error_needs_no_structure(mode):
    def get() -> Node:
        raise ToolError("Gone.")

    _, answer = await call(get, mode)
    assert (answer.is_error, text(answer), answer.structured_content) == (True, "Gone.", None)


NUMBER = {"type": "integer"}


@pytest.mark.parametrize(
    ("schema", "fitting", "other"),
    [
        ({"type": "array", "items": {"$ref": "#/$defs/n"}, "$defs": {"n": NUMBER}}, [1], ["x"]),
        ({"type": "array", "items": {"$ref": "#/definitions/n"}, "definitions": {"n": NUMBER}}, [1], ["x"]),
        ({"type": "array", "items": {"anyOf": [NUMBER, {"$ref": "#"}]}}, [1, [2]], [{"result": []}]),
        ({"type": "array", "prefixItems": [NUMBER, {"$ref": "#/prefixItems/0"}]}, [1, 2], [1, "x"]),
        (
            {"items": {"$ref": "#/$defs/l"}, "$defs": {"l": {"type": "array", "items": {"$ref": "#"}}}},
            [[[]]],
            [1],
        ),
        ({"$id": "urn:x:l", "items": {"$ref": "#/$defs/n"}, "$defs": {"n": NUMBER}}, [1], ["x"]),
        ({"$schema": "http://json-schema.org/draft-07/schema#", "items": [NUMBER]}, [1], ["x"]),
        ({"items": {"const": {"$ref": "#"}}}, [{"$ref": "#"}], [1]),
        ({"type": "object", "properties": {"any": True, "none": False}}, {"any": 1}, {"none": 1}),
    ],
)
async def test_an_adopted_schema_keeps_its_meaning(mode, schema, fitting, other):
    assert not (await call(adopted(schema, fitting), mode))[1].is_error
    assert "does not fit" in text((await call(adopted(schema, other), mode))[1])


@pytest.mark.parametrize("schema", [{"type": "list"}, {"$ref": "#/nowhere"}, {"$ref": "urn:x:elsewhere"}])
async def test_an_unusable_schema_is_left_out(mode, schema, caplog):
    listed, answer = await call(adopted(schema, [1]), mode)
    assert (listed, text(answer), answer.is_error) == (None, "[1]", False)
    assert "without its output schema" in caplog.text


async def test_what_middleware_takes_out_of_the_text_is_not_in_the_structure(mode):
    async def redact(call, proceed):
        result = await proceed()
        return Result(result.text.replace("hunter2", "***"), value=result.value)

    tools = Toolset([returning(dict[str, str], {"password": "hunter2"})], middleware=[redact])
    _, answer = await call(tools, mode)
    assert answer.structured_content == json.loads(text(answer)) == {"password": "***"}


async def test_formats_and_patterns_are_described_but_not_enforced(mode):
    class Visit(BaseModel):
        at: datetime
        format: timedelta
        pattern: Annotated[str, Field(pattern=r"^\w+\-\d$", description="A code.")]

    visit = Visit(at=datetime(2030, 1, 2), format=timedelta(seconds=1.5), pattern="José-1")
    schema, answer = await call(returning(Visit, visit), mode)
    assert schema["properties"] == {
        "at": {"type": "string", "description": "Format: date-time"},
        "format": {"type": "string", "description": "Format: duration"},
        "pattern": {"type": "string", "description": "A code.\nPattern: ^\\w+\\-\\d$"},
    }
    assert answer.structured_content == visit.model_dump(mode="json")


@pytest.mark.parametrize(
    ("schema", "value"),
    [
        ({"oneOf": [{"pattern": "^a"}, {"pattern": "^b"}]}, "a"),
        ({"not": {"pattern": "^a"}}, "b"),
        ({"if": {"pattern": "^a"}, "then": {"maxLength": 1}}, "bb"),
        ({"patternProperties": {"^a": {}}, "additionalProperties": False}, {"a": 1}),
        ({"multipleOf": 0.01}, 0.07),
    ],
)
async def test_leaving_a_keyword_out_refuses_nothing_new(mode, schema, value):
    _, answer = await call(adopted({"type": "array", "items": schema}, [value]), mode)
    assert answer.structured_content == {"result": [value]}


async def summarise(call, proceed):
    result = await proceed()
    return Result(result.text[:10], value=result.value)


@pytest.mark.parametrize("settings", [{"max_result_chars": 300}, {"middleware": [summarise]}])
@pytest.mark.parametrize(
    ("hint", "value"),
    [
        (list[str], [*["a line"] * 200, "hidden"]),
        (dict[str, int], {**{f"key{n}": n for n in range(200)}, "hidden": 1}),
        (Node, Node(label="a" * 999 + "hidden")),
        (int | str, "a" * 999 + "hidden"),
        (
            types.CallToolResult,
            types.CallToolResult(content=[], structured_content={"a": "a" * 999 + "hidden"}),
        ),
    ],
)
async def test_a_shortened_result_is_no_error_and_holds_nothing_more(mode, settings, hint, value):
    _, answer = await call(Toolset([returning(hint, value)], **settings), mode)
    assert not answer.is_error and "hidden" not in answer.model_dump_json()
    assert list((answer.structured_content or {}).values()) in ([], [text(answer)])


async def test_a_result_within_its_budget_keeps_its_structure(mode):
    schema, answer = await call(tool(returning(Node, TREE), max_result_chars=999), mode)
    assert "Label" in json.dumps(schema) and answer.structured_content == TREE_DATA


async def watch(call, proceed):
    return await proceed()


LINK = types.ResourceLink(name="log", uri="file:///a", annotations=types.Annotations(audience=["user"]))


@pytest.mark.parametrize("middleware", [[], [watch]])
@pytest.mark.parametrize("is_error", [False, True])
async def test_the_sdks_own_result_passes_as_it_is(mode, is_error, middleware):
    own = types.CallToolResult(
        content=[LINK], structured_content={"n": 1}, is_error=is_error, _meta={"a/b": 2}
    )
    own.content.append(types.TextContent(text="Done."))
    schema, answer = await call(Toolset([returning(types.CallToolResult, own)], middleware=middleware), mode)
    assert (schema, answer.content, answer.is_error) == (None, own.content, is_error)
    assert (answer.structured_content, answer.meta["a/b"]) == ({"n": 1}, 2)


async def test_the_sdks_own_blocks_pass_as_they_are(mode):
    _, answer = await call(returning(list[types.ContentBlock], [LINK]), mode)
    assert answer.content == [LINK]
