"""Runs MCP's TypeScript client, and the tool scenarios of its conformance suite, against `mcp.app` on loopback.

    python tests/mcp_server/conformance.py [--client-only]

It needs Node 22 and npm on the path, and installs both in a temporary folder.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from conformance_results import tools as result_tools
from conformance_server import tools
from serving import serve

from toolcast_adapters import mcp

PACKAGE = "@modelcontextprotocol/conformance"
CLIENT = "@modelcontextprotocol/sdk@1.32.3"
CALLS = ["simple-text", "image", "audio", "embedded-resource", "mixed-content", "error", "with-progress"]
COMMON = [
    "tools-list",
    *(f"tools-call-{call}" for call in CALLS),
    "json-schema-2020-12",
    "dns-rebinding-protection",
]
OLD = [*COMMON, "server-initialize", "ping"]
NEW = [*COMMON, "http-header-validation", "http-custom-header-server-validation"]
# In these the server sends requests of its own, for which the older revisions need a session.
ASKING = [
    "tools-call-sampling",
    "tools-call-elicitation",
    "elicitation-sep1034-defaults",
    "elicitation-sep1330-enums",
]
# The suite's version, the protocol's revision, whether the app is stateless, and the scenarios.
RUNS = [
    ("0.1.13", None, True, [*OLD, "tools-call-with-logging"]),
    ("0.1.13", None, False, ASKING),
    ("0.2.0-alpha.12", "2025-11-25", True, [*OLD, "tools-call-with-logging"]),
    ("0.2.0-alpha.12", "2025-11-25", False, ASKING),
    ("0.2.0-alpha.12", "2026-07-28", True, NEW),
]


def install(folder: Path, package: str) -> Path:
    if not folder.exists():
        command = ["npm", "install", "--silent", "--ignore-scripts", "--prefix", folder, package]
        subprocess.run(command, check=True, timeout=300)
    return folder


def client_fails(folder: Path) -> bool:
    """The TypeScript client checks results more strictly than the Python one, and raises after the tool has run."""
    script = shutil.copy(Path(__file__).with_name("typescript_client.mjs"), install(folder, CLIENT))
    print(f"The TypeScript client, {CLIENT}", flush=True)
    with serve(mcp.app(result_tools)) as url:
        return subprocess.run(["node", script, f"{url}/mcp"], timeout=120).returncode != 0


def faults(suite: Path, url: str, revision: str | None, scenario: str) -> list[str]:
    with tempfile.TemporaryDirectory() as output:
        command = ["node", suite, "server", "--url", url, "--scenario", scenario, "--output-dir", output]
        done = subprocess.run(
            command + ["--spec-version", revision] * bool(revision), capture_output=True, timeout=120
        )
        checks = [
            check for file in Path(output).rglob("checks.json") for check in json.loads(file.read_text())
        ]
    found = [f"{c['id']}: {c.get('errorMessage')}" for c in checks if c["status"] in ("FAILURE", "WARNING")]
    if not found and (done.returncode or not any(check["status"] == "SUCCESS" for check in checks)):
        return [f"nothing was checked: {done.stderr.decode()[-300:]}"]
    return found


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        failed = int(client_fails(Path(folder, "client")))
        if "--client-only" in sys.argv:
            return failed
        for version, revision, stateless, scenarios in RUNS:
            modules = install(Path(folder, version), f"{PACKAGE}@{version}") / "node_modules"
            suite = modules / PACKAGE / "dist" / "index.js"
            print(f"Suite {version}, revision {revision or 'of its choice'}, stateless={stateless}")
            with serve(mcp.app(tools, stateless=stateless)) as url:
                for scenario in scenarios:
                    found = faults(suite, f"{url}/mcp", revision, scenario)
                    failed += bool(found)
                    print(
                        f"  {'FAIL' if found else 'pass'}  {scenario}", *found, sep="\n        ", flush=True
                    )
    print(f"{failed} of {1 + sum(len(run[-1]) for run in RUNS)} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
