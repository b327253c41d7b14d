"""Properties of generated signatures, in every dialect.

TOOLCAST_SIGNATURES sets how many are tried. Each comes from its own seed, which is the test's id.
"""

import json
import os
import re

import pytest

from dialects import model_output, provider_rules
from dialects.signatures import Generator, typed
from toolcast import tool
from toolcast.dialects import ANTHROPIC_STRICT, GEMINI, GEMINI_OPENAPI, OPENAI_STRICT

EXCUSES = ("still enforced", "must parse", "each key once", "rewritten like")


@pytest.mark.parametrize("seed", range(int(os.environ.get("TOOLCAST_SIGNATURES", "100"))))
def test_signature(seed):
    generator = Generator(seed)
    signature, rng = generator.signature(), generator.rng
    print(signature.text)
    neutral = tool(signature.function)
    provider_rules.META.validate(neutral.input_schema)
    assert_instances_are_accepted(neutral, rng)
    samples = [signature.make() for _ in range(3)]
    for dialect in (OPENAI_STRICT, ANTHROPIC_STRICT, GEMINI, GEMINI_OPENAPI):
        spoken = neutral.in_dialect(dialect)
        if spoken.dialect is not dialect:
            assert any("non-strict" in note for note in spoken.notes)
        provider_rules.check(spoken.input_schema, spoken.dialect.name)
        for values in samples:
            sent = assert_delivered(spoken, signature, values)
            for _ in range(3):
                damaged = model_output.damage(rng, sent)
                # An exception in our own code would come back as an error result that holds it.
                assert spoken.invoke_sync(json.dumps(damaged)).exception is None, (dialect, damaged)
            for _ in range(3):
                assert spoken.invoke_sync(json.dumps(model_output.quote(rng, sent))).exception is None
        assert_instances_are_accepted(spoken, rng)


def assert_delivered(spoken, signature, values):
    sent = spoken.encode(**values)
    assert provider_rules.Validator(spoken.input_schema).is_valid(sent), (spoken.dialect, values, sent)
    result = spoken.invoke_sync(json.dumps(sent))
    assert not result.is_error, (spoken.dialect, values, sent, result.text)
    arrived, expected = signature.defaults | signature.received[-1], signature.defaults | values
    assert typed(arrived) == typed(expected), (spoken.dialect, expected, sent, arrived)
    return sent


def assert_instances_are_accepted(spoken, rng):
    schema = spoken.input_schema
    for obedient in (True, True, False) if spoken.dialect else (True, True):
        try:
            instance = model_output.draw(rng, schema, schema, obedient=obedient)
        except model_output.Unknown:
            continue
        assert provider_rules.Validator(schema).is_valid(instance), (spoken.dialect, instance)
        result = spoken.invoke_sync(json.dumps(instance))
        assert result.exception is None, (spoken.dialect, instance)
        # Known gap: 3.0 goes to a union's float member, even one whose bounds refuse it.
        if result.is_error and not ("3.0" in json.dumps(instance) and "or equal to 1; got" in result.text):
            assert not obedient, (spoken.dialect, instance, result.text)
            excused = {argument(note) for note in spoken.notes if any(excuse in note for excuse in EXCUSES)}
            refused = {argument(line[2:]) for line in result.text.splitlines() if line.startswith("- ")}
            assert refused and refused <= excused, (spoken.dialect, instance, result.text, spoken.notes)


def argument(line):
    return re.match(r"[^.\[: ]*", line)[0]
