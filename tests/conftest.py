import importlib.util
import os

import pytest
from hypothesis import HealthCheck, settings

from toolcast import tool

# No framework may trace, phone home or read a .env file while it is tested.
os.environ.update(
    OPENAI_AGENTS_DISABLE_TRACING="1",
    LITELLM_LOCAL_MODEL_COST_MAP="True",
    PYTHON_DOTENV_DISABLED="1",
    LANGSMITH_TRACING="false",
    LANGCHAIN_TRACING_V2="false",
    FASTMCP_CHECK_FOR_UPDATES="off",
    HF_HUB_OFFLINE="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    AWS_EC2_METADATA_DISABLED="true",
    PYRIGHT_PYTHON_IGNORE_WARNINGS="1",
)

settings.register_profile(
    "quick", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

FRAMEWORKS = (
    "claude_agent_sdk",
    "mcp",
    "agents",
    "pydantic_ai",
    "langchain",
    "agency_swarm",
    "pydantic_deep",
    "fastmcp",
    "google.adk",
    "agent_framework",
    "smolagents",
    "strands",
    "llama_index.core",
)


def is_installed(module):
    package = module.rpartition(".")[0]
    return (not package or is_installed(package)) and importlib.util.find_spec(module) is not None


def missing(modules):
    return [name for name in modules if not is_installed(name)]


def pytest_addoption(parser):
    parser.addoption("--require", default="", help="modules, with commas between, whose absence is a failure")
    parser.addoption(
        "--targets", default="", help="run tests that take a target only for these, with commas between"
    )


def pytest_collection_modifyitems(config, items):
    if chosen := tuple(filter(None, config.getoption("--targets").split(","))):
        targets = [getattr(getattr(item, "callspec", None), "params", {}).get("target") for item in items]
        items[:] = [
            item
            for item, at in zip(items, targets, strict=True)
            if not isinstance(at, str) or at.startswith(chosen)
        ]


def pytest_configure(config):
    if absent := missing(filter(None, config.getoption("--require").split(","))):
        raise pytest.UsageError(f"required but not installed: {', '.join(absent)}")


def pytest_terminal_summary(terminalreporter):
    if absent := missing(FRAMEWORKS):
        terminalreporter.write_line(f"Not tested in this environment: {', '.join(absent)}")


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def paid():
    """What a test's gated tool has really paid."""
    return []


@pytest.fixture
def pay(paid):
    @tool(approval=True)
    def pay(amount: int) -> str:
        paid.append(amount)
        return f"paid {amount}"

    return pay
