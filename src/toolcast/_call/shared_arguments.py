"""Gives a FastAPI provider the tool's own arguments. Over HTTP, both read the same value of the request."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from types import GenericAlias
from typing import Any, NamedTuple

from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from toolcast._caching import cached_property
from toolcast._call.copying import copied
from toolcast._call.messages import ToolError
from toolcast._frameworks import lineage
from toolcast._introspect.callables import find_source
from toolcast._introspect.hints import Scope
from toolcast._introspect.injection import EMPTY, plain_default
from toolcast._introspect.parameters import Argument, read_parameters
from toolcast._introspect.signatures import written_parameters
from toolcast._pydantic.compile import annotate
from toolcast._pydantic.parameter_options import ParameterOptions

_ONE_VALUE_FOR_EACH_FIELD = {("fastapi", "Query"), ("fastapi", "Form")}


class SharedArgument(NamedTuple):
    """A provider's parameter, and where the tool has its value."""

    name: str
    tool_parameter: str
    field: str | None  # Of that parameter's model.
    validator: TypeAdapter[Any] | None  # None if the tool's own hint is the same.
    has_default: bool
    tool_default: Any
    from_partial: Mapping[str, Any]

    def fill(self, given: dict[str, Any], values: Mapping[str, Any]) -> None:
        holder = self.from_partial if self.tool_parameter in self.from_partial else values
        value = copied(holder[self.tool_parameter])  # A provider must not change what was approved.
        value = getattr(value, self.field, None) if self.field else value
        try:
            given[self.name] = self._validated(value)
        except ValidationError as error:
            # These stand for a value that was not sent. The provider then keeps its own default.
            if not (self.has_default and value in (None, self.tool_default)):
                raise ToolError(f"{self.field or self.tool_parameter}: {error.errors()[0]['msg']}") from None

    def _validated(self, value: Any) -> Any:
        if self.validator is None:
            return value
        try:
            return self.validator.validate_python([value])[0]
        except ValidationError:  # The provider may take as text what the tool takes as a UUID or a date.
            sent = value.get_secret_value() if hasattr(value, "get_secret_value") else value
            return self.validator.validate_python([to_jsonable_python(sent, fallback=str)])[0]


class _Place(NamedTuple):
    parameter: str
    field: str | None = None  # Of that parameter's model.
    hint: Any = EMPTY
    default: Any = None


class ToolArguments:
    """A tool's arguments, by the names under which a request would send them.

    Args:
        fn: The tool's function.
        offered: The parameter for each name that the model sends.
        bound: The parameters that `bind` has pinned.
    """

    def __init__(self, fn: Callable[..., Any], offered: Mapping[str, str], bound: Collection[str]) -> None:
        self._fn, self._offered, self._from_partial = fn, offered, _values_of_partial(fn)
        self._bound = {*bound, *self._from_partial}

    def shared_with(self, wanted: Argument) -> SharedArgument | None:
        """How to fill this parameter of a provider, if the tool has an argument of its name."""
        name, hint = _name_and_hint(wanted)
        if name not in self._places:
            return None
        parameter, field, own_hint, own_default = self._places[name]
        validator: TypeAdapter[Any] | None = None
        if hint != own_hint or parameter in self._bound:  # A bound value has not been validated.
            config: Any = {"coerce_numbers_to_str": True, "arbitrary_types_allowed": True}
            in_a_list: Any = GenericAlias(list, annotate(*hint))  # A model on its own takes no config.
            validator = TypeAdapter(in_a_list, config=config)
        has_default = plain_default(wanted.default) is not EMPTY
        return SharedArgument(
            wanted.name, parameter, field, validator, has_default, own_default, self._from_partial
        )

    @cached_property
    def _places(self) -> dict[str, _Place]:
        names = {name: name for name in self._bound} | dict(self._offered)
        places = {name: _Place(parameter) for name, parameter in names.items()}
        source = find_source(self._fn)
        scope = Scope(source.function, source.owner)
        scope.may_wait = False
        for argument in read_parameters([*written_parameters(self._fn)[0].values()], scope, []).arguments:
            if argument.name in names.values():
                name, hint = _name_and_hint(argument)
                default = None if argument.name in self._bound else plain_default(argument.default)
                places[name] = _Place(argument.name, None, hint, default)
                for key, info in _fields_sent_one_by_one(argument).items():
                    places.setdefault(info.alias or key, _Place(argument.name, key))
        return places


def _values_of_partial(fn: Callable[..., Any]) -> dict[str, Any]:
    if not isinstance(fn, partial):
        return {}
    by_position = dict(zip(written_parameters(fn.func)[0], fn.args, strict=False))
    return _values_of_partial(fn.func) | by_position | fn.keywords


def _name_and_hint(argument: Argument) -> tuple[str, Any]:
    """Its alias or its name, and its type and metadata, with the constraints of a `Query(...)` default."""
    options = ParameterOptions(argument.name, None)
    hint = options.read(argument.hint, argument.default)
    return options.wire, hint


def _fields_sent_one_by_one(argument: Argument) -> Mapping[str, Any]:
    """The fields of `filters: Annotated[Filters, Query()]`."""
    metadata = getattr(argument.hint, "__metadata__", ())
    model = argument.hint.__origin__ if metadata else argument.hint
    is_spread = any(lineage(type(each)) & _ONE_VALUE_FOR_EACH_FIELD for each in (*metadata, argument.default))
    return (
        model.model_fields if is_spread and isinstance(model, type) and issubclass(model, BaseModel) else {}
    )
