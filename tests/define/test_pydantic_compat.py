"""Canaries: each fails when a pydantic release changes a private name that toolcast uses."""

from fractions import Fraction
from typing import Annotated

import pytest
from pydantic import (
    Base64Bytes,
    Base64Str,
    BaseModel,
    Field,
    PlainSerializer,
    Secret,
    SecretBytes,
    SecretStr,
    TypeAdapter,
    ValidationError,
    WithJsonSchema,
)
from pydantic.json_schema import GenerateJsonSchema

from toolcast._pydantic import compat
from toolcast._pydantic.core_schemas import descend


class Packed(BaseModel, val_json_bytes="hex"):
    data: bytes


def holds(question, hint):
    return any(map(question, descend(TypeAdapter(hint).core_schema, {})))


def test_a_validator_follows_the_schema_and_not_the_class():
    changed = {**compat.finished_core_schema(Packed), "config": {"extra_fields_behavior": "forbid"}}
    with pytest.raises(ValidationError, match="extra_forbidden"):
        compat.build_validator({"type": "list", "items_schema": changed}).validate_json(
            '[{"data": "", "z": 1}]'
        )


@pytest.mark.parametrize(
    ("question", "hint"),
    [
        (compat.is_secret, SecretStr),
        (compat.is_secret, SecretBytes),
        (compat.is_secret, Secret[int]),
        (compat.is_secret, Annotated[Secret[int], PlainSerializer(str)]),
        (compat.is_secret, Annotated[SecretStr, PlainSerializer(str)]),
        (compat.is_encoded, Base64Bytes),
        (compat.is_encoded, Base64Str),
        (compat.is_fraction, Fraction),
        (compat.has_json_schema_annotation, Annotated[int, WithJsonSchema({})]),
    ],
)
def test_a_type_is_recognised_in_its_core_schema(question, hint):
    assert holds(question, hint)
    assert not holds(question, Annotated[bytes, PlainSerializer(str)])


def test_the_constraints_of_a_field_are_recognised():
    assert [*map(compat.is_general_metadata, Field(min_length=1, pattern="a").metadata)] == [False, True]


def test_only_a_finished_class_has_a_core_schema():
    class Waiting(BaseModel):
        later: "NotDefined"  # noqa: F821

    assert compat.finished_core_schema(Packed)["cls"] is Packed
    assert compat.finished_core_schema(Waiting) is compat.finished_core_schema(list[Packed]) is None


def test_an_adapter_is_rebuilt_with_our_names():
    adapter = TypeAdapter(list["NotDefined"])  # noqa: F821
    compat.rebuild_with(adapter, {"NotDefined": int})
    assert adapter.validate_json("[1]") == [1]


def test_a_generator_knows_the_bytes_encoding_of_its_class():
    class Generator(GenerateJsonSchema):
        def bytes_schema(self, schema):
            return {"format": compat.bytes_encoding(self)}

    assert Packed.model_json_schema(schema_generator=Generator)["properties"]["data"]["format"] == "hex"
