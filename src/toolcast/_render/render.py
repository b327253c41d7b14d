"""From what a function returned to what the model reads."""

from collections.abc import AsyncIterator, Callable
from typing import Any

from pydantic_core import from_json

from toolcast._frameworks.strands import strands_result
from toolcast._media import Media
from toolcast._pydantic.output_fit import member_for
from toolcast._pydantic.output_type import ANY, OutputType
from toolcast._render.collect import Reading
from toolcast._render.content import read_content
from toolcast._render.direct import dump_data, write_directly
from toolcast._render.errors import MAX_RESULT_BYTES, SAFE_LENGTH, TooLarge
from toolcast._render.forms import form_of
from toolcast._render.serialize import collector_for, to_json, to_json_by_parts
from toolcast._result import Result, encodable, text_result

_ITEMS_BETWEEN_CHECKPOINTS = 512


def render(value: Any, abandoned: Callable[[], bool] = bool, declared: OutputType = ANY) -> Result:
    """The result for a returned value. Raises TooLarge or NoJsonForm.

    Its iterators are read here, until they end or `abandoned()` is true.
    """
    if isinstance(value, str):
        return _render_text(value, declared)
    if isinstance(value, Result):
        return _within_limits(value)
    if value is None:
        return Result("")
    if type(value) is dict and "toolUseId" in value and (content := strands_result(value)):
        blocks = _Blocks(Reading(abandoned))
        for part in content.parts:
            blocks.add(part, ANY)
        return Result(blocks.blocks, content.is_error, value)
    if (text := write_directly(value, declared)) and len(text) <= MAX_RESULT_BYTES:
        return text_result(text.decode(), value)
    if text:
        raise TooLarge
    reading, form = Reading(abandoned), form_of(type(value))
    member = member_for(value, declared)
    if member.kind != "serializer":
        if form == "content":
            blocks = _Blocks(reading)
            blocks.add(value, declared)
            return blocks.result(value)
        if form == "iterator":
            items = _Items(_item_type(member), reading)
            reading.drain(value, items.add)
            return items.result()
        if isinstance(value, (list, tuple)) and _has_content(value):
            blocks = _Blocks(reading)
            for item, item_type in zip(value, member.items(len(value)), strict=True):
                blocks.add(item, item_type)
            return blocks.result(value)
    text = to_json_by_parts(value, declared, reading)
    return _json_result(text, from_json(text) if reading.used_up else value)


async def render_async(source: AsyncIterator[Any], declared: OutputType = ANY) -> Result:
    """The result for an async generator."""
    member = member_for(source, declared)
    takes_whole = member.kind == "serializer" and member.inner.kind == "list"
    items, count = _Items(ANY if takes_whole else _item_type(member), Reading(bool)), 0
    try:
        async for item in source:
            items.add(item)
            if (count := count + 1) % _ITEMS_BETWEEN_CHECKPOINTS == 0:  # The generator may never wait.
                from anyio.lowlevel import checkpoint

                await checkpoint()
    finally:
        if hasattr(source, "aclose"):
            await source.aclose()
    return render(items.result().value, bool, member) if takes_whole else items.result()


def _item_type(declared: OutputType) -> OutputType:
    """People also annotate a generator with the type of what it yields."""
    return declared.item if declared.kind in ("list", "tuple") else declared


def _has_content(items: Any) -> bool:
    return "content" in map(form_of, set(map(type, items)))


def _json_result(text: bytes, value: Any) -> Result:
    if len(text) > MAX_RESULT_BYTES:
        raise TooLarge
    return text_result(text.decode(), value)


def _render_text(value: str, declared: OutputType) -> Result:
    """A string is sent as it is, with no quotes, unless its type has a serializer."""
    if declared is not ANY and member_for(value, declared).kind == "serializer":
        text = _as_text(to_json(value, declared, Reading(bool)))
    else:
        text = str.__str__(value)
    return Result(_checked(text), False, value)


def _as_text(json: bytes) -> str:
    return from_json(json) if json.startswith(b'"') else json.decode()


def _checked(text: str) -> str:
    if len(text) <= MAX_RESULT_BYTES:
        text = encodable(text)
    if len(text) > SAFE_LENGTH and (len(text) > MAX_RESULT_BYTES or len(text.encode()) > MAX_RESULT_BYTES):
        raise TooLarge
    return text


def _within_limits(result: Result) -> Result:
    """A result that a tool or middleware built is held to the same limits."""
    if not result.has_media and result.text.isascii() and len(result.text) <= MAX_RESULT_BYTES:
        return result
    blocks = _Blocks(Reading(bool))
    blocks.add(result, ANY)
    return result._with_content(blocks.blocks)


class _Blocks:
    """The text and media blocks of a result that is more than one piece of JSON."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self.blocks: list[str | Media] = []
        self._is_error = self._is_native = False

    def add(self, value: Any, declared: OutputType) -> None:
        if isinstance(value, Media):
            self._reading.count(len(value.data) + len(str(value)))
            self.blocks.append(value)
        elif form_of(type(value)) == "content":
            content = read_content(value)
            self._is_error |= content.is_error
            self._is_native |= not isinstance(value, Result)
            self._reading.count(1)
            for part in content.parts:
                is_list_of_content = isinstance(part, (list, tuple)) and _has_content(part)
                for each in part if is_list_of_content else [part]:
                    self.add(each, declared)
        else:
            size = self._reading.size
            if isinstance(value, str):
                text = _render_text(value, declared).text if value.strip() else ""
            else:
                text = to_json(value, declared, self._reading).decode()
            self._reading.size = size
            self._reading.count(len(text.encode()) + 1)
            self.blocks.append(text)

    def result(self, value: Any) -> Result:
        result = Result(self.blocks, self._is_error, value)
        if self._is_native:
            result._read_as = result.content, result.is_error
        return result


class _Items:
    """What a generator yields: one JSON array, or a block for each item once it yields media."""

    def __init__(self, item_type: OutputType, reading: Reading) -> None:
        self._item_type, self._reading = item_type, reading
        self._collector = collector_for(item_type, reading)
        self._add_json = self._collector.add
        self._blocks: _Blocks | None = None
        self._later_items: list[Any] = []

    def add(self, item: Any) -> None:
        if self._blocks is None:
            if form_of(type(item)) != "content":
                return self._add_json(item)
            self._blocks = _Blocks(self._reading)
            earlier = from_json(self._collector.json())
            self._blocks.blocks = [
                data if isinstance(data, str) else dump_data(data).decode() for data in earlier
            ]
        self._blocks.add(item, self._item_type)
        return self._later_items.append(item)

    def result(self) -> Result:
        if self._blocks is None:
            return _json_result(self._collector.json(), self._collector.items())
        return self._blocks.result(self._collector.items() + self._later_items)
