"""Each thing that we use of pydantic and that pydantic does not promise to keep.

tests/define/test_pydantic_compat.py has a canary for each, which fails when a release changes it.
"""

from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema
from pydantic_core import SchemaValidator


def build_validator(schema: Any, config: Any = None) -> SchemaValidator:
    """A validator of exactly this core schema. By default, each model in it would use its class's own."""
    return SchemaValidator(schema, config, _use_prebuilt=False)


def is_secret(core: Any) -> bool:
    """Whether a core schema is that of `SecretStr`, `SecretBytes` or `Secret[T]`."""
    serializer = core.get("serialization", {}).get("function")
    # A `PlainSerializer` replaces the serializer of a `Secret[T]`, but not this validator.
    validator = core.get("python_schema", {}).get("function", {}).get("function")
    return "_serialize_secret" in _name(serializer) or _name(validator) == "validate_secret_value"


def is_encoded(core: Any) -> bool:
    """Whether a core schema is that of `Base64Bytes`, `Base64Str` or another type with an encoder."""
    serializer = core.get("serialization", {}).get("function")
    return hasattr(getattr(serializer, "__self__", None), "encoder")


def is_fraction(core: Any) -> bool:
    """Whether a core schema reads a `Fraction`. Before pydantic 2.14, a plain validator does."""
    if core["type"] == "function-plain":
        return _name(core["function"]["function"]) == "fraction_validator"
    return bool(core["type"] == "fraction")


def has_json_schema_annotation(core: Any) -> bool:
    """Whether something in `Annotated`, such as `WithJsonSchema`, may replace the type's own JSON Schema."""
    return bool(core.get("metadata", {}).get("pydantic_js_annotation_functions"))


def is_general_metadata(value: object) -> bool:
    """Whether this holds the constraints of a `Field(...)` that `annotated_types` has no class for."""
    return type(value).__name__ == "_PydanticGeneralMetadata"


def finished_core_schema(hint: Any) -> Any:
    """The core schema that a model or a pydantic dataclass has already built, or None."""
    is_finished = isinstance(hint, type) and getattr(hint, "__pydantic_complete__", False)
    return vars(hint).get("__pydantic_core_schema__") if is_finished else None


def rebuild_with(adapter: TypeAdapter[Any], names: dict[str, Any]) -> None:
    """Resolve an adapter's forward references among these names."""
    adapter.rebuild(_types_namespace=names)


def bytes_encoding(generator: GenerateJsonSchema) -> str:
    """The `val_json_bytes` of the class whose JSON Schema is being generated."""
    return str(generator._config.val_json_bytes)


def _name(function: object) -> str:
    return getattr(function, "__name__", "")
