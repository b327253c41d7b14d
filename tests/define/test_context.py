"""Context is found however it is spelled, and the model never fills it."""

import dataclasses
import operator
import sqlite3
import sys
import types
from typing import Annotated, Literal, NewType, Optional

import pytest

from define.checks import fault, properties, refusal, value
from toolcast import Context, Injected, tool
from toolcast_adapters.testing import play

lazily = pytest.mark.parametrize("postponed", [True, False] if sys.version_info >= (3, 14) else [True])


@dataclasses.dataclass
class Shop:
    user: str = "ann"


class ShopContext(Context[Shop]):
    @property
    def user(self):
        return self.deps.user


SHOP = Shop()


def taking(hint, name="ctx"):
    namespace = {}
    exec(f"def f(a: int, {name}, b: int = 0): return {name}", namespace)
    namespace["f"].__annotations__[name] = hint
    return namespace["f"]


def delivered(fn, native=None, deps=SHOP):
    """What the function returns, JSON or not, when a host with this native context calls it."""
    made = tool(fn)
    call = made.prepare({"a": 1}, Context(deps, "call-1", None, native))
    return made.fn(**call._values, **call._hidden)


@pytest.mark.parametrize(
    "hint",
    [
        Context,
        Context[Shop],
        Context["Shop"],
        Context[Shop] | None,
        Annotated[Optional[Context[Shop]], "x"],
        ShopContext,
    ],
    ids=str,
)
def test_every_spelling_gets_a_context(hint):
    f = taking(hint, "c")
    assert list(properties(f)) == ["a", "b"]
    got = delivered(f, "native")
    assert (got.deps, got.call_id, got.tool_name, got.native) == (SHOP, "call-1", "f", "native")
    assert refusal(f, {"a": 1, "c": "x"}, deps=SHOP)


def test_a_subclass_is_delivered_as_itself():
    assert delivered(taking(ShopContext)).user == "ann"


def test_a_bare_ctx_gets_a_context():
    assert value(tool(lambda ctx: ctx.tool_name, name="f")) == "f"


@pytest.mark.parametrize("hint", [Shop, dict, dict[str, int], Shop | None, sqlite3.Connection], ids=str)
def test_ctx_with_another_type_gets_the_deps(hint):
    assert list(properties(taking(hint))) == ["a", "b"]
    assert delivered(taking(hint)) is SHOP


@pytest.mark.parametrize(
    "hint", [str, "str", str | None, Annotated[str, "x"], Literal["x"], NewType("Name", str)], ids=str
)
def test_ctx_with_a_scalar_type_is_an_argument(hint):
    assert value(taking(hint), {"a": 1, "ctx": "x"}) == "x"


def test_the_model_cannot_reach_context_through_extra():
    def f(ctx: Context[Shop], user: Injected[str], **extra: str):
        return user, extra

    assert value(f, {"x": "y"}, deps=SHOP) == ("ann", {"x": "y"})
    for name in ("ctx", "user"):
        assert name in refusal(f, {name: "x"}, deps=SHOP)


def row():
    conn = sqlite3.connect(":memory:")
    conn.row_factory = sqlite3.Row
    found = conn.execute("select 'ann' as user").fetchone()
    conn.close()
    return found


@pytest.mark.parametrize("deps", [SHOP, {"user": "ann"}, types.MappingProxyType({"user": "ann"}), row()])
@pytest.mark.parametrize(
    "hint", [Injected[str], Injected[str] | None, Annotated[Injected[Shop], "x"]], ids=str
)
def test_injected_is_a_field_of_deps(hint, deps):
    assert delivered(taking(hint, "user"), deps=deps) == "ann"


@pytest.mark.parametrize(
    ("hint", "name", "deps"),
    [
        (Context[Shop], "c", None),
        (ShopContext, "c", None),
        (Shop, "ctx", None),
        (Injected[str], "user", None),
        (Injected[str], "tenant", SHOP),
        (Injected[str | None], "tenant", SHOP),
        (Injected[list], "items", {}),
    ],
    ids=str,
)
def test_a_tool_whose_deps_are_missing_does_not_run(hint, name, deps):
    result = tool(taking(hint, name)).invoke_sync({"a": 1}, deps=deps)
    assert result.is_error and name in str(result.exception)


def test_deps_that_are_optional_or_falsy():
    def f(c: Context[Shop | None], d: Context[None], ctx: Shop | None, user: Injected[str] = "guest"):
        return c.deps, ctx, user

    assert value(f) == (None, None, "guest")
    assert value(taking(dict), {"a": 1}, deps={}) == {}


CONTEXTS = """
    from toolcast import Context
    class Shop: pass
    class Mine(Context[Shop]): pass
    Alias = Context[Shop]
"""


@lazily
@pytest.mark.parametrize("name", ["ctx", "c"])
@pytest.mark.parametrize(
    ("statement", "hint"),
    [
        ("from toolcast import Context; from absent import Shop", "Context[Shop]"),
        ("from toolcast import Context as C; from absent import Shop", "C[Shop] | None"),
        ("import toolcast, absent", "Annotated[toolcast.Context[absent.Shop], 'x']"),
        ("from toolcast import Context; from absent import Shop; Alias = Context[Shop]", "Alias"),
        ("from contexts import Alias", "Alias"),
        ("from contexts import Mine", "Mine"),
    ],
)
def test_context_imported_only_for_type_checkers(load, statement, hint, name, postponed):
    source = f"if TYPE_CHECKING:\n    {statement}\n@tool\ndef f(a: int, {name}: {hint}): return {name}.deps"
    assert delivered(load(source, postponed, contexts=CONTEXTS).f) is SHOP


@lazily
@pytest.mark.parametrize("module", ["absent", "heavy"])
def test_the_class_of_deps_is_not_imported(load, module, postponed):
    source = f"""
        from toolcast import Injected
        if TYPE_CHECKING:
            from {module} import Shop
        @tool
        def f(a: int, ctx: Shop, user: Injected[Shop]): return ctx, user
    """
    assert delivered(load(source, postponed, heavy="class Shop: pass").f) == (SHOP, "ann")
    assert module not in sys.modules


@lazily
def test_ctx_of_a_type_defined_further_down(load, postponed):
    source = """
        from toolcast import Context
        @tool
        def f(a: int, ctx: Mine): return ctx.deps
        @tool
        def g(a: int, ctx: Shop): return ctx
        class Shop: pass
        Mine = Context[Shop]
    """
    module = load(source, postponed)
    assert delivered(module.f) is delivered(module.g) is SHOP


def test_an_unknown_context_class_is_an_error():
    assert "RunContext" in fault(taking("RunContext[Shop]"))


@pytest.mark.skipif(sys.version_info < (3, 12), reason="needs the `type` statement")
@pytest.mark.parametrize("hint", ["Plain", "Of[int]", "Lazy", "Lazy | None"])
def test_context_behind_a_type_statement(load, hint):
    source = f"""
        from toolcast import Context
        if TYPE_CHECKING:
            from absent import Shop
        type Plain = Context[int]
        type Of[T] = Context[T]
        type Lazy = Context[Shop]
        @tool
        def f(a: int, c: {hint}): return c.deps
    """
    f = load(source, False).f
    assert delivered(f) is SHOP
    assert refusal(f, {"a": 1})


CARRIERS = [
    ("pydantic_ai", "RunContext", "deps"),
    ("agents", "RunContextWrapper", "context"),
    ("agents.tool_context", "ToolContext", "context"),
    ("langchain.tools", "ToolRuntime", "context"),
]


@pytest.mark.parametrize("guard", ["TYPE_CHECKING", "True"])
@pytest.mark.parametrize(("package", "kind", "slot"), CARRIERS)
def test_a_frameworks_context_has_a_stand_in_elsewhere(load, package, kind, slot, guard):
    if guard == "True":
        pytest.importorskip(package)
    before = set(sys.modules)
    f = load(
        f"if {guard}:\n    from {package} import {kind}\n@tool\ndef f(a: int, c: {kind}[dict]): return c"
    ).f
    assert package not in set(sys.modules) - before
    assert list(properties(f)) == ["a"]
    got = delivered(f)
    assert (getattr(got, slot), got.tool_call_id, got.tool_name) == (SHOP, "call-1", "f")
    with pytest.raises(AttributeError, match="stand-in"):
        got.usage  # noqa: B018
    assert "deps" in str(f.invoke_sync({"a": 1}).exception)


def test_mcps_context_has_a_stand_in_elsewhere(load):
    source = """
        if TYPE_CHECKING:
            from mcp.server.mcpserver import Context
        @tool
        async def f(ctx: Context):
            await ctx.report_progress(1, 2)
            return ctx.request_context.lifespan_context
    """
    heard = []
    assert value(load(source).f, deps=SHOP, on_progress=lambda *report: heard.append(report)) is SHOP
    assert heard == [(1, 2, None)]


@pytest.mark.parametrize(
    ("target", "package", "kind", "reads"),
    [
        ("pydantic_ai", "pydantic_ai", "RunContext", "deps"),
        ("openai_agents", "agents", "RunContextWrapper", "context"),
        ("openai_agents", "agents.tool_context", "ToolContext", "context"),
        ("langchain", "langchain.tools", "ToolRuntime", "context"),
        ("mcp", "mcp.server.mcpserver", "Context", "request_context.lifespan_context"),
    ],
)
def test_a_frameworks_context_is_the_real_one_at_home(target, package, kind, reads):
    cls = getattr(pytest.importorskip(package), kind)
    seen = []

    def f(c: cls):
        seen.append(c)

    play(target, [f], [("f", {})], deps=SHOP)
    assert isinstance(seen[0], cls)
    assert operator.attrgetter(reads)(seen[0]) is SHOP
