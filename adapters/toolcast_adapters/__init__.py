"""One module per target, each with `export`. Importing this package imports none of them.

Frameworks: `claude`, `mcp`, `openai_agents`, `agency_swarm`, `pydantic_ai`, `langchain`.
Provider APIs: `openai_chat`, `openai_responses`, `anthropic`, `gemini`, `bedrock`.
"""
