"""Keeps a turn's results within a provider's hard limits.

A result stays in the history, so one that the provider refuses would fail every later request too.
"""

import sys
from collections.abc import Collection
from dataclasses import dataclass

from pydantic_core import to_json

from toolcast import Image, Media, Result
from toolcast.adapting import cut
from toolcast_adapters._shared.image_header import read_header

_NO_LIMIT = sys.maxsize
_MOST_BYTES_FOR_A_CHARACTER = 6  # In JSON, a control character is written as `\u0000`.


@dataclass(frozen=True, kw_only=True)
class Limits:
    """What one provider takes in the results of a turn.

    Attributes:
        media_types: The media that it takes. Others become text.
        media_in_errors: Whether an error may hold media.
        total_bytes: Of all text and base64 together. It leaves some of the request's limit for the history.
        text_bytes: Of all text together.
        result_chars: Of the text of one result.
        image_bytes: Of one image, before base64.
        file_bytes: Of one piece of other media, before base64.
        image_pixels: Of an image's longer side.
        images: How many images.
        files: How many other pieces of media.
    """

    media_types: Collection[str] = ()
    media_in_errors: bool = True
    total_bytes: int
    text_bytes: int = _NO_LIMIT
    result_chars: int = _NO_LIMIT
    image_bytes: int = _NO_LIMIT
    file_bytes: int = _NO_LIMIT
    image_pixels: int = _NO_LIMIT
    images: int = _NO_LIMIT
    files: int = _NO_LIMIT


def fit(results: list[Result], limits: Limits) -> list[Result]:
    """The results as the provider takes them. Each says what was cut from it or left out."""
    text_bytes = min(limits.text_bytes, limits.total_bytes)
    surely_fits = min(text_bytes // _MOST_BYTES_FOR_A_CHARACTER, limits.result_chars)
    if not any(result.has_media for result in results) and sum(len(r.text) for r in results) <= surely_fits:
        return results
    carried = [_with_media_types(result, limits) for result in results]
    shares = _fair_shares([_text_size(result) for result in carried], text_bytes)
    shortened = [_shortened(r, share, limits.result_chars) for r, share in zip(carried, shares, strict=True)]
    room = _MediaRoom(limits, limits.total_bytes - sum(map(_text_size, shortened)))
    return [Result([*map(room.admit, result.content)], result.is_error) for result in shortened]


def _with_media_types(result: Result, limits: Limits) -> Result:
    media_types = limits.media_types if limits.media_in_errors or not result.is_error else ()
    labelled = Result([*map(_with_real_type, result.content)])
    return Result(labelled.content_for(media_types), result.is_error)


def _with_real_type(block: str | Media) -> str | Media:
    """Providers refuse a JPEG that is labelled as a PNG, which a file's extension often does."""
    if isinstance(block, Media) and block.media_type.startswith("image/"):
        header = read_header(block.data)
        return Image(block.data, header.media_type if header else block.media_type, block.name)
    return block


def _text_size(result: Result) -> int:
    return len(to_json(result.text.encode(errors="replace").decode()))


def _fair_shares(sizes: list[int], total: int) -> list[int]:
    """Short results stay whole, and the long ones divide the rest equally."""
    shares = sizes.copy()
    for served, position in enumerate(sorted(range(len(sizes)), key=sizes.__getitem__)):
        shares[position] = min(sizes[position], total // (len(sizes) - served))
        total -= shares[position]
    return shares


def _shortened(result: Result, most_bytes: int, most_chars: int) -> Result:
    shorter = cut(result, most_chars)
    while (
        size := _text_size(shorter)
    ) > most_bytes:  # Characters differ in size, so a guess can be too long.
        shorter = cut(result, int(len(shorter.text) * 0.99 * most_bytes / size))
    return shorter


class _MediaRoom:
    """The room for media that is left in a turn."""

    def __init__(self, limits: Limits, free_bytes: int) -> None:
        self._limits = limits
        self._free_bytes = free_bytes
        self._free = {"images": limits.images, "files": limits.files}

    def admit(self, block: str | Media) -> str | Media:
        """The block, or a line that says why it was left out."""
        if isinstance(block, str):
            return block
        kind = "images" if isinstance(block, Image) else "files"
        base64_bytes = (len(block.data) + 2) // 3 * 4
        if fault := self._fault(block):
            return f"[Left out: {block}, which {fault}.]"
        if not self._free[kind] or base64_bytes > self._free_bytes:
            return f"[Left out: {block}, for which this turn has no room. Ask for less at a time.]"
        self._free[kind] -= 1
        self._free_bytes -= base64_bytes
        return block

    def _fault(self, media: Media) -> str | None:
        limits = self._limits
        most_bytes = limits.image_bytes if isinstance(media, Image) else limits.file_bytes
        if not media.data:
            return "is empty"
        if len(media.data) > most_bytes:
            return f"is over the limit of {most_bytes:,} bytes"
        if (header := read_header(media.data)) and max(header.width, header.height) > limits.image_pixels:
            return f"is {header.width} by {header.height} pixels; a side may have {limits.image_pixels:,}"
        return None
