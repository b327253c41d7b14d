"""The comparison of two schemas: its wording on real signatures, and its promise on random schemas."""

import copy
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, ConfigDict, Field, FutureDate, Json, SecretStr, create_model

pytest.importorskip("click")

from toolcast import Toolset
from toolcast.cli._snapshot import take
from toolcast.cli.diff._verdict import compare

jsonschema = pytest.importorskip("jsonschema")


def schema_of(hint):
    def f(x): ...

    f.__annotations__["x"] = hint
    return take(Toolset([f])).tools[0].schema_with_limits()


def lines(changes):
    return [f"{'!' * change.breaking}{change.path.removeprefix('.')}: {change.text}" for change in changes]


def model(**fields):
    return create_model("M", **fields)


def limited(hint, **limits):
    return Annotated[hint, Field(**limits)]


def tree(label):
    class Branch(BaseModel):
        label_: label
        trees: "list[Tree]" = []

    class Tree(BaseModel):
        branch: Branch | None = None
        twin: "Tree | None" = None

    Tree.model_rebuild()
    return Tree


class Open(BaseModel):
    model_config = ConfigDict(extra="allow")


class Opened(Open):
    size: int = 0


def pet(kind, **fields):
    return create_model(kind, kind=Literal[kind], **fields)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (int, float, ["x: type changed from integer to number"]),
        (float, int, ["!x: type changed from number to integer"]),
        (str | None, str, ["!x: type changed from string | null to string"]),
        (int | str, str | int, ["written differently"]),
        (Any, str, ["!x: type changed from any to string"]),
        (str, date, ["!x: format changed from none to date"]),
        (str, Literal["a"], ['!x: type changed from string to "a"']),
        (Literal["a"], date, ['!x: no longer accepts "a"', 'x: type changed from "a" to string (date)']),
        (Literal[1, 2], Literal[True, 2], ["!x: no longer accepts 1", "x: now also accepts true"]),
        (bool, Literal[True], ["!x: type changed from boolean to true"]),
        (limited(int, gt=0), limited(int, ge=1), ["written differently"]),
        (limited(float, ge=0), limited(float, gt=0), ["!x: minimum changed from >= 0 to > 0"]),
        (limited(int, le=5), int, ["x: maximum changed from <= 5 to none"]),
        (limited(int, multiple_of=4), limited(int, multiple_of=2), ["x: multipleOf changed from 4 to 2"]),
        (limited(Decimal, le=100), limited(Decimal, le=20), ["!x: limits changed from <= 100 to <= 20"]),
        (limited(Decimal, lt=20), limited(Decimal, le=100), ["x: limits changed from < 20 to <= 100"]),
        (
            date | None,
            limited(date, ge=date(2020, 1, 1)) | None,
            ["!x: limits changed from none to >= 2020-01-01"],
        ),
        (limited(Decimal, max_digits=5), limited(Decimal, max_digits=4), ["!x: limits changed"]),
        (limited(Decimal, decimal_places=2), limited(Decimal, decimal_places=4), ["x: limits changed"]),
        (limited(Decimal, ge=9), limited(Decimal, gt=10), ["!x: limits changed from >= 9 to > 10"]),
        (limited(timedelta, le=timedelta(hours=5)), limited(timedelta, le=timedelta(1)), ["x: limits"]),
        (date, FutureDate, ["!x: limits changed"]),
        (SecretStr, str, ["!x: no longer a secret"]),
        (Literal["a"], Path, ["x: type changed"]),
        (model(a=Path, b=int), model(a=Path, b=float), ["x.b: type changed"]),
        (Json[int], Json[str], ["!x (as JSON): type changed"]),
        (list[int] | list[str], list[str] | list[float], ["x[]: type changed from integer to number"]),
        (pet("cat") | pet("dog"), pet("cat") | pet("dog") | pet("eel"), ['x.kind: now also accepts "eel"']),
        (Open, model(), ["!x: no longer accepts keys other than its fields"]),
        (limited(int, description="A."), limited(int, description="B."), ["x: description changed"]),
        (list[int], set[int], ["!x: uniqueItems changed from none to True"]),
        (
            tuple[int, int],
            list[int],
            ["x: minItems changed from 2 to none", "x: maxItems changed from 2 to none"],
        ),
        (tuple[int, str], tuple[int, bool], ["!x[1]: type changed from string to boolean"]),
        (dict[str, list[float]], dict[str, list[int]], ["!x.*[]: type changed from number to integer"]),
        (dict[Literal["a", "b"], int], dict[Literal["a"], int], ['no longer accepts "b"']),
        (model(a=int), model(a=int, b=(int, 1)), ["x.b: new optional field"]),
        (model(a=int), model(a=int, b=int), ["!x.b: new required field"]),
        (model(a=int, b=(int, 1)), model(a=int), ["!x.b: field removed"]),
        (model(a=(int, 1)), model(a=int), ["x.a: default changed from 1 to none", "!x.a: now required"]),
        (Open, Opened, ["!x.size: new field, whose name could hold other values before"]),
        (pet("cat") | pet("dog") | pet("eel"), pet("cat") | pet("eel"), ['!x.kind: no longer accepts "dog"']),
        (pet("cat") | pet("dog", a=int), pet("cat") | pet("dog"), ["!x.a: field removed"]),
        (tree(Literal["a", "b"]), tree(Literal["a"]), ['!x.branch.label_: no longer accepts "b"']),
        (tree(int), tree(float), ["x.branch.label_: type changed from integer to number"]),
    ],
)
def test_wording(old, new, expected):
    found = lines(compare(schema_of(old), schema_of(new)))
    assert len(found) == len(expected), found
    for part in expected:
        assert any(
            part in line and ("!" in line) == (part[0] == "!" or "no longer" in part) for line in found
        ), found


def test_a_result_breaks_only_its_readers():
    old = {
        "properties": {"a": {"type": "integer", "maximum": 5}, "b": {}, "c": {"type": "string"}},
        "type": "object",
    }
    new = {"properties": {"a": {"type": "integer"}, "c": {"type": "integer"}, "d": {}}, "type": "object"}
    assert sorted(lines(compare(old, new, result=True))) == [
        "!b: field removed",
        "!c: type changed from string to integer",
        "a: maximum changed from <= 5 to none",
        "d: new field",
    ]


def test_a_shared_type_does_not_multiply_the_report():
    def ladder(leaf):
        steps = {
            f"N{n}": {"properties": {side: {"$ref": f"#/$defs/N{n + 1}"} for side in "lr"}} for n in range(40)
        }
        return {"$ref": "#/$defs/N0", "$defs": {**steps, "N40": {"type": leaf}}}

    changes = compare(ladder("number"), ladder("integer"))
    assert 0 < sum(change.breaking for change in changes) <= 16


def test_a_failed_assumption_about_a_cycle_is_not_reused():
    def schema(kind, first):
        a, b = ({"$ref": f"#/$defs/{name}"} for name in "AB")
        definitions = {
            "A": {"type": "object", "properties": {"b": b, "n": {"type": kind}}},
            "B": {"type": "object", "properties": {"a": a}},
        }
        return {"type": "object", "properties": {"p": {"anyOf": [a, *first]}, "q": b}, "$defs": definitions}

    anything = {"type": "object", "properties": {"b": {}, "n": {}}}
    changes = compare(schema("number", []), schema("integer", [anything]))
    assert any(change.breaking and change.path.startswith(".q") for change in changes)


@pytest.mark.parametrize(
    "feature",
    [
        {"$ref": "other.json"},
        {"$ref": "#/$defs/none"},
        {"properties": 5},
        {"pattern": "("},
    ],
)
def test_what_cannot_be_proved_is_breaking(feature):
    [change] = compare({**feature, "maxProperties": 1}, {**feature, "maxProperties": 2})
    assert change.breaking
    assert "cannot be shown compatible" in change.text


# A small world, so that random values often fit and random schemas often overlap.
KEYS = st.sampled_from("abc")
SMALL = st.integers(0, 3)
SCALARS = [None, True, False, -1, 0, 1, 2, 3, 4, 0.5, 2.5, "", "a", "b", "ab", "abca"]
KINDS = st.sampled_from(["null", "boolean", "integer", "number", "string", "array", "object"])
VALUES = st.recursive(
    st.sampled_from(SCALARS),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=5,
)
PLAIN = {
    "type": KINDS | st.lists(KINDS, min_size=1, max_size=3, unique=True),
    "enum": st.lists(VALUES, min_size=1, max_size=3, unique_by=repr),
    "const": st.sampled_from(SCALARS),
    "required": st.lists(KEYS, max_size=2, unique=True),
    "pattern": st.sampled_from(["^a", "b"]),
    "multipleOf": st.sampled_from([0.5, 1, 2, 4]),
    "uniqueItems": st.booleans(),
    **dict.fromkeys(("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"), SMALL | st.just(0.5)),
    **dict.fromkeys(
        (f"{end}{size}" for end in ("min", "max") for size in ("Length", "Items", "Properties")), SMALL
    ),
}
REFERENCES = st.sampled_from([{"$ref": "#"}, {"$ref": "#/$defs/D"}])


def keyword(draw, depth):
    inside, beside = schemas(depth - 1, REFERENCES), schemas(depth - 1)
    nesting = {
        "properties": st.dictionaries(KEYS, inside, max_size=2),
        "patternProperties": st.dictionaries(st.sampled_from(["^a", "[bc]"]), inside, max_size=1),
        "prefixItems": st.lists(inside, min_size=1, max_size=2),
        **dict.fromkeys(("items", "additionalProperties", "contains"), inside),
        **dict.fromkeys(("not", "if", "then", "propertyNames"), beside),
        **dict.fromkeys(("anyOf", "oneOf", "allOf"), st.lists(beside, min_size=1, max_size=2)),
    }
    choices = nesting if depth > 0 and draw(st.booleans()) else PLAIN
    name = draw(st.sampled_from(sorted(choices)))
    return name, draw(choices[name])


@st.composite
def schemas(draw, depth, references=None):
    if draw(st.integers(0, 5)) == 5:
        return copy.copy(draw(st.booleans() | (st.nothing() if references is None else references)))
    return dict(keyword(draw, depth) for _ in range(draw(SMALL)))


def subschemas(schema):
    if isinstance(schema, dict):
        yield schema
        for name, held in schema.items():
            if name in ("properties", "patternProperties", "$defs"):
                held = list(held.values())
            for inner in () if name in PLAIN else held if isinstance(held, list) else [held]:
                yield from subschemas(inner)


@st.composite
def edits(draw):
    """A schema, and the same with one or two keywords set or dropped at any depth."""
    old = dict(keyword(draw, 2) for _ in range(3)) | {
        "$defs": {"D": dict(keyword(draw, 1) for _ in range(2))}
    }
    new = copy.deepcopy(old)
    for _ in range(draw(st.integers(1, 2))):
        node = draw(st.sampled_from([*subschemas(new)]))
        present = sorted(node.keys() - {"$defs"})
        if present and draw(st.booleans()):
            name = draw(st.sampled_from(present))
            node.pop(name)
            node.update({name: draw(PLAIN[name])} if name in PLAIN and draw(st.booleans()) else {})
        else:
            node.update([keyword(draw, 1)])
    return old, new


SHALLOW = [*SCALARS, [], {}, *([v] for v in SCALARS), *({k: v} for k in "abc" for v in SCALARS[::2])]
PROBES = [*SHALLOW, *([v, v] for v in SHALLOW[::3]), *({"a": v, "b": 1, "c": v} for v in SHALLOW[::3])]


def test_compatible_means_that_old_arguments_still_fit():
    proved = []

    @settings(max_examples=250)
    @given(edits(), st.lists(VALUES, max_size=5))
    def check(pair, values):
        for old, new in (pair, pair[::-1]):
            if old != new and not any(change.breaking for change in compare(old, new)):
                before, after = map(jsonschema.Draft202012Validator, (old, new))
                fitting = [value for value in [*PROBES, *values] if before.is_valid(value)]
                assert [value for value in fitting if not after.is_valid(value)] == []
                proved.append(bool(fitting))

    check()
    assert sum(proved) > 100  # Calling everything breaking would keep the promise too.
