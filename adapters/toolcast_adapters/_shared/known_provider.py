"""Keeps a result within the hard limits of the provider behind a framework, where the framework names it."""

import dataclasses
import importlib

from toolcast import Media, Result
from toolcast_adapters._shared.result_limits import fit

# How pydantic-ai's and LangChain's names for a provider start, and the module that has its limits.
_MODULES = {
    "anthropic": "anthropic",
    "bedrock": "bedrock",
    "google": "gemini",
    "openai": "openai_responses",
    "azure": "openai_responses",
}
_FITS_EVERYWHERE = 100_000


def within_limits(result: Result, provider: str | None) -> Result:
    """The result itself if the provider takes it, or else a copy that says what was cut or left out."""
    if not provider or (len(result.text) <= _FITS_EVERYWHERE and not result.has_media):
        return result
    module = next((module for start, module in _MODULES.items() if provider.startswith(start)), None)
    if module is None:
        return result
    # Only sizes count here. Which kinds of media arrive depends on the framework.
    media_types = {block.media_type for block in result.content if isinstance(block, Media)}
    limits = importlib.import_module(f"toolcast_adapters.{module}").LIMITS
    [fitted] = fit([result], dataclasses.replace(limits, media_types=media_types, media_in_errors=True))
    return (
        result if fitted.content == result.content else Result(fitted.content, result.is_error, result.value)
    )
