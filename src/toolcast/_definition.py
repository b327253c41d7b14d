"""Everything that is read from a function, or from a JSON Schema, to make a tool of it."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from pydantic_core import from_json, to_json

from toolcast._errors import definition_error
from toolcast._introspect.callables import Source, is_unbound_method
from toolcast._introspect.context import EMPTY, Hidden
from toolcast._introspect.docstring import read_docstring
from toolcast._introspect.hints import NotYetDefined, Scope
from toolcast._introspect.parameters import Parameters, read_parameters, read_signature
from toolcast._schema.output import output_schema
from toolcast._schema.reader import Reader, SchemaReader, Values
from toolcast._schema.signature import SignatureReader, compile_fields
from toolcast._schema.walk import Schema

Arrange = Callable[[Values], tuple[list[Any], Values]]


class Definition(NamedTuple):
    reader: Reader
    hidden: tuple[Hidden, ...]
    arrange: Arrange | None  # Splits values into positional and keyword arguments, if any are positional.
    output_schema: Callable[[], Schema | None]


class Pending:
    """A definition that waits for a name further down its module. It is read at the tool's first use."""

    def __init__(self, name: str, read: Callable[[list[str]], Definition | None]) -> None:
        self._name = name
        self._state: Definition | Callable[[list[str]], Definition | None] = read

    def resolve(self) -> Definition:
        if not isinstance(state := self._state, Definition):
            faults: list[str] = []
            if (definition := state(faults)) is None:
                raise definition_error(self._name, faults)
            self._state = state = definition
        return state


def define_function(
    fn: Callable[..., Any], source: Source, owner: type | None, faults: list[str]
) -> tuple[Definition | Pending | None, str, bool]:
    """A function's definition (None if there are `faults`), its description, and whether it is unbound."""
    try:
        signature = read_signature(fn)
    except (TypeError, ValueError) as error:
        faults.append(f"its signature cannot be read ({error}). Wrap it in a function with type hints.")
        return None, "", False
    description, texts = read_docstring(source.doc, signature.parameters)
    unbound = owner is not None or is_unbound_method(fn, signature.parameters)
    parameters = [p for p in list(signature.parameters.values())[unbound:] if p.name not in source.fixed]
    scope = Scope(source.function, owner or source.owner)

    def read(faults: list[str]) -> Definition | None:
        found = read_parameters(parameters, scope, faults)
        fields = compile_fields(found.arguments, found.extra, texts, scope, faults)
        if faults:
            return None
        reader = SignatureReader(fields, _taken_names(found, source))
        returns = _Returns(signature.return_annotation, scope)
        return Definition(reader, tuple(found.hidden), _arranger(found), returns)

    try:
        return read(faults), description, unbound
    except NotYetDefined:
        scope.patient = False
        return Pending(source.name, read), description, unbound


def _taken_names(found: Parameters, source: Source) -> frozenset[str]:
    """The names that must not arrive through `**extra`."""
    if found.extra is EMPTY:
        return frozenset()
    code = getattr(source.function, "__code__", None)
    declared = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount] if code else ()
    return source.fixed.union(declared, (hidden.name for hidden in found.hidden))


def _arranger(found: Parameters) -> Arrange | None:
    positional, variadic = found.positional, found.variadic
    if not positional and not variadic:
        return None

    def arrange(values: Values) -> tuple[list[Any], Values]:
        keywords = dict(values)
        args = [keywords.pop(name) for name in positional]
        return [*args, *keywords.pop(variadic, ())] if variadic else args, keywords

    return arrange


class _Returns:
    """Works out the output schema when it is first asked for; most targets never ask."""

    __slots__ = ("_hint", "_schema", "_scope")

    def __init__(self, hint: Any, scope: Scope) -> None:
        self._hint = hint
        self._schema = b"null"
        self._scope = None if hint is EMPTY or hint is str or hint is None else scope.detached(hint)

    def __call__(self) -> Schema | None:
        if (scope := self._scope) is not None:
            self._schema, self._scope = to_json(output_schema(self._hint, scope)), None
        schema: Schema | None = from_json(self._schema)
        return schema


def define_schema(
    handler: Callable[..., Any],
    input_schema: Mapping[str, Any],
    output: Mapping[str, Any] | None,
    faults: list[str],
) -> Definition | None:
    """The definition of a handler that takes one dict, and perhaps a context."""
    try:
        schema = {"type": "object", "properties": {}, **from_json(to_json(dict(input_schema)))}
        if schema["type"] != "object":
            raise ValueError('its root must have "type": "object"')
        reader = SchemaReader(schema)
        output_json = to_json(output and dict(output))
    except (TypeError, ValueError) as error:
        faults.append(f"its schema cannot be used: {str(error).partition(chr(10))[0]}. Correct the schema.")
        return None
    hidden: list[Hidden] = []
    if inspect.isroutine(handler) and (rest := list(read_signature(handler).parameters.values())[1:]):
        hidden = read_parameters(rest, Scope(handler), faults).hidden
    # A name that no JSON text is likely to hold, and that `arrange` takes out again.
    names = {f"\0{parameter.name}": parameter.name for parameter in hidden}

    def arrange(values: Values) -> tuple[list[Any], Values]:
        if not names:
            return [values], {}
        arguments = dict(values)
        return [arguments], {name: arguments.pop(key) for key, name in names.items()}

    filled = tuple(parameter._replace(name=key) for key, parameter in zip(names, hidden, strict=True))
    return Definition(reader, filled, arrange, lambda: from_json(output_json))
