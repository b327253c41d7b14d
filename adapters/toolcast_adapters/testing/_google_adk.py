"""`Runner.run_async` of Google's ADK."""

import json
from collections.abc import AsyncGenerator
from typing import Any

from toolcast_adapters import google_adk  # isort: skip  (First, because it names the extra.)

from google.adk.agents import LlmAgent
from google.adk.models.base_llm import BaseLlm
from google.adk.models.llm_request import LlmRequest
from google.adk.models.llm_response import LlmResponse
from google.adk.runners import InMemoryRunner
from google.genai import types

from toolcast import Media
from toolcast_adapters.testing._script import Script


class ScriptedModel(BaseLlm):
    model: str = "scripted"
    script: Any

    async def generate_content_async(
        self, llm_request: LlmRequest, stream: bool = False
    ) -> AsyncGenerator[LlmResponse, None]:
        groups: Any = llm_request.config.tools or []
        declared = (each for group in groups for each in group.function_declarations)
        self.script.offer((each.name, each.description, each.parameters_json_schema) for each in declared)
        for part in (part for content in llm_request.contents for part in content.parts or []):
            if part.function_response:
                self._read(part.function_response)
        calls = [
            types.Part(function_call=types.FunctionCall(id=send.id, name=send.name, args=send.parsed))
            for send in self.script.next_turn()
        ]
        yield LlmResponse(content=types.Content(role="model", parts=calls or [types.Part(text="Done.")]))

    def _read(self, response: Any) -> None:
        body = response.response
        text = body.get("error") or body.get("result") or json.dumps(body)
        media = [Media.of(part.inline_data.data, part.inline_data.mime_type) for part in response.parts or []]
        self.script.show(response.id, [text, *media], "error" in body)


async def drive(script: Script) -> None:
    script.require_objects("google_adk")
    agent = LlmAgent(
        name="scripted",
        model=ScriptedModel(script=script),
        tools=[*google_adk.export(script.toolset, **script.settings)],
        on_tool_error_callback=google_adk.report_unknown,
    )
    async with InMemoryRunner(agent) as runner:
        session = await runner.session_service.create_session(app_name=runner.app_name, user_id="user")
        parts = [types.Part(text="Follow the script.")]
        while parts:
            requests = []
            async for event in runner.run_async(
                user_id="user",
                session_id=session.id,
                new_message=types.Content(role="user", parts=parts),
                state_delta={"temp:deps": script.deps},
            ):
                if report := (event.custom_metadata or {}).get("progress"):
                    script.progress.append((report["done"], report["total"], report["message"]))
                requests += [c for c in event.get_function_calls() if c.name == "adk_request_confirmation"]
            parts = [_answer(script, request) for request in requests]


def _answer(script: Script, request: Any) -> types.Part:
    confirmed = bool(script.user and script.user(request.args["toolConfirmation"]["payload"]["tool"]))
    response = types.FunctionResponse(id=request.id, name=request.name, response={"confirmed": confirmed})
    return types.Part(function_response=response)
