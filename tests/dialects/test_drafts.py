"""Schemas as real servers write them: read as their authors meant, and sent on as valid draft 2020-12."""

import json
import shutil
import subprocess

import pytest

from dialects import provider_rules
from dialects.trips import DIALECTS
from toolcast import DefinitionError, Tool
from toolcast._jsonschema.patterns import ecma_pattern

INT, TEXT = {"type": "integer"}, {"type": "string"}
DRAFTS = [
    {},
    {"$schema": "http://json-schema.org/draft-04/schema#"},
    {"$schema": "http://json-schema.org/draft-07/schema#"},
    {"$schema": "https://json-schema.org/draft/2020-12/schema"},
    {"$schema": "http://json-schema.org/schema#"},
]

# The schema of `x`, what else stands at the root, a value that fits, and one that does not.
SPELLINGS = {
    "tuple": ({"type": "array", "items": [INT, TEXT], "additionalItems": False}, {}, [1, "a"], [1, "a", 2]),
    "tuple with more": ({"items": [TEXT], "additionalItems": INT}, {}, ["a", 1], ["a", "b"]),
    "exclusive": (INT | {"minimum": 0, "exclusiveMinimum": True}, {}, 1, 0),
    "not exclusive": (INT | {"maximum": 5, "exclusiveMaximum": False}, {}, 5, 6),
    "dependencies": (
        {"properties": {"a": INT, "b": INT}, "dependencies": {"a": ["b"], "b": {"required": ["a"]}}},
        {},
        {"a": 1, "b": 2},
        {"a": 1},
    ),
    "required property": ({"properties": {"a": INT | {"required": True}}}, {}, {"a": 1}, {}),
    "nulls and capitals": ({"type": "INTEGER", "description": None, "enum": None, "examples": 1}, {}, 1, "a"),
    "empty properties": ({"type": "object", "properties": []}, {}, {}, 1),
    "hyphen after a set": (TEXT | {"pattern": r"^[\w-.]+$"}, {}, "a-b.c", "a,b"),
    "bracket in a class": (TEXT | {"pattern": r"^[a-z[\]]+$"}, {}, "a[]", "A"),
    "long count": (TEXT | {"pattern": "^.{1,65535}$"}, {}, "a", ""),
    "patterned keys": (
        {"patternProperties": {r"^x\-[\w-.]+$": INT}, "additionalProperties": False},
        {},
        {"x-a.b": 1},
        {"y": 1},
    ),
    "pointer into a tuple": (
        {"$ref": "#/definitions/t/items/0"},
        {"definitions": {"t": {"items": [INT]}}},
        1,
        "a",
    ),
    "anchor": ({"$ref": "#n"}, {"definitions": {"n": INT | {"$id": "#n"}}}, 1, "a"),
    "reference by id": ({"$ref": "Count"}, {"$defs": {"n": INT | {"$id": "Count"}}}, 1, "a"),
    "pointer as id": (INT | {"$id": "#/properties/x"}, {"$id": "http://example.com/root.json"}, 1, "a"),
    "pasted model": (
        {"properties": {"n": {"$ref": "#/$defs/N"}}, "$defs": {"N": INT}},
        {},
        {"n": 1},
        {"n": "a"},
    ),
    "components": (
        {"$ref": "#/components/schemas/N", "nullable": True},
        {"components": {"schemas": {"N": INT | {"minimum": 0, "exclusiveMinimum": True}}}},
        None,
        0,
    ),
}


def echo(schema):
    return Tool.from_schema(lambda arguments: arguments, name="echo", input_schema=schema)


@pytest.mark.parametrize("case", SPELLINGS)
def test_an_old_spelling_is_read_whatever_draft_is_named(case):
    field, root, good, bad = SPELLINGS[case]
    for draft in DRAFTS:
        tool = echo({"type": "object", "properties": {"x": field}, "required": ["x"], **root, **draft})
        provider_rules.META.validate(tool.input_schema)
        assert "draft-0" not in json.dumps(tool.input_schema)
        other_reader = provider_rules.Validator(tool.input_schema)
        assert other_reader.is_valid({"x": good}) and not other_reader.is_valid({"x": bad})
        assert tool.invoke_sync({"x": good}).value == {"x": good}
        assert "Invalid arguments" in tool.invoke_sync({"x": bad}).text
    for dialect in DIALECTS:
        rewritten = tool.in_dialect(dialect)
        provider_rules.check(rewritten.input_schema, dialect.name)
        assert rewritten.invoke_sync(rewritten.encode(x=good)).value == {"x": good}


def test_rules_beside_a_reference_count_only_where_the_draft_says_so():
    schema = {"properties": {"x": {"$ref": "#/definitions/n", "maximum": 1}}, "definitions": {"n": INT}}
    assert not echo(schema | DRAFTS[2]).invoke_sync({"x": 2}).is_error
    assert echo(schema).invoke_sync({"x": 2}).is_error


@pytest.mark.parametrize(
    ("field", "place"),
    [
        ({"type": "strng"}, "properties.x.type"),
        ({"items": {"pattern": "(a"}}, "properties.x.items.pattern"),
        ({"anyOf": [INT, {"minimum": "1"}]}, "properties.x.anyOf[1].minimum"),
        ({"$ref": "#/$defs/Gone"}, "properties.x.$ref, #/$defs/Gone leads nowhere"),
        (
            {"$ref": "https://example.invalid/a.json"},
            "properties.x.$ref, https://example.invalid/a.json is a remote",
        ),
    ],
)
def test_a_schema_that_cannot_be_read_names_the_place(field, place):
    with pytest.raises(DefinitionError) as error:
        echo({"properties": {"x": field}})
    assert place in str(error.value)


PATTERNS = {
    r"^[a-z[\]]+\.(?<n>\d{2,})\k<n>\p{Lu}[^]$": r"^[a-z\[\]]+\.(?<n>\d{2,})\k<n>\p{Lu}[^]$",
    r"\d{3}\-\d{4}\_\:": r"\d{3}-\d{4}_:",
    r"[\w-.][.-\w][a-]": r"[\w\-.][.\-\w][a-]",
    r"\A(?P<a>x)(?P=a)\Z": r"^(?<a>x)\k<a>$",
    r"(?i)^y[a-f0-9]": "^[yY][A-Fa-f0-9]",
    r"(?s:.).": r"(?:[\s\S]).",
    r"[[:alpha:]_]\p{Alnum}\pL\p{Greek}": r"[A-Za-z_][A-Za-z0-9]\p{L}\p{Script=Greek}",
    r"{a}]b{,3}": r"\{a\}\]b{0,3}",
    r"[]a][^]]": r"[\]a][^\]]",
    r"\x{41}": r"\u0041",
    "[a-z&&[^b]]": None,
    "a++": None,
    "(a": None,
    "[z-a]": None,
    r"\q": None,
}


@pytest.mark.parametrize("pattern", PATTERNS)
def test_a_loose_pattern_is_respelt(pattern):
    assert ecma_pattern(pattern) == PATTERNS[pattern]


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_javascript_reads_each_respelt_pattern():
    script = 'JSON.parse(require("fs").readFileSync(0)).forEach(pattern => new RegExp(pattern, "u"))'
    respelt = json.dumps([*filter(None, map(ecma_pattern, PATTERNS))])
    subprocess.run(["node", "-e", script], input=respelt, text=True, check=True)
