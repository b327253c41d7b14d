"""What a tool from a JSON Schema says about a bad call, and that saying it costs little."""

import json

import pytest

from toolcast import Tool

INT, TEXT = {"type": "integer"}, {"type": "string"}


def refusal(field, sent, **root):
    schema = {"type": "object", "properties": {"x": field}, **root}
    result = Tool.from_schema(len, name="f", input_schema=schema).invoke_sync(json.dumps({"x": sent}))
    assert result.is_error and result.exception is None
    return result.text


@pytest.mark.parametrize("keyword", ["anyOf", "oneOf"])
@pytest.mark.parametrize("tag", [lambda op: {"const": op}, lambda op: {"pattern": f"^{op}$"}])
def test_a_deep_fault_in_a_recursive_union_is_found_without_trying_every_way_there(keyword, tag):
    node = {keyword: [{"$ref": "#/$defs/and"}, {"$ref": "#/$defs/or"}, INT]}
    arguments = {"type": "array", "items": node}
    definitions = {
        op: {"type": "object", "properties": {"args": arguments, "op": tag(op)}} for op in ("and", "or")
    }
    sent = True
    for _ in range(40):  # Each level doubles the ways.
        sent = {"args": [sent], "op": "or"}
    assert "x.args[0].args[0]" in refusal(node, sent, **{"$defs": definitions})


@pytest.mark.parametrize(
    ("field", "sent", "said"),
    [
        ({"items": TEXT}, [True] * 50_000, "x[9]: expected a string"),
        (
            {"properties": {"dry_run": TEXT}},
            {str(n): 1 for n in range(20_000)} | {"dryRun": "y"},
            "Did you mean dry_run",
        ),
        ({"properties": {"dry_run": TEXT}}, {"dry_rnu": "y"}, "Did you mean dry_run"),
        ({"propertyNames": {"maxLength": 1}}, {"ab": 1}, "x.ab (the key): expected maxLength 1"),
        (
            {"patternProperties": {"^n": INT}, "additionalProperties": False},
            {"n": [], "m": 1},
            "x.n: expected an int",
        ),
        ({"dependentRequired": {"a": ["b"]}}, {"a": 1}, "x.b: missing"),
        ({"if": INT, "then": {"minimum": 5}, "else": False}, 1, "x: expected minimum 5"),
        ({"prefixItems": [INT], "items": False}, [1, 2], "x[1]: this value is not accepted"),
        ({"not": {"const": 0}}, 0, 'x: expected not {"const":0}'),
        ({"contains": INT}, ["a"], "x: expected contains"),
        ({"oneOf": [INT, {"minimum": 0}]}, 1, "not several"),
        ({"anyOf": [INT | {"minimum": 5}, {"type": "null"}]}, 1, "x: expected minimum 5"),
        ({"allOf": [{"properties": {"a": INT}}], "unevaluatedProperties": False}, {"b": 1}, "only the names"),
        (TEXT | {"format": "date"}, "20270102", "expected an ISO 8601 date"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_each_kind_of_rule_is_named(field, sent, said):
    assert said in refusal(field, sent)
