"""Exported tools with the real `ChatOpenAI`, over an HTTP transport that answers from a script."""

import importlib
import json

import pytest
from pydantic import BaseModel

from contract.support import png
from toolcast import Image, Toolset, tool
from toolcast.dialects import OPENAI_STRICT

pytest.importorskip("langchain_openai")
import openai
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI

from toolcast_adapters import langchain

http = importlib.import_module(openai.DefaultHttpxClient.__mro__[1].__module__.partition(".")[0])


class Api:
    """Makes one call in its first turn, which ends for this reason."""

    def __init__(self, name, arguments, *, reason="tool_calls", **of_call):
        self.call, self.reason, self.of_call = {"name": name, "arguments": arguments}, reason, of_call
        self.requests = []

    def model(self, **settings):
        client = http.Client(transport=http.MockTransport(self.answer))
        return ChatOpenAI(
            model="m", base_url="http://127.0.0.1", api_key="dummy", http_client=client, **settings
        )

    def run(self, tools, middleware=(), system_prompt=None, **settings):
        agent = create_agent(
            self.model(**settings), tools, middleware=middleware, system_prompt=system_prompt
        )
        return agent.invoke({"messages": [("user", "Go.")]})["messages"]

    def answer(self, request):
        self.requests.append(body := json.loads(request.content))
        first, head = len(self.requests) == 1, {"id": f"r{len(self.requests)}", "model": "m"}
        if request.url.path.endswith("responses"):
            call = {"type": "function_call", "id": "fc", "call_id": "c", **self.call, **self.of_call}
            return http.Response(200, json={**head, "status": "completed", "output": [call] * first})
        call = {"index": 0, "id": "c", "type": "function", "function": self.call}
        message = {"role": "assistant", **({"tool_calls": [call]} if first else {"content": "Done."})}
        choice = {"index": 0, "finish_reason": self.reason if first else "stop"}
        if not body.get("stream"):
            return http.Response(200, json={**head, "choices": [{**choice, "message": message}]})
        chunk = json.dumps({**head, "choices": [{**choice, "delta": message}]})
        return http.Response(200, text=f"data: {chunk}\n\n", headers={"content-type": "text/event-stream"})


@pytest.fixture
def purge(paid):
    def purge(days: int = 0) -> str:
        paid.append(days)
        return "purged"

    return purge


@pytest.mark.parametrize("reason", ["length", "content_filter", "never_heard_of", None])
@pytest.mark.parametrize("sent", ['{"days": 3', ""])
def test_a_call_in_a_stream_that_was_cut_off_does_not_run(sent, reason, purge, paid):
    seen = []
    tools = langchain.export(Toolset([purge], observe=lambda outcome: seen.append(outcome.status)))
    answer = Api("purge", sent, reason=reason).run(tools, streaming=True)[2]
    assert (paid, "cut off" in answer.content, seen) == ([], True, ["invalid"])


@pytest.mark.parametrize("reason", ["tool_calls", "stop"])
def test_a_call_in_a_finished_stream_runs(reason, purge, paid):
    Api("purge", '{"days": 365}', reason=reason).run(langchain.export([purge]), streaming=True)
    assert paid == [365]


@pytest.mark.parametrize("version", ["responses/v1", "v1"])
@pytest.mark.parametrize(("namespace", "runs"), [("crm", []), ("purge", [1]), ("tools", [1]), (None, [1])])
def test_a_call_to_another_namespace_does_not_run(namespace, runs, version, purge, paid):
    api = Api("purge", '{"days": 1}', namespace=namespace)
    api.run(langchain.export([purge]), use_responses_api=True, output_version=version)
    assert paid == runs


def test_an_image_goes_only_where_a_tools_message_may_hold_one():
    def chart():
        return ["Sales.", Image(png(8), "image/png")]

    chat, responses = Api("chart", "{}"), Api("chart", "{}")
    chat.run(langchain.export([chart]))
    responses.run(langchain.export([chart]), use_responses_api=True)
    assert chat.requests[-1]["messages"][-1]["content"].startswith("Sales.\n[Left out: image")
    assert [part["type"] for part in responses.requests[-1]["input"][-1]["output"]] == [
        "input_text",
        "input_image",
    ]


def test_a_result_stays_within_the_providers_limit():
    def dump() -> str:
        return "row\n" * 3_000_000

    api = Api("dump", "{}")
    api.run(langchain.export([dump]), use_responses_api=True)
    assert 10_000_000 < len(api.requests[-1]["input"][-1]["output"]) <= 10_485_760


class Node(BaseModel):
    kids: list["Node"]


def test_a_recursive_type_keeps_a_strict_schema_and_any_depth():
    def depth(tree: Node) -> int:
        return 1 + max(map(depth, tree.kids), default=0)

    api, [native] = Api("depth", "{}"), langchain.export([depth], dialect=OPENAI_STRICT)
    api.model().bind_tools([native], strict=True).invoke("Go.")
    tree = api.requests[0]["tools"][0]["function"]["parameters"]["properties"]["tree"]
    assert tree["properties"]["kids"]["items"]["type"] == "string"
    assert native.invoke({"tree": {"kids": ['{"kids": [{"kids": []}]}']}}) == "3"


@pytest.mark.parametrize(("own", "sent"), [(None, "Purge last."), ("Be kind.", "Be kind.\n\nPurge last.")])
def test_the_middleware_adds_the_instructions_once(own, sent, purge):
    api, tools = Api("purge", "{}"), Toolset([purge, tool(purge, name="other")], instructions="Purge last.")
    api.run(langchain.export(tools), [langchain.ToolcastMiddleware()], own)
    assert [request["messages"][0]["content"] for request in api.requests] == [sent, sent]


def test_the_middleware_reports_a_call_whose_json_is_broken(purge, paid):
    seen = []
    tools = langchain.export(Toolset([purge], observe=lambda outcome: seen.append(outcome.status)))
    Api("purge", '{"days": }').run(tools, [langchain.ToolcastMiddleware()])
    assert (seen, paid) == (["invalid"], [])


def test_return_direct_ends_the_run(purge):
    api = Api("purge", "{}")
    assert api.run(langchain.export([tool(purge, return_direct=True)]))[-1].content == "purged"
    assert len(api.requests) == 1
