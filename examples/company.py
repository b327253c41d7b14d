"""A company's catalogue of 321 tools, served over HTTP and used from a hand-written loop. It needs the mcp extra.

The server shows two tools in place of all of them, cuts long results and audits every call. The loop stores a
response that needs approval, and runs it once a person has answered. The model's part is scripted.
"""

import asyncio
import contextlib
import json
import socket
from collections.abc import AsyncIterator
from typing import Any

import uvicorn
from mcp.server.auth.provider import AccessToken

from toolcast import Injected, Outcome, Tool, Toolset, per_call, tool
from toolcast_adapters import anthropic, mcp


def report_for(region: int) -> Tool:
    def report(year: int) -> list[dict[str, int]]:
        return [{"day": day, "sales": (day * region + year) % 997} for day in range(1, 366)]

    description = f"List the daily sales of region {region}."
    return tool(
        report, name=f"sales_in_region_{region}", description=description, tags=["sales"], read_only=True
    )


@tool(title="Pay a supplier", tags=["finance"], approval=lambda call: call.arguments["euros"] > 100)
def pay_invoice(user: Injected[str], invoice: str, euros: int) -> str:
    """Pay a supplier's invoice."""
    return f"{user} paid {euros} euros for {invoice}."


def audit(outcome: Outcome) -> None:
    print(f"  audit: {outcome.context.deps['user']} {outcome.status} {outcome.call or repr(outcome.name)}")


tools = Toolset(
    [pay_invoice, *map(report_for, range(320))],
    name="company",
    instructions="Search for a tool before you say that something cannot be done.",
    max_result_chars=300,
    observe=audit,
).searchable(limit=2)


class Tokens:
    async def verify_token(self, token: str) -> AccessToken | None:
        user = {"example-token": "clerk-1"}.get(token)  # Ask your identity provider here.
        return AccessToken(token=token, client_id="company", scopes=[], subject=user) if user else None


app = mcp.app(
    tools, deps=per_call(lambda ctx: {"user": ctx.request.user.access_token.subject}), token_verifier=Tokens()
)


@contextlib.asynccontextmanager
async def serving() -> AsyncIterator[str]:
    """The app's URL, on a free loopback port. In production this is `uvicorn company:app`."""
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        running = asyncio.create_task(server.serve([listener]))
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        finally:
            server.should_exit = True
            await running


def model_calls(name: str, /, **arguments: Any) -> dict[str, Any]:
    """A response of Anthropic's Messages API, with one call."""
    call = {"type": "tool_use", "id": "call_1", "name": name, "input": arguments}
    return {"role": "assistant", "content": [call], "stop_reason": "tool_use"}


def show(messages: list[dict[str, Any]]) -> None:
    print(f"the model reads: {messages[0]['content'][0]['content']}\n")


async def main() -> None:
    headers = {"Authorization": "Bearer example-token"}
    async with serving() as url:
        async with mcp.connect(url, headers=headers) as remote:
            api = anthropic.export(remote)
            print(f"the model sees: {[definition['name'] for definition in api.definitions]}\n")
            show(await api.run(model_calls("search_tools", query="settle a supplier's bill")))
            show(await api.run(model_calls("call_tool", name="sales_in_region_7", arguments={"year": 2026})))

            response = model_calls(
                "call_tool", name="pay_invoice", arguments={"invoice": "R-9", "euros": 900}
            )
            [waiting] = await api.pending(response)
            print(f"waiting for approval: {waiting}")
            stored, call_id = json.dumps(response), waiting.context.call_id

        # Hours later, and perhaps in another process, a person has said yes.
        async with mcp.connect(url, headers=headers) as remote:
            show(await anthropic.export(remote).run(json.loads(stored), answers={call_id: True}))


if __name__ == "__main__":
    asyncio.run(main())
