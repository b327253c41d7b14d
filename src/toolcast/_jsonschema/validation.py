"""Validates JSON against a schema with jsonschema-rs, and finds the first few things that are wrong with it."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from pydantic_core import to_json

from toolcast._caching import cached_property
from toolcast._jsonschema import unions, walk
from toolcast._jsonschema.drafts import objects_in, pointer, upgrade
from toolcast._jsonschema.refs import Document, follow, reachable
from toolcast._jsonschema.walk import Path, Schema

_URI = "urn:toolcast:schema"
_OWN_RULES = frozenset({
    "type", "enum", "const", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
    "minLength", "maxLength", "pattern", "minItems", "maxItems", "uniqueItems", "minProperties", "maxProperties",
})  # fmt: skip
_ENTRY_RULES = ("properties", "patternProperties", "additionalProperties", "propertyNames")
_BATCH = 500  # Items are checked so many at a time, so that good ones do not cost a Python call each.
_FEW = 10
# A verdict on n recursive members that look alike takes n² steps for each value in it, and is needed at each level.
_STEPS_ALLOWED = 30_000  # Some 20 ms.
_STEPS_FOR_EACH_BYTE = 100  # After the first kilobyte.
_UNDECLARED = object()  # The schema of a key that a closed object does not have.
_TYPES = ("type", "enum", "const")
# These depend on their neighbours, so they are blamed only where nothing else is wrong.
_OTHER_RULES = ("not", "contains", "unevaluatedProperties", "unevaluatedItems")


class Violation(NamedTuple):
    """A keyword that a value breaks. For `required` and `additionalProperties`, the path ends with the key."""

    path: Path
    keyword: str
    rule: Any


def validator_for(schema: Schema) -> Any:
    """A compiled validator for a schema of any draft. See `compile_validator`."""
    return compile_validator(upgrade(schema))


def compile_validator(schema: Schema) -> Any:
    """A validator for a draft 2020-12 schema. It fetches nothing.

    Raises:
        ValueError: The schema cannot be read. The message names the place.
    """
    import jsonschema_rs

    try:
        return jsonschema_rs.validator_for(schema, retriever=_never_fetch, validate_formats=False)
    except jsonschema_rs.ValidationError as error:
        path, problem = tuple(error.instance_path), error.message
    if not path:
        path, problem = next(_broken_references(schema), (path, problem))
    raise ValueError(f"at {walk.show_path(path) or 'its root'}, {problem}")


def _never_fetch(uri: str) -> Any:
    raise ValueError(f"{uri} is never fetched")


def _broken_references(schema: Schema) -> Iterator[tuple[Path, str]]:
    for path, node in objects_in(schema):
        if isinstance(ref := node.get("$ref"), str) and follow(schema, ref) is None:
            remote = "is a remote reference, which is never fetched; copy it into $defs"
            yield (*path, "$ref"), f"{ref} {'leads nowhere' if ref.startswith('#') else remote}"


class Validator:
    """A draft 2020-12 schema, compiled.

    jsonschema-rs gives its verdict in linear time, but it lists errors only all at once: one for each bad item, and
    exponentially many in a recursive union. So it is asked only for verdicts, on the way down to each violation.
    """

    def __init__(self, schema: Schema) -> None:
        self.is_valid = compile_validator(schema).is_valid
        self.document = Document(schema, foreign=True)
        self._compiled: dict[tuple[int, tuple[str, ...]], Any] = {}

    def violations(self, value: Any, limit: int) -> list[Violation]:
        """The first violations, up to a limit."""
        return (
            [] if self.is_valid(value) else _Search(self, value, limit).below(value, self.document.root, ())
        )

    def accepts(self, value: Any, schema: Any, *keywords: str) -> bool:
        """Whether a value fits a subschema, or just these keywords of it."""
        if not isinstance(schema, dict):
            return schema is True
        if (key := (id(schema), keywords)) not in self._compiled:
            self._compiled[key] = self._compile(schema, keywords)
        return bool(self._compiled[key].is_valid(value))

    def _compile(self, schema: Schema, keywords: tuple[str, ...]) -> Any:
        import jsonschema_rs

        def reference(node: Schema) -> Schema:
            return {"$ref": _URI + self._pointers[id(node)]}

        chosen = {keyword: schema[keyword] for keyword in keywords if keyword in schema}
        part = walk.map_children(chosen, reference) if keywords else reference(schema)
        return jsonschema_rs.validator_for(part, registry=self._registry, validate_formats=False)

    @cached_property
    def _pointers(self) -> dict[int, str]:
        return {id(node): pointer(path) for path, node in objects_in(self.document.root)}

    @cached_property
    def _registry(self) -> Any:
        import jsonschema_rs

        root = {key: value for key, value in self.document.root.items() if key != "$id"}
        return jsonschema_rs.Registry([(_URI, root)], retriever=_never_fetch)


class _Search:
    def __init__(self, validator: Validator, whole: Any, limit: int) -> None:
        self._accepts, self._document, self._limit = validator.accepts, validator.document, limit
        # Several members of a union may lead to the same place.
        self._found: dict[tuple[int, Path], list[Violation]] = {}
        self._verdicts: dict[tuple[int, Path], bool] = {}
        self._lookalikes = 0  # How many recursive members look alike in the nearest such union above.
        self._steps_left = _STEPS_ALLOWED + _STEPS_FOR_EACH_BYTE * max(0, len(to_json(whole)) - 1024)

    def below(self, value: Any, schema: Any, path: Path) -> list[Violation]:
        """The violations in a value that is known not to fit."""
        if not isinstance(schema, dict):
            return [Violation(path, "additionalProperties" if schema is _UNDECLARED else "false", None)]
        if schema.keys() == {"$ref"}:
            return self.below(value, follow(self._document.root, schema["$ref"]), path)
        if (key := (id(schema), path)) not in self._found:
            found = self._found[key] = []
            found += itertools.islice(self._own(value, schema, path), self._limit)
            for part, subschema, at in self._parts(value, schema, path):
                if len(found) >= self._limit:
                    break
                if self._is_refused(part, subschema, at):
                    found += self.below(part, subschema, at)
            for keyword in ("anyOf", "oneOf"):
                found += self._union(value, schema, keyword, path) if keyword in schema else ()
            del found[self._limit :]
            if not found:
                rule = next((rule for rule in _OTHER_RULES if rule in schema), "false")
                found.append(Violation(path, rule, schema.get(rule)))
        return self._found[key]

    def _is_refused(self, value: Any, schema: Any, path: Path) -> bool:
        if isinstance(schema, dict) and schema.keys() == {"$ref"}:
            schema = follow(self._document.root, schema["$ref"])
        if (key := (id(schema), path)) in self._found:
            return True
        if not self._lookalikes:
            return not self._accepts(value, schema)
        if key not in self._verdicts:
            self._steps_left -= self._lookalikes**2 * sum(map(to_json(value).count, b"{[,"))
            self._verdicts[key] = self._accepts(value, schema)
        return not self._verdicts[key]

    def _own(self, value: Any, schema: Schema, path: Path) -> Iterator[Violation]:
        for keyword, rule in schema.items():
            if keyword in _OWN_RULES and not self._accepts(value, schema, keyword):
                yield Violation(path, keyword, rule)
        if type(value) is dict:
            dependent = (names for key, names in schema.get("dependentRequired", {}).items() if key in value)
            for name in itertools.chain(schema.get("required", ()), *dependent):
                if name not in value:
                    yield Violation((*path, name), "required", None)

    def _parts(self, value: Any, schema: Schema, path: Path) -> Iterator[tuple[Any, Any, Path]]:
        """Each subschema that the value, or a part of it, must fit."""
        if "$ref" in schema:
            yield value, follow(self._document.root, schema["$ref"]), path
        yield from ((value, part, path) for part in schema.get("allOf", ()))
        if "if" in schema:
            yield value, schema.get("then" if self._accepts(value, schema["if"]) else "else", True), path
        if type(value) is list:
            yield from self._items(value, schema, path)
        elif type(value) is dict:
            dependent = schema.get("dependentSchemas", {}).items()
            yield from ((value, part, path) for key, part in dependent if key in value)
            yield from self._entries(value, schema, path)

    def _items(self, value: list[Any], schema: Schema, path: Path) -> Iterator[tuple[Any, Any, Path]]:
        prefix = schema.get("prefixItems", ())
        for index, (item, part) in enumerate(zip(value, prefix, strict=False)):
            yield item, part, (*path, index)
        for start in range(len(prefix), len(value), _BATCH):
            batch = value[start : start + _BATCH]
            if "items" in schema and (len(batch) <= _FEW or not self._accepts(batch, schema, "items")):
                yield from ((item, schema["items"], (*path, at)) for at, item in enumerate(batch, start))

    def _entries(self, value: dict[str, Any], schema: Schema, path: Path) -> Iterator[tuple[Any, Any, Path]]:
        entries = iter(value.items())
        while batch := dict(itertools.islice(entries, _BATCH)):
            for key in () if len(batch) > _FEW and self._accepts(batch, schema, *_ENTRY_RULES) else batch:
                yield key, schema.get("propertyNames", True), (*path, key, "[key]")
                for part in walk.property_schemas(schema, key):
                    is_unknown = part is False and key not in schema.get("properties", ())
                    yield value[key], _UNDECLARED if is_unknown else part, (*path, key)

    def _union(self, value: Any, schema: Schema, keyword: str, path: Path) -> list[Violation]:
        """The violations of the member that fits best. None if one fits, or if it takes too long to find out."""
        members = [member for member in schema[keyword] if member is not False]
        candidates = [members[at] for at in unions.candidates(value, members, self._document)]
        recursive = [
            each for each in candidates if self._document.answer(_is_recursive, walk.as_schema(each))
        ]
        above = self._lookalikes
        self._lookalikes = len(recursive) if len(recursive) > 1 else above
        try:
            # With no other rule to blame, no member fits. To ask each again would cost time at every level.
            unsure = () if schema.keys() <= {"anyOf", "title", "description", "default"} else members
            fitting = sum(not self._is_refused(value, member, path) for member in self._while_allowed(unsure))
            if fitting:
                return [Violation(path, keyword, None)] if fitting > 1 and keyword == "oneOf" else []
            if (best := self._fewest(value, candidates, path)) or self._is_out_of_steps():
                return best
            return [Violation(path, "type", sorted(self._document.kinds(schema)))]
        finally:
            self._lookalikes = above

    def _fewest(self, value: Any, members: list[Schema], path: Path) -> list[Violation]:
        """The violations of the member that has the fewest, among those of the right type."""
        best: list[Violation] = []
        for member in self._while_allowed(members):
            found = self.below(value, member, path)
            is_right_type = found and (found[0].path != path or found[0].keyword not in _TYPES)
            if is_right_type and (not best or len(found) < len(best)):
                best = found
            if len(best) == 1:
                break
        return best

    def _while_allowed(self, members: Iterable[Schema]) -> Iterator[Schema]:
        return itertools.takewhile(lambda _: not self._is_out_of_steps(), members)

    def _is_out_of_steps(self) -> bool:
        return self._lookalikes > 0 and self._steps_left < 0


def _is_recursive(member: Schema, document: Document) -> bool:
    if not isinstance(ref := member.get("$ref"), str):
        return any(node is member for node in itertools.islice(reachable(member, document), 1, None))
    return any(node.get("$ref") == ref for node in reachable(document.target(ref), document))
