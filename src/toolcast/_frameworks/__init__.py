"""Other libraries' types, recognised by name and never imported. `table.py` lists them all."""

from toolcast._frameworks.contexts import Fill
from toolcast._frameworks.data import load_expired, row_with_fields, row_with_keys
from toolcast._frameworks.handles import Handle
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
from toolcast._frameworks.results import Content
from toolcast._frameworks.strands import strands_result
from toolcast._frameworks.table import EXPORT_METHODS

__all__ = [
    "EXPORT_METHODS",
    "Content",
    "Fill",
    "Handle",
    "data_converter",
    "framework_fill",
    "handle_of",
    "is_framework_name",
    "is_marker_name",
    "is_native_tool",
    "lineage",
    "load_expired",
    "marker_kind",
    "message_for_model",
    "result_reader",
    "row_with_fields",
    "row_with_keys",
    "strands_result",
    "transaction_owner",
]
