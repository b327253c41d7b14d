"""Google's Agent Development Kit: `LlmAgent(tools=google_adk.export(tools))`.

The deps are the session state's `"temp:deps"`, and `Context.native` is the `ToolContext`. A call that needs
approval ends the run with ADK's `adk_request_confirmation`.
"""

from toolcast_adapters._shared.extras import needs

with needs("google-adk"):
    from toolcast_adapters.google_adk._export import export
    from toolcast_adapters.google_adk._observing import report_unknown

__all__ = ["export", "report_unknown"]
