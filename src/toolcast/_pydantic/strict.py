"""Copies a core schema so that it takes only what the JSON Schema advertises.

pydantic's lax mode reads `true` as 1, 2027 as a day in 1970, and rounds long numbers. Its strict mode breaks
users' own before-validators. So each kind of node is made strict on its own, and `repair` forgives afterwards
whatever has exactly one reading.
"""

import enum
import functools
import operator
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from pydantic_core import SchemaValidator
from pydantic_core import core_schema as cs

from toolcast._pydantic.compat import build_validator, is_fraction
from toolcast._pydantic.core_schemas import (
    BRANCH,
    CHILDREN,
    CLASSES,
    MAPPINGS,
    SEQUENCES,
    Definitions,
    choices_of,
    descend,
    fields_of,
    is_by_name,
    is_users,
    wire_name,
)
from toolcast._pydantic.error_inputs import Errors, nodes_that_may_fail, stop_at_missing_fields
from toolcast._pydantic.strict_keys import keys_can_collide, strict_key, with_distinct_keys
from toolcast._pydantic.strict_scalars import (
    SCALARS,
    checked_as_a_whole,
    ranked_like_a_string,
    strict_fraction,
    strict_scalar,
    text_only,
)
from toolcast._pydantic.union_dispatch import Members
from toolcast._pydantic.union_trials import Trial, reporting_the_winner

_COLLECTIONS = frozenset({*SEQUENCES, *MAPPINGS, "tuple"})
_INPUT_VALIDATORS = ("function-before", "function-wrap", "function-plain")


class Surroundings(NamedTuple):
    """What is above a node."""

    from_python: bool  # A before or wrap validator is, so the node's input is a Python object and not JSON.
    in_union: bool
    config: Any  # That of the nearest class.

    @property
    def may_chain(self) -> bool:
        """Whether the node may become a chain of pydantic-core's own steps, which is quicker than a function.

        Those steps are for JSON, and a union would rank them below its other members.
        """
        return not (self.from_python or self.in_union)


class StrictCopy:
    """A strict copy of one type's core schema.

    Args:
        core: pydantic's own core schema.
        all_errors: Whether a collection goes on after its first bad item. Millions of errors would cost gigabytes.
        errors: The kind of errors to give. The root must then come from `error_inputs.root_for`.
        for_trials: Whether this copy is for the second validator that `union_trials` describes.

    Attributes:
        schema: The copy. If it has definitions, it must be validated through `union_trials.validate_json`.
        has_input_validator: Whether a user's own code gets to look at input before it is validated.
    """

    def __init__(
        self,
        core: Any,
        *,
        all_errors: bool = False,
        errors: Errors = Errors.WITH_COPIES,
        for_trials: bool = False,
    ) -> None:
        self._core, self._all_errors, self._for_trials = core, all_errors, for_trials
        self._gives_no_errors, self._shares_input = (
            errors is Errors.WITHOUT_DETAILS,
            errors is Errors.WITH_SHARED_INPUT,
        )
        self.has_input_validator = False
        self._refs_get_python = False
        self._trial_unions: dict[str, tuple[Any, Any]] = {}
        self._trial_validators: dict[str, SchemaValidator] = {}
        self._definitions = Definitions(core)
        self._may_fail = nodes_that_may_fail(core, self._definitions) if self._gives_no_errors else set()
        if core["type"] != "definitions":
            self.schema = self._copy(core, Surroundings(False, False, {}))
            return
        self.schema = self._copy_with_definitions(core)
        # A definition is copied once for all its uses. If one of them gets Python objects, it must take those.
        if self._refs_get_python:
            self.schema = self._copy_with_definitions(core)

    def _copy_with_definitions(self, core: Any) -> Any:
        in_any_union = Surroundings(self._refs_get_python, True, {})
        definitions = self._copy(core["definitions"], in_any_union)
        schema = self._copy(core["schema"], Surroundings(False, False, {}))
        return {**core, "schema": schema, "definitions": definitions}

    def _copy(self, node: Any, above: Surroundings) -> Any:
        if isinstance(node, (list, tuple)):
            return type(node)(self._copy(item, above) for item in node)
        if not isinstance(node, dict):
            return node
        kind = node.get("type")
        if kind == "str":  # The commonest node, and pydantic takes nothing else for one.
            return node
        if kind in _INPUT_VALIDATORS or node.get("custom_init"):
            above = above._replace(from_python=True)
            self.has_input_validator |= kind == "model" or is_users(node["function"]["function"])
        elif kind == "definition-ref":
            self._refs_get_python |= above.from_python
        copy = self._with_children_copied(node, above)
        ref = copy.pop("ref", None)
        if self._shares_input and not above.from_python and (kind == "enum" or kind not in SCALARS):
            copy["strict"] = False  # A strict tuple takes a JSON array, but not the list that it becomes.
        if kind == "union":
            choices = [ranked_like_a_string(choice) for choice in choices_of(copy)]
            copy["choices"] = [(choice, f"{BRANCH}{position}") for position, choice in enumerate(choices)]
            copy = self._union(node, copy, above)
        else:
            copy = self._made_strict(node, copy, above)
        return {**copy, "ref": ref} if ref else copy

    def _with_children_copied(self, node: Any, above: Surroundings) -> Any:
        copy = node.copy()
        copy.pop("metadata", None)
        copy.pop("serialization", None)
        if "config" in node or "choices" in node:
            in_union = above.in_union or node["type"] == "union"
            above = Surroundings(above.from_python, in_union, node.get("config", above.config))
        for key in CHILDREN.intersection(node):
            if is_by_name(key, node[key]):
                copy[key] = {name: self._copy(child, above) for name, child in node[key].items()}
            elif key == "keys_schema":
                copy_key = functools.partial(self._copy_key, node[key], above)
                copy[key] = strict_key(self._keys_of(node), copy_key, above.may_chain)
            else:
                copy[key] = self._copy(node[key], above)
        return copy

    def _copy_key(self, node: Any, above: Surroundings, from_python: bool) -> Any:
        return self._copy(node, above._replace(from_python=from_python))

    def _keys_of(self, mapping: Any) -> Any:
        keys = mapping.get("keys_schema", {"type": "any"})
        return self._definitions.get(keys.get("schema_ref"), keys)

    def _made_strict(self, original: Any, node: Any, above: Surroundings) -> Any:
        """The strict form of `node`, which is a copy of `original` with its children done."""
        kind = node.get("type")
        if kind in SCALARS:
            return strict_scalar(node, above.from_python, above.may_chain)
        if kind in _COLLECTIONS:
            return self._collection(original, node, above)
        if kind in ("fraction", "function-plain") and is_fraction(node):
            return strict_fraction(node)
        if kind == "function-plain" and not is_users(node["function"]["function"]):
            return text_only(node)
        if kind == "default" and node.get("validate_default", above.config.get("validate_default")):
            return _with_own_default(node, original["schema"])
        if kind == "tagged-union":  # JSON has an enum's value where pydantic looks for its member.
            choices = node["choices"]
            for tag in [tag for tag in choices if isinstance(tag, enum.Enum) and tag != tag.value]:
                choices[tag.value] = choices[tag] if above.from_python else choices.pop(tag)
        if self._gives_no_errors and kind in CLASSES and id(original) not in self._may_fail:
            stop_at_missing_fields(node)
        if kind in ("model", "dataclass", "typed-dict"):
            _close(node)
            return self._with_custom_init(original, node) if node.get("custom_init") else node
        return node

    def _collection(self, original: Any, node: Any, above: Surroundings) -> Any:
        if node["type"] == "generator":  # A lazy validator would fail inside the tool's body.
            node["type"] = "list"
        if not self._all_errors:
            node["fail_fast"] = True
        if node["type"] in MAPPINGS and keys_can_collide(self._keys_of(original)):
            return with_distinct_keys(node)
        if node["type"] in ("list", "dict") and above.may_chain and not self._all_errors:
            return checked_as_a_whole(node)
        return node

    def _union(self, original: Any, union: Any, above: Surroundings) -> Any:
        members = Members(original, self._definitions)
        if above.may_chain and members.are_disjoint_classes():
            union["mode"] = "left_to_right"
        if not self._definitions:
            return union
        trial, is_for_large_input = None, self._gives_no_errors or self._shares_input
        if lookalikes := members.recursive_lookalikes():
            settings = {key: value for key, value in above.config.items() if key != "title"}
            name = repr((original["choices"], union.get("mode"), above.from_python, settings))
            trial = Trial(sys.intern(name), self._trial_validator)
            if self._for_trials:
                self._trial_unions[name] = reporting_the_winner(union), above.config
                return cs.no_info_plain_validator_function(trial.validate)
        elif not (members.are_classes_with_unions() or (is_for_large_input and members.recursive)):
            return union  # Choosing costs a Python call, which would not pay.
        choices = {label: choice for choice, label in union["choices"]}
        all_members = f"{BRANCH}{len(choices)}"
        stops_early = self._gives_no_errors

        def choose(value: Any) -> str | None:
            if stops_early and members.rule_out(value):
                return None
            candidates = members.candidates(value)
            if trial and len(lookalikes.intersection(candidates)) > 1:
                return f"{BRANCH}{trial.choose(value, candidates)}"
            return f"{BRANCH}{candidates[0]}" if len(candidates) == 1 else all_members

        return cs.tagged_union_schema({**choices, all_members: union}, choose)

    def _trial_validator(self, name: str) -> SchemaValidator:
        if name not in self._trial_validators:
            copy = self if self._for_trials else type(self)(self._core, for_trials=True)
            union, config = copy._trial_unions[name]
            self._trial_validators[name] = build_validator({**copy.schema, "schema": union}, config)
        return self._trial_validators[name]

    def _with_custom_init(self, original: Any, node: Any) -> Any:
        """A custom `__init__` runs the class's own validator, so ours checks the input first."""
        check = {key: value for key, value in node.items() if key != "post_init"} | {"custom_init": False}
        # It gets what was sent, but for two cases. A SQLModel table's `__init__` validates nothing, and on a
        # recursive union the class's own validator would take exponential time.
        is_table = node["cls"].model_config.get("table")
        validated = {
            name: wire_name(name, field)
            for name, field in fields_of(original).items()
            if is_table or self._is_in_recursive_union(original, field)
        }

        def construct(value: Any, validate: Callable[[Any], Any]) -> Any:
            checked = validate(value)
            if not isinstance(value, dict):
                return checked
            for name in validated.keys() & checked.model_fields_set:
                value = {**value, name if name in value else validated[name]: vars(checked)[name]}
            return self._construct(node["cls"], value)

        return cs.no_info_wrap_validator_function(construct, check)

    def _is_in_recursive_union(self, model: Any, field: Any) -> bool:
        unions = (node for node in descend(field, self._definitions) if node.get("type") == "union")
        return any(node is model for union in unions for node in descend(union, self._definitions))

    def _construct(self, cls: Any, value: dict[str, Any]) -> Any:
        return cls(**value)


class _Default(tuple[Any]):
    """Holds a default on its way to validation. pydantic copies it just when it would copy the default."""


def _with_own_default(node: Any, original: Any) -> Any:
    """A default is a Python value, so the user's own schema validates it. What is sent gets the strict one."""
    if factory := node.get("default_factory"):
        node["default_factory"] = lambda *data: _Default([factory(*data)])
    elif "default" in node:
        node["default"] = _Default([node["default"]])
    sent, default = f"{BRANCH}{sys.maxsize}", f"{BRANCH}{sys.maxsize - 1}"  # No union has these positions.
    choices = {
        sent: node["schema"],
        default: cs.no_info_before_validator_function(operator.itemgetter(0), original),
    }
    return {
        **node,
        "schema": cs.tagged_union_schema(choices, lambda v: default if type(v) is _Default else sent),
    }


def _close(node: Any) -> None:
    """Refuse unknown keys, unless the user's class says what to do with them. Take each advertised name."""
    if "extra_fields_behavior" not in node.get("config", {}):
        node["config"] = {**node.get("config", {}), "extra_fields_behavior": "forbid"}
        if node.get("extra_behavior") == "ignore":
            node["extra_behavior"] = "forbid"
    for name, field in fields_of(node).items():
        if isinstance(paths := field.get("validation_alias"), list) and wire_name(name, field) == name:
            field["validation_alias"] = [[name], *(paths if isinstance(paths[0], list) else [paths])]
