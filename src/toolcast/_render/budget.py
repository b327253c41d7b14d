"""Cuts a result that is longer than the model may be sent."""

from toolcast._result import Result


def cut(result: Result, limit: int) -> Result:
    """The result with at most `limit` characters of text, the notice included."""
    if len(result.text) <= limit:
        return result
    notice = f"\n[Cut: there were {len(result.text):,} characters in all. Narrow the call.]"
    kept = result.text[: max(limit - len(notice), 0)]
    shorter = Result((kept + notice)[:limit], result.is_error, result.value, result.exception)
    shorter.is_cut = True
    return shorter
