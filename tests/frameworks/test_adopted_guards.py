"""Limits, gates and exact arguments hold for an adopted function, whichever framework it was written for."""

import asyncio
import contextlib
import functools
import importlib
import inspect
import itertools
import threading
import time
from datetime import datetime
from decimal import Decimal
from typing import Annotated

import pytest
from pydantic import AfterValidator, BaseModel, SecretStr, create_model, field_validator

from toolcast import Context, DefinitionError, Toolset, tool
from toolcast_adapters.testing import installed_targets

NEEDS = {
    "openai_agents": "agents",
    "agency_swarm": "agency_swarm",
    "pydantic_ai": "pydantic_ai",
    "langchain": "langchain",
    "claude": "claude_agent_sdk",
    "mcp": "mcp",
}


def adapter(name):
    if name == "mcp" and name not in installed_targets():
        pytest.skip("needs mcp 2")
    return pytest.importorskip(NEEDS[name]), importlib.import_module(f"toolcast_adapters.{name}")


def fields(fn):
    parameters = inspect.signature(fn).parameters.values()
    return {p.name: (p.annotation, ... if p.default is p.empty else p.default) for p in parameters}


def function_tool(fn, name="openai_agents"):
    sdk, module = adapter(name)
    return module.adopt(sdk.function_tool(fn))


def base_tool(fn):
    sdk, module = adapter("agency_swarm")

    class Base(sdk.BaseTool):
        def run(self):
            return fn(**{key: getattr(self, key) for key in fields(fn)})

    return module.adopt(create_model(fn.__name__, __base__=Base, **fields(fn)))


def pydantic_ai(fn, **options):
    sdk, module = adapter("pydantic_ai")
    return module.adopt(sdk.Tool(fn, **options))


async def allow(ctx, **arguments): ...


def langchain(fn):
    _, module = adapter("langchain")
    from langchain_core.tools import StructuredTool

    return module.adopt(StructuredTool.from_function(fn, description="Do it."))


def langchain_subclass(fn):
    _, module = adapter("langchain")
    from langchain_core.tools import BaseTool

    class Native(BaseTool):
        def _run(self, **arguments):
            return fn(**arguments)

    return module.adopt(Native(name="do", description="Do it.", args_schema=create_model("Do", **fields(fn))))


def mcp(fn):
    _, module = adapter("mcp")
    from mcp.server.mcpserver.tools import Tool

    return module.adopt(Tool.from_function(fn))


def claude(fn):
    sdk, module = adapter("claude")

    @sdk.tool(fn.__name__, "Do it.", create_model("Do", **fields(fn)).model_json_schema())
    async def native(arguments):
        return {"content": [{"type": "text", "text": fn(**arguments)}]}

    return module.adopt(native)


SYNC = {
    "function_tool": function_tool,
    "swarm_function_tool": functools.partial(function_tool, name="agency_swarm"),
    "base_tool": base_tool,
    "pydantic_ai": pydantic_ai,
    "pydantic_ai_sync_validator": functools.partial(pydantic_ai, args_validator=lambda ctx, **given: None),
    "pydantic_ai_async_validator": functools.partial(pydantic_ai, args_validator=allow),
    "langchain": langchain,
    "langchain_subclass": langchain_subclass,
    "mcp": mcp,
}


@contextlib.asynccontextmanager
async def adopted(source, fn):
    if source == "connect":
        _, module = adapter("mcp")
        async with module.connect(module.export([fn])) as remote:
            yield remote[fn.__name__]
    else:
        yield (SYNC | {"claude": claude})[source](fn)


each_source = pytest.mark.parametrize("source", [*SYNC, "claude", "connect"])


@pytest.mark.parametrize("caller", ["async", "sync"])
@pytest.mark.parametrize("source", SYNC)
def test_a_sync_tool_that_times_out_has_an_unknown_outcome_and_keeps_its_slot(source, caller):
    started, release = [], threading.Event()

    def charge(amount: int) -> str:
        started.append(amount)
        release.wait(20)
        return "charged"

    one_at_a_time = tool(SYNC[source](charge), max_concurrency=1)
    hasty, patient = tool(one_at_a_time, timeout=0.3), tool(one_at_a_time, timeout=20)

    async def call(item, amount):
        if caller == "sync":
            return item.invoke_sync({"amount": amount}).text
        return (await item.invoke({"amount": amount})).text

    async def scene():
        try:
            assert "outcome is unknown" in await call(hasty, 1)
            assert "did not run" in await call(hasty, 2)
        finally:
            release.set()
        assert await call(patient, 3) == "charged"

    asyncio.run(scene())
    assert started == [1, 3]


@pytest.mark.anyio
async def test_a_remote_tool_that_times_out_has_an_unknown_outcome():
    def charge() -> None:
        time.sleep(0.5)

    async with adopted("connect", charge) as item:
        assert "outcome is unknown" in (await tool(item, timeout=0.1).invoke()).text


@each_source
@pytest.mark.anyio
async def test_a_value_that_would_change_its_meaning_is_refused(source):
    ran = []

    def book(when: datetime, price: Decimal) -> str:
        ran.append(str(price))
        return "booked"

    async with adopted(source, book) as item:
        day = await item.invoke({"when": "20270102", "price": "1"})
        price = await item.invoke('{"when": "2027-01-02T10:00:00Z", "price": 12345678901234567.89}')
        await item.invoke({"when": "2027-01-02T10:00:00Z", "price": "12345678901234567.89"})
    assert (day.is_error, "when" in day.text) == (True, True)
    assert (price.is_error, "price" in price.text) == (True, True)
    assert ran == ["12345678901234567.89"]


@each_source
@pytest.mark.anyio
async def test_a_predicate_sees_defaults_and_json_values(source):
    seen = []

    def refund(price: Decimal, count: int = 50) -> str:
        return "refunded"

    def large(call):
        seen.append(dict(call.arguments))
        return call.arguments.get("count", 0) > 20

    async with adopted(source, refund) as item:
        assert "needs approval" in (await tool(item, approval=large).invoke({"price": "1.5"})).text
    assert seen == [{"price": Decimal("1.5") if source == "mcp" else "1.5", "count": 50}]


class Login(BaseModel):
    password: SecretStr

    @field_validator("password")
    @classmethod
    def refuse(cls, password):
        raise ValueError(f"{password.get_secret_value()} is weak")


@pytest.mark.parametrize("source", SYNC)
def test_a_validators_message_about_a_secret_is_hidden(source):
    def enter(login: Login, times: int = 1) -> None: ...

    text = SYNC[source](enter).invoke_sync({"login": {"password": "hunter2"}}).text
    assert "hunter2" not in text
    assert "password" in text or source.endswith("function_tool")  # Newer SDKs keep the reason to themselves.


def exported(name, item, **settings):
    _, module = adapter(name)
    return module, module.sdk_tool(item, **settings) if name == "claude" else module.export(
        [item], **settings
    )[0]


each_export = pytest.mark.parametrize("name", [name for name in NEEDS if name != "mcp"])


@tool(approval=lambda call: call.arguments["amount"] > 20)
def pay(ctx: Context, amount: Decimal, note: str = "thanks") -> str:
    return f"{ctx.deps} {amount} {note}"


@each_export
@pytest.mark.parametrize(("settings", "payer"), [({}, "ann"), ({"deps": "bob"}, "bob")])
def test_adopting_an_export_gives_back_a_gated_tool_that_works(name, settings, payer):
    module, native = exported(name, pay, **settings)
    back = module.adopt(native, name="back")

    def text(amount, **given):
        return back.invoke_sync({"amount": str(amount)}, deps="ann", **given).text

    assert back.name == "back"
    assert text(5) == f"{payer} 5 thanks"
    assert "no way to ask" in text(50)
    assert "not approved" in text(50, approve=lambda call: False)
    assert text(50, approve=lambda call: True) == f"{payer} 50 thanks"


@each_export
@pytest.mark.parametrize("verdict", [True, False])
def test_the_approve_of_an_export_still_decides(name, verdict):
    module, native = exported(name, pay, approve=lambda call: verdict)
    result = module.adopt(native).invoke_sync({"amount": "50"}, deps="ann", approve=lambda call: not verdict)
    assert result.is_error is not verdict


@pytest.mark.parametrize("searched", [False, True])
def test_the_approver_of_an_adopted_export_sees_the_real_tools_view(searched, paid):
    rates = itertools.count(2)

    @tool(approval=True)
    def wire(amount: Annotated[int, AfterValidator(lambda n: n * next(rates))], pin: SecretStr, fee: int = 1):
        paid.append(amount)

    _, module = adapter("openai_agents")
    tools, name, arguments, shown = Toolset([wire]), "wire", {"amount": 5, "pin": "hunter2"}, []
    if searched:
        tools, name, arguments = tools.searchable(), "call_tool", {"name": name, "arguments": arguments}
    back = module.adopt(module.export(tools, deps="ann"))
    back.invoke_sync(name, arguments, approve=lambda call: not shown.append(str(call)))
    assert ("hunter2" in shown[0], '"amount":10' in shown[0], paid) == (False, True, [10])


def test_a_guard_added_to_an_export_is_not_dropped():
    module, native = exported("openai_agents", pay)
    native.tool_input_guardrails.append(native.tool_input_guardrails[0])
    with pytest.raises(DefinitionError, match="guardrails"):
        module.adopt(native)
    module, native = exported("openai_agents", tool(pay, approval=False))
    native.needs_approval = True
    assert "needs approval" in module.adopt(native).invoke_sync({"amount": "1", "note": ""}, deps="ann").text


def test_mcp_adopt_takes_a_name():
    _, module = adapter("mcp")
    from mcp.server.mcpserver.tools import Tool

    def add(a: int) -> int:
        return a + 1

    item = module.adopt(Tool.from_function(add, name="math.add"), name="plus")
    assert (item.name, item.invoke_sync({"a": 1}).text) == ("plus", "2")


@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio", "trio"])
async def test_a_sync_function_tool_runs_off_the_loop_on_either_backend():
    def where() -> int:
        return threading.get_ident()

    result = await function_tool(where).invoke()
    assert not result.is_error
    assert result.value != threading.get_ident()
