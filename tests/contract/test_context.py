"""Deps reach every spelling of a context parameter, and the model reaches none."""

import asyncio
import importlib
import threading
from dataclasses import dataclass

import pytest

from contract.support import failed, supports, texts
from toolcast import Context, Injected, per_call, tool
from toolcast_adapters.testing import aplay, play


@dataclass
class Shop:
    user: str


def by_context(word: str, where: Context[Shop]) -> str:
    return f"{word} {where.deps.user} {where.tool_name} {bool(where.call_id)}"


async def by_name(ctx, word: str) -> str:
    return f"{word} {ctx.deps.user}"


def by_deps(ctx: Shop, word: str) -> str:
    return f"{word} {ctx.user}"


async def by_field(word: str, user: Injected[str]) -> str:
    return f"{word} {user}"


OWN = [by_context, by_name, by_deps, by_field]


def test_own_forms_are_hidden_and_filled(target):
    steps = [(fn.__name__, {"word": "hi"}) for fn in OWN]
    forged = [
        ("by_field", {"word": "hi", "user": "eve"}),
        ("by_deps", {"word": "hi", "ctx": {"user": "eve"}}),
    ]
    run = play(target, OWN, [steps, forged], deps=Shop("ann"))

    assert [list(offered.schema["properties"]) for offered in run.tools.values()] == [["word"]] * 4
    assert texts(run)[:4] == ["hi ann by_context True", "hi ann", "hi ann", "hi ann"]
    assert all(failed(target, shown) and "did not run" in shown.text for shown in run.results[4:])


def test_a_tool_that_needs_deps_does_not_run_without(target):
    (shown,) = play(target, [by_field], [("by_field", {"word": "hi"})]).results
    assert failed(target, shown)
    assert "did not run" in shown.text


FOREIGN = [
    ("pydantic_ai", "RunContext", lambda ctx: (ctx.deps.user, ctx.tool_call_id)),
    ("agents", "RunContextWrapper", lambda ctx: (ctx.context.user, ctx.tool_call_id)),
    ("agents.tool_context", "ToolContext", lambda ctx: (ctx.context.user, ctx.tool_call_id)),
    ("langgraph.prebuilt", "ToolRuntime", lambda ctx: (ctx.context.user, ctx.tool_call_id)),
    (
        "mcp.server.mcpserver",
        "Context",
        lambda ctx: (ctx.request_context.lifespan_context.user, ctx.request_id),
    ),
    ("strands", "ToolContext", lambda ctx: (ctx.invocation_state["deps"].user, ctx.tool_use["toolUseId"])),
    ("google.adk.tools", "ToolContext", lambda ctx: (ctx.state["temp:deps"].user, ctx.function_call_id)),
    (
        "agent_framework",
        "FunctionInvocationContext",
        lambda ctx: (ctx.kwargs["deps"].user, ctx.metadata["call_id"]),
    ),
]


def written_for(hint, read, name):
    async def who(word: str, outer: hint) -> str:
        user, call_id = read(outer)
        return f"{word} {user} {bool(call_id)}"

    return tool(who, name=name)


def test_a_function_written_for_one_framework_runs_in_all(target):
    tools = []
    for module, name, read in FOREIGN:
        try:
            hint = getattr(importlib.import_module(module), name)
        except ImportError:
            continue
        hint = hint[Shop] if getattr(hint, "__parameters__", None) else hint
        tools.append(written_for(hint, read, f"{module.partition('.')[0]}_{name}"))
    if not tools:
        pytest.skip("no framework is installed")

    run = play(target, tools, [[(item.name, {"word": "hi"}) for item in tools]], deps=Shop("ann"))
    assert [list(offered.schema["properties"]) for offered in run.tools.values()] == [["word"]] * len(tools)
    assert texts(run) == ["hi ann True"] * len(tools)


def test_per_call_deps_are_worked_out_for_each_call(target):
    users = iter(["ann", "bob"])
    deps = per_call(lambda native: Shop(next(users)))
    steps = [("by_deps", {"word": "hi"})] * 2
    assert texts(play(target, [by_deps], steps, deps=deps)) == ["hi ann", "hi bob"]


@pytest.mark.anyio
async def test_concurrent_runs_never_see_each_others_deps(target):
    both_inside = threading.Barrier(2, timeout=60)

    def meet(ctx: Context[Shop]) -> str:
        both_inside.wait()
        return ctx.deps.user

    steps = [("meet", {}), ("by_name", {"word": "hi"}), ("meet", {})]
    ann, bob = await asyncio.gather(
        *(aplay(target, [meet, by_name], steps, deps=Shop(u)) for u in ("ann", "bob"))
    )
    assert texts(ann) == ["ann", "hi ann", "ann"]
    assert texts(bob) == ["bob", "hi bob", "bob"]


def test_enabled_refuses_a_call_and_hides_the_tool_where_it_can(target):
    ran = []

    @tool(enabled=lambda shop: shop.user == "root")
    def purge() -> str:
        ran.append("purge")
        return "purged"

    @tool(enabled=lambda shop: shop.user == "ann")
    def greet() -> str:
        return "hello"

    @tool(enabled=lambda shop: shop.missing)
    def broken() -> None:
        ran.append("broken")

    run = play(
        target, [purge, greet, broken], [[("purge", {}), ("broken", {}), ("greet", {})]], deps=Shop("ann")
    )
    hidden = {"purge", "broken"} if supports(target, "Hides disabled tools") else set()
    assert set(run.tools) == {"purge", "greet", "broken"} - hidden
    assert all(failed(target, shown) for shown in run.results[:2])
    assert (ran, run.results[2].text) == ([], "hello")
