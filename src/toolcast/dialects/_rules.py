"""The columns of a dialect's table."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from toolcast._jsonschema.patterns import ecma_pattern

_EXACT_BELOW = 2**53  # A provider reads numbers as doubles.


@dataclass(frozen=True, kw_only=True, repr=False)
class Dialect:
    """What one provider accepts. The defaults describe plain JSON Schema.

    Attributes:
        name: A short name.
        strict: Whether a schema in it goes out with the provider's `strict` flag.
        keywords: The constraint keywords that may stay, or None for all. The rest move to the description.
        formats: The values of `format` that may stay.
        refused_in_pattern: A regular expression that finds what a `pattern` may not hold.
        anchors_patterns: Whether a pattern is written between `^` and `$`, which llama-server requires.
        refused_in_enum: Characters that an enum's values may not hold.
        most_min_items: The highest `minItems` that may stay.
        property_name: A regular expression for a property's name. Other names are mapped to ones that fit.
        all_required: Whether every property must be required, so that null has to stand for "omitted".
        open_objects: Whether an object may have undeclared keys. If not, a mapping travels as pairs.
        prefix_items: Whether `prefixItems` works. If not, a fixed tuple travels as an object.
        untyped: Whether `{}` works. If not, such a value travels as JSON text.
        plain_words: Whether a sentence describes a format, a pattern or a simple mapping, for a small model.
        describes_untyped: Whether `{}` needs a description. Without one, llama-server takes it for an object.
        references: Whether a type that is used twice is a `$ref`. If not, it is written out each time.
        recursion: Where a type may hold itself. Elsewhere, the inner value travels as JSON text.
        ref_siblings: Whether a description may stand beside `$ref`.
        root_description: Whether the root's description reaches the model. If not, the first property gets it.
        openapi: OpenAPI 3.0's subset: `nullable`, string enums, and no `$ref` or `additionalProperties`.
        boxes: Whether a union's look-alike members are boxed even where nothing else needs rewriting.
        limits: The most of each thing that `_limits` counts.
        limits_span_request: Whether the limits are on all the tools of a request together.
        fallback: The dialect for a tool that is over a limit.
    """

    name: str
    strict: bool = False
    keywords: frozenset[str] | None = None
    formats: frozenset[str] = frozenset()
    refused_in_pattern: str | None = None
    anchors_patterns: bool = False
    refused_in_enum: str = ""
    most_min_items: int | None = None
    property_name: str | None = None
    all_required: bool = False
    open_objects: bool = True
    prefix_items: bool = True
    untyped: bool = True
    describes_untyped: bool = False
    plain_words: bool = False
    references: bool = True
    recursion: Literal["anywhere", "optional", "never"] = "anywhere"
    ref_siblings: bool = True
    root_description: bool = True
    openapi: bool = False
    boxes: bool = True
    limits: Mapping[str, int] = field(default_factory=dict, hash=False)
    limits_span_request: bool = False
    fallback: Dialect | None = None

    def keeps(self, keyword: str, value: Any) -> bool:
        """Whether a constraint may stay in the schema."""
        if self.keywords is None:
            return True
        if keyword not in self.keywords:
            return False
        if keyword == "format":
            return value in self.formats
        if keyword == "pattern":
            refused = self.refused_in_pattern and re.search(self.refused_in_pattern, value)
            return not refused and ecma_pattern(value) is not None
        if keyword.lower().endswith(("minimum", "maximum")):
            return bool(abs(value) < _EXACT_BELOW)
        return keyword != "minItems" or self.most_min_items is None or bool(value <= self.most_min_items)

    def allows_option(self, value: str | float) -> bool:
        """Whether an enum may list this value. If not, its values move to the description."""
        if isinstance(value, str):
            return not any(c in value for c in self.refused_in_enum) and not (self.openapi and not value)
        return not self.openapi and (self.keywords is None or abs(value) < _EXACT_BELOW)

    def allows_name(self, name: str) -> bool:
        """Whether a property may have this name."""
        return self.property_name is None or bool(re.fullmatch(self.property_name, name))

    def __repr__(self) -> str:
        return f"<Dialect {self.name}>"


def safe_name(name: str) -> str:
    """The nearest ASCII identifier: `größe` gives `grosse`."""
    letters = unicodedata.normalize("NFKD", name.replace("ß", "ss")).encode("ascii", "ignore").decode()
    word = re.sub(r"\W", "_", letters)[:52]
    return word if re.match(r"_*[A-Za-z]", word) else f"field{word}"
