"""The SDK's real models, over an HTTP transport that answers from a script."""

import asyncio
import contextvars
import copy
import importlib
import json
from decimal import Decimal
from typing import Annotated

import pytest
from pydantic import AfterValidator, BaseModel

from contract.support import png
from toolcast import DefinitionError, Image, Toolset, tool
from toolcast.dialects import LOCAL, OPENAI_STRICT

pytest.importorskip("agents")
import agents
import openai
from agents.strict_schema import ensure_strict_json_schema

from toolcast_adapters import openai_agents

pytestmark = pytest.mark.anyio
http = importlib.import_module(openai.DefaultAsyncHttpxClient.__mro__[1].__module__.partition(".")[0])


class Api:
    """Makes one of `calls`, each `(name, arguments)` or with a namespace and a status too, in each turn."""

    def __init__(self, *calls):
        self.calls, self.requests = list(calls), []
        transport = http.AsyncClient(transport=http.MockTransport(self.answer))
        self.client = openai.AsyncOpenAI(api_key="dummy", base_url="http://127.0.0.1", http_client=transport)

    def answer(self, request):
        self.requests.append(json.loads(request.content))
        call_id = f"call_{len(self.requests)}"
        call = (
            dict(zip(("name", "arguments", "namespace", "status"), self.calls.pop(0), strict=False))
            if self.calls
            else None
        )
        if request.url.path.endswith("completions"):
            said = (
                {"tool_calls": [{"id": call_id, "type": "function", "function": call}]}
                if call
                else {"content": "Done."}
            )
            choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", **said}}
            return http.Response(200, json={"id": call_id, "choices": [choice]})
        text = {"type": "output_text", "text": "Done.", "annotations": []}
        done = {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": [text]}
        item = {"type": "function_call", "call_id": call_id, **call} if call else done
        return http.Response(200, json={"id": call_id, "status": "completed", "output": [item]})

    def agent(self, tools, model=agents.OpenAIResponsesModel):
        return agents.Agent("a", tools=tools, model=model("m", self.client))

    @property
    def outputs(self):
        return [item["output"] for item in self.requests[-1]["input"] if "output" in item]


@pytest.fixture
def pay(paid):
    @tool(approval=True)
    def pay(amount: int = 0) -> str:
        paid.append(amount)
        return "paid"

    return pay


async def resume(agent, result, **how):
    state = result.to_state()
    (request,) = result.interruptions
    state.approve(request, **how)
    return await agents.Runner.run(agent, state)


class Node(BaseModel):
    label: str = "x"
    children: list["Node"] = []


async def test_strict_schemas_go_out_as_the_dialect_wrote_them():
    def plan(root: Node, tags: dict[str, int], price: Decimal, limit: int = 5, note: str | None = None): ...

    api, schema = Api(), tool(plan).in_dialect(OPENAI_STRICT).input_schema
    natives = openai_agents.export([plan])
    await agents.Runner.run(
        api.agent([*natives, *openai_agents.export([tool(plan, name="loose")], strict=False)]), "go"
    )

    strict, loose = api.requests[0]["tools"]
    assert (strict["strict"], strict["parameters"]) == (True, schema)
    assert (loose["strict"], loose["parameters"]) == (False, tool(plan).input_schema)
    assert (
        copy.copy(natives[0]).params_json_schema == ensure_strict_json_schema(copy.deepcopy(schema)) == schema
    )


async def test_a_dialect_goes_out_in_place_of_the_strict_one():
    def plan(root: Node): ...

    api = Api()
    await agents.Runner.run(api.agent(openai_agents.export([plan], dialect=LOCAL)), "go")
    [sent] = api.requests[0]["tools"]
    assert (sent["strict"], sent["parameters"]) == (False, tool(plan).in_dialect(LOCAL).input_schema)


async def test_an_approval_survives_a_saved_state_and_covers_one_call(pay, paid):
    api = Api(("pay", '{"amount": 1}'), ("pay", '{"amount": 1}'))
    agent = api.agent(openai_agents.export([pay]))
    paused = await agents.Runner.run(agent, "go")
    assert paid == []

    state = await agents.RunState.from_string(agent, paused.to_state().to_string())
    state.approve(state.get_interruptions()[0])
    assert len((await agents.Runner.run(agent, state)).interruptions) == 1
    assert paid == [1]


async def test_always_approve_covers_later_calls_of_that_tool_only(pay, paid):
    api = Api(("pay", '{"amount": 1}'), ("pay", '{"amount": 2}'), ("other", '{"amount": 3}'))
    agent = api.agent(openai_agents.export([pay, tool(pay, name="other")]))
    result = await resume(agent, await agents.Runner.run(agent, "go"), always_approve=True)
    assert (paid, [request.name for request in result.interruptions]) == ([1, 2], ["other"])


@pytest.mark.parametrize("always", [False, True])
@pytest.mark.parametrize("namespace", ["pay", "billing"])
async def test_deferred_and_namespaced_tools_can_be_approved(namespace, always, pay, paid):
    natives = openai_agents.export([tool(pay, deferred=True)])
    if namespace == "billing":
        natives = agents.tool_namespace(name="billing", description="Money.", tools=natives)
    api = Api(("pay", '{"amount": 1}', namespace))
    agent = api.agent([*natives, agents.ToolSearchTool()])
    await resume(agent, await agents.Runner.run(agent, "go"), always_approve=always)

    sent = api.requests[0]["tools"][0]
    assert sent.get("tools", [sent])[0]["defer_loading"] is True
    assert (paid, api.outputs) == ([1], ["paid"])


async def test_switching_needs_approval_off_does_not_skip_the_gate(pay, paid):
    (native,) = openai_agents.export([pay])
    native.needs_approval = False
    api = Api(("pay", "{}"))
    await agents.Runner.run(api.agent([native]), "go")
    assert (paid, "did not run" in api.outputs[0]) == ([], True)


async def test_unparseable_arguments_never_run_even_if_someone_approves_them(pay, paid):
    api = Api(("pay", '{"amount": 1'))
    agent = api.agent(openai_agents.export([pay]))
    await resume(agent, await agents.Runner.run(agent, "go"))
    assert (paid, "Invalid arguments" in api.outputs[0]) == ([], True)


async def test_run_config_spares_the_user_that_question_and_survives_an_unknown_tool(pay):
    with pytest.raises(agents.ModelBehaviorError):
        await agents.Runner.run(Api(("pya", "{}")).agent(openai_agents.export([pay])), "go")

    mine = agents.RunConfig(
        workflow_name="mine", tool_execution=agents.ToolExecutionConfig(max_function_tool_concurrency=3)
    )
    config = openai_agents.run_config(mine)
    api = Api(("pya", "{}"), ("pay", '{"amount": 1'))
    result = await agents.Runner.run(api.agent(openai_agents.export([pay])), "go", run_config=config)
    assert result.final_output == "Done."
    assert (config.workflow_name, config.tool_execution.max_function_tool_concurrency) == ("mine", 3)
    assert mine.tool_not_found_behavior == "raise_error"


@pytest.mark.parametrize("named", [False, True])
async def test_chat_completions_is_told_what_media_was_left_out(named):
    def chart():
        return ["Sales.", Image(png(8), "image/png")]

    api = Api(("chart", "{}"))
    agent = api.agent(openai_agents.export([chart]), agents.OpenAIChatCompletionsModel)
    config = agents.RunConfig(
        model_provider=agents.OpenAIProvider(openai_client=api.client, use_responses=False)
    )
    await agents.Runner.run(agent.clone(model="m") if named else agent, "go", run_config=config)
    assert api.requests[-1]["messages"][-1]["content"].startswith("Sales.\n[Left out: image")


async def test_the_real_context_arrives_at_home():
    def who(ctx: agents.RunContextWrapper[dict]) -> str:
        return f"{ctx.context['user']} {ctx.usage.requests} {ctx.agent.name}"

    for settings, user in [({}, "ann"), ({"deps": {"user": "bob"}}, "bob")]:
        api = Api(("who", "{}"))
        await agents.Runner.run(
            api.agent(openai_agents.export([who], **settings)), "go", context={"user": "ann"}
        )
        assert api.outputs[0].split()[::2] == [user, "a"]


async def test_a_gated_tool_handed_to_function_tool_does_not_run(pay, paid):
    api = Api(("pay", '{"amount": 1}'))
    try:
        await agents.Runner.run(api.agent([agents.function_tool(pay)]), "go")
    except agents.UserError:
        assert api.requests == []
    assert paid == []


async def test_adopt_refuses_what_it_cannot_carry():
    def lookup(order: str) -> str: ...

    async def later(ctx, agent):
        return True

    check = agents.tool_input_guardrail(lambda data: agents.ToolGuardrailFunctionOutput.allow())
    for native in (
        agents.function_tool(lookup, tool_input_guardrails=[check]),
        agents.function_tool(
            lookup, tool_output_guardrails=[agents.tool_output_guardrail(check.guardrail_function)]
        ),
        agents.function_tool(lookup, is_enabled=later),
        agents.WebSearchTool(),
    ):
        with pytest.raises(DefinitionError):
            openai_agents.adopt(native)


async def test_an_adopted_rule_switch_and_timeout_come_along():
    async def large(ctx, arguments, call_id):
        return arguments.get("amount", 0) > ctx.context["limit"]

    @agents.function_tool(
        needs_approval=large, is_enabled=lambda ctx, agent: ctx.context["limit"], timeout=9, strict_mode=False
    )
    async def pay(amount: int = 500) -> str:
        return "paid"

    adopted = openai_agents.adopt(pay)
    results = [
        await adopted.invoke({"amount": n}, deps={"limit": limit}) for n, limit in [(5, 9), ("50", 9), (0, 0)]
    ]
    assert [result.is_error for result in results] == [False, True, True]
    assert adopted.timeout == 9
    if hasattr(
        pay.on_invoke_tool, "prepare_arguments"
    ):  # These releases ask when the rule cannot see a default.
        assert "needs approval" in (await adopted.invoke({}, deps={"limit": 9})).text


async def test_what_a_strict_schema_made_required_is_optional_again():
    @agents.function_tool(needs_approval=lambda ctx, arguments, call_id: arguments["limit"] > 50)
    def search(query: str, limit: int = 10, topic: str | None = None) -> str:
        return f"{query} {limit} {topic}"

    adopted = openai_agents.adopt(search)
    assert adopted.input_schema["required"] == ["query"]
    assert (await adopted.invoke({"query": "tea"})).text == "tea 10 None"


async def test_an_adopted_tool_gets_a_whole_tool_context_away_from_home():
    @agents.function_tool
    def count(ctx: agents.RunContextWrapper[dict]) -> str:
        ctx.usage.requests += 1
        return f"{ctx.context['user']} {ctx.tool_name} {ctx.usage.requests}"

    adopted = openai_agents.adopt(count)
    assert [(await adopted.invoke(deps={"user": "ann"})).text for _ in range(2)] == ["ann count 1"] * 2


async def test_adopted_outputs_keep_their_meaning():
    class Ticket:
        def __str__(self):
            return "ticket 7"

    outputs = [
        (Ticket(), "ticket 7"),
        (Node(), '{"label":"x","children":[]}'),
        ({"type": "text", "text": "hi"}, "hi"),
        ({"type": "text", "text": "hi", "id": 1}, '{"type":"text","text":"hi","id":1}'),
        (agents.ToolOutputImage(image_url="https://example.com/a.png"), "[image: https://example.com/a.png]"),
        (
            agents.ToolOutputFileContent(file_data="JVBERg==", filename="a.pdf"),
            "[file a.pdf (application/pdf, 4 bytes)]",
        ),
    ]

    @agents.function_tool
    async def give(at: int):
        return outputs[at][0]

    adopted = openai_agents.adopt(give)
    assert [(await adopted.invoke({"at": at})).text for at in range(len(outputs))] == [
        text for _, text in outputs
    ]


@pytest.mark.parametrize("message", [None, "Too much."])
@pytest.mark.parametrize("configured", [False, True])
async def test_observers_see_a_rejection_once(message, configured, pay):
    seen, api = [], Api(("pay", '{"amount": 1}'))
    agent = api.agent(openai_agents.export(Toolset([pay], observe=seen.append)))
    config = openai_agents.run_config() if configured else None
    state = (await agents.Runner.run(agent, "go", run_config=config)).to_state()
    state.reject(state.get_interruptions()[0], rejection_message=message)
    await agents.Runner.run(agent, state, run_config=config)
    assert [(each.status, each.call.arguments["amount"]) for each in seen] == [("refused", 1)]


async def test_a_rejection_holds_and_is_seen_in_another_process(pay, paid):
    seen, api = [], Api(("pay", '{"amount": 1}'))
    mine = agents.RunConfig(tool_error_formatter=lambda error: "My own words.")
    config = openai_agents.run_config(openai_agents.run_config(mine))
    saved = (await agents.Runner.run(api.agent(openai_agents.export([pay])), "go")).to_state().to_string()

    changed = Toolset([tool(pay, approval=lambda call: False)], observe=seen.append)
    agent = api.agent(openai_agents.export(changed))
    state = await agents.RunState.from_string(agent, saved)
    state.reject(state.get_interruptions()[0])
    await agents.Runner.run(agent, state, run_config=config)
    assert (paid, [each.status for each in seen], api.outputs) == ([], ["refused"], ["My own words."])


@pytest.mark.parametrize("call", [("pay", "{}", "crm"), ("pay", "", None, "incomplete")])
async def test_a_foreign_or_unfinished_call_does_not_run(call, pay, paid):
    api = Api(call)
    agent = api.agent(openai_agents.export([tool(pay, approval=False)]))
    await agents.Runner.run(agent, "go", run_config=openai_agents.run_config())
    assert (paid, len(api.outputs)) == ([], 1)


@pytest.mark.parametrize("searched", [False, True])
async def test_a_return_direct_answer_ends_the_run_and_its_error_does_not(searched, pay):
    tools = Toolset([tool(pay, approval=False, return_direct=True)])
    calls = [("pay", json.dumps({"amount": amount})) for amount in ("x", 1, 2)]
    if searched:
        tools = tools.searchable()
        calls = [("call_tool", json.dumps({"name": name, "arguments": text})) for name, text in calls]
    api = Api(*calls)
    agent = api.agent(openai_agents.export(tools)).clone(
        tool_use_behavior=openai_agents.stop_at_return_direct
    )
    result = await agents.Runner.run(agent, "go")
    assert (result.final_output, type(result.final_output), len(api.requests)) == ("paid", str, 2)


async def test_a_result_stays_within_the_providers_limit():
    def dump() -> str:
        return "row\n" * 3_000_000

    api = Api(("dump", "{}"))
    await agents.Runner.run(api.agent(openai_agents.export([dump])), "go")
    assert 10_000_000 < len(api.outputs[0]) <= 10_485_760


async def test_an_adopted_sync_function_runs_outside_any_loop_with_the_callers_variables():
    user = contextvars.ContextVar("user")

    @agents.function_tool(failure_error_function=None)
    def who(fail: bool) -> str:
        if fail:
            next(iter(()))
        return asyncio.run(asyncio.sleep(0, user.get()))

    adopted = openai_agents.adopt(who)
    for name in ("ann", "bob"):
        user.set(name)
        assert (await adopted.invoke({"fail": True})).is_error
        assert (
            (await adopted.invoke({"fail": False})).text == adopted.invoke_sync({"fail": False}).text == name
        )


@pytest.mark.parametrize("always", [False, True])
@pytest.mark.parametrize(("rate", "runs"), [(1, [5]), (100, [])])
async def test_in_another_process_an_approval_covers_only_the_earlier_values(rate, runs, always, paid):
    api = Api(("pay", '{"amount": 5}'))

    def agent_at(rate):
        @tool(approval=True)
        def pay(amount: Annotated[int, AfterValidator(lambda n: n * rate)]) -> None:
            paid.append(amount)

        return api.agent(openai_agents.export([pay]))

    paused, agent = await agents.Runner.run(agent_at(1), "go"), agent_at(rate)
    state = await agents.RunState.from_string(agent, paused.to_state().to_string())
    state.approve(*state.get_interruptions(), always_approve=always)
    assert ((await agents.Runner.run(agent, state)).final_output, paid) == ("Done.", runs)
    assert "toolcast" not in json.dumps(api.requests)


async def test_each_process_reports_only_the_rejection_that_it_resumes(pay):
    api, seen = Api(("pay", '{"amount": 1}'), ("pay", '{"amount": 2}')), []

    def new_agent():
        return api.agent(openai_agents.export(Toolset([pay], observe=seen.append)))

    run = await agents.Runner.run(new_agent(), "go")
    for _ in range(2):
        agent = new_agent()
        state = await agents.RunState.from_string(agent, run.to_state().to_string())
        state.reject(*state.get_interruptions(), rejection_message="Too much.")
        run = await agents.Runner.run(agent, state, run_config=openai_agents.run_config())
    assert [(each.status, each.context.call_id) for each in seen] == [
        ("refused", "call_1"),
        ("refused", "call_2"),
    ]
