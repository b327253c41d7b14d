"""Other libraries' types, recognised by name and never imported. `table.py` lists them all."""

from toolcast._frameworks.lookup import (
    data_converter,
    framework_fill,
    handle_of,
    is_framework_name,
    is_marker_name,
    is_native_tool,
    marker_kind,
    message_for_model,
    result_reader,
    transaction_owner,
)
from toolcast._frameworks.names import lineage

__all__ = [
    "data_converter",
    "framework_fill",
    "handle_of",
    "is_framework_name",
    "is_marker_name",
    "is_native_tool",
    "lineage",
    "marker_kind",
    "message_for_model",
    "result_reader",
    "transaction_owner",
]
