"""Starts Ollama or llama-server on loopback, with a SmolLM2 model. All that it fetches goes in one folder."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import time
import urllib.error
import urllib.request
from pathlib import Path
from typing import NamedTuple

TEMPLATES = Path(__file__).parent / "templates"
PACKAGES = {"ollama": "ollama=*=cpu*", "llama-server": "llama.cpp=*=cpu*"}
SECONDS_TO_START = 300


class Server(NamedTuple):
    url: str
    model: str
    log: Path | None = None

    def post(self, path, body):
        """The status of the answer, and its JSON."""
        request = urllib.request.Request(
            self.url + path, json.dumps(body).encode(), {"content-type": "application/json"}
        )
        try:
            with urllib.request.urlopen(request) as answer:
                return answer.status, json.load(answer)
        except urllib.error.HTTPError as error:
            return error.code, json.load(error)


class Setup(NamedTuple):
    folder: Path
    size: str  # Of SmolLM2: 135M, 360M or 1.7B.
    threads: int

    @property
    def model(self):
        return f"smollm2-{self.size.lower()}"


@contextlib.contextmanager
def ollama(setup):
    """It has its own home and models, so a user's own Ollama is left as it is."""
    program, address = _program("ollama", setup.folder), f"127.0.0.1:{_free_port()}"
    environment = os.environ | {
        "HOME": str(setup.folder),
        "OLLAMA_MODELS": str(setup.folder / "ollama-models"),
        "OLLAMA_HOST": address,
        "OLLAMA_NO_CLOUD": "1",
    }

    def command(*arguments):
        done = subprocess.run([program, *arguments], env=environment, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(f"ollama {arguments[0]} failed: {done.stderr[-500:]}")
        return done.stdout

    def create(name, recipe, *options):
        (modelfile := setup.folder / "Modelfile").write_text(recipe, "utf-8")
        command("create", name, "-f", modelfile, *options)

    server = Server(f"http://{address}", setup.model, setup.folder / "ollama.log")
    with _running([program, "serve"], environment, server, "/api/version"):
        if not (weights := _weights(setup)).exists():
            print(f"Downloading and converting {setup.model} ...", flush=True)
            create("converted", f'FROM "{_download(setup)}"', "--quantize", "q8_0")
            lines = command("show", "converted", "--modelfile").splitlines()
            weights.hardlink_to(next(line[5:] for line in lines if line.startswith("FROM ")))
        template = (TEMPLATES / "smollm2.gotmpl").read_text("utf-8")
        settings = {"num_thread": setup.threads, "num_ctx": 4096, "temperature": 0, "stop": "<|im_end|>"}
        parameters = "".join(f"PARAMETER {name} {value}\n" for name, value in settings.items())
        create(setup.model, f'FROM "{weights}"\nTEMPLATE """{template}"""\n{parameters}')
        yield server


@contextlib.contextmanager
def llama_server(setup):
    if not _weights(setup).exists():
        with ollama(setup):  # It converts a model without needing PyTorch.
            pass
    port = _free_port()
    command = [
        _program("llama-server", setup.folder),
        *("--model", _weights(setup), "--jinja", "--chat-template-file", TEMPLATES / "smollm2.jinja"),
        *("--host", "127.0.0.1", "--port", port, "--offline", "--no-webui"),
        *("--threads", setup.threads, "--ctx-size", 4096, "--parallel", 1, "--temp", 0),
    ]
    server = Server(f"http://127.0.0.1:{port}", setup.model, setup.folder / "llama-server.log")
    with _running(command, os.environ, server, "/health"):
        yield server


SERVERS = {"ollama": ollama, "llama.cpp": llama_server}


def _weights(setup):
    return setup.folder / f"{setup.model}-q8_0.gguf"


def _download(setup):
    from huggingface_hub import snapshot_download

    return snapshot_download(
        f"HuggingFaceTB/SmolLM2-{setup.size}-Instruct",
        local_dir=setup.folder / setup.model,
        allow_patterns=["*.json", "merges.txt", "model.safetensors"],
        ignore_patterns="*/*",
    )


def _program(name, folder):
    """The one on the PATH, or else conda-forge's build."""
    prefix = folder / f"{name}-conda"
    if found := shutil.which(name) or shutil.which(name, path=prefix / "bin"):
        return found
    if not shutil.which("micromamba"):
        raise SystemExit(f"Put {name} on the PATH, or micromamba to fetch it. Or give --url and --model.")
    print(f"Installing {name} from conda-forge ...", flush=True)
    subprocess.run(
        ["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", PACKAGES[name]], check=True
    )
    return prefix / "bin" / name


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextlib.contextmanager
def _running(command, environment, server, ready_path):
    with server.log.open("wb") as log:
        process = subprocess.Popen([*map(str, command)], env=environment, stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + SECONDS_TO_START
        while not _answers(server.url + ready_path):
            if process.poll() is not None or time.monotonic() > deadline:
                raise SystemExit(f"{command[0]} did not start. See {server.log}")
            time.sleep(0.2)
        yield
    finally:
        process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(10)
        process.kill()  # A llama-server that is stuck on a schema does not heed the first signal.
        process.wait()


def _answers(url):
    try:
        urllib.request.urlopen(url, timeout=5).close()
    except OSError:
        return False
    return True
