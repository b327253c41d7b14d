"""Which functions a source file declares as tools, as far as that can be told without running it."""

import ast
import fnmatch
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import griffe
from griffe import Expr, ExprCall, Function, Object

from toolcast._arguments.explain import nearest
from toolcast.cli._errors import Mistake
from toolcast.cli.check._sources import Found, Sources, keywords, last_name, positional, within

_TOOL = ("toolcast.tool", "toolcast.Tool")


class Declared(NamedTuple):
    function: Function
    described: bool = False  # It was given `description=`.
    skipped: int = 0  # How many leading parameters a partial has bound.
    fixed: frozenset[str] = frozenset()  # The keywords that a partial has bound.


class Declarations:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._open: set[int] = set()  # The names being followed, so that `tools = tools + more` ends.
        self.met_a_filter = False
        """Whether more was found than a toolset may hold, because only running it would tell what it keeps."""

    def of_module(self, module: griffe.Module) -> list[Declared]:
        """Its `@tool`s and what it gives to `tool`, `Toolset` or an `export`; else the functions in `__all__`."""
        found = [item for member in within(module) for item in self._decorated(member)]
        for call, scope in self._sources.calls(module):
            if str(self._sources.find(call.function, scope)).startswith(("toolcast.", "toolcast_adapters.")):
                found += self._in_call(call, scope)
        imported = (
            self._sources.look_up(name, module) for name in module.imports if not name.startswith("_")
        )
        found += [item for member in imported for item in self._decorated(member)]
        listed = (self._sources.look_up(str(name), module) for name in module.exports or ())
        return found or [
            item for member in listed if not isinstance(member, griffe.Class) for item in self._in(member)
        ]

    def public(self, module: griffe.Module) -> list[Declared]:
        members = (member for name, member in module.members.items() if not name.startswith("_"))
        return [Declared(member) for member in members if isinstance(member, Function)]

    def named(self, module: griffe.Module, name: str) -> list[Declared]:
        found: Found = module
        for step in name.split("."):
            if not (found := self._sources.member(found, step)) or found == f"{module.path}.{step}":
                raise Mistake(f"{module.name} has no {name!r}. {nearest(step, module.members)}")
        if isinstance(found, griffe.Attribute):
            found = self._sources.class_of(found.value, module) or found
        return [*self._methods(found)] if isinstance(found, griffe.Class) else [*self._in(found)]

    def _decorated(self, member: Found) -> Iterator[Declared]:
        if isinstance(member, Function) and member.parent:
            for decorator in member.decorators:
                maker = getattr(decorator.value, "function", decorator.value)
                if self._sources.find(maker, member.parent) in _TOOL:
                    yield Declared(member, _describes(decorator.value))

    def _in(self, found: Found) -> Iterator[Declared]:
        if isinstance(found, Function):
            yield next(self._decorated(found), Declared(found))
        elif isinstance(found, griffe.Attribute) and found.parent and id(found) not in self._open:
            self._open.add(id(found))
            yield from self._in_expression(found.value, found.parent)
            self._open.remove(id(found))

    def _in_expression(self, value: Expr | str | None, scope: Object) -> Iterator[Declared]:
        if isinstance(value, ExprCall):
            yield from self._in_call(value, scope)
        elif isinstance(value, (griffe.ExprList, griffe.ExprTuple, griffe.ExprSet)):
            for element in value.elements:
                yield from self._in_expression(element, scope)
        elif isinstance(value, griffe.ExprBinOp):
            yield from self._in_expression(value.left, scope)
            yield from self._in_expression(value.right, scope)
        elif isinstance(value, griffe.ExprVarPositional):
            yield from self._in_expression(value.value, scope)
        else:
            yield from self._in(self._sources.find(value, scope))

    def _in_call(self, call: ExprCall, scope: Object) -> Iterator[Declared]:
        callee, arguments = self._sources.find(call.function, scope), positional(call)
        first = arguments[0] if arguments else keywords(call).get("items") or keywords(call).get("tools")
        if callee in _TOOL:
            for item in self._in_expression(first, scope):
                yield item._replace(described=item.described or _describes(call))
        elif callee == "functools.partial":
            for item in self._in_expression(first, scope):
                yield item._replace(
                    skipped=item.skipped + len(arguments) - 1, fixed=item.fixed.union(keywords(call))
                )
        elif callee == "toolcast.Toolset.from_object":
            if cls := self._sources.class_of(first, scope):
                yield from self._chosen(self._methods(cls), keywords(call))
        elif callee == "toolcast.Toolset.from_module":
            if (
                isinstance(module := self._sources.find(first, scope), griffe.Module)
                and module is not scope.module
            ):
                yield from self.of_module(module)
        elif callee in ("toolcast.Toolset", "toolcast.Toolset.of") or _is_export(callee):
            yield from self._in_expression(first, scope)
        elif isinstance(callee, Function) and id(callee) not in self._open:  # The user's own factory.
            self._open.add(id(callee))
            for returned in self._sources.returned(callee):
                yield from self._in_expression(returned, callee)
            self._open.remove(id(callee))
        elif isinstance(call.function, griffe.ExprAttribute):
            yield from self._in_method_call(call, call.function.values, scope)

    def _in_method_call(self, call: ExprCall, steps: list[Any], scope: Object) -> Iterator[Declared]:
        """As in `tools.prefixed("shop")`, or `search.bind(index=products)`."""
        *owner, method = steps
        if str(method) in ("prefixed", "filtered", "searchable", "in_dialect", "bind"):
            self.met_a_filter |= str(method) == "filtered"
            bound = keywords(call) if str(method) == "bind" else {}
            for item in self._in_expression(griffe.ExprAttribute(owner) if owner[1:] else owner[0], scope):
                yield item._replace(fixed=item.fixed.union(bound))

    def _chosen(self, methods: Iterator[Declared], options: dict[str, Expr | str]) -> Iterator[Declared]:
        """The methods that `include` and `exclude` leave."""
        try:
            include, exclude = (ast.literal_eval(str(options.get(key, ()))) for key in ("include", "exclude"))
        except (ValueError, SyntaxError):
            include, exclude, self.met_a_filter = (), (), True
        for item in methods:
            if _matches(item.function.name, include or "*") and not _matches(
                item.function.name, exclude or ()
            ):
                yield item

    def _methods(self, cls: griffe.Class) -> Iterator[Declared]:
        own = [base for base in reversed(self._sources.with_bases(cls)) if isinstance(base, Object)]
        members = {name: member for base in own for name, member in base.members.items()}
        methods = [member for member in members.values() if isinstance(member, Function)]
        marked = [item for method in methods for item in self._decorated(method)]
        public = (method for method in methods if not method.name.startswith(("_", "model_")))
        yield from marked or (
            Declared(method)
            for method in public
            if not any(decorator.callable_path.startswith("pydantic.") for decorator in method.decorators)
        )


def _matches(name: str, patterns: str | Iterable[str]) -> bool:
    return any(
        fnmatch.fnmatchcase(name, pattern)
        for pattern in ([patterns] if isinstance(patterns, str) else patterns)
    )


def _describes(call: Expr | str) -> bool:
    return keywords(call).get("description", "None") not in ("None", "''")


def _is_export(callee: Found) -> bool:
    makers = ("export", "app", "server", "sdk_tool", "toolset")
    return str(callee).startswith("toolcast_adapters.") and last_name(callee) in makers
