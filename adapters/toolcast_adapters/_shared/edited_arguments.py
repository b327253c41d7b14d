"""An approver may change a call's arguments. It was shown them with secrets masked, so those are put back."""

from typing import Any

from pydantic import SecretStr

from toolcast import Call, ToolError

_MASK = str(SecretStr("any"))
_NOT_SENT = object()  # The model left the value out, so what was shown is a default.
_UNKNOWN = object()  # The shapes differ, so nothing is known to belong in this place.


def arguments_to_run(name: str, sent: Any, call: Call, edited: dict[str, Any]) -> dict[str, Any]:
    """The arguments for the tool that the model called as `name`, after an edit of `call.shown`.

    Raises:
        ToolError: If a mask is left whose secret cannot be told.
    """
    if call.tool.name == name:
        return dict(_unmasked(edited, call.shown, sent))
    # The model went through `call_tool`, and the approver saw the real tool's arguments.
    return {"name": call.tool.name, "arguments": _unmasked(edited, call.shown, sent.get("arguments"))}


def _unmasked(edited: Any, shown: Any, sent: Any) -> Any:
    if _MASK not in repr(edited):
        return edited
    if edited == shown and sent is not _UNKNOWN:
        return sent
    if isinstance(edited, dict) and not any(_MASK in key for key in edited):
        values = {key: _unmasked(value, _at(shown, key), _at(sent, key)) for key, value in edited.items()}
        return {key: value for key, value in values.items() if value is not _NOT_SENT}
    if all(isinstance(each, list) and len(each) == len(edited) for each in (edited, shown, sent)):
        return [*map(_unmasked, edited, shown, sent)]
    raise ToolError("The call did not run: the approver changed or moved a value that was masked as secret.")


def _at(container: Any, key: str) -> Any:
    return container.get(key, _NOT_SENT) if isinstance(container, dict) else _UNKNOWN
