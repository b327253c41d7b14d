"""Opens up a result object: toolcast's own, or a framework's."""

from typing import Any

from toolcast._frameworks import result_reader
from toolcast._frameworks.results import Content
from toolcast._render.errors import NoJsonForm
from toolcast._result import Result


def read_content(value: Any) -> Content:
    if isinstance(value, Result):
        return Content(value.content, value.is_error)
    read: Any = result_reader(type(value))
    try:
        content: Content = read(value)
    except Exception as error:  # Such as an image whose file is missing.
        raise NoJsonForm from error
    return content
