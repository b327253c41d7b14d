"""What one function's source leaves unsaid. The core's own readers judge its docstring and its context."""

import ast
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Union

import griffe
from griffe import Expr, ExprCall, ExprSubscript, Function, Object, ParameterKind

import toolcast
from toolcast._arguments.explain import nearest
from toolcast._context import FromDeps
from toolcast._frameworks import is_marker_name
from toolcast._introspect.docstrings import read_docstring
from toolcast._introspect.injection import EMPTY, find_context
from toolcast._introspect.type_checking import placeholder
from toolcast.cli.check._declared import Declared
from toolcast.cli.check._rules import Finding, Rule
from toolcast.cli.check._sources import Sources, keywords, last_name

_KNOWN: dict[str, Any] = {
    "toolcast.Context": toolcast.Context,
    "toolcast.Injected": Annotated[Any, FromDeps],
    **{kind.__name__: kind for kind in (str, int, float, bool)},
}
_VARIADIC = (ParameterKind.var_positional, ParameterKind.var_keyword)
_DEEPEST = 12  # Aliases may be recursive.


class _Hint(NamedTuple):
    """An annotation, read far enough to tell a context parameter and to see a description in it."""

    partial_type: Any
    described: bool = False
    injected: bool = False  # It holds a marker such as `Depends(...)`.


def findings(sources: Sources, declared: Declared) -> Iterator[Finding]:
    function = declared.function
    scope, node = function.parent or function, sources.node(function)
    lines = {arg.arg: arg.lineno for arg in ast.walk(node.args) if isinstance(arg, ast.arg)}

    def finding(rule: Rule, message: str, parameter: str | None = None) -> Finding:
        line = lines.get(parameter or "", node.lineno)
        return Finding(Path(str(function.filepath)), line, rule, function.name, message, parameter)

    parameters = [*function.parameters]
    names, open_ended = _names(sources, function)
    doc = read_docstring(_docstring(sources, function), names)
    if not (doc.description or declared.described):
        yield finding("missing-description", "missing description; give it a docstring")
    receiver = scope.is_class and "staticmethod" not in function.labels
    for parameter in parameters[receiver + declared.skipped :]:
        name, variadic = parameter.name, parameter.kind in _VARIADIC
        hint = _Hint(EMPTY) if parameter.annotation is None else _hint(sources, parameter.annotation, scope)
        if hint.injected or _is_marker(sources, parameter.default, scope):
            continue
        if name in declared.fixed or (
            hint.partial_type is EMPTY if variadic else find_context(name, hint.partial_type, EMPTY)
        ):
            continue
        if hint.partial_type is EMPTY:
            yield finding("missing-hint", f"missing type hint for parameter {name!r}", name)
        described = doc.parameters.get(name) or hint.described or "description" in keywords(parameter.default)
        if not described and parameter.kind is not ParameterKind.var_keyword:
            yield finding("undocumented-parameter", f"undocumented parameter {name!r}", name)
    for name, text in () if open_ended else _stale(doc.parameters, names):
        yield finding("stale-parameter", text, name)


def _stale(documented: Collection[str], names: list[str]) -> Iterator[tuple[str, str]]:
    """Each name that only the docstring has, and what to say about it."""
    unsaid = [name for name in names if name not in documented]
    for name in documented:
        if name.partition(".")[0] not in names:
            guess = nearest(name, unsaid)
            advice = f". {guess}" if guess.startswith("Did you mean") else ""
            yield name, f"stale parameter {name!r} is in the docstring, but not in the signature{advice}"


def _names(sources: Sources, function: Function) -> tuple[list[str], bool]:
    """The names that a docstring may describe, and whether `**kwargs` may take others."""
    names, open_ended = [parameter.name for parameter in function.parameters], False
    for parameter in function.parameters:
        if parameter.kind is ParameterKind.var_keyword and (hint := parameter.annotation) is not None:
            unpacked = isinstance(hint, ExprSubscript) and hint.canonical_name == "Unpack"
            keys = (
                sources.find(getattr(hint, "slice", None), function.parent or function) if unpacked else None
            )
            if isinstance(keys, griffe.Class):
                names += [name for cls in sources.with_bases(keys) for name in getattr(cls, "members", ())]
            else:
                open_ended = True
    return names, open_ended


def _docstring(sources: Sources, function: Function) -> str | None:
    """Its own, or that of the method that it overrides."""
    holders = sources.with_bases(function.parent) if function.parent and function.parent.is_class else []
    versions = [function, *(cls.members.get(function.name) for cls in holders if isinstance(cls, Object))]
    docs = (ast.get_docstring(sources.node(f), clean=False) for f in versions if isinstance(f, Function))
    return next(filter(None, docs), None)


def _joined(form: Any, parts: list[_Hint]) -> _Hint:
    """`Union` or `Annotated` of these parts."""
    whole = form[tuple(part.partial_type for part in parts)]
    return _Hint(whole, any(part.described for part in parts), any(part.injected for part in parts))


def _subscripted(form: str | None, hint: ExprSubscript, read: Callable[[Any], _Hint]) -> _Hint:
    inner = list(getattr(hint.slice, "elements", [hint.slice]))
    if form == "Literal":
        return _Hint(Literal[0])
    if form in ("Optional", "Union") and inner:
        return _joined(Union, [*map(read, inner), *[_Hint(None)] * (form == "Optional")])
    if form == "Annotated" and len(inner) > 1:
        whole = _joined(Annotated, [*map(read, inner)])
        has_text = any(isinstance(part, str) and part[0] in "'\"" for part in inner[1:])
        return whole._replace(described=whole.described or has_text)
    return read(hint.left)


def _hint(sources: Sources, hint: Expr | str | None, scope: Object, depth: int = 0) -> _Hint:
    def read(part: Expr | str | None, place: Object = scope) -> _Hint:
        return _hint(sources, part, place, depth + 1)

    if hint == "None":
        return _Hint(None)
    if depth > _DEEPEST or not isinstance(hint, Expr):
        return _Hint(object)
    if isinstance(hint, griffe.ExprBinOp):
        return _joined(Union, [read(hint.left), read(hint.right)])
    if isinstance(hint, ExprCall):  # A marker or a `Field` in `Annotated`.
        maker = last_name(sources.find(hint.function, scope))
        return _Hint(
            read(hint.function).partial_type,
            maker == "Doc" or "description" in keywords(hint),
            _is_marker(sources, hint, scope),
        )
    if isinstance(hint, ExprSubscript):
        return _subscripted(last_name(sources.find(hint.left, scope)), hint, read)
    found = sources.find(hint, scope)
    if isinstance(found, (griffe.Attribute, griffe.TypeAlias)):
        value = found.value
        return (
            _Hint(object, True)
            if isinstance(value, str) and " " in value
            else read(value, found.parent or scope)
        )
    if isinstance(found, griffe.Class):
        bases = [_outside(base) for base in sources.with_bases(found) if isinstance(base, str)]
        context = (base for base in bases if find_context("", base, EMPTY))
        return _Hint(next(context, object), bool(found.docstring))
    return _Hint(_outside(found) if isinstance(found, str) else object)


def _is_marker(sources: Sources, value: Expr | str | None, scope: Object, depth: int = 0) -> bool:
    """Whether this is `Depends(...)` or another marker of a parameter that the application fills."""
    if isinstance(value, ExprCall):
        path = sources.find(value.function, scope)
        return isinstance(path, str) and (path == "toolcast.Depends" or is_marker_name(path))
    held = sources.find(value, scope)
    if isinstance(held, griffe.Attribute) and depth < _DEEPEST:
        return _is_marker(sources, held.value, held.parent or scope, depth + 1)
    return False


def _outside(path: str) -> Any:
    return _KNOWN.get(path) or placeholder(path)
