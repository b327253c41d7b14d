"""From type hints to pydantic validators and JSON Schemas. The only code that knows core schemas."""
