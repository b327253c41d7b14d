"""Our tools as smolagents'."""

import io
import json
import uuid
from typing import Any, NamedTuple

import PIL.Image
import smolagents

from toolcast import Approve, DefinitionError, Media, OnProgress, Result, Tool, ToolError, Tools
from toolcast.adapting import Host
from toolcast_adapters._shared.media_types import IMAGES
from toolcast_adapters._shared.smolagents_inputs import DIALECT, inputs_of, python_name

_AGENTS_KEYWORD = "sanitize_inputs_outputs"  # A tool-calling agent adds it to each call. Code does not.


def export(
    tools: Tools, *, deps: Any = None, approve: Approve | None = None, on_progress: OnProgress | None = None
) -> list[smolagents.Tool]:
    """Tools for a `CodeAgent` or a `ToolCallingAgent`.

    Args:
        tools: A toolset, or a list of tools and functions.
        deps: The tools' deps, or `per_call(fn)`, whose `fn` gets None.
        approve: Decides about approval. Without it, a call that needs approval does not run.
        on_progress: Hears progress.

    Raises:
        DefinitionError: If two names are the same as Python identifiers, or a parameter's name is smolagents' own.
    """
    host = Host(tools, dialect=DIALECT, deps=deps, approve=approve, on_progress=on_progress)
    exported: dict[str, ExportedTool] = {}
    for native in (ExportedTool(item, host) for item in host.tools.values()):
        if (other := exported.setdefault(native.name, native)) is not native:
            names = f"{other.__toolcast__.name} and {native.__toolcast__.name}"
            raise DefinitionError(f"In smolagents, {names} would both be {native.name}. Rename one.")
        if _AGENTS_KEYWORD in native.inputs:
            raise DefinitionError(f"{native.name}: smolagents keeps the name {_AGENTS_KEYWORD} for itself.")
    return [*exported.values()]


class Source(NamedTuple):
    """The tool behind an exported one."""

    name: str
    host: Host

    def call(self, arguments: Any) -> Result:
        """smolagents does not pass on the model's id for a call, so it gets a new one."""
        if not isinstance(arguments, (dict, str)):
            arguments = json.dumps(arguments, default=str)
        result = self.host.call_sync(self.name, arguments, call_id=uuid.uuid4().hex)
        if result.is_error and self.name == "final_answer":  # Any text from that tool would end the run.
            raise ToolError(result.text_only())
        return result


class ExportedTool(smolagents.Tool):  # type: ignore[no-untyped-call]
    inputs: dict[str, dict[str, Any]]
    skip_forward_signature_validation = True

    def __init__(self, item: Tool, host: Host) -> None:
        self.name, self.description = python_name(item.name), item.description
        self.inputs = inputs_of(item.input_schema)
        returns = (item.output_schema or {}).get("type")
        self.output_type = returns if isinstance(returns, str) else "any"
        self.output_schema = item.output_schema if returns == "object" else None  # It tells code of a dict.
        self.is_initialized = True
        # The model's code holds this object, and may read any attribute whose name is not like this one.
        self.__toolcast__ = Source(item.name, host)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if kwargs.pop(_AGENTS_KEYWORD, False):
            # What the agent passes by position is whatever the model sent in place of an object.
            result = self.__toolcast__.call(args[0] if args else kwargs)
            return lone_image(result) or result.text_only()
        return self.forward(*args, **kwargs)

    def forward(self, /, *args: Any, **kwargs: Any) -> Any:
        """A call from code. It gets data, and an error is raised so that the code does not go on without."""
        result = self.__toolcast__.call(self._by_name(args, kwargs))
        if result.is_error:
            raise ToolError(result.text_only())
        return (lone_image(result) or result.text_only()) if result.has_media else result.structured

    def to_code_prompt(self) -> str:
        """smolagents shows code only each parameter's type and description. This adds the rest of its schema."""
        more = {
            name: rest
            for name, node in self.inputs.items()
            if (rest := {key: value for key, value in node.items() if key not in ("type", "description")})
        }
        lines = [f"    # {name}: {json.dumps(rest, ensure_ascii=False)}" for name, rest in more.items()]
        return "\n".join([super().to_code_prompt(), *lines])

    def _by_name(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        if len(args) > len(self.inputs):
            raise TypeError(f"{self.name}() takes {len(self.inputs)} arguments, but {len(args)} were given")
        named = dict(zip(self.inputs, args, strict=False))
        if twice := named.keys() & kwargs.keys():
            raise TypeError(f"{self.name}() got multiple values for argument {min(twice)!r}")
        if len(args) == 1 and not kwargs and isinstance(args[0], dict):
            [first] = named
            if "object" not in self.inputs[first]["type"]:
                return args[0]  # smolagents also takes all the arguments as one dict.
        return named | kwargs


def lone_image(result: Result) -> smolagents.AgentImage | None:
    """A result that is just a picture, as the type that an agent can store and give as its answer."""
    [first, *others] = result.content_for(IMAGES)
    image = None if others or result.is_error or isinstance(first, str) else as_image(first)
    return smolagents.AgentImage(image) if image else None  # type: ignore[no-untyped-call]


def as_image(media: Media) -> PIL.Image.Image | None:
    """None if Pillow cannot read it."""
    try:
        image = PIL.Image.open(io.BytesIO(media.data))
        image.load()
    except Exception:
        return None
    return image
