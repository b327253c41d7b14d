"""What holds for the arguments of generated signatures. Each case comes from its own seed."""

import dataclasses
import functools
import json
import logging
import random
import uuid
from typing import Annotated, Literal, NamedTuple

import pytest
from pydantic import (
    AfterValidator,
    AnyUrl,
    BeforeValidator,
    ByteSize,
    Discriminator,
    Field,
    Json,
    PlainSerializer,
    PlainValidator,
    PostgresDsn,
    RootModel,
    Secret,
    SecretBytes,
    SecretStr,
    Tag,
    WithJsonSchema,
    create_model,
)
from pydantic.json_schema import SkipJsonSchema
from pydantic_core import PydanticCustomError
from typing_extensions import TypedDict

from call.probes import taking
from dialects import model_output
from dialects.signatures import Generator, typed
from toolcast import tool
from toolcast._arguments.parse import parse_arguments
from toolcast.dialects import GEMINI, OPENAI_STRICT


@pytest.mark.parametrize("seed", range(60))
def test_repair_never_changes_a_valid_call(seed):
    generator = Generator(seed)
    signature = generator.signature()
    t = tool(signature.function)
    # The validator alone, which for some tools only ever gets what repair has seen first.
    as_sent = functools.partial(t._reader._validate, t._reader._validator)
    valid = 0
    for _ in range(5):
        sent = t.encode(**signature.make())
        for text in map(json.dumps, (sent, model_output.quote(generator.rng, sent))):
            try:
                values = as_sent(text)
            except ValueError:
                continue
            valid += 1
            assert typed(t._reader.read_repaired(parse_arguments(text))) == typed(values), (
                signature.text,
                text,
            )
    assert valid >= 5


SECRET = "hunter2"
PIN = 86421357


def quoting(value):
    raise ValueError(f"{getattr(value, 'get_secret_value', lambda: value)()} is weak")


def quoting_in_a_custom_error(value):
    raise PydanticCustomError("weak", "{value} is weak", {"value": str(value)})


Hushed = create_model("Hushed", n=int, __config__={"hide_input_in_errors": True, "title": "Other"})
Unlisted = create_model("Unlisted", token=(SkipJsonSchema[SecretStr], ...))
SECRETS = [
    (SecretStr, SECRET),
    (Annotated[SecretStr, Field(min_length=20)], SECRET),
    (Annotated[SecretBytes, Field(max_length=2)], SECRET),
    (Annotated[SecretStr, AfterValidator(quoting)], SECRET),
    (Annotated[SecretStr, BeforeValidator(quoting_in_a_custom_error)], SECRET),
    (Annotated[SecretStr, PlainValidator(quoting)], SECRET),
    (Annotated[SecretStr, Field(min_length=20), WithJsonSchema({"type": "string"})], SECRET),
    (Annotated[str, Field(pattern="^a$", json_schema_extra={"writeOnly": True})], SECRET),
    (Annotated[Secret[int], PlainSerializer(str)], SECRET),
    (Secret[Annotated[int, Field(lt=5)]], PIN),
    (Secret[uuid.UUID], SECRET),
    (Secret[ByteSize], f"1 {SECRET}"),
    (Secret[list[int]], [SECRET]),
    (Secret[dict[str, int]], {SECRET: SECRET}),
    (dict[SecretStr, int], {SECRET: "x"}),
    (Secret[dict[str, int]], {SECRET: 2.0**60}),
    (Json[list[Annotated[SecretStr, AfterValidator(quoting)]]], json.dumps([SECRET])),
    (Hushed, {"n": SECRET}),
    (Unlisted, {"token": PIN + 0.5}),
    (Annotated[Unlisted, BeforeValidator(quoting)], {"token": SECRET}),
    (tuple[int, SecretStr], [SECRET, 1]),
    (PostgresDsn, f"mysql://user:{SECRET}@host/db"),
    (AnyUrl, f"//user:{SECRET}/@"),
]


def wrapped(rng, hint, sent):
    """The hint inside another, and the value inside its own."""

    def model(**fields):
        return create_model(f"Model{rng.getrandbits(30)}", **fields)

    holder, tagged = model(v=(hint, ...)), model(kind=Literal["a"], v=(hint, ...))
    by_name = create_model("ByName", v=(hint, Field(alias="V")), __config__={"validate_by_name": True})
    other = model(kind=Literal["b"], v=bool)
    return rng.choice(
        [
            (list[hint], [sent]),
            (tuple[int, hint], rng.choice([[1, sent], [sent, 1]])),
            (dict[str, hint], {"k": sent}),
            (hint | None, sent),
            (bool | hint, sent),
            (holder, {"v": sent}),
            (by_name, {"v": sent}),
            (model(v=bool) | holder, {"v": sent}),
            (other | tagged, {"kind": rng.choice("ac"), "v": sent}),
            (Annotated[other | tagged, Field(discriminator="kind")], {"kind": rng.choice("ac"), "v": sent}),
            (
                Annotated[
                    Annotated[other, Tag("b")] | Annotated[holder, Tag("a")], Discriminator(lambda _: "a")
                ],
                {"v": sent},
            ),
            (Annotated[holder, BeforeValidator(quoting)], {"v": sent}),
            (TypedDict("Keys", {"v": hint}), {"v": sent}),
            (dataclasses.make_dataclass("Data", [("v", hint)]), {"v": sent}),
            (NamedTuple("Named", [("v", hint)]), rng.choice([[sent], {"v": sent}])),
            (RootModel[list[hint]], [sent]),
        ]
    )


@pytest.mark.parametrize("seed", range(6 * len(SECRETS)))
def test_no_secret_is_in_an_argument_error_or_its_log(seed, caplog):
    caplog.set_level(logging.DEBUG)
    rng = random.Random(seed)
    hint, sent = SECRETS[seed % len(SECRETS)]
    for _ in range(seed // len(SECRETS) % 3):
        hint, sent = wrapped(rng, hint, sent)
    neutral, errors = taking(hint), []
    for t in (neutral, neutral.in_dialect(OPENAI_STRICT), neutral.in_dialect(GEMINI)):
        text = json.dumps({"x": sent})
        for call in (
            text,
            text[:-2],
            {"x": json.dumps(sent)},
            {"X": sent},
            {"arguments": {"x": sent}},
            [sent],
        ):
            if (result := t.invoke_sync(call)).is_error:
                errors.append(result.text)
    assert errors
    assert not [text for text in (*errors, caplog.text) if SECRET in text or str(PIN) in text], (hint, sent)
