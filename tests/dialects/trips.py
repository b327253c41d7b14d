"""Tools that hand back what they receive, for the example tests."""

import inspect
import json

import pytest

from dialects import provider_rules
from dialects.signatures import typed
from toolcast import tool
from toolcast.dialects import ANTHROPIC_STRICT, GEMINI, GEMINI_OPENAPI, LOCAL, OPENAI_STRICT

DIALECTS = (OPENAI_STRICT, ANTHROPIC_STRICT, GEMINI, GEMINI_OPENAPI, LOCAL)
every_dialect = pytest.mark.parametrize("dialect", DIALECTS, ids=lambda dialect: dialect.name)


class Probe:
    """A tool with one parameter, `x`."""

    def __init__(self, hint, dialect=None, default=inspect.Parameter.empty):
        self._received = []

        def probe(x):
            self._received.append(x)

        probe.__annotations__ = {"x": hint}
        probe.__defaults__ = None if default is inspect.Parameter.empty else (default,)
        self.tool = tool(probe).in_dialect(dialect) if dialect else tool(probe)
        self.schema = self.tool.input_schema["properties"]["x"]
        if dialect:
            provider_rules.check(self.tool.input_schema, self.tool.dialect.name)

    def receives(self, sent):
        result = self.tool.invoke_sync(json.dumps({"x": sent}))
        assert not result.is_error, result.text
        return self._received.pop()

    def refusal(self, sent):
        result = self.tool.invoke_sync(json.dumps({"x": sent}))
        assert result.is_error and result.exception is None and not self._received
        return result.text

    def assert_delivers(self, value):
        sent = self.tool.encode(x=value)
        provider_rules.Validator(self.tool.input_schema).validate(sent)
        assert typed(self.receives(sent["x"])) == typed(value)

    def noted(self, words):
        return any(words in note for note in self.tool.notes)
