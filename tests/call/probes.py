"""A tool with one parameter of any type, and a model to give it."""

from pydantic import BaseModel

from toolcast import tool


class Box(BaseModel):
    w: int
    h: int = 10


def taking(hint, default=...):
    def f(x=default):
        return None

    f.__annotations__ = {"x": hint}
    f.__defaults__ = None if default is ... else (default,)
    return tool(f)
