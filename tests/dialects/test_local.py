"""What llama-server and Ollama need: everything that matters in the few keywords that reach the model."""

import itertools
from datetime import date
from typing import Annotated, Any, Literal

import jsonschema_rs
import pytest
from pydantic import BaseModel, Field

from dialects.trips import Probe
from toolcast import Tool
from toolcast.dialects import ANTHROPIC_STRICT, LOCAL, OPENAI_STRICT, PORTABLE


class Stop(BaseModel):
    city: str = Field(description="Where.", pattern=r"\w{3}")
    day: date
    nights: int = Field(1, ge=1)


def test_a_shared_class_is_written_out_with_its_rules_in_its_descriptions():
    probe = Probe(tuple[Stop, Stop], LOCAL)
    first, second = probe.schema["properties"].values()
    assert first == second
    assert [field["description"] for field in first["properties"].values()] == [
        r"Where. Must match /\w{3}/.",
        "A date, as YYYY-MM-DD.",
        "(minimum: 1, default: 1)",
    ]
    stop = {"city": "Oslo", "day": "2027-01-31"}
    assert "x.item_1.nights" in probe.refusal({"item_0": stop, "item_1": stop | {"nights": 0}})


def test_an_untyped_value_is_described_and_sent_as_it_is():
    probe = Probe(list[Any], LOCAL)
    assert probe.schema["items"] == {"description": "Any JSON value."}
    assert probe.receives(["a", {"b": 1}]) == ["a", {"b": 1}]


def test_a_mapping_stays_an_object_if_a_sentence_says_all_of_it():
    probe = Probe(dict[str, int], LOCAL)
    assert (probe.schema["type"], probe.schema["description"]) == ("object", "Maps names to integer values.")
    assert probe.receives({"a": 1}) == {"a": 1}
    assert "x.a" in probe.refusal({"a": "many"})
    for hint in (dict[int, int], dict[str, date], dict[str, Annotated[int, Field(ge=1)]]):
        assert Probe(hint, LOCAL).schema["type"] == "array"


def test_an_option_that_a_double_would_round_is_described():
    assert str(2**53 + 1) in Probe(Literal[1, 2**53 + 1], LOCAL).schema["description"]


def test_a_rule_between_the_arguments_is_described_on_the_first():
    schema = {"properties": {"id": {"type": "integer"}, "name": {"type": "string"}}}
    schema["oneOf"] = [{"required": ["id"]}, {"required": ["name"]}]
    fields = Tool.from_schema(len, name="f", input_schema=schema).in_dialect(LOCAL).input_schema["properties"]
    assert '{"required":["name"]}' in fields["id"]["description"]


@pytest.mark.parametrize("dialect", [PORTABLE, OPENAI_STRICT, ANTHROPIC_STRICT])
@pytest.mark.parametrize(
    "pattern", ["ab", "^a", "b$", "^a$|^b$", "a|^b", r"a\$", "(a|b)[$|]", r"a\-b", "^a+$"]
)
def test_an_anchored_pattern_accepts_the_same_strings(dialect, pattern):
    sent = Probe(Annotated[str, Field(pattern=pattern)], dialect).schema["pattern"]
    assert sent == pattern or pattern != "^a+$"
    before, after = (jsonschema_rs.validator_for({"pattern": each}) for each in (pattern, sent))
    for text in map("".join, itertools.product(["", "a", "b", "$", "-", "\n", "\r"], repeat=3)):
        assert before.is_valid(text) == after.is_valid(text), text
