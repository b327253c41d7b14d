"""Other kinds of tool, argument and result, each against the fastest peer that can do the same."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

import agents
import anthropic
import fastmcp
import langchain_core.tools
import pydantic_ai
from fastmcp.server.middleware import Middleware

from benchmarks import workloads as work
from benchmarks.contests import define, direct
from benchmarks.libraries import DEPS, LIBRARIES, PEERS, callable_of
from benchmarks.rows import FLOOR, OURS, Row
from benchmarks.timing import Plan, race
from benchmarks.workloads import INVALID, RICH, SMALL, SYNC, Case, refused
from toolcast import Context, ToolError, Toolset, tool
from toolcast.dialects import ANTHROPIC_STRICT, GEMINI, OPENAI_STRICT, Dialect

_QUOTED = SMALL._replace(arguments='{"query": "red shoes", "limit": "5"}')
_NULL = SMALL._replace(arguments='{"query": "red shoes", "limit": 5, "exact": null}')


def plan() -> Plan:
    def call(case: Case, *without: str) -> Any:
        return partial(direct, case=case, without=without)

    # The Anthropic SDK has no way to run a sync tool from async code.
    yield "Sync tool, from async code", call(SYNC, FLOOR, "Anthropic SDK")
    yield "Sync tool, from sync code", _from_sync_code
    yield "Tool with a context", _with_context
    yield "Tool with a timeout", _with_timeout
    yield "Three layers of middleware", _with_middleware
    yield "Nine parameters: dates, UUID, bounds, a model", call(RICH)
    yield "10,000 floats", call(work.floats(10_000))
    yield "1 MB of text", call(work.document(1_000_000))
    yield "A dict of 1,000 keys", call(work.stock(1000), "openai-agents")  # It refuses a dict when strict.
    yield "1,000 union members", call(work.shapes(1000))
    yield "1,000 members of an IntEnum", call(work.counting(list[work.Grade], [1, 2] * 500))
    contacts = [{"name": f" Guest {at} ", "age": at % 90, "tags": ["new"]} for at in range(1000)]
    yield "1,000 rows with a before-validator", call(work.counting(list[work.Contact], contacts))
    untyped = {str(at): [at, "text", {"share": 0.5}][at % 3] for at in range(1000)}
    yield "A dict of 1,000 untyped values", call(work.counting(dict[str, Any], untyped), "openai-agents")
    numbered = dict.fromkeys(range(1000), "text")
    yield "A dict of 1,000 integer keys", call(work.counting(dict[int, str], numbered), "openai-agents")
    yield "Mapping arguments: small", call(SMALL.as_mapping())
    yield "Mapping arguments: 1,000 rows", call(work.rows(1000).as_mapping())
    for label, dialect in (
        ("OPENAI_STRICT", OPENAI_STRICT),
        ("ANTHROPIC_STRICT", ANTHROPIC_STRICT),
        ("GEMINI", GEMINI),
    ):
        for size, case in (
            ("small", SMALL),
            ("1,000 rows", work.rows(1000)),
            ("a dict of 1,000 keys", work.stock(1000)),
            ("1,000 union members", work.shapes(1000)),
        ):
            yield f"{label}: {size}", partial(_in_dialect, case=case, dialect=dialect)
    for size, case in (("small", _NULL), ("1,000 rows", work.rows(1000, note=None))):
        yield f"OPENAI_STRICT: {size}, with nulls", partial(_with_nulls, case=case)
    yield 'Repair: "5" for an int', call(_QUOTED)
    yield 'Repair: "5" for an int in each of 1,000 rows', call(work.rows(1000, id="5"))
    yield 'Repair: "5" for an int in the last of 1,000 rows', call(work.last_row_changed(1000, id="5"))
    quoted = work.rows(10)._replace(
        arguments=json.dumps({"orders": json.dumps([*map(work.order, range(10))])})
    )
    yield "Repair: 10 rows inside a string", call(quoted, FLOOR, *PEERS.keys() - {"MCP SDK"})
    yield "Repair: 5.0 for an int", call(SMALL._replace(arguments='{"query": "red shoes", "limit": 5.0}'))
    yield "Repair: 5.0 for an int in each of 1,000 rows", call(work.rows(1000, id=5.0))
    yield "Refuse: one bad argument", call(INVALID, FLOOR)
    yield "Refuse: each of 1,000 rows", call(refused(work.rows(1000, id="five")), FLOOR)
    yield "Refuse: the last of 1,000 rows", call(refused(work.last_row_changed(1000, id="five")), FLOOR)
    yield (
        "The tool raises ToolError",
        call(Case(_fail, "{}", _reports_failure), FLOOR),
    )
    yield "Result: one dict", call(work.returning(work.order(1), lambda text: "SKU-1" in text))
    yield (
        "Result: one model with a null",
        call(work.returning(work.Order(**work.order(1, note=None)), lambda text: "SKU-1" in text)),
    )
    yield "Result: 1,000 dicts", call(work.result(1000))
    yield "Result: 1,000 dicts with nulls", call(work.result(1000, note=None))
    yield "Result: 1,000 models", call(work.result(1000, models=True))
    yield "Result: 1,000 models with nulls", call(work.result(1000, models=True, note=None))
    text = "A café.\n" * 125_000
    yield "Result: 1 MB of text", call(work.returning(text, text))
    # These come after the calls, whose times would suffer from the fragmented heap that they leave.
    yield (
        "Define: postponed annotations",
        partial(define, kind="shared types", lead=None, size=200, postponed=True),
    )
    yield "Define: each tool with bounds of its own", partial(define, kind="own bounds", lead=None, size=200)


async def _fail() -> str:
    """Always fail."""
    raise ToolError("Out of stock.")


def _reports_failure(text: str) -> bool:
    # openai-agents and the MCP SDK withhold the message of an exception that is not their own.
    return any(words in text for words in ("Out of stock", "An error occurred", "Error executing tool"))


def _awaitable(function: Callable[[], Any]) -> Any:
    async def call() -> Any:
        return function()

    return call


async def _from_sync_code(name: str) -> Row:
    fn, text, _ = SYNC
    ours, theirs, chain = tool(fn), anthropic.beta_tool(fn), langchain_core.tools.tool(fn)
    sides = {
        OURS: lambda: ours.invoke_sync(text).text,
        "Anthropic SDK": lambda: theirs.call(json.loads(text)),
        "LangChain": lambda: chain.invoke(json.loads(text)),
    }
    return await race(name, {side: _awaitable(call) for side, call in sides.items()}, SYNC.expected)


async def _with_context(name: str) -> Row:
    async def ours(ctx: Context[dict[str, str]], query: str) -> str:
        return f"{query} in {ctx.deps['shop']}"

    async def of_openai(ctx: agents.RunContextWrapper[dict[str, str]], query: str) -> str:
        return f"{query} in {ctx.context['shop']}"

    async def of_pydantic_ai(ctx: pydantic_ai.RunContext[dict[str, str]], query: str) -> str:
        return f"{query} in {ctx.deps['shop']}"

    tools = {
        OURS: await LIBRARIES[OURS](ours, DEPS),
        "openai-agents": await PEERS["openai-agents"](of_openai),
        "pydantic-ai": await PEERS["pydantic-ai"](of_pydantic_ai),
    }
    sides = {side: partial(made.call, '{"query": "shoes"}') for side, made in tools.items()}
    return await race(name, sides, "shoes in Leeds")


async def _with_timeout(name: str) -> Row:
    made = {side: await LIBRARIES[side](SMALL.fn, timeout=10) for side in (OURS, "pydantic-ai")}
    return await race(
        name, {side: partial(m.call, SMALL.arguments) for side, m in made.items()}, SMALL.expected
    )


async def _with_middleware(name: str) -> Row:
    async def layer(call: Any, proceed: Any) -> Any:
        return await proceed()

    class Layer(Middleware):
        async def on_call_tool(self, context: Any, call_next: Any) -> Any:
            return await call_next(context)

    server = fastmcp.FastMCP("bench", middleware=[Layer(), Layer(), Layer()])
    server.tool(SMALL.fn, output_schema=None)

    async def theirs() -> Any:
        answer: Any = await server.call_tool("search", json.loads(SMALL.arguments))
        return answer.content[0].text

    ours = callable_of(Toolset([SMALL.fn], middleware=[layer] * 3)["search"])
    return await race(name, {OURS: partial(ours, SMALL.arguments), "FastMCP": theirs}, SMALL.expected)


async def _in_dialect(name: str, case: Case, dialect: Dialect) -> Row:
    """Each side gets what its own schema asks for."""
    rewritten = tool(case.fn).in_dialect(dialect)
    call = tool(case.fn).prepare(case.arguments)
    sent = json.dumps(rewritten.encode(**call.arguments))  # type: ignore[union-attr]
    if dialect.strict and case.fn is work.restock:  # No peer can take a dict here, so its users write pairs.
        case = case._replace(fn=work.restock_pairs, arguments=sent)
    side = {OPENAI_STRICT: "openai-agents", ANTHROPIC_STRICT: "Anthropic SDK"}.get(dialect, "pydantic-ai")
    theirs = await PEERS[side](case.fn)
    sides = {OURS: partial(callable_of(rewritten), sent), side: partial(theirs.call, case.arguments)}
    return await race(name, sides, case.expected)


async def _with_nulls(name: str, case: Case) -> Row:
    """Null stands for a default in our strict schema. In theirs, the default is sent."""
    ours, theirs = callable_of(tool(case.fn).in_dialect(OPENAI_STRICT)), await PEERS["openai-agents"](case.fn)
    explicit = case.arguments.replace('"exact": null', '"exact": false')
    sides = {OURS: partial(ours, case.arguments), "openai-agents": partial(theirs.call, explicit)}
    return await race(name, sides, case.expected)
