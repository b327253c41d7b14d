"""The keywords of one schema node: those that stay, and those that move into its description."""

from collections.abc import Callable
from typing import Any

from pydantic_core import to_json

from toolcast._schema import walk
from toolcast._schema.walk import Document, Schema
from toolcast.dialects._codecs import Codec, Pairs, Positions, Text, encode
from toolcast.dialects._rules import Dialect

Note = Callable[[str], None]

_BY_TYPE = {
    "string": ("minLength", "maxLength", "pattern", "format", "contentMediaType", "contentSchema"),
    "number": ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    "array": ("items", "prefixItems", "minItems", "maxItems", "uniqueItems", "contains"),
    "object": (
        "properties", "required", "additionalProperties", "patternProperties", "propertyNames", "minProperties",
        "maxProperties", "dependentRequired", "dependentSchemas",
    ),
}  # fmt: skip
_TYPED = {keyword for keywords in _BY_TYPE.values() for keyword in keywords}
_STRUCTURE = {"items", "prefixItems", "properties", "required", "additionalProperties"}
_CONSTRAINTS = (_TYPED - _STRUCTURE) | {"not", "if", "then", "else", "default", "examples", "deprecated"}
_KEPT_MARKS = (walk.STRICT, walk.DECIMAL, walk.SECRET)


def describe(schema: Schema, sentence: str) -> Schema:
    return {**schema, "description": f"{schema.get('description', '')} {sentence}".strip()}


def normalise(node: Schema, document: Document, *, root: bool = False) -> Schema:
    """One spelling for each shape, whoever wrote the schema and for whichever draft."""
    if not document.foreign:
        return node
    node = dict(node)
    if isinstance(node.get("items"), list):
        node["prefixItems"], node["items"] = node["items"], node.get("additionalItems", True)
    if "patternProperties" in node and not node.get("additionalProperties"):
        node["additionalProperties"] = {"anyOf": list(node["patternProperties"].values())}
    alternatives = [document.resolve(member) for member in walk.members(node)]
    if alternatives and (root or "properties" in node):
        # An object with variants: offer every variant's properties, and say how they combine.
        offered: dict[str, list[Schema]] = {}
        for member in alternatives:
            for name, field in member.get("properties", {}).items():
                offered.setdefault(name, []).append(field)
        merged = {
            name: fields[0] if len(fields) == 1 else {"anyOf": fields} for name, fields in offered.items()
        }
        node["properties"] = merged | node.get("properties", {})
        node[_COMBINED] = {key: node.pop(key) for key in ("anyOf", "oneOf") if key in node}
    elif alternatives and "type" in node:
        shared = {key: node.pop(key) for key in ("type", *_TYPED) if key in node}
        node.pop("oneOf", None)
        node["anyOf"] = [walk.merge(shared, member) for member in alternatives]
    kinds = (
        node.get("type")
        or [kind for kind in ("object", "array") if not node.keys().isdisjoint(_BY_TYPE[kind])][:1]
    )
    if isinstance(kinds, list) and len(kinds) > 1 and walk.options(node) is None:
        shared = {key: node.pop(key) for key in ("type", *_TYPED) if key in node}
        for_kind = {kind: _BY_TYPE.get("number" if kind == "integer" else kind, ()) for kind in kinds}
        node["anyOf"] = [
            {"type": k, **{key: shared[key] for key in for_kind[k] if key in shared}} for k in kinds
        ]
    elif isinstance(kinds, list) and kinds:
        node["type"] = kinds[0]
    if node.get("type") == "object":
        named = dict.fromkeys(node.get("required", ()), node.get("additionalProperties") or {})
        if node.get("properties") or named or root or node.get("additionalProperties") is False:
            node["properties"] = {
                **node.get("properties", {}),
                **{k: v for k, v in named.items() if k not in node.get("properties", ())},
            }
        else:
            node.pop("properties", None)
    return node


_COMBINED = "$toolcast:combined"


def typed_options(listed: list[Any], dialect: Dialect, note: Note) -> Schema:
    """Listed values as one typed enum for each JSON type among them."""
    members: list[Schema] = []
    for kind in dict.fromkeys(map(walk.kind_of, listed)):
        values = [value for value in listed if walk.kind_of(value) == kind]
        refused = any(c in value for value in values if kind == "string" for c in dialect.refused_in_enum)
        if kind == "null":
            members.append({"type": kind})
        elif refused or (dialect.openapi and (kind != "string" or "" in values)):
            note("its listed values moved into the description, and are still enforced")
            members.append({"type": kind, "description": f"One of {to_json(values).decode()}."})
        else:
            members.append({"type": kind, "enum": values})
    return members[0] if len(members) == 1 else {"anyOf": members}


def constrain(
    schema: Schema, node: Schema, dialect: Dialect, note: Note, codec: Codec | None = None
) -> Schema:
    """A rewritten shape, with the neutral node's description, marks and constraints put on it."""
    schema = {**schema, **{mark: node[mark] for mark in _KEPT_MARKS if mark in node}}
    if node.get("description"):
        schema["description"] = f"{node['description']} {schema.get('description', '')}".strip()
    moved = dict(node.get(_COMBINED, {}))
    for keyword, value in node.items():
        if keyword not in _CONSTRAINTS or (keyword == "default" and value is None):
            continue
        if isinstance(codec, Positions) and keyword in ("minItems", "maxItems"):
            continue  # The object's required properties say the same.
        if isinstance(codec, Pairs) and keyword != "default":
            if keyword == "propertyNames":
                continue  # It is on the key.
            keyword = (
                keyword.replace("Properties", "Items") if keyword.startswith(("min", "max")) else keyword
            )
        if keyword == "default":
            value = encode(codec, value)
        foreign = keyword in _TYPED and (isinstance(codec, Text) or "type" not in schema)
        if dialect.keeps(keyword, value) and not foreign and not _holds_reference(value):
            schema[keyword] = value
        elif (keyword, value) != ("uniqueItems", True):
            moved[keyword] = value
        else:
            note("a set travels as an array")
            schema = describe(schema, "No duplicates.")
    if moved:
        if enforced := [keyword for keyword in moved if keyword not in ("default", "examples", "deprecated")]:
            note(f"{', '.join(enforced)} moved into the description, and is still enforced")
        shown = (f"{key}: {to_json(value).decode()}" for key, value in walk.publish(moved).items())
        schema = describe(schema, f"({', '.join(shown)})")
    if "$ref" in schema and not dialect.ref_siblings and not schema.keys() <= {"$ref", *_KEPT_MARKS}:
        schema["anyOf"] = [{"$ref": schema.pop("$ref")}]
    return schema


def _holds_reference(value: Any) -> bool:
    return isinstance(value, dict) and any("$ref" in node for node in walk.descend(value))


def as_openapi(schema: Schema) -> Schema:
    """A published schema in OpenAPI 3.0's spelling."""
    schema = walk.map_children(schema, as_openapi)
    schema.pop("additionalProperties", None)
    alternatives = [member for member in schema.get("anyOf", ()) if member.get("type") != "null"]
    if not alternatives:
        return schema
    if len(alternatives) < len(schema.pop("anyOf")):
        schema["nullable"] = True
    return (
        walk.merge(alternatives[0], schema) if len(alternatives) == 1 else {"anyOf": alternatives, **schema}
    )
