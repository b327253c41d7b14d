"""Reads a person's answer, for a framework in which it can be any value."""


def is_yes(reply: object) -> bool:
    """`True`, or "yes" or "y" as someone would type it. Everything else is a no."""
    return reply is True or (isinstance(reply, str) and reply.strip().lower() in ("yes", "y"))
