"""Tools that come with a JSON Schema, in whichever draft and spelling, work in every dialect."""

import json

import pytest

from dialects import provider_rules
from dialects.trips import every_dialect
from toolcast import Tool
from toolcast.dialects import ANTHROPIC_STRICT, OPENAI_STRICT, PORTABLE
from toolcast.testing import assert_round_trips

INT, TEXT = {"type": "integer"}, {"type": "string"}
DRAFT_7 = {"$schema": "http://json-schema.org/draft-07/schema#"}


def record(required=None, **properties):
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties] if required is None else required,
    }


def one(schema, good, bad, **root):
    return record(x=schema) | root, [{"x": value} for value in good], [{"x": value} for value in bad]


def ref(name, where="$defs"):
    return {"$ref": f"#/{where}/{name}"}


# A schema, arguments that it takes, and arguments that it refuses.
CASES = {
    "type list": one({"type": ["string", "integer", "null"], "minLength": 2}, ["ab", 1, None], ["a", [1]]),
    "type list of containers": one(
        {"type": ["array", "object"], "items": INT, "additionalProperties": INT},
        [[1], {"a": 1}, {}, []],
        [["?"]],
    ),
    "type list beside an enum": one({"type": ["string", "null"], "enum": ["a", None]}, ["a", None], ["b"]),
    "untyped enum": one({"enum": ["a", 1, 1.5, True, None]}, ["a", 1, 1.5, True, None], [2]),
    "enum of objects": one({"enum": [{"a": 1}, [2]]}, [{"a": 1}, [2]], [{"a": 2}]),
    "const": one({"const": 3}, [3], [4]),
    "allOf": one({"allOf": [record(a=INT), record(b=TEXT)]}, [{"a": 1, "b": ""}], [{"a": 1}]),
    "allOf of bounds": one({"allOf": [INT, {"minimum": 5}, {"minimum": 1}]}, [5], [2]),
    "oneOf": one({"oneOf": [record(a=INT), record(b=TEXT), INT]}, [{"a": 1}, {"b": ""}, 1], [{}]),
    "oneOf that overlaps": one(
        {"type": "integer", "oneOf": [{"multipleOf": 2}, {"multipleOf": 3}]}, [2, 3], [6]
    ),
    "oneOf of consts": one({"type": "string", "oneOf": [{"const": "a"}, {"const": "b"}]}, ["b"], ["c"]),
    "look-alikes": one(
        {
            "anyOf": [
                {"type": "object", "additionalProperties": INT},
                {"type": "array", "items": record(key=TEXT, value=INT)},
            ]
        },
        [{"a": 1}, [{"key": "a", "value": 1}], {}, []],
        [1],
    ),
    "draft-7 definitions": one(
        ref("A%20b", "definitions") | {"description": "An A."},
        [{"n": 1}],
        [{"n": "?"}],
        definitions={"A b": record(n=INT)},
        **DRAFT_7,
    ),
    "draft-7 tuple": one(
        {"type": "array", "items": [INT, TEXT], "additionalItems": False, "minItems": 2},
        [[1, "a"]],
        [[1, True]],
        **DRAFT_7,
    ),
    "draft-4 bounds": one(
        INT | {"minimum": 0, "exclusiveMinimum": True},
        [1],
        [0],
        **{"$schema": "http://json-schema.org/draft-04/schema#"},
    ),
    "open tuple": one(
        {"type": "array", "prefixItems": [TEXT], "items": INT}, [["a", 1, 2], []], [["a", "b"]]
    ),
    "pointer to a property": (
        record(a=record(n=INT), b=ref("a", "properties")),
        [{"a": {"n": 1}, "b": {"n": 2}}],
        [{}],
    ),
    "recursion through allOf": one(
        ref("Node"),
        [{"next": {"next": {}}}],
        [{"next": {"next": 1}}],
        **{"$defs": {"Node": record([], next={"allOf": [ref("Node")], "description": "The next."})}},
    ),
    "recursion through an extension": one(
        ref("Node"),
        [{"next": {"n": 1, "next": {"n": 2}}}],
        [{"next": {}}],
        **{"$defs": {"Node": record([], next={"allOf": [ref("Node"), record(n=INT)]})}},
    ),
    "recursion through typed variants": one(
        ref("Term"),
        [{"not": {"not": {"is": 1}}}],
        [{"not": {"is": "?"}}],
        **{
            "$defs": {
                "Term": {"type": "object", "oneOf": [ref("Not"), record(**{"is": INT})]},
                "Not": record(**{"not": {"type": "object", "oneOf": [ref("Not"), record(**{"is": INT})]}}),
            }
        },
    ),
    "reference to the root": (
        record(["n"], n=INT, more={"type": "array", "items": {"$ref": "#"}}),
        [{"n": 1, "more": [{"n": 2, "more": [{"n": 3}]}]}],
        [{"n": 1, "more": [{"n": "?"}]}],
    ),
    "reference to itself": (record(a=ref("a", "properties")), [{"a": [1]}], []),
    "root reference": (ref("A") | {"$defs": {"A": record(n=INT)}}, [{"n": 1}], [{"n": "?"}]),
    "root anyOf": (
        {"type": "object", "anyOf": [record(id=INT), ref("Named")], "$defs": {"Named": record(name=TEXT)}},
        [{"id": 1}, {"name": "a"}],
        [{}],
    ),
    "root oneOf of required": (
        record([], a=INT, b=INT) | {"oneOf": [{"required": ["a"]}, {"required": ["b"]}]},
        [{"a": 1}, {"b": 1}],
        [{"a": 1, "b": 1}],
    ),
    "root allOf": (
        {"type": "object", "allOf": [record(a=INT), record(b=INT)]},
        [{"a": 1, "b": 2}],
        [{"a": 1}],
    ),
    "if and then": (
        record(kind={"enum": ["a", "b"]})
        | {"if": {"properties": {"kind": {"const": "a"}}}, "then": record(n=INT)},
        [{"kind": "a", "n": 1}, {"kind": "b"}],
        [{"kind": "a"}],
    ),
    "not": one(INT | {"not": {"const": 0}}, [1], [0]),
    "nullable": one(TEXT | {"nullable": True}, ["a", None], [[]]),
    "optional and nullable": (
        record([], x={"type": ["integer", "null"]}),
        [{}, {"x": None}, {"x": 1}],
        [{"x": "?"}],
    ),
    "patternProperties": one(
        {"type": "object", "patternProperties": {"^n_": INT}, "additionalProperties": False},
        [{"n_a": 1}, {}],
        [{"a": 1}, {"n_a": "?"}],
    ),
    "patternProperties beside others": one(
        record(a=INT) | {"patternProperties": {"^n_": INT}, "additionalProperties": TEXT},
        [{"a": 1, "n_b": 2, "c": "d"}],
        [{"a": 1, "n_b": "?"}],
    ),
    "propertyNames": one({"type": "object", "propertyNames": {"maxLength": 1}}, [{"a": [1]}], [{"ab": 1}]),
    "open object": one({"type": "object"}, [{}, {"a": {"b": [None]}}], [1]),
    "open root": (record(a=INT) | {"additionalProperties": True}, [{"a": 1, "b": [2]}], [{"b": 1}]),
    "no properties": ({"type": "object"}, [{}], []),
    "closed and empty": one({"type": "object", "additionalProperties": False}, [{}], [{"a": 1}]),
    "required but undeclared": ({"type": "object", "required": ["a"]}, [{"a": [1]}], [{}]),
    "array without items": one({"type": "array"}, [[1, "a", {}]], [1]),
    "unique items": one({"type": "array", "items": INT, "uniqueItems": True}, [[1, 2]], [[1, 1]]),
    "true": one(True, [1, "a", None, {}], []),
    "false": (record([], a=INT, never=False), [{"a": 1}], []),
    "false items": one({"type": "array", "items": False}, [[]], [["a"]]),
    "false member": one({"anyOf": [False, INT]}, [1], ["?"]),
    "keywords as names": (
        record(**{"$ref": TEXT, "type": INT, "properties": record(enum=INT), "a b": INT}),
        [{"$ref": "#", "type": 1, "properties": {"enum": 2}, "a b": 3}],
        [{}],
    ),
}


def echo(schema):
    return Tool.from_schema(lambda arguments: arguments, name="echo", input_schema=schema)


@every_dialect
@pytest.mark.parametrize("case", CASES)
def test_what_the_schema_takes_arrives_and_the_rest_is_refused(dialect, case):
    schema, good, bad = CASES[case]
    rewritten = echo(schema).in_dialect(dialect)
    provider_rules.check(rewritten.input_schema, dialect.name)
    for arguments in good:
        sent = rewritten.encode(**arguments)
        provider_rules.Validator(rewritten.input_schema).validate(sent)
        result = rewritten.invoke_sync(sent)
        assert json.dumps(result.value, sort_keys=True) == json.dumps(arguments, sort_keys=True), result.text
    for arguments in bad:
        sent = rewritten.encode(**arguments)
        result = rewritten.invoke_sync(sent)
        assert result.is_error and result.exception is None
        if provider_rules.Validator(rewritten.input_schema).is_valid(sent):
            assert any("enforced" in note or "must parse" in note for note in rewritten.notes)


@pytest.mark.parametrize("case", CASES)
def test_drawn_arguments_make_the_round_trip(case):
    assert_round_trips(echo(CASES[case][0]), examples=6)


@pytest.mark.parametrize("case", CASES)
def test_portable_keeps_the_neutral_form(case):
    schema, good, _ = CASES[case]
    rewritten = echo(schema).in_dialect(PORTABLE)
    assert not rewritten.input_schema.keys() & {"anyOf", "oneOf", "allOf", "$ref"}
    assert [rewritten.invoke_sync(arguments).value for arguments in good] == good


def test_what_can_never_be_sent_is_not_offered():
    assert list(echo(CASES["false"][0]).in_dialect(OPENAI_STRICT).input_schema["properties"]) == ["a"]


def test_a_description_quotes_no_reference_that_leads_nowhere():
    described = echo(CASES["root anyOf"][0]).in_dialect(ANTHROPIC_STRICT).input_schema["description"]
    assert '"required":["name"]' in described and "$ref" not in described
