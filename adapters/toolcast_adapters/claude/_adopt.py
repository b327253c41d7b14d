"""The Claude Agent SDK's `SdkMcpTool` as a neutral tool."""

from collections.abc import Iterable
from typing import Any, cast, overload

from claude_agent_sdk import SdkMcpTool
from typing_extensions import TypedDict, is_typeddict

from toolcast import DefinitionError, Result, Tool, Toolset, tool
from toolcast_adapters._shared.adopt_all import adopt_all, is_collection
from toolcast_adapters._shared.mcp_wire import hints_of, read_blocks
from toolcast_adapters._shared.round_trip import recall


@overload
def adopt(native: SdkMcpTool[Any], *, name: str | None = None) -> Tool: ...
@overload
def adopt(native: Iterable[SdkMcpTool[Any]], *, name: str | None = None) -> Toolset: ...
def adopt(native: Any, *, name: str | None = None) -> Tool | Toolset:
    """An `SdkMcpTool` as a tool, or a list of them as a toolset.

    Args:
        native: The tool, whose schema is a dict of types, a TypedDict or a JSON Schema. Or the list.
        name: In place of the tool's own name, or for the toolset.
    """
    if isinstance(native, dict) and native.get("type") == "sdk":
        raise DefinitionError("A server does not keep its SdkMcpTools. Adopt the list that it was made from.")
    return adopt_all(native, _adopt_one, name=name) if is_collection(native) else _adopt_one(native, name)


def _adopt_one(native: Any, name: str | None) -> Tool:
    if not isinstance(native, SdkMcpTool):
        raise DefinitionError(f"adopt takes an SdkMcpTool, not {native!r}. For a function, use tool().")
    if own := recall(native, name):
        return own
    name = name or native.name

    async def handler(arguments: dict[str, Any]) -> Result:
        answer = await native.handler(arguments)
        failed = answer.get("is_error") or answer.get("isError")
        return Result(read_blocks(answer.get("content") or ()), bool(failed), answer)

    return Tool.from_schema(
        handler,
        name=name,
        description=native.description,
        input_schema=_json_schema(native.input_schema, name),
        title=getattr(native.annotations, "title", None),
        **hints_of(native.annotations),
    )


def _json_schema(declared: Any, name: str) -> dict[str, Any]:
    if isinstance(declared, dict):
        if isinstance(declared.get("type"), str):
            return declared
        if all(isinstance(value, dict) for value in declared.values()):
            return {"properties": declared, "required": list(declared), "additionalProperties": False}
        hints = {key: str if isinstance(hint, str) else hint for key, hint in declared.items()}
        declared = cast(Any, TypedDict)("Arguments", hints)
    elif not (is_typeddict(declared) or hasattr(declared, "model_json_schema")):
        return {}

    # The SDK's own translation turns any type that it does not know into a string, so read the hints.
    def shape(arguments: Any) -> None: ...

    shape.__annotations__["arguments"] = declared
    outer = tool(shape, name=name).input_schema
    return {**outer["properties"]["arguments"], **({"$defs": outer["$defs"]} if "$defs" in outer else {})}
