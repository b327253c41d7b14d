"""Copies a core schema so that it takes only what the JSON Schema advertises.

pydantic's lax mode reads `true` as 1, 2027 as a day in 1970, and rounds long numbers. Its strict mode breaks
users' own before-validators. So each kind of node is tightened on its own, and `repair` forgives afterwards
whatever has exactly one reading.
"""

import enum
import functools
import math
import re
from collections.abc import Callable
from typing import Any

from pydantic_core import PydanticCustomError, PydanticKnownError, SchemaValidator, from_json, to_json
from pydantic_core import core_schema as cs

from toolcast._schema.parse import is_exact
from toolcast._schema.walk import key_text, same_json

BRANCH = "\0"  # Starts each union label, so that an error's location tells labels from keys.

_CHILDREN = frozenset({
    "schema", "items_schema", "keys_schema", "values_schema", "extras_schema", "json_schema", "lax_schema",
    "strict_schema", "arguments_schema", "steps", "fields", "choices",
})  # fmt: skip
INTEGER_TEXT = "^(0|-?[1-9][0-9]*)$"
_KEY_TEXTS: dict[str, tuple[re.Pattern[str], Any]] = {
    "int": (re.compile(INTEGER_TEXT), "int_parsing"),
    "bool": (re.compile("true|false"), "bool_parsing"),
}
# Each pattern only has to keep out what pydantic would misread. Every field compiles its own, so they are small.
_TEXT_FORMS = {
    "date": ("^[0-9]{4}-[0-9]{2}-[0-9]{2}$", "a date such as 2027-01-31"),
    "datetime": (":", "a date and time such as 2027-01-31T09:30:00Z"),
    "time": (":", "a time such as 09:30:00"),
    "timedelta": ("[PpDd:]", "a duration such as PT1H30M"),
    "decimal": (None, 'a decimal number in a string, such as "12.50"'),
}


def build_validator(schema: Any) -> SchemaValidator:
    # Without this keyword, pydantic-core would use each model's own validator and not our tightened copy.
    return SchemaValidator(schema, _use_prebuilt=False)


def choices_of(union: Any) -> list[Any]:
    return [choice[0] if isinstance(choice, tuple) else choice for choice in union["choices"]]


def is_secret(core: Any) -> bool:
    return "_serialize_secret" in getattr(core.get("serialization", {}).get("function"), "__name__", "")


def fields_of(core: Any) -> dict[str, Any]:
    """The fields of a class's core schema, by name."""
    while core["type"] not in ("model-fields", "dataclass-args", "typed-dict"):
        if "schema" not in core:
            return {}
        core = core["schema"]
    fields = core["fields"]
    return fields if isinstance(fields, dict) else {field["name"]: field for field in fields}


def wire_name(name: str, field: Any) -> str:
    """The name that the JSON Schema gives a field: its first alias that is not a path, else its own."""
    alias = field.get("validation_alias", name)
    if isinstance(alias, str):
        return alias
    return next((path[0] for path in alias if isinstance(path, list) and len(path) == 1), name)


class Tightened:
    """A tightened copy of one type's core schema.

    Attributes:
        schema: The copy.
        sees_raw: Whether a user's own code gets to look at input before it is validated.
    """

    def __init__(self, core: Any) -> None:
        self.sees_raw = False
        self._loose_refs = False
        self._definitions = {definition["ref"]: definition for definition in core.get("definitions", ())}
        if core["type"] != "definitions":
            self.schema = self._copy(core, False)
            return
        while True:  # A reference below a function makes every definition loose; that takes a second round.
            loose = self._loose_refs
            definitions = [self._copy(definition, loose) for definition in core["definitions"]]
            self.schema = {**core, "schema": self._copy(core["schema"], False), "definitions": definitions}
            if loose == self._loose_refs:
                return

    def _copy(self, node: Any, loose: bool) -> Any:
        """`loose` is true below a before or wrap validator, where input is a Python object and not JSON."""
        if isinstance(node, (list, tuple)):
            return type(node)(self._copy(item, loose) for item in node)
        if not isinstance(node, dict):
            return node
        kind = node.get("type")
        if kind in ("function-before", "function-wrap", "function-plain"):
            loose = True
            self.sees_raw |= is_users(node["function"]["function"])
        elif kind == "definition-ref":
            self._loose_refs |= loose
        elif kind == "model" and node.get("custom_init"):
            loose = self.sees_raw = True
        copy = node.copy()
        copy.pop("metadata", None)
        copy.pop("serialization", None)
        for key in _CHILDREN.intersection(node):
            if key in ("fields", "choices") and isinstance(node[key], dict):
                copy[key] = {name: self._copy(child, loose) for name, child in node[key].items()}
            elif key == "keys_schema":
                keys = self._definitions.get(node[key].get("schema_ref"), node[key])
                copy[key] = _key(keys, self._copy(node[key], True))
            else:
                copy[key] = self._copy(node[key], loose)
        ref = copy.pop("ref", None)
        copy = self._tighten(copy, kind, loose)
        return {**copy, "ref": ref} if ref else copy

    def _tighten(self, node: Any, kind: str | None, loose: bool) -> Any:
        if kind == "float":
            node.setdefault("allow_inf_nan", False)
        if node.get("strict") is False and kind in ("int", "float", "bool", *_TEXT_FORMS):
            return node
        if kind in ("int", "float", "bool"):
            return (
                cs.no_info_before_validator_function(_GUARDS[kind], node)
                if loose
                else {**node, "strict": True}
            )
        if kind in _TEXT_FORMS:
            return _from_text(node, kind, loose)
        if kind in ("literal", "enum"):
            return _exact_options(node)
        if kind == "any":
            return cs.no_info_after_validator_function(_finite, node)
        if kind == "generator":  # A lazy validator would fail inside the tool's body.
            return {**node, "type": "list"}
        if kind == "union":
            node["choices"] = [
                (_unranked(choice), f"{BRANCH}{at}") for at, choice in enumerate(choices_of(node))
            ]
        if kind == "tagged-union":  # JSON has an enum's value where pydantic looks for its member.
            for tag in [tag for tag in node["choices"] if isinstance(tag, enum.Enum) and tag != tag.value]:
                node["choices"][tag.value] = node["choices"][tag] if loose else node["choices"].pop(tag)
        if kind in ("model", "dataclass", "typed-dict"):
            _close(node)
            return self._with_custom_init(node) if node.get("custom_init") else node
        return node

    def _with_custom_init(self, node: Any) -> Any:
        """A custom `__init__` runs the class's own validator, so ours checks the input first."""
        check = {key: value for key, value in node.items() if key != "post_init"} | {"custom_init": False}

        def construct(value: Any, validate: Callable[[Any], Any]) -> Any:
            checked = validate(value)
            return self._construct(node["cls"], value) if isinstance(value, dict) else checked

        return cs.no_info_wrap_validator_function(construct, check)

    def _construct(self, cls: Any, value: dict[str, Any]) -> Any:
        return cls(**value)


def _unranked(choice: Any) -> Any:
    """Keep `date | str` giving a date: a union ranks a lax step below `str`, but not a function."""
    if choice["type"] != "chain" or choice["steps"][-1]["type"] not in _TEXT_FORMS:
        return choice
    parse = cs.no_info_plain_validator_function(SchemaValidator(choice["steps"][-1]).validate_python)
    return {**choice, "steps": [*choice["steps"][:-1], parse]}


def is_users(function: Any) -> bool:
    """Whether a validator function is a user's, and not pydantic's or ours."""
    while isinstance(function, functools.partial):
        function = function.func
    return (getattr(function, "__module__", None) or "").partition(".")[0] not in ("pydantic", "toolcast")


def _close(node: Any) -> None:
    """Refuse unknown keys, unless the user's class says what to do with them. Take each advertised name."""
    if "extra_fields_behavior" not in node.get("config", {}):
        node["config"] = {**node.get("config", {}), "extra_fields_behavior": "forbid"}
        if node.get("extra_behavior") == "ignore":
            node["extra_behavior"] = "forbid"
    for name, field in fields_of(node).items():
        if isinstance(paths := field.get("validation_alias"), list) and wire_name(name, field) == name:
            field["validation_alias"] = [[name], *(paths if isinstance(paths[0], list) else [paths])]


def _refusing(kinds: tuple[type, ...], error: Any) -> Callable[[Any], Any]:
    def guard(value: Any) -> Any:
        if type(value) in kinds or (error == "int_type" and type(value) is float and not is_exact(value)):
            raise PydanticKnownError(error)
        return value

    return guard


_GUARDS = {
    "int": _refusing((bool,), "int_type"),
    "float": _refusing((bool,), "float_type"),
    "bool": _refusing((int, float), "bool_type"),
}


def _from_text(node: Any, kind: str, loose: bool) -> Any:
    pattern, words = _TEXT_FORMS[kind]
    message = f"expected {words}"
    node = {**node, "strict": False}
    if not loose:
        text = cs.str_schema(pattern=pattern, strict=True)
        return cs.chain_schema(
            [cs.custom_error_schema(text, "text_form", custom_error_message=message), node]
        )

    def guard(value: Any) -> Any:
        if type(value) is str:
            fits = pattern is None or bool(re.search(pattern, value))
        elif type(value) in (int, float, bool):
            fits = kind == "decimal" and (type(value) is int or is_exact(value, digits=15))
        else:
            fits = True
        if not fits:
            raise PydanticCustomError("text_form", "expected {words}", {"words": words})
        return value

    return cs.no_info_before_validator_function(guard, node)


def _option_forms(node: Any) -> list[Any]:
    forms: list[Any] = from_json(to_json(node.get("expected") or node["members"], serialize_unknown=True))
    return forms


def _exact_options(node: Any) -> Any:
    """Python finds `True` among 1 and 2, and 1 among `True` and `False`. JSON must not."""
    listed = node.get("expected") or node["members"]
    if all(type(option.value if node["type"] == "enum" else option) is str for option in listed):
        return node
    forms = _option_forms(node)

    def guard(value: Any) -> Any:
        for option, form in zip(listed, forms, strict=True):
            if same_json(value, form):
                return option
        if isinstance(value, (int, float)) and value in forms:
            raise PydanticCustomError("literal_error", "not one of the options")
        return value

    return cs.no_info_before_validator_function(guard, node)


def _key(node: Any, tight: Any) -> Any:
    """Keys are always strings in JSON, so a key of another type is read out of its string."""
    if node["type"] == "any":
        return {"type": "any"}
    if node["type"] in _KEY_TEXTS:
        # With one spelling for each key, "1" and "01" cannot quietly become one entry.
        pattern, error = _KEY_TEXTS[node["type"]]

        def read(key: Any) -> Any:
            if type(key) is str and not pattern.fullmatch(key):
                raise PydanticKnownError(error)
            return from_json(key) if type(key) is str else key

        return cs.no_info_before_validator_function(read, tight)
    if node["type"] not in ("literal", "enum"):
        return tight
    listed = node.get("expected") or node["members"]
    by_text = dict(zip(map(key_text, _option_forms(node)), listed, strict=True))
    return cs.no_info_before_validator_function(lambda key: by_text.get(key, key), tight)


def _finite(value: Any) -> Any:
    """Refuse NaN and infinity inside an untyped value, as inside a float."""
    if type(value) is float:
        finite = math.isfinite(value)
    elif type(value) is dict or type(value) is list:
        text = to_json(value, serialize_unknown=True)
        suspect = b"NaN" in text or b"Infinity" in text
        finite = not suspect or text == to_json(value, serialize_unknown=True, inf_nan_mode="null")
    else:
        finite = True
    if not finite:
        raise PydanticKnownError("finite_number")
    return value
