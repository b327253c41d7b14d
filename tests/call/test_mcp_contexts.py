"""A tool that was written for MCP or FastMCP logs and reports progress wherever it runs."""

import logging
import pickle

import pytest

from toolcast import Context, ToolError, tool
from toolcast._frameworks import framework_fill


def with_context(cls, function):
    function.__annotations__ = {"ctx": cls}
    return tool(function)


@pytest.mark.parametrize(
    ("module", "log_arguments"), [("mcp.server.mcpserver", ("alert", "50%")), ("fastmcp", ("50%", "alert"))]
)
def test_away_from_home_it_logs_and_reports(module, log_arguments, caplog):
    async def search(ctx):
        await ctx.debug("a")
        await ctx.info({"b": 1})
        await ctx.warning("c", logger_name="db")
        await ctx.error(**{"message" if module == "fastmcp" else "data": "d"})
        await ctx.log(*log_arguments)
        await ctx.report_progress(1, total=2, message="half")
        return ctx.request_context.lifespan_context

    reported = []
    with caplog.at_level(logging.DEBUG, "toolcast.tools.search"):
        result = with_context(pytest.importorskip(module).Context, search).invoke_sync(
            deps={"db": 1}, on_progress=lambda *report: reported.append(report)
        )
    assert result.text == '{"db":1}'
    assert reported == [(1, 2, "half")]
    logged = [(level, text) for name, level, text in caplog.record_tuples if name == "toolcast.tools.search"]
    assert logged == [(10, "a"), (20, "{'b': 1}"), (30, "c"), (40, "d"), (50, "50%")]


def test_the_stand_in_goes_to_another_process_and_names_what_it_lacks():
    fill, _ = framework_fill(pytest.importorskip("fastmcp").Context, lambda: None)
    stand_in = pickle.loads(pickle.dumps(fill(Context({"db": 1}))))
    assert stand_in.lifespan_context == {"db": 1}
    with pytest.raises(AttributeError, match=r"Context\.elicit is not available.*\.report_progress"):
        stand_in.elicit  # noqa: B018


@pytest.mark.anyio
async def test_in_a_fastmcp_server_both_context_types_are_real():
    fastmcp = pytest.importorskip("fastmcp")
    sdk_context = pytest.importorskip("mcp.server.mcpserver").Context

    from toolcast.adapting import Host

    async def report(ctx):
        await ctx.report_progress(1, 2)
        return type(ctx).__module__.partition(".")[0]

    server, reported = fastmcp.FastMCP(), []

    @server.tool
    async def run(sdk: bool, ctx: fastmcp.Context) -> str:
        host = Host([with_context(sdk_context if sdk else fastmcp.Context, report)])
        result = await host.call("report", {}, native=ctx)
        if result.is_error:
            raise ToolError(repr(result.exception))
        return result.text

    async def on_progress(done, total, message):
        reported.append((done, total))

    async with fastmcp.Client(server, progress_handler=on_progress) as client:
        assert [(await client.call_tool("run", {"sdk": sdk})).data for sdk in (True, False)] == [
            "mcp",
            "fastmcp",
        ]
    assert reported == [(1, 2), (1, 2)]


@pytest.mark.parametrize(
    ("status", "detail", "shown"),
    [
        (404, "No such book", "No such book"),
        (422, {"isbn": "short"}, '{"isbn":"short"}'),
        (503, "db-7 is down", None),
    ],
)
def test_only_the_detail_of_a_client_error_reaches_the_model(status, detail, shown):
    def read():
        raise pytest.importorskip("fastapi").HTTPException(status, detail)

    pytest.importorskip("fastapi")
    result = tool(read).invoke_sync()
    assert result.is_error
    assert result.text == shown if shown else "internal error" in result.text
