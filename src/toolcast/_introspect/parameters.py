"""Reads a signature into the model's arguments and the application's hidden parameters."""

import functools
import typing
from collections.abc import Callable, Iterator
from inspect import Parameter
from types import FunctionType, GenericAlias
from typing import Annotated, Any, NamedTuple, get_args, get_origin

from typing_extensions import is_typeddict
from typing_inspection import typing_objects
from typing_inspection.introspection import AnnotationSource, inspect_annotation

from toolcast._errors import DefinitionError
from toolcast._frameworks import is_framework_name
from toolcast._introspect.docstrings import read_docstring
from toolcast._introspect.field_markers import as_field
from toolcast._introspect.hints import FailedImport, NotYetDefined, Scope
from toolcast._introspect.injection import EMPTY, Hidden, find_context, is_marker, placeholders
from toolcast._introspect.lost_names import LostName
from toolcast._introspect.shapes import UNIONS, origin_of, peel, substitute
from toolcast._introspect.signatures import DeclaredParameter, written_parameters
from toolcast._introspect.type_checking import is_plain_class, placeholder

_SCALARS = {"str": str, "int": int, "float": float, "bool": bool}
_PLAIN_DEFAULTS = frozenset({str, int, float, bool, type(None)})


class Argument(NamedTuple):
    """A value that the model supplies."""

    name: str
    hint: Any
    default: Any = EMPTY
    required: bool = True  # False for a `NotRequired` key, which has no default and may be absent.
    text: str | None = None  # From the docstring of the TypedDict that it is a key of.


class LeftOut(NamedTuple):
    """An optional parameter that the model is not offered."""

    name: str
    note: str  # For `Tool.notes`.
    make_default: Callable[[], Any] | None  # None if it has no default, like `*args`.
    is_own_default: (
        bool  # Whether the function gets this default by itself, as it does not from `Field(...)`.
    )


class Parameters(NamedTuple):
    arguments: list[Argument]
    hidden: list[Hidden]
    extra: Argument | None  # `**extra`, if it has a hint.
    positional: tuple[str, ...]  # Passed by position, in this order.
    variadic: str | None  # The name of `*args`.
    waiting: bool  # Whether a hint names something that is defined further down.


def read_parameters(parameters: list[DeclaredParameter], scope: Scope, faults: list[str]) -> Parameters:
    """Sort parameters by who fills them. Each one that cannot be read adds a line to `faults`."""
    found: list[Argument | Hidden] = []
    leading: list[str] = []
    extra = variadic = None
    waiting, by_position = False, 0
    for parameter in parameters:
        name, hint, kind = parameter.name, parameter.annotation, parameter.kind
        try:
            if kind is not Parameter.VAR_POSITIONAL and kind is not Parameter.VAR_KEYWORD:
                leading.append(name)
                by_position += kind is Parameter.POSITIONAL_ONLY
                found.append(_read_one(name, hint, parameter.default, scope))
            elif hint is EMPTY or _is_forwarded(hint := scope.resolve(hint)):
                continue
            elif any(map(is_marker, peel(hint)[1])):
                raise DefinitionError("the application cannot fill * or **. Give it a parameter of its own.")
            elif kind is Parameter.VAR_POSITIONAL:
                variadic, by_position = name, len(leading)
                found.append(Argument(name, _as_array(hint), required=False))
            elif typing_objects.is_unpack(get_origin(hint)):
                found += _read_keys(get_args(hint)[0], scope)
            else:
                extra = Argument(name, hint, required=False)
        except NotYetDefined:
            waiting = True
        except DefinitionError as error:
            faults.append(
                str(error) if str(error).startswith("parameter ") else f"parameter {name!r}: {error}"
            )
        except Exception as error:  # A hint is an expression, and can fail in any way.
            faults.append(f"parameter {name!r}: {unresolved(error)}")
    arguments = [item for item in found if type(item) is Argument]
    hidden = [item for item in found if type(item) is Hidden]
    return Parameters(arguments, hidden, extra, tuple(leading[:by_position]), variadic, waiting)


def unresolved(error: Exception) -> str:
    """The fault, and its fix, for a hint that could not be evaluated."""
    cause = str(error).partition("\n")[0]
    if isinstance(error, LostName):
        return f"{error} Or write a dependency as a default: `= Depends(provider)`."
    if isinstance(error, (NameError, ImportError)):
        return f"its hint cannot be resolved ({cause}). Import or define the type at the top level of its module."
    return f"its hint cannot be resolved ({type(error).__name__}: {cause}). Correct the hint."


def _is_forwarded(hint: Any) -> bool:
    return isinstance(hint, (typing.ParamSpecArgs, typing.ParamSpecKwargs))


def _as_array(hint: Any) -> Any:
    """The hint of all of `*args` together."""
    if getattr(hint, "__unpacked__", False):
        return GenericAlias(tuple, hint.__args__)
    if typing_objects.is_unpack(get_origin(hint)):
        return list if isinstance(get_args(hint)[0], typing.TypeVarTuple) else get_args(hint)[0]
    texts = [item for item in getattr(hint, "__metadata__", ()) if type(item) is str]
    return Annotated[GenericAlias(list, hint), texts[-1]] if texts else GenericAlias(list, hint)


def _read_one(name: str, hint: Any, default: Any, scope: Scope) -> Argument | Hidden:
    if default is not EMPTY and type(default) not in _PLAIN_DEFAULTS:
        if is_marker(default):
            return _read_marked(name, hint, default, scope)
        default = as_field(default, is_default=True)
    if type(hint) is str and hint in _SCALARS and hint not in scope.globals:
        hint = _SCALARS[hint]
    if hint is str or hint is int or hint is bool or hint is float:
        return Argument(name, hint, default)
    if hint is EMPTY:
        return find_context(name, hint, default) or Argument(name, Any, default)
    partial, complete = scope.resolve_partly(hint)
    if not complete:
        return _read_incomplete(name, hint, partial, default, scope)
    # The sentinel in the signature of a dataclass or model: leaving the argument out runs the factory.
    if type(default).__name__ == "_HAS_DEFAULT_FACTORY_CLASS":
        return Argument(name, partial, required=False)
    if name != "ctx" and _is_for_the_model(partial):
        return Argument(name, partial, default)
    return find_context(name, partial, default) or _argument(name, partial, default)


def _argument(name: str, hint: Any, default: Any) -> Argument:
    """In `Annotated[str, current_user]`, the `Depends` was forgotten. The model must not get to pick the user."""
    for item in hint.__metadata__ if origin_of(hint) is Annotated else peel(hint)[1]:
        if type(item) is FunctionType and _could_be_provider(item):
            raise DefinitionError(
                f"the function {item.__name__} in its Annotated does nothing, so the model would fill it. "
                f"Write Depends({item.__name__}), or take the function out."
            )
    return Argument(name, hint, default)


def _could_be_provider(function: FunctionType) -> bool:
    """Whether it takes nothing, or needs only what the application fills. A validator or a reducer takes values."""
    scope = Scope(function)
    written = written_parameters(function)[0].values()
    plain = [parameter for parameter in written if not _is_for_the_application(parameter, scope)]
    return not written or (len(plain) < len(written) and all(each.default is not EMPTY for each in plain))


def _is_for_the_application(parameter: DeclaredParameter, scope: Scope) -> bool:
    try:
        hint = scope.resolve_partly(parameter.annotation)[0]
        return (
            parameter.name == "request" or find_context(parameter.name, hint, parameter.default) is not None
        )
    except DefinitionError:  # A marker that only its own server can fill, such as `Header()`.
        return True
    except Exception:  # A hint is an expression, and can fail in any way.
        return False


def _is_for_the_model(hint: Any) -> bool:
    """Whether a hint is known to be no context and no dependency. Most hints come up again and again."""
    try:
        return origin_of(hint) is not Annotated and _has_no_context(hint)
    except (TypeError, DefinitionError):  # It cannot be hashed, or the error must name the parameter.
        return False


@functools.lru_cache(maxsize=512)
def _has_no_context(hint: Any) -> bool:
    return find_context("", hint, EMPTY) is None and FunctionType not in map(type, peel(hint)[1])


def _read_incomplete(name: str, hint: Any, partial: Any, default: Any, scope: Scope) -> Argument | Hidden:
    """A parameter whose hint has names that are not at hand. `partial` has placeholders for them."""
    if any(map(is_marker, peel(partial)[1])):
        return _read_marked(name, hint, default, scope)
    # A context parameter's type is only recognised, never needed, so it may stay unimported.
    if placeholders(partial):
        partial = scope.resolve_partly(hint, trace=True)[0]
    unknown = placeholders(partial)
    if found := find_context(
        name, partial, default, by_name=name == "ctx" and all(map(is_plain_class, unknown))
    ):
        return found
    try:
        resolved = _resolve_installed(hint, scope) if name != "ctx" else scope.resolve(hint)
    except (NameError, ImportError):
        # `ctx: Shop` gets the deps, whatever Shop is. An unknown `Context` could be anyone's.
        if name != "ctx" or any(is_framework_name(cls.__name__) and not cls.__module__ for cls in unknown):
            raise
        resolved = partial
    return find_context(name, resolved, default) or _argument(name, resolved, default)


def _resolve_installed(hint: Any, scope: Scope) -> Any:
    """Resolve a hint. In a union, a class of a package that is not installed stays a placeholder.

    No value of it can exist, so `str | pd.DataFrame` is `str` without pandas.
    """
    try:
        return scope.resolve(hint)
    except FailedImport as error:
        if not (error.name and isinstance(error.__cause__, ModuleNotFoundError)):
            raise
        scope.locals[error.name] = placeholder(error.name)
        try:
            resolved = _resolve_installed(hint, scope)
        finally:
            del scope.locals[error.name]
        if not any(origin_of(part) in UNIONS for part in (resolved, *get_args(resolved))):
            raise
        return resolved


def _read_marked(name: str, hint: Any, default: Any, scope: Scope) -> Argument | Hidden:
    """A parameter with a marker such as `Depends(provider)`. Its type may be missing, but not its provider."""
    try:
        resolved = hint if hint is EMPTY else scope.resolve(hint)
    except (NameError, ImportError, AttributeError, TypeError):
        scope.resolve_calls(hint)
        resolved = scope.resolve_partly(hint)[0]
    if (found := find_context(name, resolved, default)) is None:
        raise DefinitionError("its marker cannot be filled. Use `Depends(provider)`.")
    return found


def _read_keys(hint: Any, scope: Scope) -> Iterator[Argument | Hidden]:
    """The parameters that `**options: Unpack[hint]` stands for."""
    keys = get_origin(hint) or hint
    if not is_typeddict(keys):
        raise TypeError("Unpack takes a TypedDict here")
    scope.consult(keys)
    hints = scope.retrying(lambda names: typing.get_type_hints(keys, None, names, include_extras=True))
    texts = read_docstring(keys.__doc__, hints, of_class=True).parameters
    given = dict(zip(getattr(keys, "__parameters__", ()), get_args(hint), strict=False))
    for name, declared in hints.items():
        bare, qualifiers, metadata = inspect_annotation(
            declared, annotation_source=AnnotationSource.TYPED_DICT
        )
        bare = scope.resolve(bare)  # typing leaves a recursive alias as text.
        bare = substitute(Annotated[(bare, *metadata)] if metadata else bare, given)
        required = "required" in qualifiers or (
            name in keys.__required_keys__ and "not_required" not in qualifiers
        )
        yield find_context(name, bare, EMPTY) or Argument(name, bare, EMPTY, required, texts.get(name))
