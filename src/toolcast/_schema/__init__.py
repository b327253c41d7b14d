"""From parameters to a JSON Schema and a validator, and from sent JSON to Python values."""
