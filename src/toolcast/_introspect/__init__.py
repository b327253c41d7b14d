"""From a function to its parameters, hints, docstring and context."""
