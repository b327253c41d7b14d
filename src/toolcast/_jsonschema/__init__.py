"""Walking JSON Schemas and asking questions of them. Nothing here knows pydantic."""
