"""The model as one task's loop sees it: two turns at most, each request sent to the server only once."""

import hashlib
import json
import threading
import urllib.error
import urllib.request
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

TURNS = 2  # A first try, and one retry after an error.
_SAMPLING = {"temperature": 0, "seed": 0, "max_tokens": 128}
_DONE = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "Done."}}


@dataclass
class Trial:
    """What happened in one task."""

    ran: list[dict[str, Any]] = field(default_factory=list)  # The arguments of each call that ran.
    requests: list[dict[str, Any]] = field(default_factory=list)
    replies: list[dict[str, Any]] = field(default_factory=list)


class Relay(ThreadingHTTPServer):
    """A loopback server between a framework's client and the real server. It keeps each reply in `cache`.

    Once a call has run, or the turns are used up, it ends the loop itself, which costs no model time.
    """

    def __init__(self, server_url: str, cache: Path) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.trial = Trial()
        self.fault: OSError | None = None  # The real server could not be reached: no contender's failure.
        self._endpoint = f"{server_url.rstrip('/')}/v1/chat/completions"
        self._cache = cache
        cache.mkdir(parents=True, exist_ok=True)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def answer(self, request: dict[str, Any]) -> dict[str, Any]:
        if self.trial.ran or len(self.trial.replies) >= TURNS:
            return {"id": "done", "object": "chat.completion", "created": 1, "model": "", "choices": [_DONE]}
        body = json.dumps(request | _SAMPLING).encode()
        kept = self._cache / f"{hashlib.sha256(body).hexdigest()}.json"
        if not kept.exists():
            partial = kept.with_suffix(".partial")
            partial.write_bytes(self._send(body))
            partial.replace(kept)
        self.trial.requests.append(request)
        self.trial.replies.append(json.loads(kept.read_bytes()))
        return self.trial.replies[-1]

    def _send(self, body: bytes) -> bytes:
        request = urllib.request.Request(self._endpoint, body, {"content-type": "application/json"})
        try:
            with urllib.request.urlopen(request) as reply:
                return reply.read()
        except urllib.error.HTTPError as error:
            # A server refuses a schema with 400, and llama.cpp a call that it cannot parse with 500.
            if error.code == 400 or (error.code == 500 and b"parse" in error.peek()):
                return error.read()
            raise


class _Handler(BaseHTTPRequestHandler):
    server: Relay

    def do_POST(self) -> None:
        try:
            reply = self.server.answer(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        except OSError as fault:
            self.server.fault, reply = fault, {"error": {"message": str(fault)}}
        body = json.dumps(reply).encode()
        self.send_response(400 if "error" in reply else 200)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments: Any) -> None:
        pass
