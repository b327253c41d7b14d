"""Objects: their names, their undeclared keys, and null for what is omitted."""

from toolcast._jsonschema import walk
from toolcast._jsonschema.refs import Document
from toolcast._jsonschema.walk import Schema, unique
from toolcast.dialects._codecs import Boxed, Rewritten, closed
from toolcast.dialects._collections import rewrite_pairs
from toolcast.dialects._constraints import describe
from toolcast.dialects._fields import NO_DEFAULT, Fields, Property
from toolcast.dialects._lookalikes import is_ambiguous
from toolcast.dialects._rewriter import Rewriter
from toolcast.dialects._rules import safe_name
from toolcast.dialects._unions import or_null


def rewrite_object(rewriter: Rewriter, node: Schema, path: str) -> Rewritten:
    dialect, declared = rewriter.dialect, node["properties"]
    needed = set(node.get("required", ()))
    properties: Schema = {}
    required, fields = [], []
    for name, child in declared.items():
        wire = name if dialect.allows_name(name) else unique(safe_name(name), {*declared, *properties})
        here = f"{path}.{wire}"
        schema, codec = rewriter.rewrite(child, here, optional=name not in needed)
        field = Property(name, wire, codec)
        if dialect.all_required and name not in needed:
            schema, field = _always_sent(rewriter, walk.as_schema(child), schema, field, here)
        if wire != name:
            rewriter.note(here, f"stands for {name}, a name that the provider refuses")
            schema = describe({"anyOf": [schema]} if "$ref" in schema else schema, f"(Stands for {name}.)")
        if dialect.all_required or name in needed:
            required.append(wire)
        properties[wire] = schema
        fields.append(field)
    schema, extra, rest = closed(properties, required), None, None
    further = node.get("additionalProperties")
    if dialect.open_objects and further is None:
        del schema["additionalProperties"]
    elif further is None:
        rewriter.note(path, "takes only its declared properties")
    elif further is not False and dialect.open_objects:
        values, rest = rewriter.rewrite(further, f"{path}.*", optional=True)
        schema["additionalProperties"] = values or True
    elif further is not False:
        key = unique("extra", {*declared, *properties})
        pairs, codec = rewrite_pairs(rewriter, node, f"{path}.{key}")
        properties[key], extra = describe(pairs, "Further properties."), (key, codec)
        required += [key] * dialect.all_required
    if not required and not dialect.all_required:
        del schema["required"]
    if dialect.openapi and not properties and path:
        return rewriter.as_text(path, "an empty object")
    whole = Fields(fields, extra, rest)
    return schema, None if whole.is_identity else whole


def _always_sent(
    rewriter: Rewriter, child: Schema, schema: Schema, field: Property, path: str
) -> tuple[Schema, Property]:
    """An optional property, where every property must be sent."""
    neutral = rewriter.neutral
    default = neutral.resolve(child).get("default", NO_DEFAULT)
    finished = rewriter.is_finished(schema)
    if "null" not in (Document(rewriter.wire.root).kinds(schema) if finished else neutral.kinds(child)):
        rewriter.note(path, 'null stands for "omitted"')
        schema = or_null(schema)
    elif default is None:
        rewriter.note(path, 'null counts as "omitted", so the field stays unset')
        schema = schema if finished else or_null(schema)
    elif default is not NO_DEFAULT and not (field.codec and is_ambiguous(default, child, neutral)):
        rewriter.note(path, "null is None, so its default must be sent as a value")
        return schema, field._replace(filler=default)
    else:
        rewriter.note(path, 'null stands for "omitted", and {"value": ...} holds any value, null included')
        value = dict(schema)
        annotations = {"description": value.pop("description")} if "description" in value else {}
        schema = or_null(describe(closed({"value": value}, ["value"]) | annotations, "Null leaves it out."))
        field = field._replace(codec=Boxed("value", field.codec))
    return schema, Property(field.name, field.wire, field.codec, null_omits=True, filler=None)
