"""Turns a validator's errors into short problems: the path, what was expected, and what came."""

import heapq
import itertools
import re
from collections.abc import Iterable
from typing import Any, NamedTuple, NotRequired, TypedDict, get_args

from pydantic_core import ValidationError
from pydantic_core.core_schema import ErrorType

from toolcast._arguments.expected import KIND_WORDS, as_json, expected, where_it_belongs
from toolcast._arguments.locate import ABSENT, KEY_STEP, Branch, Location, holds_url, without_secret_keys
from toolcast._arguments.parse import MAX_PROBLEMS, Problem, Refused
from toolcast._arguments.redact import letters
from toolcast._jsonschema import unions, walk
from toolcast._jsonschema.refs import Document
from toolcast._jsonschema.secrets import holds_secret, without_password
from toolcast._jsonschema.walk import Path
from toolcast._pydantic.core_schemas import BRANCH
from toolcast._pydantic.strict_scalars import A_DATE

MAX_FAULTS = 100
_MAX_LISTED_ERRORS = 20_000  # pydantic lists all of its errors or none, at about a kilobyte each.
_MAX_COMPARED_NAMES = 100
_NOT_ACCEPTED = "this value is not accepted"
# How the names of pydantic's error types end, and below, how they begin.
_WRONG_TYPE = ("_type", "literal_error", "enum", "none_required")
_UNKNOWN_NAME = ("extra_forbidden", "unexpected_keyword_argument")
_ABOUT_THE_TAG = ("union_tag_invalid", "union_tag_not_found")
# The error types whose messages quote nothing of the value: most of pydantic-core's, and our own.
_QUOTE_NOTHING = {*get_args(ErrorType), "text_form", "same_keys", "constraint"} - {
    "value_error", "assertion_error", "union_tag_invalid", "uuid_parsing", "bytes_invalid_encoding",
    "timezone_offset", "get_attribute_error", "iteration_error", "mapping_type", "url_syntax_violation",
}  # fmt: skip


class Fault(TypedDict):
    """One error from either validator, in pydantic's form and with one of its error types."""

    type: str
    loc: Path
    msg: str
    input: NotRequired[Any]


class _Located(NamedTuple):
    fault: Fault
    at: Location


def faults_of(error: ValidationError) -> list[Fault]:
    if (count := error.error_count()) > _MAX_LISTED_ERRORS:
        return [{"type": "constraint", "loc": (), "msg": f"they have {count} problems; send less at a time"}]
    return error.errors(include_url=False, include_context=False, include_input=False)  # type: ignore[return-value]


def nearest(name: str, names: Iterable[str]) -> str:
    """A sentence that offers the nearest of `names`, or lists them."""
    known = list(names)
    if close := _closest(name[:100], known):
        return f"Did you mean {close}?"
    listed = ", ".join(known[:20]) + ", ..." * (len(known) > 20)
    return f"Choose from: {listed}." if known else "Leave it out."


def _closest(name: str, names: list[str]) -> str | None:
    import difflib

    known = {letters(known): known for known in names}
    # A server may leak a chat template's tokens into a name, or put a namespace before it.
    whole = letters(name.partition("<|")[0]) or letters(name)
    for part in (letters(name), whole.replace(" ", ""), *re.split(r"\W+", letters(name))):
        if part in known:
            return known[part]
    compared: Iterable[str] = known
    if len(known) > _MAX_COMPARED_NAMES:  # difflib would take a second for 10,000 names.
        pieces = [whole[at : at + 3] for at in range(min(len(whole), 40))]
        compared = heapq.nlargest(
            _MAX_COMPARED_NAMES, known, lambda other: (sum(map(other.__contains__, pieces)), -len(other))
        )
    close = difflib.get_close_matches(whole, compared, n=1)
    return known[close[0]] if close else None


def explain(faults: list[Fault], arguments: Any, document: Document) -> Refused:
    """The refusal for these faults. Only the first `MAX_FAULTS` are looked at, however many there are."""
    faults = _without_passed_members(faults)
    top = Location(arguments, document)
    located = [
        _Located(fault, top.follow(fault["loc"], missing=fault["type"].startswith("missing")))
        for fault in faults[:MAX_FAULTS]
    ]
    problems: list[Problem] = []
    for fault, at in _likeliest(located, document):
        if (problem := (without_secret_keys(at.path, document), _word(fault, at, document))) not in problems:
            problems.append(problem)
            if len(problems) > MAX_PROBLEMS:
                break
    return Refused(problems[:MAX_PROBLEMS], len(problems) + len(faults) - len(located))


def explain_unseen(faults: list[Fault], document: Document) -> Refused:
    """`explain`, for a validation whose input is not at hand."""
    problems: list[Problem] = []
    for fault in faults[:MAX_PROBLEMS]:
        path = fault["loc"]
        schema = (path and walk.property_schema(document.root, str(path[0]))) or document.root
        problems.append(
            (without_secret_keys(path, document), _message(fault, holds_secret(schema, document)))
        )
    return Refused(problems, len(faults))


def _without_passed_members(faults: list[Fault]) -> list[Fault]:
    """In a recursive union, each level above a fault has an error for each member of another type."""
    deepest = max((fault["loc"] for fault in faults), key=len, default=())

    def is_passed(fault: Fault) -> bool:
        steps = fault["loc"]
        is_above = 0 < len(steps) < len(deepest) and steps[:-1] == deepest[: len(steps) - 1]
        is_member = is_above and str(steps[-1]).startswith(BRANCH)
        return is_member and fault["type"].endswith((*_WRONG_TYPE, "text_form"))

    return [fault for fault in faults if not is_passed(fault)]


def _likeliest(located: list[_Located], document: Document, depth: int = 0) -> list[_Located]:
    """Of each union, keep the errors of the member that was most likely meant."""
    if len(located) < 2:
        return located
    # The errors of one member come together, so what the first and the last share, all do.
    for first, last in zip(located[0].at.branches[depth:], located[-1].at.branches[depth:], strict=False):
        if (first.path, first.label) != (last.path, last.label):
            break
        depth += 1

    def branch(error: _Located) -> Branch | None:
        return error.at.branches[depth] if depth < len(error.at.branches) else None

    def distance(errors: list[_Located]) -> tuple[bool, bool, int]:
        fault, at = errors[0]
        tried = at.branches[depth]
        members = walk.members(tried.union)
        is_candidate = any(
            members[at] is tried.member for at in unions.candidates(tried.value, members, document)
        )
        return at.path == tried.path and _is_wrong_type(fault, at), not is_candidate, len(errors)

    kept: list[_Located] = []
    for union, group in itertools.groupby(located, lambda error: (tried := branch(error)) and tried.path):
        if union is None:
            kept += group
            continue
        by_member = itertools.groupby(group, lambda error: error.at.branches[depth].label)
        tries = [_likeliest(list(errors), document, depth + 1) for _, errors in by_member]
        kept += min(tries, key=distance) if len(tries) > 1 else tries[0]
    return kept


def _is_wrong_type(fault: Fault, at: Location) -> bool:
    if fault["type"] == "text_form":  # For a string or a number, its own message has an example.
        return type(at.value) not in (str, int, float)
    return fault["type"].endswith(_WRONG_TYPE)


def _word(fault: Fault, at: Location, document: Document) -> str:
    kind = fault["type"]
    if kind.startswith("missing"):
        return f"missing; expected {document.answer(expected, at.schema)}"
    if kind in _UNKNOWN_NAME and at.path:
        return _unknown_name(at, document)
    secret = at.secret or _may_hold_password(fault, at, document)
    if (
        (_is_wrong_type(fault, at) or kind in _ABOUT_THE_TAG)
        and at.schema
        and "contentSchema" not in at.schema
    ):
        text = f"expected {document.answer(expected, at.schema)}"
    else:
        text = _message(fault, secret)
        allows_null = "null" in (kinds := document.kinds(at.schema)) and kinds != walk.KINDS
        if allows_null and text.startswith(("expected", "String should")) and at.path[-1:] != (KEY_STEP,):
            text += ", or null"
    if at.value is ABSENT:
        return text
    # An object is never repeated, since any key in it may be a secret's. Nor is one inside a string.
    hidden = secret or (type(at.value) is str and '{"' in at.value[:60].replace(" ", "").replace("\n", ""))
    return f"{text[:500]}; got {KIND_WORDS[walk.kind_of(at.value)] if hidden else as_json(at.value)}"


def _unknown_name(at: Location, document: Document) -> str:
    name, declared = str(at.path[-1]), at.parent.get("properties", ())
    is_misspelt = letters(name) in map(letters, declared)
    if not is_misspelt and (place := where_it_belongs(at.path, document)):
        return f"unknown name here; it belongs {place}"
    return f"unknown name. {nearest(name, declared)}"


def _may_hold_password(fault: Fault, at: Location, document: Document) -> bool:
    """Whether the value or the message may have a URL with a password in it, even a broken one."""
    text = at.value if type(at.value) is str else fault["msg"]
    if "@" in text and document.answer(holds_url, at.schema):
        return True
    return without_password(text, several_hosts=True) != text


def _message(fault: Fault, secret: bool) -> str:
    if secret and fault["type"] not in _QUOTE_NOTHING:
        return _NOT_ACCEPTED
    message = fault["msg"].removeprefix("Value error, ").replace("Input should be", "expected", 1)
    return message.replace("a valid date or datetime", A_DATE, 1) or _NOT_ACCEPTED
