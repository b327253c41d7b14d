"""At home, a framework's own result object does what it would do from a native tool."""

import operator
from typing import Annotated

import pytest

from toolcast import Result, Toolset, tool

LONG = "line\n" * 500


async def redact(call, proceed):
    result = await proceed()
    return Result(result.text.replace("line", "****"), value=result.value)


each_route = pytest.mark.parametrize("route", ["exported", "adopted"])
each_change = pytest.mark.parametrize(
    "settings", [{"max_result_chars": 200}, {"middleware": [redact]}], ids=["cut", "redacted"]
)


def is_changed(text):
    return isinstance(text, str) and (len(text) <= 200 or "line" not in text)


class TestLangGraph:
    @pytest.fixture(autouse=True)
    def load(self):
        pytest.importorskip("langchain")
        from langchain_core import messages, tools
        from langgraph import graph, prebuilt, types

        from toolcast_adapters import langchain

        self.lc, self.adapter, self.types, self.messages = tools, langchain, types, messages
        self.graph, self.prebuilt = graph, prebuilt

    def message(self, text="ok", **fields):
        return self.messages.ToolMessage(text, tool_call_id="c", **fields)

    def run(self, value, route, native_options=(), **settings):
        def act():
            """Act."""
            return value()

        native = self.lc.tool(act, **dict(native_options))
        if route != "native":
            item = self.adapter.adopt(native) if route == "adopted" else act
            [native] = self.adapter.export(Toolset([item], **settings))

        class State(self.graph.MessagesState):
            seen: Annotated[list, operator.add]

        builder = self.graph.StateGraph(State).add_node("tools", self.prebuilt.ToolNode([native]))
        builder.add_node("worker", lambda task: {"seen": [task]}).add_edge(self.graph.START, "tools")
        call = self.messages.AIMessage("", tool_calls=[{"name": "act", "args": {}, "id": "c"}])
        state = builder.compile().invoke({"messages": [call]})
        last = state["messages"][-1]
        return state["seen"], last.content, last.artifact, last.status, last.additional_kwargs

    @each_route
    def test_commands_and_messages_pass_whole(self, route):
        frame, command, send = len, self.types.Command, self.types.Send  # A function has no JSON form.
        for value in (
            lambda: command(goto=[send("worker", {"job": 1})], update={"messages": [self.message()]}),
            lambda: command(update={"seen": [frame], "messages": [self.message()]}),
            lambda: [command(update={"seen": ["private"]}), self.message()],
            lambda: self.message(artifact=frame, status="error", additional_kwargs={"trace": 7}),
        ):
            assert self.run(value, route) == self.run(value, "native")

    @each_route
    @each_change
    def test_changed_text_replaces_the_message_and_keeps_the_rest(self, route, settings):
        def update():
            return {"seen": ["kept"], "messages": [self.message(LONG, artifact=7)]}

        for value, seen in (
            (lambda: self.types.Command(update=update()), ["kept"]),
            (lambda: [self.types.Command(update=update())], ["kept"]),
            (lambda: self.message(LONG, artifact=7), []),
        ):
            state, text, artifact, *_ = self.run(value, route, **settings)
            assert (state, is_changed(text), artifact) == (seen, True, 7)

    @pytest.mark.parametrize("settings", [{}, {"max_result_chars": 200}])
    def test_an_adopted_artifact_reaches_the_message(self, settings):
        options = {"response_format": "content_and_artifact"}
        _, text, artifact, *_ = self.run(lambda: (LONG, ["a"]), "adopted", options, **settings)
        assert (artifact, is_changed(text)) == (["a"], bool(settings))


class TestPydanticAI:
    @pytest.fixture(autouse=True)
    def load(self):
        self.ai = pytest.importorskip("pydantic_ai")

    def run(self, value, route, **settings):
        from toolcast_adapters import pydantic_ai

        def act():
            return value

        native = self.ai.Tool(act)
        if route != "native":
            item = pydantic_ai.adopt(native) if route == "adopted" else act
            [native] = pydantic_ai.export(Toolset([item], **settings))
        parts = self.ai.Agent("test", tools=[native]).run_sync("Go.").all_messages()[2].parts
        return [(part.content, getattr(part, "metadata", None)) for part in parts]

    @each_route
    def test_tool_returns_and_files_pass_whole(self, route):
        ai = self.ai
        picture = ai.BinaryContent(b"\x89PNG", media_type="image/png", vendor_metadata={"detail": "low"})
        for value in (
            ai.ToolReturn({"rows": 2}, content=["See.", picture], metadata={"frame": object()}),
            picture,
            ["Look.", ai.ImageUrl("https://example.com/a.png")],
        ):
            assert self.run(value, route) == self.run(value, "native")

    @each_route
    @each_change
    def test_changed_text_replaces_the_content_and_keeps_the_metadata(self, route, settings):
        [(text, metadata)] = self.run(self.ai.ToolReturn("ok", content=LONG, metadata=7), route, **settings)
        assert (is_changed(text), metadata) == (True, 7)


@pytest.mark.anyio
class TestOpenAIAgents:
    @pytest.fixture(autouse=True)
    def load(self):
        self.agents = pytest.importorskip("agents")

    async def run(self, value, route, **settings):
        from agents.tool_context import ToolContext

        from toolcast_adapters import openai_agents

        def act():
            return value

        item = openai_agents.adopt(self.agents.function_tool(act)) if route == "adopted" else tool(act)
        [native] = openai_agents.export(Toolset([item], **settings))
        ctx = ToolContext(None, tool_name="act", tool_call_id="c", tool_arguments="{}")
        return await native.on_invoke_tool(ctx, "{}")

    @each_route
    async def test_outputs_pass_whole(self, route):
        picture = self.agents.ToolOutputImage(image_url="https://example.com/a.png", detail="low")
        file, text = (
            self.agents.ToolOutputFileContent(file_id="file-1"),
            self.agents.ToolOutputText(text="Look."),
        )
        assert await self.run(picture, route) == picture
        assert await self.run(["Look.", picture, file], route) == [text, picture, file]

    @each_route
    @each_change
    async def test_changed_text_is_what_the_model_gets(self, route, settings):
        assert is_changed(await self.run(self.agents.ToolOutputText(text=LONG), route, **settings))
