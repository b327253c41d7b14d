"""Logs a crash, without the secrets that its exception may quote from the call's arguments."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic_core import from_json

from toolcast._arguments.parse import Arguments, as_text, parse_arguments
from toolcast._arguments.reader import Reader
from toolcast._jsonschema.secrets import MASK, holds_secret

if TYPE_CHECKING:
    import logging

# pydantic shortens the input that it quotes, so the secret in it cannot be searched for.
_QUOTED_INPUT = r"(?<=input_value=).*(?=, input_type=)"


def logger() -> logging.Logger:
    import logging

    return logging.getLogger("toolcast")


class Sent(NamedTuple):
    """What the model sent in the call that crashed."""

    arguments: Arguments
    reader: Reader
    shown: Callable[[], Any] | None = None  # What an approver would see, if the arguments were valid.


def log_crash(sentence: str, error: BaseException, sent: Sent | None) -> None:
    """Log the exception itself, unless it quotes a secret: then only its traceback's text, with that masked."""
    if sent is not None:
        import traceback

        text = "".join(traceback.format_exception(error))
        if (masked := _masked(text, sent)) != text:
            logger().error("%s\n%s", sentence, masked)
            return
    logger().error("%s", sentence, exc_info=error)


def _masked(text: str, sent: Sent) -> str:
    try:
        parsed = parse_arguments(as_text(sent.arguments))
    except Exception:  # The tool never saw these arguments.
        return text
    quoted = {value for value in _texts(parsed) if any(form in text for form in _forms(value))}
    if not quoted and "input_value=" not in text:
        return text
    document = sent.reader.document
    visible = set(_texts(sent.shown())) if sent.shown else set()
    if not (any(MASK in value for value in visible) or holds_secret(document.root, document)):
        return text
    visible.update(_texts(document.root))  # The names of the fields.
    text = re.sub(_QUOTED_INPUT, MASK, text)
    for secret in sorted(quoted - visible, key=len, reverse=True):
        for form in _forms(secret):  # A short one is masked only where it stands alone.
            text = (
                text.replace(form, MASK)
                if len(form) > 3
                else re.sub(rf"(?<!\w){re.escape(form)}(?!\w)", MASK, text)
            )
    return text


def _forms(value: str) -> set[str]:
    """A text as it is, and as `repr` writes it and its bytes."""
    return {value, repr(value)[1:-1], repr(value.encode(errors="replace"))[2:-1]} - {""}


def _texts(data: Any) -> Iterator[str]:
    """Each key, string and number in JSON data, also in JSON that is inside a string."""
    todo = [data]
    for value in todo:
        if isinstance(value, dict):
            todo += [*value, *value.values()]
        elif isinstance(value, list):
            todo += value
        elif value is not None and not isinstance(value, bool):
            yield str(value)
            if isinstance(value, str) and value.startswith(("{", "[", '"')):
                with contextlib.suppress(ValueError):
                    todo.append(from_json(value))
