"""From the JSON that a model sent to Python values: parse, repair, validate and explain."""
