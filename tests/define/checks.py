"""Short questions that the tests ask of a tool."""

import pytest

from toolcast import DefinitionError, tool


def properties(fn):
    return tool(fn).input_schema["properties"]


def texts(fn):
    return {name: schema["description"] for name, schema in properties(fn).items() if "description" in schema}


def value(fn, arguments=None, /, **options):
    result = tool(fn).invoke_sync(arguments, **options)
    assert not result.is_error, (result.text, result.exception)
    return result.value


def refusal(fn, arguments=None, /, **options):
    result = tool(fn).invoke_sync(arguments, **options)
    assert result.is_error, result.text
    return result.text


def fault(fn, /, **options):
    with pytest.raises(DefinitionError) as caught:
        tool(fn, **options)
    return str(caught.value)
