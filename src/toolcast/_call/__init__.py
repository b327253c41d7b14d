"""One call, from sent arguments to a result."""
