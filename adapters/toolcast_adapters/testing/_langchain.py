"""LangChain's `create_agent` and a LangGraph graph around `ToolNode`, sync and async."""

import asyncio
from typing import Any

from toolcast_adapters import langchain  # isort: skip  (First, because it names the extra.)

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command
from langsmith import tracing_context

from toolcast import Media
from toolcast_adapters.testing._script import Script


class ScriptedModel(BaseChatModel):
    script: Any

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools: Any, **settings: Any) -> Any:
        functions = (convert_to_openai_tool(item)["function"] for item in tools)
        self.script.offer((item["name"], item.get("description"), item["parameters"]) for item in functions)
        return self

    def _generate(
        self, messages: Any, stop: Any = None, run_manager: Any = None, **settings: Any
    ) -> ChatResult:
        for message in messages:
            if isinstance(message, ToolMessage):
                parts: Any = (
                    [{"text": message.content}] if isinstance(message.content, str) else message.content
                )
                blocks = [p["text"] if "text" in p else Media.of(p["base64"], p["mime_type"]) for p in parts]
                self.script.show(message.tool_call_id, blocks, message.status == "error")
        calls = [{"id": send.id, "name": send.name, "args": send.parsed} for send in self.script.next_turn()]
        return ChatResult(
            generations=[ChatGeneration(message=AIMessage("" if calls else "Done.", tool_calls=calls))]
        )


async def drive(script: Script, *, node: bool = False, sync: bool = False) -> None:
    script.require_objects("LangChain")
    tools, model = langchain.export(script.toolset, **script.settings), ScriptedModel(script=script)
    saver = InMemorySaver() if script.user else None
    middleware = langchain.ToolcastMiddleware()
    graph: Any
    if node:
        bound = model.bind_tools(tools)
        builder = StateGraph(MessagesState)
        builder.add_node("model", lambda state: {"messages": [bound.invoke(state["messages"])]})
        builder.add_node(
            "tools",
            ToolNode(
                tools, wrap_tool_call=middleware.wrap_tool_call, awrap_tool_call=middleware.awrap_tool_call
            ),
        )
        builder.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge(
            "tools", "model"
        )
        graph = builder.compile(checkpointer=saver)
    else:
        graph = create_agent(model, tools, middleware=[middleware], checkpointer=saver)
    config = {
        "recursion_limit": 2 * len(script.turns) + 5,
        "configurable": {"thread_id": "1"} if saver else {},
    }
    settings = {"context": script.deps, "stream_mode": ["custom", "updates"]}
    request: Any = {"messages": [("user", "Follow the script.")]}
    with tracing_context(enabled=False):
        while request is not None:
            if sync:
                chunks = await asyncio.to_thread(list, graph.stream(request, config, **settings))
            else:
                chunks = [chunk async for chunk in graph.astream(request, config, **settings)]
            script.progress += [
                (c["done"], c["total"], c["message"])
                for mode, c in chunks
                if mode == "custom" and isinstance(c, dict) and c.keys() >= {"done", "total", "message"}
            ]
            asked = [item for mode, c in chunks if mode == "updates" for item in c.get("__interrupt__", ())]
            answers = {item.id: script.user(item.value["tool"]) for item in asked if script.user}
            request = Command(resume=answers) if answers else None
