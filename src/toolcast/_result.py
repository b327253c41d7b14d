"""What a call gives back."""

import contextlib
import copy
from collections.abc import Callable, Container, Sequence
from typing import Any, Self

from pydantic_core import from_json

from toolcast._media import Media

NO_OUTPUT = "(no output)"
_TEXT_TYPES = ("text/", "application/json", "application/xml", "application/yaml", "image/svg+xml")


def encodable(text: str) -> str:
    """A lone surrogate, as in a file name that is not UTF-8, would crash the host's own encoder."""
    try:
        if not text.isascii():
            text.encode("utf-16")  # Much quicker to write than UTF-8, and it refuses the same characters.
    except UnicodeEncodeError:
        return text.encode(errors="backslashreplace").decode()
    return text


class Result:
    """The outcome of one call. Middleware and tools may build one: `Result("Not today.", is_error=True)`.

    Attributes:
        text: What the model reads, with a line in place of each piece of media.
        has_media: Whether `content` holds more than `text`.
        is_error: Whether the call failed.
        is_cut: Whether `max_result_chars` has shortened the text.
        value: What the function returned, whole.
        exception: What it raised. This is for the developer, and never reaches the model.
    """

    __slots__ = (
        "_blocks",
        "_fit_to_limit",
        "_read_as",
        "exception",
        "has_media",
        "is_cut",
        "is_error",
        "text",
        "value",
    )

    # Set by `max_result_chars`, if there is media.
    _fit_to_limit: Callable[[list[str | Media]], list[str | Media]]
    # The content and error flag that were read from a framework's own result object.
    _read_as: tuple[list[str | Media], bool]

    def __init__(
        self,
        content: str | Sequence[str | Media],
        is_error: bool = False,
        value: Any = None,
        exception: BaseException | None = None,
    ) -> None:
        self.has_media = self.is_cut = False
        if not isinstance(content, str):
            blocks = [block for block in content if not isinstance(block, str) or block.strip()]
            content = "\n".join(block if isinstance(block, str) else f"[{block}]" for block in blocks)
            self._blocks, self.has_media = blocks, any(isinstance(block, Media) for block in blocks)
        if not content or content.isspace():  # Providers refuse an empty result.
            content = NO_OUTPUT
        self.text = content
        self.is_error = bool(is_error)
        self.value = value
        self.exception = exception

    @property
    def content(self) -> list[str | Media]:
        """The text and media blocks, in order."""
        return list(self._blocks) if self.has_media else [self.text]

    @property
    def structured(self) -> Any:
        """The result as plain JSON data, as `Tool.output_schema` describes it."""
        if isinstance(self.value, str) and self.text == (self.value if self.value.strip() else NO_OUTPUT):
            return self.value
        text = "\n".join(block for block in self.content if isinstance(block, str))
        try:
            return None if text == NO_OUTPUT else from_json(text)
        except ValueError:
            return text

    @property
    def native(self) -> Any:
        """The framework's own result object that the function returned, or its list of them.

        None for any other value, and once middleware or `max_result_chars` has changed what the model reads.
        """
        return (
            self.value
            if hasattr(self, "_read_as") and self._read_as == (self.content, self.is_error)
            else None
        )

    def content_for(self, media_types: Container[str]) -> list[str | Media]:
        """The blocks for a target that carries only these media types.

        Another file becomes its text if it has one, and otherwise a line that says what was left out.
        """
        blocks = [
            b if isinstance(b, str) or b.media_type in media_types else _as_text(b) for b in self.content
        ]
        return self._fit_to_limit(blocks) if self.has_media and hasattr(self, "_fit_to_limit") else blocks

    def text_only(self) -> str:
        """The whole result for a target that carries no media."""
        return "\n".join(map(str, self.content_for(()))) if self.has_media else self.text

    def _with_content(self, content: str | Sequence[str | Media]) -> Self:
        """A copy that differs only in what the model reads."""
        changed = copy.copy(self)
        Result.__init__(changed, content, self.is_error, self.value, self.exception)
        changed.is_cut = self.is_cut
        return changed

    def __repr__(self) -> str:
        return f"Result({self.text[:200]!r}, is_error={self.is_error})"


class TextResult(Result):
    """The commonest result, whose maker sets every attribute. This is the quickest way to make an object."""

    __slots__ = ()
    __init__ = object.__init__


def text_result(text: str, value: Any) -> Result:
    """A success whose text is known not to be blank. It skips the checks in `__init__`."""
    result: Result = TextResult()
    result.text, result.value, result.exception = text, value, None
    result.is_error = result.has_media = result.is_cut = False
    return result


def _as_text(media: Media) -> str:
    if media.media_type.startswith(_TEXT_TYPES):
        with contextlib.suppress(UnicodeDecodeError):
            return f"[{media}]\n{media.data.decode()}"
    return f"[Left out: {media}, which cannot be sent to this model.]"
