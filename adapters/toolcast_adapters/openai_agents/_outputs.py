"""Between results and what a `FunctionTool` returns."""

from collections.abc import Iterator
from typing import Any

from agents import (
    FunctionToolResult,
    OpenAIChatCompletionsModel,
    RunContextWrapper,
    ToolOutputFileContent,
    ToolOutputImage,
    ToolOutputText,
    ToolsToFinalOutputResult,
)

from toolcast import Media, Result
from toolcast.adapting import result_of
from toolcast_adapters._shared.known_provider import within_limits
from toolcast_adapters._shared.media_types import IMAGES, IMAGES_AND_PDF, pdf_name

_OUTPUTS: dict[str, Any] = {"text": ToolOutputText, "image": ToolOutputImage, "file": ToolOutputFileContent}
_OUTPUT_TYPES = tuple(_OUTPUTS.values())


class _FinalText(str):
    """What a `return_direct` tool answered. The SDK cannot tell an error's text from an answer's."""


class FailureText(str):
    """What an adopted tool's `failure_error_function` made of an exception."""


def stop_at_return_direct(
    ctx: RunContextWrapper[Any], results: list[FunctionToolResult]
) -> ToolsToFinalOutputResult:
    """For `Agent(tool_use_behavior=...)`: a `return_direct` tool's text ends the run, as its final output.

    An error goes back to the model as usual.
    """
    final = next((result.output for result in results if isinstance(result.output, _FinalText)), None)
    return ToolsToFinalOutputResult(final is not None, None if final is None else str(final))


def output_of(result: Result, ctx: Any, return_direct: bool) -> Any:
    """What an exported tool returns to the SDK."""
    result = within_limits(result, "openai")
    # A returned string is the common case, and cannot be one of the SDK's objects.
    native = None if type(result.value) is str else _own_outputs(result.native)
    if native is None and not result.has_media:
        return _FinalText(result.text) if return_direct and not result.is_error else result.text
    if _uses_chat_completions(ctx):  # That model drops media without a word.
        return result.text_only()
    return native or [*map(_output, result.content_for(IMAGES_AND_PDF))]


def _own_outputs(native: Any) -> Any:
    """The SDK's own output or list of them, if that is what the function returned."""
    if isinstance(native, (list, tuple)) and all(isinstance(part, (str, *_OUTPUT_TYPES)) for part in native):
        return [*map(_output, native)]  # One plain string would make the SDK send the list's repr.
    return native if isinstance(native, _OUTPUT_TYPES) else None


def _uses_chat_completions(ctx: Any) -> bool:
    config = getattr(ctx, "run_config", None)
    model = getattr(config, "model", None) or getattr(getattr(ctx, "agent", None), "model", None)
    if config is not None and (model is None or isinstance(model, str)):
        model = config.model_provider.get_model(model)
    return isinstance(model, OpenAIChatCompletionsModel)


def _output(block: Any) -> Any:
    if isinstance(block, str):
        return ToolOutputText(text=block)
    if not isinstance(block, Media):
        return block
    if block.media_type in IMAGES:
        return ToolOutputImage(image_url=block.data_url)
    return ToolOutputFileContent(file_data=block.data_url, filename=pdf_name(block))


def read_output(output: Any) -> Any:
    """What an adopted tool returned, in a form that means the same to toolcast as it did to the SDK."""
    if type(output) is str:
        return output
    if isinstance(output, FailureText):
        return Result(str(output), is_error=True)
    if isinstance(output, (list, tuple)):
        return [*map(_as_object, output)] if any(map(_is_output_dict, output)) else output
    if isinstance(output, (dict, Media, Result, Iterator)):
        return _as_object(output)
    # The SDK shows any object through `str`, so a tool may return one that has no JSON form.
    try:
        return result_of(output)
    except Exception:
        return str(output)


def _is_output_dict(part: Any) -> bool:
    """The SDK also takes its outputs written as dicts."""
    if not (isinstance(part, dict) and isinstance(kind := part.get("type"), str) and kind in _OUTPUTS):
        return False
    return len(part) > 1 and part.keys() <= _OUTPUTS[kind].model_fields.keys()


def _as_object(part: Any) -> Any:
    return _OUTPUTS[part["type"]](**part) if _is_output_dict(part) else part
