"""`Runner.run` of the OpenAI Agents SDK, and `Agency.get_response` of Agency Swarm."""

import os
from typing import Any

from toolcast_adapters import openai_agents  # isort: skip  (First, because it names the extra.)

from agents import Agent, FunctionTool, Model, ModelResponse, RunConfig, Runner, Usage
from openai.types.responses import ResponseFunctionToolCall, ResponseOutputMessage, ResponseOutputText

from toolcast_adapters.testing._providers import read_responses_output
from toolcast_adapters.testing._script import Script


class ScriptedModel(Model):
    def __init__(self, script: Script) -> None:
        self._script = script

    async def get_response(self, *args: Any, **kwargs: Any) -> ModelResponse:
        given = (
            dict(zip(("system_instructions", "input", "model_settings", "tools"), args, strict=False))
            | kwargs
        )
        tools = (item for item in given["tools"] if isinstance(item, FunctionTool))
        self._script.offer((item.name, item.description, item.params_json_schema) for item in tools)
        for item in given["input"]:
            if isinstance(item, dict) and item.get("type") == "function_call_output":
                self._script.show(item["call_id"], read_responses_output(item["output"]), None)
        text = ResponseOutputText(type="output_text", text="Done.", annotations=[])
        output: list[Any] = [
            ResponseFunctionToolCall(
                type="function_call", call_id=send.id, name=send.name, arguments=send.text
            )
            for send in self._script.next_turn()
        ] or [
            ResponseOutputMessage(
                id="done", type="message", role="assistant", status="completed", content=[text]
            )
        ]
        return ModelResponse(output=output, usage=Usage(), response_id=None)

    def stream_response(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError("the scripted model does not stream")


async def drive(script: Script, *, swarm: bool = False) -> None:
    config = openai_agents.run_config(RunConfig(tracing_disabled=True))
    turns = len(script.turns) + 2
    if swarm:
        result = await _ask_agency(script, config, turns)
    else:
        tools: list[Any] = openai_agents.export(script.toolset, **script.settings)
        agent = Agent("scripted", model=ScriptedModel(script), tools=tools)
        result = await Runner.run(
            agent, "Follow the script.", context=script.deps, run_config=config, max_turns=turns
        )
    while result.interruptions:
        state = result.to_state()
        for request in result.interruptions:
            if script.user and script.user(request.name or ""):
                state.approve(request)
            else:
                state.reject(request)
        result = await Runner.run(result.last_agent, state, run_config=config, max_turns=turns)


async def _ask_agency(script: Script, config: RunConfig, turns: int) -> Any:
    # Importing Agency Swarm would otherwise load a .env file and fetch a price list.
    os.environ.setdefault("PYTHON_DOTENV_DISABLED", "1")
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    from toolcast_adapters import agency_swarm  # isort: skip
    from agency_swarm import Agency
    from agency_swarm import Agent as SwarmAgent

    in_own_slot = isinstance(script.deps, dict)  # A user_context must be a dict.
    tools = agency_swarm.export(script.toolset, deps=None if in_own_slot else script.deps, **script.settings)
    agent = SwarmAgent(
        name="scripted", instructions="Follow the script.", model=ScriptedModel(script), tools=tools
    )
    agency = Agency(agent, user_context=script.deps if in_own_slot else None)
    return await agency.get_response("Follow the script.", run_config=config, max_turns=turns)
