"""Reads what another library's exception has to say to the model."""

from typing import Any

from pydantic_core import to_json


def client_error_detail(error: Any) -> str | None:
    """The detail of an HTTP 4xx, which is written for the caller. Any other status is the server's failure."""
    if not 400 <= error.status_code < 500:
        return None
    if isinstance(error.detail, str):
        return error.detail
    return to_json(error.detail, inf_nan_mode="strings", bytes_mode="base64", fallback=_class_name).decode()


def _class_name(value: object) -> str:
    return f"<{type(value).__name__}>"
