"""Turns other libraries' data objects into dicts and lists. What is inside them is converted in its turn."""

import sys
from collections.abc import Iterable
from typing import Any

_LIKELY_PLACES = 100  # A higher label of a row may well be a year or an id.


def null(value: Any) -> None:
    return None


def distinct(names: Iterable[Any]) -> list[str]:
    """Column names in which a repeated one is numbered: `id`, `id_2`."""
    given = [
        ".".join(str(n) for n in name if n != "") if type(name) is tuple else str(name) for name in names
    ]
    taken = set(given)
    if len(taken) == len(given):
        return given
    last_number: dict[str, int] = {}
    for at, name in enumerate(given):
        if name not in last_number:
            last_number[name] = 1
            continue
        while given[at] in taken:
            last_number[name] += 1
            given[at] = f"{name}_{last_number[name]}"
        taken.add(given[at])
    return given


def _record(names: Iterable[Any], values: Iterable[Any]) -> dict[str, Any]:
    return dict(zip(distinct(names), values, strict=True))


# Database rows


def row_with_keys(row: Any) -> dict[str, Any]:
    """A row that gives its values when it is iterated, as `sqlite3.Row` does."""
    return _record(row.keys(), row)


def row_with_fields(row: Any) -> dict[str, Any]:
    return _record(row._fields, row)


def row_mapping(row: Any) -> dict[str, Any]:
    """SQLAlchemy's `RowMapping`, in which looking up a repeated name is an error."""
    return _record(row.keys(), row.values())


def psycopg2_row(row: Any) -> dict[str, Any]:
    """A `DictRow` knows a repeated name only for its last column. The others are named for their places."""
    names = {at: name for name, at in row._index.items()}
    return _record((names.get(at, f"column_{at + 1}") for at in range(len(row))), row)


def odbc_row(row: Any) -> dict[str, Any]:
    return _record((column[0] for column in row.cursor_description), row)


def orm_object(row: Any) -> dict[str, Any]:
    """The columns of a SQLAlchemy object. Relationships and deferred columns are not loaded."""
    columns, deferred = row._sa_instance_state.mapper.column_attrs.keys(), _deferred_columns(row)
    return {key: getattr(row, key) for key in columns if not key.startswith("_") and key not in deferred}


def load_expired(row: Any) -> None:
    """A commit empties an ORM object's `__dict__`, which is all that pydantic reads. Reading a field refills it."""
    if hasattr(row, "_sa_instance_state"):
        for name in type(row).model_fields.keys() - _deferred_columns(row):
            getattr(row, name)


def _deferred_columns(row: Any) -> set[str]:
    """Those that the class, or the query's `load_only` or `defer`, has left out, and that nothing has loaded since."""
    state = row._sa_instance_state
    by_class = (column.key for column in state.mapper.column_attrs if column.deferred)
    return {key for key in (*by_class, *state.callables) if key not in vars(row)}


# Frames and arrays


def pandas_frame(frame: Any) -> list[dict[str, Any]]:
    columns = [(name, frame.iloc[:, at]) for at, name in enumerate(frame.columns)]
    if _carries_data(index := frame.index):
        levels = [
            ("index" if n is None else n, index.get_level_values(at)) for at, n in enumerate(index.names)
        ]
        columns = levels + columns
    names = distinct(name for name, _ in columns)
    rows = zip(*(pandas_values(column) for _, column in columns), strict=True)
    return [dict(zip(names, row, strict=True)) for row in rows]


def _carries_data(index: Any) -> bool:
    """Small, unnamed whole numbers are taken for the places that rows had before they were filtered or sorted."""
    if index.names != [None] or index.dtype.kind not in "iu":
        return True
    return len(index) > 0 and (index.min() < 0 or index.max() >= max(len(index), _LIKELY_PLACES))


def pandas_series(series: Any) -> Any:
    is_count = series.name in ("count", "proportion")  # From `value_counts`: the labels are what was counted.
    if not (is_count or _carries_data(series.index)):
        return pandas_values(series)
    return _record(map(_label, series.index), pandas_values(series))


def _label(label: Any) -> Any:
    return label.isoformat() if hasattr(label, "isoformat") else label


def pandas_values(column: Any) -> list[Any]:
    """pandas also marks a missing number or string with NaN."""
    return [None if absent else v for v, absent in zip(column.tolist(), _missing(column), strict=True)]


def _missing(column: Any) -> Any:
    return [False] * len(column) if getattr(column, "nlevels", 1) > 1 else column.isna().tolist()


def arrow_table(table: Any) -> list[dict[str, Any]]:
    """Its own `to_pylist` keeps only one of two columns with the same name."""
    names = distinct(table.schema.names)
    return [dict(zip(names, row, strict=True)) for row in zip(*map(arrow_values, table.columns), strict=True)]


def arrow_values(column: Any) -> Any:
    kind, arrow = column.type, sys.modules["pyarrow"]
    if arrow.types.is_float32(kind):  # As a Python float, 0.1 in 32 bits gains nine digits.
        column = column.cast("string").cast("float64")
    elif getattr(kind, "unit", None) == "ns":  # Python's own times cannot hold these.
        coarser = arrow.timestamp("us", kind.tz) if hasattr(kind, "tz") else str(kind).replace("[ns]", "[us]")
        column = column.cast(coarser, safe=False)
    return column.to_pylist()


def numpy_value(value: Any) -> Any:
    if value.dtype.names:
        return [*value] if value.ndim else _record(value.dtype.names, value[()])
    if value.dtype.str.endswith("[ns]"):  # These times would become bare integers.
        value = value.astype(f"{value.dtype.kind}8[us]")
    elif value.dtype.kind == "f" and value.itemsize != 8:
        # As a Python float, 0.1 in 32 bits gains nine digits.
        value = value.astype(str).astype(float)
    return value.tolist()


# Classes with declared fields


def attrs_object(value: Any) -> dict[str, Any]:
    names = (field.name for field in type(value).__attrs_attrs__)
    return {name: getattr(value, name) for name in names if not name.startswith("_")}


def msgspec_struct(value: Any) -> dict[str, Any]:
    config = value.__struct_config__
    data = {} if config.tag is None else {config.tag_field: config.tag}
    for name, encoded_name in zip(value.__struct_fields__, value.__struct_encode_fields__, strict=True):
        if type(item := getattr(value, name)).__name__ != "UnsetType":
            data[encoded_name] = item
    return data


def pydantic_v1_model(model: Any) -> Any:
    """Its own `json`, which applies its encoders and masks. A model with a custom root gives that root."""
    import json

    def encode(value: Any) -> Any:
        try:
            return model.__json_encoder__(value)
        except UnicodeDecodeError:
            import base64

            return base64.b64encode(value).decode()

    return json.loads(model.json(by_alias=True, encoder=encode))


# Objects of API clients


def github_object(value: Any) -> Any:
    """What GitHub sent. The public `raw_data` would make one more request for each item of a list."""
    is_lazy = value._rawData.keys() <= {"url"}  # Nothing has been fetched for it yet.
    return value.raw_data if is_lazy else value._rawData


def http_response(response: Any) -> dict[str, Any]:
    """The status and the body. Headers are left out, since they carry cookies and tokens."""
    try:
        body = response.json()
    except ValueError:
        body = _text_or_bytes(response)
    return {"status_code": response.status_code, "body": body}


def _text_or_bytes(response: Any) -> str | bytes:
    """With no charset, `text` is a guess: requests takes UTF-8 for Latin-1, and an image for some text or other."""
    content_type = response.headers.get("content-type", "").lower()
    if "charset=" not in content_type:
        try:
            return str(response.content, "utf-8")
        except UnicodeDecodeError:
            if not content_type.startswith("text/"):
                return bytes(response.content)
    return str(response.text)


def mongo_write_result(result: Any) -> dict[str, Any]:
    """Its counts and ids. Reading a count of a write that was not acknowledged is an error."""
    if not result.acknowledged:
        return {"acknowledged": False}
    names = (
        name for name in dir(type(result)) if name[0] != "_" and name.endswith(("_count", "_id", "_ids"))
    )
    return {"acknowledged": True} | {name: getattr(result, name) for name in names}


def git_commit(commit: Any) -> dict[str, Any]:
    return {
        "hexsha": commit.hexsha,
        "author": commit.author,
        "authored_datetime": commit.authored_datetime,
        "message": commit.message,
        "parents": [parent.hexsha for parent in commit.parents],
    }


def git_tree(tree: Any) -> dict[str, Any]:
    entries = [{"type": entry.type, "hexsha": entry.hexsha, "path": entry.path} for entry in tree]
    return {"hexsha": tree.hexsha, "path": tree.path, "entries": entries}


class Attributes:
    """Gives those of the named attributes that an object has."""

    def __init__(self, *names: str) -> None:
        self._names = names

    def __call__(self, value: Any) -> dict[str, Any]:
        return {name: getattr(value, name) for name in self._names if hasattr(value, name)}
