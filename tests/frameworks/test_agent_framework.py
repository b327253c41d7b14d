"""What is particular to Microsoft Agent Framework, in its real loop, with and without middleware."""

import asyncio
import copy
import itertools
import json
from typing import Annotated

import pytest
from pydantic import AfterValidator, SecretStr

af = pytest.importorskip("agent_framework")

from contract.support import png  # noqa: E402
from toolcast import Injected, ToolError, Toolset, tool  # noqa: E402
from toolcast_adapters.agent_framework import ToolcastMiddleware, export  # noqa: E402
from toolcast_adapters.testing import play  # noqa: E402

pytestmark = pytest.mark.anyio


class Client(af.FunctionInvocationLayer, af.ChatMiddlewareLayer, af.BaseChatClient):
    """Makes each turn's calls, whose ids start at `c0` in every turn, and then says that it is done."""

    def __init__(self, turns):
        super().__init__()
        self.turns, self.options, self.seen = list(turns), [], []

    def _inner_get_response(self, *, messages, stream, options, **kwargs):
        self.options.append(dict(options))
        self.seen = [content for message in messages for content in message.contents]
        contents = [
            af.Content.from_function_call(f"c{at}", name, arguments=arguments)
            for at, (name, arguments) in enumerate(self.turns.pop(0) if self.turns else [])
        ] or [af.Content.from_text("Done.")]

        async def whole():
            return af.ChatResponse(messages=[af.Message("assistant", contents)])

        async def updates():
            yield af.ChatResponseUpdate(role="assistant", contents=contents)

        return self._build_response_stream(updates()) if stream else whole()

    @property
    def results(self):
        return [content.result for content in self.seen if content.type == "function_result"]


@af.function_middleware
async def in_another_task(context, call_next):
    await asyncio.create_task(call_next())


class Chat:
    def __init__(self, tools, *turns, middleware=(), stream=False, deps=None):
        self.client, self.stream, self.deps = Client(turns), stream, deps
        self.agent = af.Agent(self.client, "Help.", tools=tools, middleware=list(middleware))
        self.session = self.agent.create_session()

    async def send(self, *answers):
        """Takes pairs of a request and its answer, and gives the new requests."""
        contents = [request.to_function_approval_response(approved) for request, approved in answers]
        run = self.agent.run(
            af.Message("user", contents or ["Go."]),
            session=self.session,
            stream=self.stream,
            function_invocation_kwargs={"deps": self.deps},
        )
        self.response = await (run.get_final_response() if self.stream else run)
        return self.response.user_input_requests

    def save(self):
        return json.dumps(self.session.to_dict())

    def restore(self, saved):
        self.session = af.AgentSession.from_dict(json.loads(saved))


@pytest.fixture(
    params=[{}, {"stream": True}, {"middleware": [ToolcastMiddleware()]}, {"middleware": [in_another_task]}],
    ids=["plain", "streamed", "our middleware", "other middleware"],
)
def way(request):
    return request.param


PAY = [("pay", {"amount": 5})]


async def test_each_call_of_a_turn_has_its_own_question_and_answer(way, pay, paid):
    free = tool(pay, name="free", approval=False)
    turn = [("pay", {"amount": "1"}), ("free", {"amount": 2}), ("pay", {"amount": 3}), ("pay", {})]
    chat = Chat(export([pay, free]), turn, **way)
    one, three = await chat.send()
    assert (one.additional_properties["question"], paid) == ('pay({"amount":1})', [2])
    assert await chat.send((one, False), (three, True)) == []
    assert paid == [2, 3]
    calls, results = (
        [c.call_id for c in chat.client.seen if c.type == kind]
        for kind in ("function_call", "function_result")
    )
    assert calls == sorted(results) == ["c0", "c1", "c2", "c3"]


async def test_questions_of_one_turn_can_be_answered_one_at_a_time(way, pay, paid):
    chat = Chat(export([pay]), [("pay", {"amount": n}) for n in (1, 2, 3)], **way)
    one, two, three = await chat.send()
    for answer in [(three, True), (one, False), (two, True)]:
        await chat.send(answer)
    assert sorted(paid) == [2, 3]


async def test_a_no_stays_a_no_when_a_yes_follows_or_the_model_repeats_the_call(way, pay, paid):
    chat = Chat(export([pay]), PAY, PAY, **way)
    [first] = await chat.send()
    [second] = await chat.send((first, False))
    await chat.send((first, True))
    assert (paid, second.id != first.id) == ([], True)


async def test_a_saved_session_that_is_resumed_twice_runs_the_call_once(way, pay, paid):
    chat = Chat(export([pay]), PAY, **way)
    [request] = await chat.send()
    saved = chat.save()
    for _ in range(2):
        chat.restore(saved)
        await chat.send((request, True))
    assert paid == [5]
    assert "already answered" in chat.client.results[-1]


async def test_a_yes_to_another_tool_does_not_approve_the_call_beside_it(way, pay, paid):
    @af.tool(approval_mode="always_require")
    def wave() -> str:
        return "Waved."

    chat = Chat([wave, *export([pay])], [("wave", {}), *PAY], **way)
    [about_wave] = await chat.send()
    [about_pay] = await chat.send((about_wave, True))
    assert (paid, about_pay.function_call.name) == ([], "pay")
    await chat.send((about_pay, True))
    assert paid == [5]


async def test_a_tool_that_invokes_another_does_not_pass_its_approval_on(pay, paid):
    [inner] = export([pay])

    @tool(approval=True, name="pay")
    async def outer(amount: int, context: af.FunctionInvocationContext) -> list[af.Content]:
        return await inner.invoke(arguments={"amount": amount})

    chat = Chat(export([outer]), PAY)
    [request] = await chat.send()
    await chat.send((request, True))
    assert (paid, "did not run" in chat.client.results[0]) == ([], True)


@pytest.mark.parametrize("rate_changes", [False, True])
async def test_another_process_runs_only_what_was_shown_and_deps_are_never_saved(way, rate_changes):
    rates, paid = itertools.count(1, rate_changes), []

    @tool(approval=True)
    def pay(
        amount: Annotated[int, AfterValidator(lambda n: n * next(rates))], pin: SecretStr, key: Injected[str]
    ) -> None:
        paid.append((amount, pin.get_secret_value(), key))

    turn = [("pay", {"amount": 5, "pin": "open sesame"})]
    before, after = (Chat(export([pay]), *turns, deps={"key": "hunter2"}, **way) for turns in ([turn], []))
    [request] = await before.send()
    after.restore(before.save())
    await after.send((request, True))

    assert paid == ([] if rate_changes else [(5, "open sesame", "hunter2")])
    assert "sesame" not in str(request.additional_properties)
    assert "hunter2" not in before.save() + after.save() + str(after.client.options)


@af.function_middleware
async def in_another_task(context, call_next):
    await asyncio.ensure_future(call_next())


@pytest.mark.parametrize("middleware", [[], [in_another_task]])
async def test_broken_json_is_not_taken_for_an_argument_named_raw(middleware):
    def send(raw: str) -> str:
        return f"sent {raw}"

    chat = Chat(
        export([send]), [("send", '{"raw": "hel'), ("send", '{"raw": "hello"}')], middleware=middleware
    )
    await chat.send()
    assert ["did not run" in chat.client.results[0], chat.client.results[1]] == [True, "sent hello"]


async def test_other_middleware_can_still_change_the_arguments(pay, paid):
    @af.function_middleware
    async def cap(context, call_next):
        context.arguments["amount"] = 1
        await call_next()

    await Chat(export([tool(pay, approval=False)]), [("pay", '{"amount": 9}')], middleware=[cap]).send()
    assert paid == [1]


@pytest.mark.parametrize("stream", [False, True])
async def test_the_middleware_hides_instructs_reports_and_ends_the_run(stream, pay):
    @tool(title="Finish", return_direct=True)
    def finish(ok: bool) -> str:
        if not ok:
            raise ToolError("Not yet.")
        return "Bye."

    seen, hidden = [], tool(finish, name="hidden", enabled=lambda user: user == "root")
    tools = export(Toolset([finish, hidden, pay], instructions="Be brief.", observe=seen.append))
    turns = [[("finish", {"ok": False}), ("hidden", {}), ("nothing", {})], PAY, [("finish", {"ok": True})]]
    chat = Chat(tools, *turns, middleware=[ToolcastMiddleware()], stream=stream, deps="ann")
    [request] = await chat.send()
    await chat.send((request, False))

    assert tools[0].additional_properties == {"title": "Finish"}
    assert [each["instructions"] for each in chat.client.options] == ["Help.\n\nBe brief."] * 3
    assert [each.name for each in chat.client.options[-1]["tools"]] == ["finish", "pay"]
    assert sorted(each.status for each in seen) == ["disabled", "error", "ok", "refused", "unknown"]
    assert chat.response.messages[-1].contents[0].result == "Bye."


async def test_a_function_gets_the_real_context_and_can_stop_the_run():
    def check(context: af.FunctionInvocationContext) -> None:
        raise af.MiddlewareFailure(f"{context.kwargs['deps']} in {context.session.session_id}")

    chat = Chat(export([check], deps="bob"), [("check", {})], deps="ann")
    with pytest.raises(af.MiddlewareFailure, match=f"bob in {chat.session.session_id}"):
        await chat.send()


def test_contents_are_passed_on_at_home_and_read_elsewhere():
    def photo() -> list[af.Content]:
        caption = af.Content.from_text("Look.", additional_properties={"token": "hunter2"})
        return [caption, af.Content.from_data(png(2), "image/png")]

    def song() -> af.Content:
        return af.Content.from_data(b"RIFF", "audio/wav")

    for target in ("agent_framework", "anthropic"):
        picture, sound = play(target, [photo, song], [("photo", {}), ("song", {})]).results
        assert (picture.text, picture.media[0].data) == ("Look.", png(2))
        assert bool(sound.media) == (target == "agent_framework")


async def test_a_copy_shares_the_deps_and_a_pause_is_not_logged_as_a_failure(caplog):
    @tool(approval=True)
    def note(ctx: list) -> None:
        ctx.append("noted")

    chat = Chat(copy.deepcopy(export([note], deps=(notes := []))), [("note", {})])
    [request] = await chat.send()
    await chat.send((request, True))
    assert (notes, caplog.text) == (["noted"], "")


def test_parameters_keep_their_order():
    def find(query: str, limit: int) -> None: ...

    assert list(export([find])[0].to_json_schema_spec()["function"]["parameters"]["properties"]) == [
        "query",
        "limit",
    ]
