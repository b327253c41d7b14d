"""The neutral tool."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Collection, Mapping
from functools import cache, partial
from types import MappingProxyType, MethodType
from typing import TYPE_CHECKING, Any, Concatenate, Generic, Self, Unpack, overload

from pydantic_core import from_json
from typing_extensions import ParamSpec, TypeVar

from toolcast._arguments.parse import Arguments
from toolcast._arguments.reader import Reader
from toolcast._caching import cached_property
from toolcast._call.call import Approve, Call, Middleware
from toolcast._call.caller import NO_LAYERS, NOBODY, Answer, Caller, Layers, Passthrough
from toolcast._context import Context, OnProgress
from toolcast._definition import Definition, Pending, define_function, define_schema
from toolcast._errors import DefinitionError, definition_error
from toolcast._function_like import FunctionLike, function_attributes
from toolcast._introspect.callables import find_source, is_async, type_arguments
from toolcast._introspect.injection import is_marker
from toolcast._jsonschema.unions import unchoose
from toolcast._options import Behaviour, Options, as_attributes, option_faults
from toolcast._pickling import portable, published
from toolcast._result import Result

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from toolcast._call.plan import Plan
    from toolcast._call.slots import Slots
    from toolcast._planning import Forwarder
    from toolcast.dialects import Dialect

P = ParamSpec("P", default=...)
R = TypeVar("R", default=Any, covariant=True)
Q = ParamSpec("Q")
S = TypeVar("S")
T = TypeVar("T")


class Tool(FunctionLike, Generic[P, R]):
    """A function, with all that a model and a framework need to call it. Make one with `tool`.

    A tool is immutable. It can still be called as the function, and binds like a method in a class. Each of
    `tool`'s options is an attribute of the same name.

    Attributes:
        name: The name that the model calls.
        description: The docstring without its parameter sections.
        fn: The bare function.
        dialect: The dialect that `in_dialect` gave this tool, if any.
    """

    name: str
    description: str
    fn: Callable[P, R]
    dialect: Dialect | None = None
    read_only: bool | None = None
    destructive: bool | None = None
    idempotent: bool | None = None
    open_world: bool | None = None
    approval: bool | Callable[[Call], bool | Awaitable[bool]] = False
    enabled: Callable[[Any], bool] | None = None
    deferred: bool = False
    timeout: float | None = None
    max_concurrency: int | None = None
    executor: Executor | None = None
    max_result_chars: int | None = None
    title: str | None = None
    tags: frozenset[str] = frozenset()
    meta: Mapping[str, Any] = MappingProxyType({})
    return_direct: bool = False

    if TYPE_CHECKING:
        __name__: str

    _pending: Pending | None = None
    _layers: Layers = NO_LAYERS
    _forwarder: Forwarder | None = None  # For `call_tool`, whose calls are other tools' calls.
    _target_notes: tuple[str, ...] = ()
    _slots: Slots | None = None
    _binds: str | None = None  # "instance" or "class", for a method that waits for its first argument.
    _recipe: tuple[Any, ...]  # A function, its arguments and options, which make this tool again.

    def __init__(self, fn: Callable[P, R], /, **options: Unpack[Options]) -> None:
        self._define(fn, options, None)

    def _define(
        self, fn: Any, options: Mapping[str, Any], owner: type | None, to_be_bound: Collection[str] = ()
    ) -> None:
        kind = type(fn)
        function = fn.__func__ if kind is classmethod or kind is staticmethod else fn
        if not callable(function):
            raise DefinitionError(f"A tool is made from a callable, not from {fn!r}. For a name, use name=.")
        source = find_source(function, owner)
        settings = {**options, "name": source.name if options.get("name") is None else options["name"]}
        faults = option_faults(settings, is_async=bool(options) and is_async(function))
        if source.fixed and any(map(is_marker, getattr(function, "keywords", {}).values())):
            faults.append(
                "a partial would pass its Depends on as a value. Use tool(fn).bind(name=Depends(...))."
            )
        if (inner := wrapped_tool(function)) and inner._has_rules:
            faults.append(
                f"it wraps the tool {inner.name!r}, whose options it would lose. Put @tool on top, or wrap .fn."
            )
        definition, description, unbound = define_function(function, source, owner, faults, to_be_bound)
        if settings.get("description") is None:
            settings["description"] = description
        if unbound:
            settings["_binds"] = "class" if kind is classmethod else "instance"
        self._set(function, definition, settings, faults, (None, fn, options))

    def _set(
        self, fn: Any, definition: Any, settings: dict[str, Any], faults: list[str], recipe: Any
    ) -> None:
        if faults:
            raise definition_error(settings["name"], faults)
        state = vars(self)
        state.clear()
        state.update(
            as_attributes(settings),
            fn=fn,
            _recipe=recipe,
            **function_attributes(fn),
        )
        if self.max_concurrency:
            state["_slots"] = _new_slots(self.max_concurrency)
        state["_pending" if isinstance(definition, Pending) else "_definition"] = definition

    @classmethod
    def from_schema(
        cls,
        handler: Callable[..., Any],
        *,
        name: str,
        description: str = "",
        input_schema: Mapping[str, Any],
        output_schema: Mapping[str, Any] | None = None,
        **options: Unpack[Behaviour],
    ) -> Tool[..., Any]:
        """Make a tool from a JSON Schema. A remote `$ref` in it is an error, and is never fetched.

        Args:
            handler: Sync or async. It takes the arguments as one dict, then any context parameters.
            name: The tool's name.
            description: What the model is told.
            input_schema: The schema of the arguments, an object.
            output_schema: The schema of the result, if it is known.
            options: As for `tool`.
        """
        settings = {**options, "name": name, "description": description or ""}
        faults = option_faults(settings, is_async=is_async(handler))
        definition = define_schema(handler, input_schema, output_schema, faults)
        made: Tool[..., Any] = object.__new__(Tool)
        given = {**settings, "input_schema": input_schema, "output_schema": output_schema}
        made._set(handler, definition, settings, faults, (Tool.from_schema, handler, given))
        return made

    @property
    def input_schema(self) -> dict[str, Any]:
        """The JSON Schema of the arguments. Each reading gives a new copy."""
        schema: dict[str, Any] = from_json(self._reader.schema_json())
        return schema

    @property
    def output_schema(self) -> dict[str, Any] | None:
        """The JSON Schema of the result, or None for text, media and unknown types."""
        return self._definition.returns(self.name).schema()

    @property
    def context_parameters(self) -> tuple[str, ...]:
        """The names of the parameters that are hidden from the model: context and dependencies."""
        return tuple(hidden.name for hidden in self._definition.hidden)

    @property
    def middleware(self) -> tuple[Middleware, ...]:
        """The middleware that its toolsets have put around it, the outermost first."""
        return self._layers.middleware

    @property
    def notes(self) -> list[str]:
        """What was left out of the signature, and what the tool's dialect rewrote, as `path: what` lines."""
        return [*self._definition.notes, *self._reader.notes, *self._target_notes]

    @property
    def strict(self) -> bool:
        """Whether the schema may go out with the provider's `strict` flag."""
        return self.dialect is not None and self.dialect.strict

    def in_dialect(self, dialect: Dialect) -> Self:
        """This tool with a schema that obeys one provider, and an `invoke` that reads that schema."""
        return self._in_dialect(dialect)

    def _in_dialect(self, dialect: Dialect, note: str | None = None) -> Self:
        from toolcast.dialects._reader import translate

        reader, used = translate(self._definition.reader, dialect, [note] if note else [])
        recipe = Tool._in_dialect, self, {"dialect": dialect, "note": note}
        return self._derive(recipe, _reader=reader, dialect=used)

    def bind(self: Callable[..., Any], /, **values: Any) -> Tool[..., Any]:
        """A copy with these arguments pinned, and out of the schema. A value may be a `Depends`.

        Write `Tool.bind(function, conn=...)` for a function that cannot be a tool until that parameter is gone.
        """
        from toolcast._binding import with_bound

        recipe = Tool.bind, self, values
        if isinstance(self, Tool):
            source = self
        else:
            source = object.__new__(Tool)
            source._define(self, {}, None, values)
        if source._binds:
            raise unbound_error(source)
        if source._forwarder:
            raise definition_error(source.name, ["its calls are other tools' calls. Bind those tools."])
        definition = with_bound(source._definition, values, name=source.name, fn=source.fn)
        bound = source._derive(recipe, _definition=definition, _reader=definition.reader)
        return bound.in_dialect(source.dialect) if source.dialect else bound

    def encode(self, /, **values: Any) -> dict[str, Any]:
        """The JSON arguments that deliver these Python values, in this tool's dialect."""
        arguments: dict[str, Any] = unchoose(self._reader.dump(values))
        return arguments

    async def invoke(
        self,
        arguments: Arguments = None,
        *,
        deps: Any = None,
        approve: Approve | None = None,
        on_progress: OnProgress | None = None,
    ) -> Result:
        """Validate and run one call. What goes wrong in it comes back as an error result.

        Args:
            arguments: JSON text, bytes or a mapping.
            deps: The application's object, for context parameters.
            approve: Decides about a call that needs approval.
            on_progress: Hears the tool's progress reports.
        """
        context = (
            None
            if deps is None and on_progress is None
            else Context(deps, None, self.name, None, on_progress)
        )
        plan = self._plan
        attempt = plan.attempt  # Python calls a local faster than a slot.
        return await attempt(plan, arguments, context, NOBODY if approve is None else Caller(approve))

    def invoke_sync(
        self,
        arguments: Arguments = None,
        *,
        deps: Any = None,
        approve: Approve | None = None,
        on_progress: OnProgress | None = None,
    ) -> Result:
        """`invoke`, from sync code."""
        plan, context = self._plan, Context(deps, None, self.name, None, on_progress)
        return plan.attempt_sync(plan, arguments, context, NOBODY if approve is None else Caller(approve))

    def prepare(
        self, arguments: Arguments, context: Context[Any] | None = None, rounded: bool = False
    ) -> Call | Result:
        """The first half of `invoke`: a valid call, or the error result. Nothing runs.

        Args:
            arguments: JSON text, bytes or a mapping.
            context: The call's deps, id and native context.
            rounded: Whether the host has put every number through a float, as JavaScript does.
        """
        from toolcast._call import pipeline

        return pipeline.prepare(self._plan, arguments, context, rounded)

    def check(self, arguments: Arguments, *, rounded: bool = False) -> Result | None:
        """The error result if these arguments are invalid. For a host that asks before it has a context."""
        from toolcast._call import pipeline

        return pipeline.check(self._plan, arguments, rounded)

    async def run(
        self,
        call: Call | Result,
        *,
        approve: Approve | None = None,
        approved: bool = False,
        passthrough: Passthrough = (),
    ) -> Result:
        """The second half of `invoke`: approval, middleware and the function.

        Args:
            call: What `prepare` gave. An error result passes through.
            approve: Decides about a call that needs approval.
            approved: Whether the host already has approval for exactly this call.
            passthrough: The host's own control-flow exceptions, which are raised and not turned into results.
        """
        from toolcast._call import pipeline

        answer = Answer.APPROVED if approved is True else Answer.NOT_ASKED
        return await pipeline.run(call, Caller(approve, answer, passthrough=passthrough))

    def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> R:
        if self.approval:
            raise DefinitionError(
                f"The tool {self.name!r} needs approval, so it cannot be called directly. Give it to a framework "
                "through toolcast_adapters, use .invoke(..., approve=...), or call .fn to skip the gate."
            )
        if self._must_be_passed:
            return self.fn(*args, **self._completed(args, kwargs))
        return self.fn(*args, **kwargs)

    @overload
    def __get__(self, instance: None, owner: type | None = None, /) -> Self: ...
    @overload
    def __get__(
        self: Tool[Concatenate[S, Q], T], instance: S, owner: type | None = None, /
    ) -> Tool[Q, T]: ...
    @overload
    def __get__(self, instance: object, owner: type | None = None, /) -> Self: ...
    def __get__(self, instance: Any, owner: type | None = None, /) -> Any:
        if self._binds == "class":
            return self._as_method_of(instance=owner or type(instance))
        return self if instance is None or self._binds is None else self._as_method_of(instance=instance)

    def _as_method_of(self, instance: Any) -> Self:
        recipe = Tool._as_method_of, self, {"instance": instance}
        method = MethodType(self.fn, instance)
        bound = self._derive(recipe, fn=method, _binds=None)
        cls = instance if isinstance(instance, type) else type(instance)
        if issubclass(cls, Generic) and type_arguments(cls, find_source(method).function):
            # Only this subclass says what the method's type variables are.
            vars(bound).pop("_reader", None)
            vars(bound)["_definition"] = Tool(method, name=self.name)._definition
        return bound

    def __set_name__(self, owner: type, name: str) -> None:
        # Only now is the class known: it may hold the docstring to inherit, or types that the hints name.
        maker, fn, options = self._recipe
        written_here = getattr(self.fn, "__qualname__", "").startswith(f"{owner.__qualname__}.")
        wanting = self._binds is None or self._pending or not self.fn.__doc__
        if maker is None and written_here and wanting and not isinstance(fn, staticmethod):
            self._define(fn, options, owner)

    @property
    def _has_rules(self) -> bool:
        """Whether anything would be lost if its function were called in its place."""
        options = self.approval, self.enabled, self.timeout, self._slots, self.executor, self.max_result_chars
        is_bound = bool(getattr(vars(self).get("_definition"), "bound", None))
        return any(options) or self._layers != NO_LAYERS or is_bound or self._forwarder is not None

    def _with(self, /, **options: Any) -> Self:
        """A copy with other options."""
        changes = {k: v for k, v in options.items() if v is not None or k not in ("name", "description")}
        faults = option_faults(changes, is_async=is_async(self.fn))
        if self._forwarder and not changes.keys().isdisjoint(
            {"approval", "timeout", "max_concurrency", "executor"}
        ):
            faults.append(
                "its calls are other tools' calls, under their own options. Set this on those tools."
            )
        if faults:
            raise definition_error(changes.get("name", self.name), faults)
        if "max_concurrency" in changes:
            changes["_slots"] = changes["max_concurrency"] and _new_slots(changes["max_concurrency"])
        return self._derive((Tool._with, self, options), **as_attributes(changes))

    def _inside(self, /, layers: Layers) -> Self:
        """A copy with what a toolset adds. The tool's own `max_result_chars` wins over the toolset's."""
        limit = self.max_result_chars or layers.max_result_chars
        recipe = Tool._inside, self, {"layers": layers}
        return self._derive(recipe, _layers=layers.around(self._layers), max_result_chars=limit)

    def _check_before_export(self) -> None:
        """Raises DefinitionError now, and not at the first call, for a provider or a route that is at fault."""
        if self._definition.may_have_providers(self.name):
            self._plan  # noqa: B018

    def _with_note(self, /, note: str) -> Self:
        return self._derive(
            (Tool._with_note, self, {"note": note}), _target_notes=(*self._target_notes, note)
        )

    def _for_catalogue(self, /, fn: Any, forwarder: Forwarder | None) -> Self:
        """`search_tools` or `call_tool`, for the catalogue that `fn` is a method of."""
        recipe = Tool._for_catalogue, self, {"fn": fn, "forwarder": forwarder}
        return self._derive(recipe, fn=fn, _forwarder=forwarder)

    def _derive(self, recipe: tuple[Any, ...], **changes: Any) -> Self:
        derived = object.__new__(type(self))
        vars(derived).update(vars(self), _recipe=recipe, **changes)
        vars(derived).pop("_plan", None)
        vars(derived).pop("_must_be_passed", None)
        return derived

    @cached_property
    def _definition(self) -> Definition:
        assert self._pending is not None  # Otherwise the definition is already in `__dict__`.
        return self._pending.resolve()

    @cached_property
    def _reader(self) -> Reader:
        return self._definition.reader

    @cached_property
    def _plan(self) -> Plan:
        if self._binds:
            raise unbound_error(self)
        return _planner()(self, self._definition, self._reader, self._layers, self._slots, self._forwarder)

    def __reduce__(self) -> str | tuple[Any, ...]:
        if published(self) is self and "__file__" in getattr(self, "__globals__", ()):
            return str(vars(self)["__qualname__"])
        maker, subject, options = self._recipe
        # An executor belongs to the process that made it.
        options = {key: value for key, value in options.items() if key != "executor" or maker is Tool.bind}
        if maker is None:
            maker, subject, options = Tool, self.fn, {**options, "name": self.name}
        return _remake, (maker, subject if isinstance(subject, Tool) else portable(subject), options)

    def __repr__(self) -> str:
        return f"<Tool {self.name}>"


def wrapped_tool(fn: Any) -> Tool[..., Any] | None:
    """The tool below a partial or a `functools.wraps` wrapper, if there is one."""
    for _ in range(100):  # Some proxies answer to any attribute, for ever.
        if fn is None or isinstance(fn, Tool):
            return fn
        fn = fn.func if isinstance(fn, partial) else getattr(fn, "__func__", getattr(fn, "__wrapped__", None))
    return None


@cache
def _planner() -> Callable[..., Plan]:
    # With it comes the pipeline, which defining a tool does not need.
    from toolcast._planning import make_plan

    return make_plan


def _new_slots(count: int) -> Slots:
    from toolcast._call.slots import Slots

    return Slots(count)


def _remake(maker: Callable[..., Tool[..., Any]], subject: Any, options: dict[str, Any]) -> Tool[..., Any]:
    return maker(subject, **options)


def unbound_error(tool: Tool[..., Any]) -> DefinitionError:
    fault = "it is a method with no object. Take it from an instance; for a class method, put @tool on top."
    return definition_error(tool.name, [fault])
