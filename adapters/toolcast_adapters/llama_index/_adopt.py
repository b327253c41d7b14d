"""A LlamaIndex tool as a neutral one."""

import inspect
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, overload

from llama_index.core.tools import BaseTool, FunctionTool, ToolOutput, adapt_to_async_tool
from llama_index.core.tools.tool_spec.base import BaseToolSpec
from workflows import Context

from toolcast import DefinitionError, Result, Tool, Toolset, adapting
from toolcast_adapters._shared.adopt_all import adopt_all, is_collection
from toolcast_adapters._shared.metadata import is_json
from toolcast_adapters._shared.round_trip import export_of

_SIGNATURE_LINE = re.compile(r"\A\w+\(.*\)( -> .+)?(\n|\Z)")


@overload
def adopt(native: BaseTool, *, name: str | None = None) -> Tool: ...
@overload
def adopt(
    native: BaseToolSpec | Iterable[BaseTool | BaseToolSpec], *, name: str | None = None
) -> Toolset: ...
def adopt(native: Any, *, name: str | None = None) -> Tool | Toolset:
    """A LlamaIndex tool as a tool. A tool spec, or a list of tools and specs, as a toolset.

    A tool's `Context` has the deps under `"deps"` in its store. Outside LlamaIndex, it is a stand-in.

    Args:
        native: Any `BaseTool`, such as a `FunctionTool` or a `QueryEngineTool`; a `BaseToolSpec`; or a list.
        name: In place of the tool's own name, or for the toolset.
    """
    if isinstance(native, BaseTool):
        return _adopt_one(native, name)
    return adopt_all(_tools_in(native), _adopt_one, name=name, name_of=lambda each: each.metadata.name)


def _tools_in(source: Any) -> Iterator[BaseTool]:
    if isinstance(source, BaseTool):
        yield source
    elif isinstance(source, BaseToolSpec):
        yield from source.to_tool_list()
    elif is_collection(source):
        for each in source.values() if isinstance(source, Mapping) else source:
            yield from _tools_in(each)
    else:
        raise DefinitionError(
            f"adopt takes a LlamaIndex tool or tool spec, not {source!r}. For a function, use tool()."
        )


def _adopt_one(native: BaseTool, name: str | None) -> Tool:
    metadata = native.metadata
    if not (name := name or metadata.name):
        raise DefinitionError(f"This {type(native).__name__} has no name. Adopt it by itself, with name=.")
    export = export_of(native)
    if export and isinstance(native, FunctionTool):
        adopted = export.adopt(name)
        return adopted.bind(**native.partial_params) if native.partial_params else adopted
    runner = adapt_to_async_tool(native)
    context_name = native.ctx_param_name if isinstance(native, FunctionTool) else None

    async def handler(arguments: dict[str, Any], context: Context) -> Result:
        async with adapting.unstoppable():  # LlamaIndex runs a sync tool in a thread.
            return _read(await runner.acall(**arguments | ({context_name: context} if context_name else {})))

    # LlamaIndex checks nothing, so an argument that is not listed could replace one of the `partial_params`.
    is_open = metadata.fn_schema is not None and metadata.fn_schema.model_config.get("extra") == "allow"
    pinned = dict.fromkeys(getattr(native, "partial_params", ()), False) if is_open else {}
    schema = {"additionalProperties": is_open, **metadata.get_parameters_dict()}
    return Tool.from_schema(
        handler,
        name=name,
        description=inspect.cleandoc(_SIGNATURE_LINE.sub("", metadata.description)),
        input_schema={**schema, "properties": pinned | schema.get("properties", {})},
        return_direct=metadata.return_direct,
    )


def _read(output: ToolOutput) -> Result:
    """LlamaIndex shows a dict or a list as Python writes it. Here it is JSON, as from any other tool."""
    value = output.raw_output
    is_plain_text = not output.blocks or output.content == str(value)
    read = adapting.result_of(value if is_plain_text and is_json(value) else output)
    return Result(read.content, output.is_error, value)
