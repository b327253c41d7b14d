"""Images, audio and files that a tool can return."""

import os
from typing import Any, ClassVar, Self


class Media:
    """The base of `Image`, `Audio` and `File`. Return one alone, or in a list with text.

    Attributes:
        data: The content.
        media_type: Such as `image/png`.
        name: A file name, if there is one.
    """

    __slots__ = ("data", "media_type", "name")
    kind: ClassVar[str] = "file"

    def __init__(self, data: bytes, media_type: str, name: str | None = None) -> None:
        if not isinstance(data, (bytes, bytearray, memoryview)):
            raise TypeError(f"{type(self).__name__} takes bytes. For a file, use .from_path(path).")
        self.data = bytes(data)
        self.media_type = media_type.partition(";")[0].strip().lower().replace("image/jpg", "image/jpeg")
        self.name = name

    @classmethod
    def from_path(cls, path: str | os.PathLike[str], media_type: str | None = None) -> Self:
        """Read a file. Its media type comes from its extension unless one is given."""
        import mimetypes

        name = os.path.basename(path)
        guessed = "image/webp" if name.lower().endswith(".webp") else mimetypes.guess_type(name)[0]
        with open(path, "rb") as file:
            return cls(file.read(), media_type or guessed or "application/octet-stream", name)

    @staticmethod
    def of(data: bytes | str, media_type: str | None, name: str | None = None) -> "Media":
        """An `Image`, `Audio` or `File`, as the media type says. Text is read as base64 or a data URL."""
        import base64

        if isinstance(data, str):
            if data.startswith("data:"):
                media_type, _, data = data.removeprefix("data:").partition(",")
            data = base64.b64decode(data)
        media_type = media_type or "application/octet-stream"
        return {"image": Image, "audio": Audio}.get(media_type.partition("/")[0], File)(
            data, media_type, name
        )

    @property
    def base64(self) -> str:
        """The content in base64."""
        import base64

        return base64.b64encode(self.data).decode()

    @property
    def data_url(self) -> str:
        """The content as a `data:` URL."""
        return f"data:{self.media_type};base64,{self.base64}"

    def __eq__(self, other: Any) -> bool:
        return type(other) is type(self) and all(
            getattr(self, a) == getattr(other, a) for a in Media.__slots__
        )

    def __hash__(self) -> int:
        return hash(self.data)

    def __str__(self) -> str:
        name = f" {self.name}" if self.name else ""
        return f"{self.kind}{name} ({self.media_type}, {len(self.data):,} bytes)"

    def __repr__(self) -> str:
        return f"<{self}>"


class Image(Media):
    """`Image(data, media_type)` or `Image.from_path(path)`."""

    __slots__ = ()
    kind = "image"


class Audio(Media):
    """`Audio(data, media_type)` or `Audio.from_path(path)`."""

    __slots__ = ()
    kind = "audio"


class File(Media):
    """`File(data, media_type, name)` or `File.from_path(path)`."""

    __slots__ = ()
