"""What the suite expects of each target. The table in the docs is the source, so that it cannot go stale."""

import io
import random
import re
import struct
import zlib
from pathlib import Path

_LINES = (Path(__file__).parents[2] / "docs" / "targets.md").read_text("utf-8").splitlines()
_HEAD = next(line for line in _LINES if line.startswith("| Target |"))


def _cells(line):
    return [cell.strip(" `") for cell in line.strip("|").split("|")]


TABLE = {
    _cells(line)[0]: dict(zip(_cells(_HEAD), _cells(line), strict=True))
    for line in _LINES
    if line.startswith("| `")
}


def family(target):
    """A target without its transport, protocol revision or sync variant."""
    return re.sub(r"_(stdio|legacy|sync)", "", target)


def supports(target, column):
    return TABLE[family(target)][column] != "no"


def carries_any_text(target):
    """Whether arguments that are not a JSON object can get as far as the target."""
    return family(target) not in ("mcp", "fastmcp", "langchain", "langgraph", "google_adk")


def failed(target, shown):
    """Whether a result is flagged as an error, as far as the target has a flag."""
    return shown.is_error is (True if supports(target, "Error flag") else None)


def texts(run):
    return [shown.text for shown in run.results]


def is_same(target, arrived, sent):
    if target == "smolagents":  # It holds a picture as pixels, and encodes it anew.
        import PIL.Image

        return len({PIL.Image.open(io.BytesIO(each.data)).tobytes() for each in (arrived, sent)}) == 1
    return (arrived.data, arrived.media_type) == (sent.data, sent.media_type)


def png(side):
    """A valid picture of noise, which takes three bytes a pixel."""

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    noise = random.Random(side)
    rows = b"".join(b"\0" + noise.randbytes(3 * side) for _ in range(side))
    head = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + head + chunk(b"IDAT", zlib.compress(rows, 0)) + chunk(b"IEND", b"")
