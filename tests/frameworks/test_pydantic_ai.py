from typing import Annotated

import pytest
from pydantic import AfterValidator, SecretStr

from contract.support import png
from toolcast import DefinitionError, Image, Toolset, tool
from toolcast.dialects import OPENAI_STRICT
from toolcast_adapters.testing import Values, installed_targets, play

pytest.importorskip("pydantic_ai")
import pydantic_ai as ai
from pydantic_ai.capabilities import AbstractCapability, HandleDeferredToolCalls, Hooks
from pydantic_ai.models.function import FunctionModel

from toolcast_adapters import pydantic_ai

DEFERRING = [str, ai.DeferredToolRequests]


def model(*calls, seen=None):
    """Makes these calls in its first turn, and then says what it was shown."""

    def respond(messages, info):
        if seen is not None:
            seen.extend(info.function_tools)
        if len(messages) == 1 and calls:
            return ai.ModelResponse([ai.ToolCallPart(*call, f"c{at}") for at, call in enumerate(calls)])
        return ai.ModelResponse([ai.TextPart("|".join(str(part.content) for part in messages[-1].parts))])

    return FunctionModel(respond)


@pytest.fixture
def agent(pay):
    return lambda **settings: ai.Agent(
        model(("pay", {"amount": 5})), tools=pydantic_ai.export([pay]), **settings
    )


def test_a_dialect_gives_its_schema_and_reads_it():
    def count(stock: dict[str, int], limit: int = 3) -> int:
        return sum(stock.values()) + limit

    run = play("pydantic_ai", [count], [("count", Values(stock={"a": 2}))], dialect=OPENAI_STRICT)
    assert run.tools["count"].schema == tool(count).in_dialect(OPENAI_STRICT).input_schema
    assert run.results[0].text == "5"
    assert [pydantic_ai.export([count], dialect=d)[0].strict for d in (OPENAI_STRICT, None)] == [True, None]


def test_toolset_carries_its_name_settings_and_hints():
    @tool(read_only=True, idempotent=False)
    def who(ctx: dict) -> str:
        return ctx["user"]

    seen = []
    native = pydantic_ai.toolset(Toolset([who], name="desk"), deps={"user": "ann"})
    result = ai.Agent(model(("x_who", {}), seen=seen), toolsets=[native.prefixed("x")]).run_sync("go")
    assert (native.id, result.output) == ("desk", "ann")
    assert (seen[0].annotations.read_only, seen[0].annotations.idempotent) == (True, False)


def test_progress_with_nobody_listening_is_harmless(caplog):
    def scan(ctx) -> str:
        ctx.progress(1)
        return "scanned"

    assert ai.Agent(model(("scan", {})), tools=pydantic_ai.export([scan])).run_sync("go").output == "scanned"
    assert caplog.text == ""


def test_a_deferred_tool_is_left_to_tool_search(pay):
    run = play("pydantic_ai", [pay, tool(pay, name="rare", deferred=True)], [])
    assert list(run.tools) == ["pay"]


@pytest.mark.parametrize(
    ("of_agent", "of_run", "defers"),
    [(str, None, False), (DEFERRING, None, True), (str, DEFERRING, True), (DEFERRING, str, False)],
)
def test_a_call_is_deferred_only_if_this_run_can_end_with_it(agent, paid, of_agent, of_run, defers):
    output = agent(output_type=of_agent).run_sync("go", output_type=of_run).output
    assert isinstance(output, ai.DeferredToolRequests) if defers else "no way to ask" in output
    assert paid == []


VERDICTS = [
    (True, "paid 5"),
    (ai.ToolApproved(override_args={"amount": 2}), "paid 2"),
    (ai.ToolApproved(override_args={"amount": "x"}), "Invalid arguments"),
    (ai.ToolDenied("Too much."), "Too much."),
]


@pytest.mark.parametrize(("verdict", "shown"), VERDICTS)
@pytest.mark.parametrize("way", ["resume", "handler", "hook"])
def test_each_way_to_answer_runs_what_was_approved(agent, paid, way, verdict, shown):
    asked = []

    def answer(ctx, requests):
        asked.extend(call.args for call in requests.approvals)
        return ai.DeferredToolResults(approvals={"c0": verdict})

    if way == "resume":
        paused = (runner := agent(output_type=DEFERRING)).run_sync("go")
        result = runner.run_sync(
            message_history=paused.all_messages(), deferred_tool_results=answer(None, paused.output)
        )
    else:
        capability = (
            HandleDeferredToolCalls(answer) if way == "handler" else Hooks(deferred_tool_calls=answer)
        )
        result = agent().run_sync("go", capabilities=[capability])
    assert asked == [{"amount": 5}]
    assert shown in result.output
    assert [f"paid {amount}" for amount in paid] == [shown] * shown.startswith("paid")


def test_hooks_that_do_not_answer_are_no_way_to_ask(agent):
    assert "no way to ask" in agent(capabilities=[Hooks()]).run_sync("go").output


def test_a_gated_tool_handed_straight_to_an_agent_does_not_run(pay, paid):
    with pytest.raises(DefinitionError, match="needs approval"):
        ai.Agent(model(("pay", {"amount": 5})), tools=[pay]).run_sync("go")
    assert paid == []


def test_control_flow_passes_through_at_home():
    def picky(ctx: ai.RunContext[None]) -> str:
        raise ai.ModelRetry(f"Attempt {ctx.retry} is no good.")

    def later() -> str:
        raise ai.CallDeferred

    tools = pydantic_ai.export([picky, later])
    retried = ai.Agent(model(("picky", {})), tools=tools).run_sync("go")
    assert retried.all_messages()[2].parts[0].outcome == "retried"
    deferred = ai.Agent(model(("later", {})), tools=tools, output_type=DEFERRING).run_sync("go")
    assert [call.tool_name for call in deferred.output.calls] == ["later"]


@pytest.mark.parametrize("target", installed_targets())
def test_model_retry_and_tool_failed_are_messages_for_the_model_everywhere(target):
    def picky(retry: bool) -> str:
        raise (ai.ModelRetry if retry else ai.ToolFailed)("Use a full name.")

    run = play(target, [picky], [("picky", {"retry": True}), ("picky", {"retry": False})])
    assert all(
        shown.text.startswith("Use a full name.") and shown.is_error is not False for shown in run.results
    )


def test_adopt_refuses_a_prepare_hook():
    with pytest.raises(DefinitionError, match="prepare hook"):
        pydantic_ai.adopt(ai.Tool(lambda: 1, name="one", prepare=lambda ctx, definition: definition))


@pytest.mark.parametrize("target", installed_targets())
def test_an_adopted_args_validator_still_refuses_and_asks(target, paid):
    def check(ctx, amount):
        if amount < 0:
            raise ai.ModelRetry("No negative amounts.")
        if amount > 20 and not ctx.tool_call_approved:
            raise ai.ApprovalRequired

    def pay(amount: int) -> str:
        paid.append(amount)
        return "paid"

    asked = []

    def approve(call):
        asked.append(call.arguments["amount"])
        return call.arguments["amount"] == 30

    adopted = pydantic_ai.adopt(ai.Tool(pay, args_validator=check))
    run = play(target, [adopted], [("pay", {"amount": n}) for n in (-1, 5, 30, 40)], approve=approve)
    assert "No negative amounts." in run.results[0].text
    assert (asked, paid) == ([30, 40], [5, 30])


def test_an_adopted_validator_that_changes_its_mind_does_not_approve_itself(paid):
    needs_approval = iter([False, True])

    def check(ctx):
        if not ctx.tool_call_approved and next(needs_approval):
            raise ai.ApprovalRequired

    adopted = pydantic_ai.adopt(ai.Tool(lambda: paid.append(1), name="pay", args_validator=check))
    assert (adopted.invoke_sync().is_error, paid) == (True, [])


def test_an_adopted_body_that_asks_for_approval_is_deferred_at_home_and_stopped_away(paid):
    def pay(ctx: ai.RunContext[None]) -> str:
        if not ctx.tool_call_approved:
            raise ai.ApprovalRequired
        paid.append(1)
        return "paid"

    adopted = pydantic_ai.adopt(ai.Tool(pay))
    assert ("approval" in adopted.invoke_sync().text, paid) == (True, [])
    assert (
        play("pydantic_ai", [adopted], [("pay", {})], user=lambda name: True, deps={}).results[0].text
        == "paid"
    )


def test_an_adopted_tool_return_shows_its_content_and_not_its_metadata():
    def report():
        return ai.ToolReturn({"rows": 2}, content="See the appendix.", metadata={"secret": 1})

    assert pydantic_ai.adopt(ai.Tool(report)).invoke_sync().text == '{"rows":2}\nSee the appendix.'


@pytest.mark.parametrize("name", ["unheard_of", "hidden"])
def test_repeated_unknown_or_disabled_names_use_the_agents_retries(name):
    def insist(messages, info):
        return ai.ModelResponse([ai.ToolCallPart(name, {}) if len(messages) < 8 else ai.TextPart("Done.")])

    tools = [pydantic_ai.toolset([tool(lambda: 1, name="hidden", enabled=lambda deps: False)])]
    with pytest.raises(ai.UnexpectedModelBehavior, match="max retries"):
        ai.Agent(FunctionModel(insist), toolsets=tools).run_sync("Go.")
    assert ai.Agent(FunctionModel(insist), toolsets=tools, retries=5).run_sync("Go.").output == "Done."


def test_progress_arrives_from_inside_a_capability():
    def scan(ctx) -> str:
        ctx.progress(1, 2)
        return "scanned"

    class Scanning(AbstractCapability):
        def get_toolset(self):
            return pydantic_ai.toolset([scan])

    heard = []

    async def listen(ctx, events):
        heard.extend([e async for e in events if isinstance(e, pydantic_ai.ToolProgress)])

    ai.Agent("test", capabilities=[Scanning()]).run_sync("go", event_stream_handler=listen)
    assert [(event.done, event.total, event.tool_name) for event in heard] == [(1, 2, "scan")]


def test_approval_works_with_the_context_of_a_temporal_activity(pay, paid):
    pytest.importorskip("temporalio")
    from pydantic_ai.durable_exec.temporal import TemporalRunContext

    class InActivity(ai.WrapperToolset):
        async def call_tool(self, name, arguments, ctx, native):
            sent = TemporalRunContext.serialize_run_context(ctx)
            restored = TemporalRunContext.deserialize_run_context(sent, ctx.deps)
            return await self.wrapped.call_tool(name, arguments, restored, native)

    toolsets = [InActivity(pydantic_ai.toolset([pay]))]
    agent = ai.Agent(model(("pay", {"amount": 5})), toolsets=toolsets, output_type=DEFERRING)
    paused = agent.run_sync("go")
    answers = paused.output.build_results(approve_all=True, metadata=paused.output.metadata)
    assert paid == []
    assert (
        agent.run_sync(message_history=paused.all_messages(), deferred_tool_results=answers).output
        == "paid 5"
    )


@pytest.mark.parametrize(
    ("rate", "verdict", "runs"),
    [(1, True, [5]), (100, True, []), (1, ai.ToolApproved(override_args={"amount": 2}), [2])],
)
@pytest.mark.parametrize("kept", ["history", "metadata"])
def test_an_approval_covers_only_the_values_shown_in_any_process(rate, verdict, runs, kept, paid):
    def agent_at(rate):
        @tool(approval=True)
        def pay(amount: Annotated[int, AfterValidator(lambda n: n * rate)]) -> None:
            paid.append(amount)

        return ai.Agent(model(("pay", {"amount": 5})), tools=pydantic_ai.export([pay]), output_type=DEFERRING)

    paused = agent_at(1).run_sync("go")
    history = ai.ModelMessagesTypeAdapter.validate_json(paused.all_messages_json())
    answers = ai.DeferredToolResults(approvals={"c0": verdict})
    if kept == "metadata":
        history[-1].metadata, answers.metadata = None, paused.output.metadata
    agent_at(rate).run_sync(message_history=history, deferred_tool_results=answers)
    assert paid == runs


def test_what_a_person_is_shown_holds_no_secret_and_an_edit_keeps_it(paid):
    @tool(approval=True)
    def pay(amount: int, pin: SecretStr) -> None:
        paid.append((amount, pin.get_secret_value()))

    def lower(ctx, requests):
        assert "hunter2" not in repr(requests)
        edited = ai.ToolApproved(override_args={**requests.approvals[0].args, "amount": 1})
        return ai.DeferredToolResults(approvals={"c0": edited})

    agent = ai.Agent(model(("pay", {"amount": "5", "pin": "hunter2"})), tools=pydantic_ai.export([pay]))
    about = agent.run_sync("go", output_type=DEFERRING).output.metadata["c0"]
    assert (about["tool"], about["arguments"]["amount"], "hunter2" in repr(about)) == ("pay", 5, False)
    agent.run_sync("go", capabilities=[Hooks(deferred_tool_calls=lower)])
    assert paid == [(1, "hunter2")]


def test_a_denial_is_seen_under_a_prefix(pay):
    seen = []
    toolsets = [pydantic_ai.toolset(Toolset([pay], observe=seen.append)).prefixed("shop")]
    agent = ai.Agent(model(("shop_pay", {"amount": 5})), toolsets=toolsets, output_type=DEFERRING)
    paused = agent.run_sync("go")
    answers = paused.output.build_results(approvals={"c0": False})
    agent.run_sync(message_history=paused.all_messages(), deferred_tool_results=answers)
    assert [(each.name, each.status) for each in seen] == [("pay", "refused")]


def answering(part, **of_response):
    def respond(messages, info):
        return (
            ai.ModelResponse([part], **of_response)
            if len(messages) == 1
            else ai.ModelResponse([ai.TextPart("Done.")])
        )

    return FunctionModel(respond)


@pytest.mark.parametrize(
    ("arguments", "reason", "namespace", "runs"),
    [
        ({"days": 3}, "length", None, []),
        ("", "length", None, []),
        ('{"days": 3', "length", None, []),
        (None, "error", None, []),
        ('{"days": 365}', "length", None, [365]),
        ({"days": 1}, "tool_call", "crm", []),
        ({"days": 1}, "tool_call", "purge", [1]),
    ],
)
def test_only_a_finished_call_that_was_meant_for_us_runs(arguments, reason, namespace, runs, paid):
    def purge(days: int = 0) -> None:
        paid.append(days)

    part = ai.ToolCallPart(
        "purge", arguments, provider_name="openai", provider_details={"namespace": namespace}
    )
    ai.Agent(answering(part, finish_reason=reason), tools=pydantic_ai.export([purge])).run_sync("go")
    assert paid == runs


@pytest.mark.parametrize(("provider", "arrives"), [("anthropic", False), ("my-own", True)])
def test_an_image_past_the_providers_limit_is_left_out(provider, arrives):
    def shot():
        return Image(png(8) + bytes(12_000_000), "image/png")

    agent = ai.Agent(
        answering(ai.ToolCallPart("shot"), provider_name=provider), tools=pydantic_ai.export([shot])
    )
    content = agent.run_sync("go").all_messages()[2].parts[0].content
    assert isinstance(content[0], ai.BinaryContent) if arrives else "Left out" in content
