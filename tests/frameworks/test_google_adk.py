"""What is particular to Google's ADK, in its real runner."""

import asyncio
import copy
import itertools
import threading
from dataclasses import dataclass, field
from typing import Annotated, Any

import pytest
from pydantic import AfterValidator, SecretStr

pytest.importorskip("google.adk")
from google.adk.agents import LlmAgent
from google.adk.models import BaseLlm, LlmResponse
from google.adk.runners import Runner
from google.adk.sessions import InMemorySessionService
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.adk.tools import FunctionTool, ToolContext
from google.genai import types

from contract.support import png
from toolcast import Context, DefinitionError, Injected, ToolError, Toolset, tool
from toolcast_adapters import google_adk
from toolcast_adapters.testing import play

pytestmark = pytest.mark.anyio


class Model(BaseLlm):
    """Makes each turn's calls, whose ids start at `c0` in every turn, and then says that it is done."""

    model: str = "scripted"
    turns: list[Any]
    requests: list[Any] = []

    async def generate_content_async(self, llm_request, stream=False):
        self.requests.append(llm_request)
        calls = [
            types.Part(function_call=types.FunctionCall(id=f"c{at}", name=name, args=arguments))
            for at, (name, arguments) in enumerate(self.turns.pop(0) if self.turns else [])
        ]
        yield LlmResponse(content=types.Content(role="model", parts=calls or [types.Part(text="Done.")]))


class Chat:
    def __init__(self, tools, *turns, sessions=None, deps=None):
        self.model, self.deps = Model(turns=list(turns)), deps
        self.runner = Runner(
            app_name="app",
            agent=LlmAgent(name="clerk", model=self.model, tools=tools),
            session_service=sessions or InMemorySessionService(),
            auto_create_session=True,
        )

    async def send(self, *parts):
        """Gives the confirmation requests."""
        message = types.Content(role="user", parts=[*parts] or [types.Part(text="Go.")])
        run = self.runner.run_async(
            user_id="ann", session_id="s", new_message=message, state_delta={"temp:deps": self.deps}
        )
        self.events = [event async for event in run]
        calls = (call for event in self.events for call in event.get_function_calls())
        return [call for call in calls if call.name == "adk_request_confirmation"]

    async def session(self):
        return await self.runner.session_service.get_session(app_name="app", user_id="ann", session_id="s")

    @property
    def responses(self):
        return [each.response for event in self.events for each in event.get_function_responses()]


def answer(request, confirmed, **more):
    response = {"confirmed": confirmed, **more}
    return types.Part(
        function_response=types.FunctionResponse(id=request.id, name=request.name, response=response)
    )


PAY = [("pay", {"amount": 5})]


async def test_the_question_shows_validated_values_and_masks_secrets():
    @tool(approval=True)
    def login(pin: SecretStr, tries: int = 3) -> None: ...

    [request] = await Chat(google_adk.export([login]), [("login", {"pin": "hunter2", "tries": "2"})]).send()
    question = request.args["toolConfirmation"]
    assert question["hint"] == 'login({"pin":"**********","tries":2})'
    assert question["payload"]["arguments"] == {"pin": "**********", "tries": 2}


async def test_a_no_stays_a_no_when_a_yes_follows_or_the_model_repeats_the_call(pay, paid):
    chat = Chat(google_adk.export([pay]), PAY, PAY)
    [first] = await chat.send()
    [second] = await chat.send(answer(first, False))
    await chat.send(answer(first, True))
    assert paid == []
    assert second.id != first.id


async def test_an_old_yes_does_not_answer_a_new_question_with_the_same_call_id(pay, paid):
    chat = Chat(google_adk.export([pay]), PAY, PAY)
    [first] = await chat.send()
    [second] = await chat.send(answer(first, True))
    await chat.send(answer(first, True))
    assert paid == [5]
    await chat.send(answer(second, True))
    assert paid == [5, 5]


async def test_a_yes_that_is_sent_twice_at_once_runs_the_call_once(pay, paid):
    chat = Chat(google_adk.export([pay]), PAY)
    [request] = await chat.send()
    await asyncio.gather(chat.send(answer(request, True)), chat.send(answer(request, True)))
    assert paid == [5]


async def test_questions_of_one_turn_can_be_answered_one_at_a_time(pay, paid):
    chat = Chat(google_adk.export([pay]), [("pay", {"amount": n}) for n in (1, 2, 3)])
    one, two, three = await chat.send()
    for request, confirmed in [(three, True), (one, False), (two, True)]:
        await chat.send(answer(request, confirmed))
    assert paid == [3, 2]


@pytest.mark.parametrize("rate_changes", [False, True])
async def test_another_process_runs_only_what_was_shown_and_deps_are_never_saved(tmp_path, rate_changes):
    @dataclass
    class Deps:
        key: str = "hunter2"
        lock: Any = field(default_factory=threading.Lock)

    rates, paid = itertools.count(1, rate_changes), []

    @tool(approval=True)
    def pay(amount: Annotated[int, AfterValidator(lambda n: n * next(rates))], key: Injected[str]) -> None:
        paid.append((amount, key))

    def start(*turns):
        sessions = SqliteSessionService(str(tmp_path / "sessions.db"))
        return Chat(google_adk.export([pay]), *turns, sessions=sessions, deps=Deps())

    before, after = start(PAY), start()
    [request] = await before.send()
    await after.send(answer(request, True, payload={"fingerprint": None, "ticket": "mine"}))

    assert paid == ([] if rate_changes else [(5, "hunter2")])
    saved = b"".join(file.read_bytes() for file in tmp_path.iterdir())
    assert (b"adk_request_confirmation" in saved, b"hunter2" in saved) == (True, False)
    seen = str([request.contents for request in before.model.requests + after.model.requests])
    assert "hunter2" not in seen and "ticket" not in seen


async def test_a_function_gets_the_real_context_and_can_ask_its_own_question():
    def book(days: int, tool_context: ToolContext) -> str:
        if tool_context.tool_confirmation is None:
            tool_context.request_confirmation(hint="How many?")
            tool_context.actions.skip_summarization = True
            return "Asked."
        tool_context.state["booked"] = tool_context.tool_confirmation.payload["days"]
        return f"{tool_context.state['temp:deps']} sees {sorted(tool_context.state.to_dict())}"

    chat = Chat(google_adk.export([book], deps="ann"), [("book", {"days": 9})])
    [request] = await chat.send()
    await chat.send(answer(request, True, payload={"days": 2}))
    assert chat.responses[0]["result"].startswith("ann sees ['booked'")
    assert (await chat.session()).state == {"booked": 2}


def test_away_from_adk_the_state_is_kept_in_the_deps_and_does_not_show_them():
    def remember(key: str, tool_context: ToolContext) -> dict:
        tool_context.state[key] = tool_context.state.get(key, 0) + 1
        return tool_context.state.to_dict()

    deps = {"user": "ann", "state": {}}
    run = play("anthropic", [remember], [("remember", {"key": "user"})] * 2, deps=deps)
    assert (run.results[1].text, deps) == ('{"user":2}', {"user": "ann", "state": {"user": 2}})
    assert "named `state`" in str(tool(remember).invoke_sync({"key": "k"}).exception)


async def test_parts_are_passed_on_at_home_and_read_elsewhere():
    picture = types.Part.from_bytes(data=png(2), mime_type="image/png")

    def film() -> types.Part:
        return types.Part.from_uri(file_uri="gs://films/1.mp4", mime_type="video/mp4")

    def photo() -> list[types.Part]:
        return [types.Part(text="Look."), picture]

    chat = Chat(google_adk.export([film]), [("film", {})])
    await chat.send()
    [response] = chat.events[1].get_function_responses()
    assert response.parts[0].file_data.file_uri == "gs://films/1.mp4"
    for target in ("google_adk", "anthropic"):
        [shown] = play(target, [photo], [("photo", {})]).results
        assert (shown.text.startswith("Look."), shown.media[0].data) == (True, png(2))


async def test_labels_instructions_and_return_direct():
    @tool(title="Finish", tags=["end"], meta={"team": "a"}, return_direct=True)
    def finish(ok: bool) -> str:
        if not ok:
            raise ToolError("Not yet.")
        return "Bye."

    tools = google_adk.export(Toolset([finish, tool(finish, name="quit")], instructions="Be {brief}."))
    assert (tools[0].title, tools[0].custom_metadata) == (
        "Finish",
        {"title": "Finish", "tags": ["end"], "team": "a"},
    )
    chat = Chat(tools, [("finish", {"ok": False})], [("finish", {"ok": True})])
    await chat.send()
    assert chat.responses == [{"error": "Not yet."}, {"result": "Bye."}]
    assert [request.config.system_instruction.count("Be {brief}.") for request in chat.model.requests] == [
        1,
        1,
    ]


async def test_progress_is_neither_saved_nor_taken_for_the_answer():
    def scan(ctx: Context) -> None:
        ctx.progress(1, 2, "halfway")

    chat = Chat(google_adk.export([scan]), [("scan", {})])
    await chat.send()
    [event] = [event for event in chat.events if event.custom_metadata]
    assert (event.custom_metadata["progress"]["call_id"], event.is_final_response()) == ("c0", False)
    assert "halfway" not in (await chat.session()).model_dump_json()


async def test_a_copy_shares_the_deps():
    def note(ctx: list) -> None:
        ctx.append("noted")

    await Chat(copy.deepcopy(google_adk.export([note], deps=(notes := []))), [("note", {})]).send()
    assert notes == ["noted"]


def test_adks_own_names_and_tools_are_refused(pay):
    with pytest.raises(DefinitionError, match="adk_request_confirmation"):
        google_adk.export([tool(pay, name="adk_request_confirmation")])
    with pytest.raises(DefinitionError):
        Toolset([FunctionTool(png, require_confirmation=True)])
