"""The user's source files as griffe reads them, and what their names stand for. Nothing is run."""

import ast
import logging
import tokenize
import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

import griffe
from griffe import Expr, ExprAttribute, ExprCall, ExprKeyword, ExprName, Object

import toolcast
from toolcast.cli._errors import Mistake, is_library, shown_path
from toolcast.cli._loading import find_module

Found = Object | str | None
"""An object of the user's source, or else the dotted path of something that was not read."""


class _Details(griffe.Extension):
    """Keeps what griffe passes over: definitions inside functions, calls, and exact lines."""

    def __init__(self) -> None:
        self.nodes: dict[int, ast.FunctionDef | ast.AsyncFunctionDef] = {}
        self.calls: dict[int, list[ast.Call]] = {}
        self.star_imports: dict[int, list[str]] = defaultdict(list)
        self.functions: dict[tuple[object, int], griffe.Function] = {}  # By file and first line.

    def on_function_instance(self, *, node: Any, func: griffe.Function, agent: Any, **kwargs: Any) -> None:
        self.nodes[id(func)] = node
        self.functions[func.filepath, min(part.lineno for part in (node, *node.decorator_list))] = func
        if func.name != "__init__":  # Griffe enters that one itself.
            outer, agent.current = agent.current, func
            agent.current.overloads = defaultdict(list)  # As a module or class has, for an inner `@overload`.
            agent.generic_visit(node)
            agent.current = outer

    def on_alias_instance(self, *, alias: griffe.Alias, **kwargs: Any) -> None:
        if alias.wildcard:
            self.star_imports[id(alias.parent)].append(alias.wildcard)

    def on_module_instance(self, *, node: Any, mod: griffe.Module, **kwargs: Any) -> None:
        self.calls[id(mod)] = [call for call in ast.walk(node) if isinstance(call, ast.Call)]


class Sources:
    """Reads files as they are needed. An import is followed into the user's own files only."""

    def __init__(self) -> None:
        self._details = _Details()
        self._modules: dict[Path, griffe.Module] = {}
        self._imports: dict[str, Found] = {}
        self._open: set[int] = set()
        logging.getLogger("griffe").setLevel(logging.CRITICAL)

    def read(self, path: Path) -> griffe.Module:
        file = path.resolve()
        if file not in self._modules:
            package: Any = None
            for folder in reversed(_packages(file)):
                package = griffe.Module(folder.name, filepath=folder / "__init__.py", parent=package)
            if file.name == "__init__.py" and package:
                name, package = package.name, package.parent
            else:
                name = file.stem.replace(".", "_")
            try:
                with tokenize.open(file) as source, warnings.catch_warnings(action="ignore"):
                    self._modules[file] = griffe.visit(
                        name, file, source.read(), extensions=griffe.Extensions(self._details), parent=package
                    )
            except SyntaxError as error:
                raise Mistake(f"{shown_path(path)}:{error.lineno or 1}: {error.msg}") from None
            except (OSError, ValueError) as error:
                raise Mistake(f"Cannot read {shown_path(path)}: {error}") from None
        return self._modules[file]

    def node(self, function: griffe.Function) -> ast.FunctionDef | ast.AsyncFunctionDef:
        return self._details.nodes[id(function)]

    def function_at(self, file: Path, first_line: int) -> griffe.Function | None:
        """The function that a code object was compiled from."""
        return self._details.functions.get((self.read(file).filepath, first_line))

    def returned(self, function: griffe.Function) -> Iterator[Expr | str | None]:
        """What a function's own top-level `return` statements give."""
        for statement in self.node(function).body:
            if isinstance(statement, ast.Return):
                yield griffe.safe_get_expression(statement.value, cast(Any, function), parse_strings=False)

    def calls(self, module: griffe.Module) -> Iterator[tuple[ExprCall, Object]]:
        """Each call in a module, and the scope that it stands in."""
        scopes = {
            line: s for s in within(module) for line in range((s.lineno or 0) + 1, (s.endlineno or 0) + 1)
        }
        for call in self._details.calls[id(module)]:
            scope: Any = scopes.get(call.lineno, module)
            if isinstance(found := griffe.safe_get_expression(call, scope, parse_strings=False), ExprCall):
                yield found, scope

    def find(self, expression: Expr | str | None, scope: Object) -> Found:
        """What a name, or a dotted name, stands for in a scope."""
        if isinstance(expression, ExprName):
            return self.look_up(expression.name, scope)
        if not isinstance(expression, ExprAttribute):
            return None
        first, *rest = expression.values
        found = self.find(first.function if isinstance(first, ExprCall) else first, scope)
        for step in rest:
            found = self.member(found, str(step))
        return found

    def look_up(self, name: str, scope: Object) -> Found:
        while name not in scope.members and not scope.is_module and scope.parent:
            scope = scope.parent
        if name in scope.members:
            return self._follow(scope.members[name])
        for source in self._details.star_imports[id(scope)]:
            found = self.member(self._import(source, scope), name)
            if isinstance(found, Object) or (source == "toolcast" and name in toolcast.__all__):
                return found
        return name

    def member(self, owner: Found, name: str) -> Found:
        if isinstance(owner, griffe.Attribute):  # An instance, by way of its class.
            owner = self.class_of(owner.value, owner.parent or owner)
        if not isinstance(owner, Object):
            return owner and f"{owner}.{name}"
        for holder in self.with_bases(owner):
            if isinstance(holder, Object) and name in holder.members:
                return self._follow(holder.members[name])
        return self._module(f"{owner.path}.{name}") if owner.is_module else None

    def class_of(self, value: Expr | str | None, scope: Object) -> griffe.Class | None:
        """The class of `Shop()`, or of a name that was assigned that."""
        if id(value) in self._open:  # As in `client = client.with_retries()`.
            return None
        self._open.add(key := id(value))
        if isinstance(held := self.find(value, scope), griffe.Attribute):
            value, scope = held.value, held.parent or scope
        found = self.find(value.function, scope) if isinstance(value, ExprCall) else None
        self._open.remove(key)
        return found if isinstance(found, griffe.Class) else None

    def with_bases(self, owner: Object) -> list[Found]:
        """A class and its bases, nearest first."""
        found: list[Found] = [owner]
        for cls in found:
            if isinstance(cls, griffe.Class) and cls.parent:
                bases = (self.find(getattr(base, "left", base), cls.parent) for base in cls.bases)
                found += [base for base in bases if base not in found]
        return found

    def _follow(self, member: Any, hops: int = 0) -> Found:
        if not isinstance(member, griffe.Alias):
            return member if isinstance(member, Object) else None
        path = member.target_path
        if isinstance(module := self._import(path, member.parent), Object):
            return module
        home, _, name = path.rpartition(".")
        owner = self._import(home, member.parent)
        if isinstance(owner, Object) and name in owner.members and hops < 20:
            return self._follow(owner.members[name], hops + 1)
        return path

    def _import(self, dotted: str, scope: Any) -> Found:
        """Outside a package, griffe writes `from .x import y` as `<this module>.x.y`."""
        own = f"{scope.module.path}."
        found = self._module(dotted)
        if isinstance(found, str) and dotted.startswith(own) and scope.module.parent is None:
            return self._module(dotted.removeprefix(own))
        return found

    def _module(self, dotted: str) -> Found:
        if dotted not in self._imports:
            file = find_module(dotted) if dotted else None
            is_own = file and file.suffix == ".py" and not is_library(file)
            self._imports[dotted] = self.read(file) if file and is_own else dotted
        return self._imports[dotted]


def _packages(file: Path) -> list[Path]:
    found = []
    for folder in file.parents:
        if not (folder / "__init__.py").is_file():
            break
        found.append(folder)
    return found


def within(owner: Object) -> Iterator[Object]:
    """Each function and class that is defined in an object, at any depth, outer ones first."""
    for member in owner.members.values():
        if isinstance(member, (griffe.Function, griffe.Class)):
            yield member
            yield from within(member)


def keywords(call: Expr | str | None) -> dict[str, Expr | str]:
    arguments = call.arguments if isinstance(call, ExprCall) else ()
    return {argument.name: argument.value for argument in arguments if isinstance(argument, ExprKeyword)}


def positional(call: ExprCall) -> list[Expr | str]:
    return [argument for argument in call.arguments if not isinstance(argument, ExprKeyword)]


def last_name(found: Found) -> str | None:
    """`Annotated` for `typing.Annotated`; None for an object of the user's own."""
    return found.rpartition(".")[2] if isinstance(found, str) else None
