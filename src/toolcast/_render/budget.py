"""Cuts a result that is longer than `max_result_chars`, at a whole item or line."""

import functools
import re

from toolcast._media import Media
from toolcast._result import Result

_SHORT_BLOCK = 200  # Such as a caption. These are kept before a longer block is given any room.
_MANY_BLOCKS = 20  # So many are the items of a list, which are kept in order.
_NOTICE = r"\[Cut: (?:\d+ of (?P<all>\d+ \w+), )?(?P<total>\d{1,18}) characters in all\. Narrow the call\.\]"


def cut(result: Result, limit: int) -> Result:
    """The result with at most `limit` characters of text, the notice included. Its media and value stay whole."""
    if len(result.text) <= limit and not result.has_media:
        return result
    blocks = _cut_blocks(result.content, limit)
    shorter = result._with_content(blocks)
    shorter.is_cut |= blocks != result.content
    shorter.text = shorter.text[:limit]  # Even the lines that name the media may be too many.
    if result.has_media:  # A target that carries no files sends their text instead, and that counts too.
        shorter._fit_to_limit = functools.partial(_cut_blocks, limit=limit)
    return shorter


def _cut_blocks(blocks: list[str | Media], limit: int) -> list[str | Media]:
    texts = {at: block for at, block in enumerate(blocks) if isinstance(block, str)}
    total = sum(map(len, texts.values())) + len(texts) - 1
    media_lines = sum(len(f"[{block}]\n") for block in blocks if isinstance(block, Media))
    if total + media_lines <= limit or (total <= limit and media_lines > limit // 2):
        return blocks
    earlier = _take_notice(texts)
    if earlier:
        total = max(total, int(earlier["total"]))
    longest = _notice(total, f"{total} of {total} items, ")
    room = limit - min(media_lines, limit // 2) - len(longest) - 1
    if room < 0:
        return [*(block for block in blocks if isinstance(block, Media)), _shortest_notice(total, limit)]
    kept, counted = _keep(texts, room, limit)
    if earlier and counted:  # What is left must not pass for all that there was.
        shown_now, _, _, unit = counted.rstrip(", ").split(" ", 3)
        counted = f"{shown_now} of {earlier['all']}, " if (earlier["all"] or "").endswith(f" {unit}") else ""
    shown = [kept.get(at, "") if isinstance(block, str) else block for at, block in enumerate(blocks)]
    return [*filter(None, shown), _notice(total, counted)]


def _take_notice(texts: dict[int, str]) -> re.Match[str] | None:
    """Remove the notice of an earlier cut, such as a remote server's, from the end of the texts."""
    last = max(texts, default=0)
    before, _, line = texts.get(last, "").rpartition("\n")
    if notice := re.fullmatch(_NOTICE, line):
        texts[last] = before
    return notice


def _keep(texts: dict[int, str], room: int, limit: int) -> tuple[dict[int, str], str]:
    """What fits of each block, and the words that count the one that was cut."""
    kept: dict[int, str] = {}
    reserved = room // 2
    for at, text in texts.items():
        if len(text) < min(_SHORT_BLOCK, reserved) and len(texts) < _MANY_BLOCKS:
            kept[at] = text
            reserved -= len(text) + 1
            room -= len(text) + 1
    for at, text in texts.items():
        if at in kept:
            continue
        if len(text) > room:
            kept[at], counted = _shorten(text, max(room, 0), limit)
            return kept, counted
        kept[at] = text
        room -= len(text) + 1
    return kept, ""


def _shorten(text: str, room: int, limit: int) -> tuple[str, str]:
    from toolcast._render.cut_json import shorten_json

    if part := shorten_json(text, room, limit):
        return part.text, f"{part.shown} of {part.total} {part.unit}, " if part.shown < part.total else ""
    line_end = text.rfind("\n", 0, room + 1)
    next_end = text.find("\n", line_end + 1)
    next_length = (len(text) if next_end < 0 else next_end) - line_end
    # A line that could never be sent whole is cut at a word.
    if line_end < room // 2 and next_length > limit:
        word_end = text.rfind(" ", room * 3 // 4, room + 1)
        return text[: room if word_end < 0 else word_end], ""
    kept = text[: max(line_end, 0)].removesuffix("\r")
    shown, total = text.count("\n", 0, line_end + 1), text.count("\n") + (not text.endswith("\n"))
    return kept, f"{shown} of {total} lines, "


def _notice(total: int, counted: str) -> str:
    return f"[Cut: {counted}{total} characters in all. Narrow the call.]"


def _shortest_notice(total: int, limit: int) -> str:
    notices = (_notice(total, ""), f"[Cut: {total} chars. Narrow it.]", f"[Cut: {total}]", "[Cut]")
    return next((notice for notice in notices if len(notice) <= limit), "…")
