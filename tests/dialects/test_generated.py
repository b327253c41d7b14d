"""Properties of generated signatures, in every dialect.

TOOLCAST_SIGNATURES sets how many are tried. Each comes from its own seed, which is the test's id.
"""

import json
import os
import re

import pytest

from dialects import model_output, provider_rules
from dialects.signatures import Generator, typed
from dialects.trips import DIALECTS
from toolcast import tool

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
    for dialect in DIALECTS:
        rewritten = neutral.in_dialect(dialect)
        if rewritten.dialect is not dialect:
            assert rewritten.dialect is dialect.fallback and rewritten._reader.over_limit
        provider_rules.check(rewritten.input_schema, rewritten.dialect.name)
        for values in samples:
            sent = assert_delivered(rewritten, signature, values)
            for _ in range(3):
                damaged = model_output.damage(rng, sent)
                # An exception in our own code would come back as an error result that holds it.
                assert rewritten.invoke_sync(json.dumps(damaged)).exception is None, (dialect, damaged)
            for _ in range(3):
                assert rewritten.invoke_sync(json.dumps(model_output.quote(rng, sent))).exception is None
        assert_instances_are_accepted(rewritten, rng)


def assert_delivered(rewritten, signature, values):
    sent = rewritten.encode(**values)
    assert provider_rules.Validator(rewritten.input_schema).is_valid(sent), (rewritten.dialect, values, sent)
    result = rewritten.invoke_sync(json.dumps(sent))
    assert not result.is_error, (rewritten.dialect, values, sent, result.text)
    arrived, expected = signature.defaults | signature.received[-1], signature.defaults | values
    assert typed(arrived) == typed(expected), (rewritten.dialect, expected, sent, arrived)
    return sent


def assert_instances_are_accepted(rewritten, rng):
    schema = rewritten.input_schema
    for obedient in (True, True, False) if rewritten.dialect else (True, True):
        try:
            instance = model_output.draw(rng, schema, schema, obedient=obedient)
        except model_output.Unknown:
            continue
        assert provider_rules.Validator(schema).is_valid(instance), (rewritten.dialect, instance)
        result = rewritten.invoke_sync(json.dumps(instance))
        assert result.exception is None, (rewritten.dialect, instance)
        if result.is_error:
            assert not obedient, (rewritten.dialect, instance, result.text)
            excused = {
                argument(note) for note in rewritten.notes if any(excuse in note for excuse in EXCUSES)
            }
            refused = {argument(line[2:]) for line in result.text.splitlines() if line.startswith("- ")}
            assert refused and refused <= excused, (rewritten.dialect, instance, result.text, rewritten.notes)


def argument(line):
    return re.match(r"[^.\[: ]*", line)[0]
