"""Rewrites a schema by a dialect's rules. Each shape's rewrite stands beside the codec that undoes it."""

import re
from typing import Any

from pydantic_core import to_json

from toolcast._jsonschema import walk
from toolcast._jsonschema.normalize import folds_references, is_unusual, normalize, plain_reference
from toolcast._jsonschema.refs import Document
from toolcast._jsonschema.walk import Schema, unique
from toolcast.dialects._codecs import Later, Rewritten
from toolcast.dialects._collections import rewrite_array, rewrite_mapping, rewrite_tuple
from toolcast.dialects._constraints import constrain, describe, rewrite_options
from toolcast.dialects._objects import rewrite_object
from toolcast.dialects._rewriter import Rewriter
from toolcast.dialects._rules import Dialect
from toolcast.dialects._unions import rewrite_union

# Without `$ref`, types that use each other twice double the schema at each level. Past this many nodes that are
# written out again, a repeated type travels as JSON text.
_MOST_REPEATED_NODES = 2000
_SMALL_TYPE_NODES = 10  # A type this small is always written out.


class SchemaRewriter(Rewriter):
    """Walks one schema, follows its references, and hands each node to the rewrite for its shape.

    Attributes:
        codec: The new schema's codec, or None if the model sends the neutral form.
    """

    def __init__(self, neutral: Document, dialect: Dialect) -> None:
        super().__init__(neutral, dialect)
        self._done: dict[str, tuple[Rewritten, str | None]] = {}  # With the path of its notes, if it has any.
        self._open: dict[str, tuple[str, str, Later]] = {}  # Its name, its path and its codec.
        self._recursive: set[str] = set()
        # The size and first path of each type that has no `$ref`.
        self._written_out: dict[str, tuple[int, str]] = {}
        self._nodes = self._repeated_nodes = 0
        self._can_end = False  # Whether a value can end between the enclosing definition and here.
        root = self._normalized(neutral.root, "")
        schema, self.codec = rewrite_object(self, root, "")
        schema = constrain(self, schema, root, "", self.codec)
        if not dialect.root_description:
            schema = _with_description_on_a_property(schema)
        if self._definitions:
            schema["$defs"] = self._definitions
        self.wire = Document(schema, foreign=neutral.foreign)

    def rewrite(self, node: Any, path: str, *, optional: bool = False) -> Rewritten:
        node = walk.as_schema(node)
        self._nodes += 1
        could_end = self._can_end
        self._can_end |= optional
        if self.neutral.foreign:
            node = plain_reference(node, self.neutral)
        if self.neutral.foreign and folds_references(node):
            rewritten = self._shared(to_json(node).decode(), None, node, path)
        elif "$ref" in node:
            ref = node["$ref"]
            schema, codec = self._shared(ref, ref.rpartition("/")[2].strip("#") or "Root", None, path)
            rewritten = constrain(self, schema, node, path, codec), codec
        else:
            rewritten = self._in_place(node, path)
        self._can_end = could_end
        return rewritten

    def _normalized(self, node: Schema, path: str) -> Schema:
        if not (self.neutral.foreign or is_unusual(node)):
            return node
        if "oneOf" in node or len(node.get("allOf", ())) > 1:
            self.note(path, f"{'oneOf' if 'oneOf' in node else 'allOf'} is loosened, and is still enforced")
        return normalize(self.neutral.resolve(node), self.neutral, root=not path)

    def _in_place(self, node: Schema, path: str) -> Rewritten:
        node = self._normalized(node, path)
        schema, codec = self._by_shape(node, path)
        if self.dialect.openapi and schema.get("type") == "null":
            self.note(path, "travels as a nullable string; that it is null is still enforced")
        return constrain(self, schema, node, path, codec), codec

    def _by_shape(self, node: Schema, path: str) -> Rewritten:
        kind = node.get("type")
        if listed := walk.options(node):
            return rewrite_options(self, listed, path)
        if kind == "object":
            return (rewrite_object if "properties" in node else rewrite_mapping)(self, node, path)
        if kind == "array":
            return (rewrite_tuple if node.get("prefixItems") else rewrite_array)(self, node, path)
        if isinstance(kind, str):
            return {"type": kind}, None
        if alternatives := walk.members(node):
            return rewrite_union(self, alternatives, path)
        return ({}, None) if self.dialect.untyped else self.as_text(path, "any value")

    def _shared(self, key: str, title: str | None, node: Schema | None, path: str) -> Rewritten:
        """Rewrite once what may be met again: the target of the reference `key`, or else `node`."""
        if key in self._open:
            return self._recur(key, path)
        if key in self._done:
            rewritten, noted_at = self._done[key]
            size, first_path = self._written_out.get(key, (0, ""))
            if size > _SMALL_TYPE_NODES and self._repeated_nodes + size > _MOST_REPEATED_NODES:
                return self.as_text(
                    path, f"a value in the same form as {first_path.lstrip('.')}", rewritten[1]
                )
            self._nodes += size
            self._repeated_nodes += size
            if noted_at:
                self.note(path, f"rewritten like {noted_at.lstrip('.')}")
            return rewritten
        taken = {*self._definitions, *(name for name, _, _ in self._open.values())}
        name = unique(re.sub(r"\W", "_", title or "Part", flags=re.A), taken)
        self._open[key] = name, path, (later := Later())
        notes, nodes, self._can_end = len(self.notes), self._nodes, False
        schema, later.codec = (
            self.rewrite(self.neutral.target(key), path) if node is None else self._in_place(node, path)
        )
        del self._open[key]
        if key in self._recursive or (title and self.dialect.references and not self.dialect.openapi):
            self._definitions[name], schema = schema, {"$ref": f"#/$defs/{name}"}
        else:
            self._written_out[key] = self._nodes - nodes, path
        self._done[key] = (schema, later.codec), path if len(self.notes) > notes else None
        return schema, later.codec

    def _recur(self, key: str, path: str) -> Rewritten:
        name, first_path, later = self._open[key]
        recursion = self.dialect.recursion
        if recursion == "never" or (recursion == "optional" and not self._can_end):
            return self.as_text(path, f"another {name}, in the same form as {first_path.lstrip('.')}", later)
        self._recursive.add(key)
        return {"$ref": f"#/$defs/{name}"}, later


def _with_description_on_a_property(root: Schema) -> Schema:
    """The root's description may hold rules between the arguments, such as "either this one or that one"."""
    if root.get("description") and root["properties"]:
        name, field = next(iter(root["properties"].items()))
        root["properties"][name] = describe(field, f"Of the arguments together: {root.pop('description')}")
    return root
