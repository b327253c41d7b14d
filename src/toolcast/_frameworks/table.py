"""The one table of other libraries' types. To teach toolcast a library, add its entry here.

A library is listed under its top-level package, and each class under its own name, so nothing is imported.
An entry also holds for the subclasses of its class.
"""

from collections.abc import Callable, Mapping
from operator import attrgetter, methodcaller
from typing import Any, Literal, NamedTuple

from toolcast._frameworks import contexts, data, errors, handles, llama_index, results, strands
from toolcast._frameworks.contexts import DepsHolder, Fill
from toolcast._frameworks.data import Attributes
from toolcast._frameworks.handles import Handle
from toolcast._frameworks.results import Content

MarkerKind = Literal[
    "fastapi_depends",
    "fastmcp_depends",
    "fastmcp_context",
    "request_value",  # Part of an HTTP request.
    "server_value",  # Something that only a FastMCP server has, such as `CurrentAccessToken()`.
    "call_id",
    "graph_state",
    "graph_store",
    "deps_field",  # The attribute or key of the deps that has the parameter's name.
]


class Library(NamedTuple):
    """The classes of one library that mean something to toolcast.

    Attributes:
        contexts: Types of parameters that the framework fills, and how toolcast fills them.
        markers: Defaults and `Annotated` metadata which say that the application fills a parameter.
        marker_names: What source code calls to make those, as glob patterns. `toolcast check` goes by these.
        errors: Exceptions that are meant for the model, and how to read their message.
        tools: The framework's own tools and collections of them, which come in through `adopt`.
        results: The framework's own result and media types, and how to read them.
        data: Types that pydantic cannot write as JSON, and how to turn each into one that it can.
        handles: Connections, sessions, files and clients that are closed when a call leaves them behind.
        transactions: Context managers that their session or connection refers to, and how to get that.
    """

    contexts: Mapping[str, DepsHolder | Fill] = {}
    markers: Mapping[str, MarkerKind] = {}
    marker_names: tuple[str, ...] = ()
    errors: Mapping[str, Callable[[Any], str | None]] = {}
    tools: tuple[str, ...] = ()
    results: Mapping[str, Callable[[Any], Content]] = {}
    data: Mapping[str, Callable[[Any], Any]] = {}
    handles: Mapping[str, Handle] = {}
    transactions: Mapping[str, Callable[[Any], Any]] = {}


_RUN_CONTEXT_WRAPPER = DepsHolder(("agents", "RunContextWrapper"), "context")
_TOOL_RUNTIME = DepsHolder(("langgraph", "ToolRuntime"), "context")
_RANGE = Attributes("lower", "upper", "lower_inc", "upper_inc", "isempty")  # PostgreSQL's, in each driver.
_MCP_BLOCKS = {
    "CallToolResult": results.mcp_result,
    "InputRequiredResult": results.input_required,
    "TextContent": results.text_block,
    "ImageContent": results.mcp_media_block,
    "AudioContent": results.mcp_media_block,
    "EmbeddedResource": results.mcp_resource,
    "ResourceLink": results.mcp_link,
}

LIBRARIES: dict[str, Library] = {
    # Agent frameworks
    "agency_swarm": Library(contexts={"RunContextWrapper": _RUN_CONTEXT_WRAPPER}, tools=("BaseTool",)),
    "agent_framework": Library(
        contexts={"FunctionInvocationContext": contexts.function_invocation_context},
        tools=("FunctionTool", "MCPTool"),
        results={"Content": results.agent_framework_content},
    ),
    "agents": Library(
        contexts={"RunContextWrapper": _RUN_CONTEXT_WRAPPER, "ToolContext": _RUN_CONTEXT_WRAPPER},
        tools=("FunctionTool", "CustomTool"),
        results={
            "ToolOutputText": results.text_block,
            "ToolOutputImage": results.output_image,
            "ToolOutputFileContent": results.output_file,
        },
    ),
    "claude_agent_sdk": Library(tools=("SdkMcpTool",)),
    "fastmcp": Library(
        contexts={"Context": contexts.fastmcp_context},
        markers={"_CurrentContext": "fastmcp_context"},
        marker_names=("Depends", "Current*", "OptionalCurrent*", "TokenClaim", "Progress"),
        errors={"ToolError": str},
        tools=("Tool", "FastMCP"),
        results={
            "ToolResult": results.mcp_result,
            "InputRequiredToolResult": results.input_required,
            "Image": results.mcp_image,
            "Audio": results.mcp_audio,
            "File": results.fastmcp_file,
        },
    ),
    "google.adk": Library(
        contexts={"Context": contexts.adk_context, "ReadonlyContext": contexts.adk_context},
        tools=("BaseTool", "BaseToolset"),
    ),
    "google.genai": Library(results={"Part": results.genai_part}),
    "langchain": Library(contexts={"ToolRuntime": _TOOL_RUNTIME}),
    "langchain_core": Library(
        contexts={"RunnableConfig": contexts.runnable_config},
        markers={"InjectedToolCallId": "call_id", "InjectedToolArg": "deps_field"},
        errors={"ToolException": str},
        tools=("BaseTool", "BaseToolkit"),
        results={"ToolMessage": results.tool_message},
    ),
    "langgraph": Library(
        contexts={"ToolRuntime": _TOOL_RUNTIME},
        markers={"InjectedState": "graph_state", "InjectedStore": "graph_store"},
        results={"Command": results.command},
    ),
    "llama_index": Library(
        contexts={"Context": llama_index.workflow_context},
        tools=("BaseTool", "BaseToolSpec"),
        results={
            "ToolOutput": llama_index.tool_output,
            "TextBlock": results.text_block,
            "CitableBlock": llama_index.citable_block,
            "CitationBlock": llama_index.citation_block,
            "BaseNode": llama_index.node,
            "NodeWithScore": llama_index.node,
            **dict.fromkeys(
                ("ImageBlock", "AudioBlock", "VideoBlock", "DocumentBlock"), llama_index.media_block
            ),
        },
    ),
    "mcp": Library(
        contexts={"Context": contexts.mcp_context},
        errors={"ToolError": str},
        tools=("Tool", "MCPServer", "FastMCP"),
        results={"Image": results.mcp_image, "Audio": results.mcp_audio, **_MCP_BLOCKS},
    ),
    "mcp_types": Library(results=_MCP_BLOCKS),  # Where version 2 of the SDK keeps them.
    "pydantic_ai": Library(
        contexts={"RunContext": DepsHolder(("pydantic_ai", "RunContext"), "deps")},
        errors={"ModelRetry": str, "ToolFailed": str},
        tools=("Tool", "AbstractToolset"),
        results={
            "ToolReturn": results.tool_return,
            "BinaryContent": results.binary_content,
            "FileUrl": results.file_url,
            "UploadedFile": results.uploaded_file,
            "TextContent": results.text_content,
            "CachePoint": results.nothing,
        },
    ),
    "smolagents": Library(
        tools=("BaseTool", "ToolCollection"),
        results={"AgentImage": results.agent_image, "AgentAudio": results.agent_audio},
    ),
    "strands": Library(
        contexts={"ToolContext": strands.tool_context, "Agent": strands.agent, "LocalAgent": strands.agent},
        tools=("AgentTool", "ToolProvider"),
        results=dict.fromkeys(("ToolResult", "ToolResultBlock"), strands.tool_result),
    ),
    # Web frameworks. FastMCP takes its dependencies from uncalled_for.
    "fastapi": Library(
        markers={"Depends": "fastapi_depends", "Header": "request_value", "Cookie": "request_value"},
        marker_names=("Depends", "Security", "Header", "Cookie"),
    ),
    "starlette": Library(
        errors={"HTTPException": errors.client_error_detail}, results={"Response": results.starlette_response}
    ),
    "uncalled_for": Library(
        markers={"_Depends": "fastmcp_depends", "Dependency": "server_value"}, marker_names=("Depends",)
    ),
    # Data
    "_io": Library(
        handles=dict.fromkeys(
            ("TextIOWrapper", "BufferedReader", "BufferedWriter", "BufferedRandom", "FileIO"), Handle()
        )
    ),
    "asyncpg": Library(data={"Record": data.row_with_keys, "Range": _RANGE}),
    "bson": Library(
        data={
            "ObjectId": str,
            "Decimal128": str,
            "DBRef": methodcaller("as_doc"),
            "Regex": attrgetter("pattern"),
            "Timestamp": Attributes("time", "inc"),
            "DatetimeMS": int,
        }
    ),
    "msgspec": Library(data={"Struct": data.msgspec_struct}),
    "numpy": Library(data={"ndarray": data.numpy_value, "generic": data.numpy_value}),
    "pandas": Library(
        data={
            "DataFrame": data.pandas_frame,
            "Series": data.pandas_series,
            "Index": data.pandas_values,
            "ExtensionArray": data.pandas_values,
            "NaTType": data.null,
            "NAType": data.null,
            "Timestamp": methodcaller("to_pydatetime", warn=False),
            "Timedelta": methodcaller("to_pytimedelta"),
            "Period": str,
            "Interval": str,
        }
    ),
    "PIL": Library(results={"Image": results.pil_image}),
    "polars": Library(
        data={
            "DataFrame": methodcaller("to_dicts"),
            "LazyFrame": methodcaller("collect"),
            "Series": methodcaller("to_list"),
        }
    ),
    "psycopg": Library(
        data={"Range": _RANGE}, handles={"Connection": Handle(), "AsyncConnection": Handle(is_async=True)}
    ),
    "psycopg2": Library(
        data={"DictRow": data.psycopg2_row, "Range": _RANGE}, handles={"connection": Handle()}
    ),
    "pyarrow": Library(
        data={
            "Table": data.arrow_table,
            "RecordBatch": data.arrow_table,
            "Array": data.arrow_values,
            "ChunkedArray": data.arrow_values,
            "Scalar": methodcaller("as_py"),
        }
    ),
    "pyodbc": Library(data={"Row": data.odbc_row}),
    "sqlalchemy": Library(
        # A URL is a named tuple with its password in it. Its text has that masked.
        data={"Row": data.row_with_fields, "RowMapping": data.row_mapping, "Range": _RANGE, "URL": str},
        handles={
            "Connection": Handle(),
            "Session": Handle(),
            "AsyncConnection": handles.SQLALCHEMY_ASYNC_CONNECTION,
            "AsyncSession": handles.SQLALCHEMY_ASYNC_SESSION,
        },
        transactions={"SessionTransaction": attrgetter("session"), "Transaction": attrgetter("connection")},
    ),
    "sqlite3": Library(data={"Row": data.row_with_keys}, handles={"Connection": Handle()}),
    # API clients
    "docker": Library(data={"Model": attrgetter("attrs")}),
    "elastic_transport": Library(data={"ApiResponse": attrgetter("body")}),
    "git": Library(
        data={
            "Commit": data.git_commit,
            "Tree": data.git_tree,
            "Actor": Attributes("name", "email"),
            "Object": Attributes("type", "hexsha", "path"),
            "SymbolicReference": attrgetter("name"),
            "Remote": attrgetter("name"),
            "Repo": Attributes("working_dir", "bare"),
            "Diff": Attributes("change_type", "a_path", "b_path", "diff"),
        }
    ),
    "github": Library(data={"GithubObject": data.github_object}),
    "httpx": Library(
        data={"Response": data.http_response},
        handles={"Client": handles.HTTPX_CLIENT, "AsyncClient": handles.HTTPX_ASYNC_CLIENT},
    ),
    "jira": Library(data={"Resource": attrgetter("raw"), "PropertyHolder": vars}),
    "pymongo": Library(data={"_WriteResult": data.mongo_write_result}),
    "requests": Library(data={"Response": data.http_response}),
    "slack_sdk": Library(data=dict.fromkeys(("SlackResponse", "AsyncSlackResponse"), attrgetter("data"))),
}

# For a class that no entry names: the first of these attributes that it has says how to convert it.
PROTOCOLS: dict[str, Callable[[Any], Any]] = {
    "_sa_class_manager": data.orm_object,
    "__attrs_attrs__": data.attrs_object,
    "__json_encoder__": data.pydantic_v1_model,
}
