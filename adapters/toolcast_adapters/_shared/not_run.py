"""Why a framework's adapter did not run a call, in words for the model."""

from toolcast import Result


def cut_off(name: str) -> Result:
    """For a call in a response that the model did not get to finish."""
    return Result(f"The response was cut off, so the call to {name} did not run.", is_error=True)


def in_other_namespace(name: str) -> Result:
    """For a call that has one of our names, but was addressed to another group of tools."""
    return Result(f"There is no tool named {name} in that namespace; nothing ran.", is_error=True)


def call_it_alone(name: str) -> str:
    """For a call that needs approval, where the framework cannot safely pause for one call of several."""
    return (
        f"{name} did not run: it needs approval, which cannot be asked for beside other calls. "
        "Call it again on its own."
    )


def needs_approval_now(name: str) -> str:
    """For a call that the gate let through, and that has come to need approval before it could end."""
    return f"{name} has just come to need approval; it did not run. Call it again."
