"""A tool's definition for Claude's CLI. This needs no SDK."""

from typing import Any

from toolcast import Tool

_DESCRIPTION_CHARACTERS = 4096  # The CLI cuts a tool's description here, but nothing in its schema.
_CONTINUED = "(continued in the description of the input schema)"


def described(item: Tool) -> tuple[str, dict[str, Any]]:
    """The description and input schema. The end of a long description moves into the schema."""
    text, schema = item.description, item.input_schema
    # JavaScript counts a character beyond the BMP, such as an emoji, as two.
    room = _DESCRIPTION_CHARACTERS - sum(c > "\uffff" for c in text[:_DESCRIPTION_CHARACTERS])
    if len(text) > room:
        room = max(room, _DESCRIPTION_CHARACTERS // 2) - len(_CONTINUED)
        cut = text.rfind(" ", 0, room) + 1 or room
        schema["description"] = f"{text[cut:]}\n\n{schema.get('description', '')}".strip()
        text = text[:cut] + _CONTINUED
    return text, schema
