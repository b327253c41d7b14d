"""A loopback stand-in for each provider's server: it keeps each request, and answers from a script."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Loopback(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies, self.requests = [], []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        is_stream = isinstance(scripted := self.server.replies.pop(0), bytes)
        body = scripted if is_stream else json.dumps(scripted).encode()
        self.send_response(200)
        self.send_header("content-type", "text/event-stream" if is_stream else "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def reply(provider, *calls, stop=None):
    """A response with some text and these `(name, arguments)` calls, whose ids are c0, c1 and so on."""
    numbered = [(f"c{at}", name, arguments) for at, (name, arguments) in enumerate(calls)]
    return _REPLIES[provider](numbered, stop)


def _text(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _chat(calls, stop):
    message = {"role": "assistant", "content": "Well."}
    if calls:
        message["tool_calls"] = [
            {"id": i, "type": "function", "function": {"name": n, "arguments": _text(a)}} for i, n, a in calls
        ]
    choice = {"index": 0, "message": message, "finish_reason": stop or ("tool_calls" if calls else "stop")}
    return {"id": "r", "object": "chat.completion", "created": 0, "model": "m", "choices": [choice]}


def _responses(calls, stop):
    output = [{"type": "reasoning", "id": "rs", "summary": []}]
    output += [{"type": "function_call", "call_id": i, "name": n, "arguments": _text(a)} for i, n, a in calls]
    return {"id": "r", "object": "response", "model": "m", "status": stop or "completed", "output": output}


def _anthropic(calls, stop):
    content = [{"type": "text", "text": "Well."}]
    content += [{"type": "tool_use", "id": i, "name": n, "input": a} for i, n, a in calls]
    reason = stop or ("tool_use" if calls else "end_turn")
    return {"id": "r", "type": "message", "role": "assistant", "content": content, "stop_reason": reason}


def _gemini(calls, stop):
    parts = [{"text": "Well.", "thoughtSignature": "c2lnbmVk"}]
    parts += [{"functionCall": {"id": i, "name": n, "args": a}} for i, n, a in calls]
    return {"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": stop or "STOP"}]}


def _bedrock(calls, stop):
    content = [
        {"text": "Well."},
        *({"toolUse": {"toolUseId": i, "name": n, "input": a}} for i, n, a in calls),
    ]
    reason = stop or ("tool_use" if calls else "end_turn")
    return {"output": {"message": {"role": "assistant", "content": content}}, "stopReason": reason}


_REPLIES = {
    "openai_chat": _chat,
    "openai_responses": _responses,
    "anthropic": _anthropic,
    "gemini": _gemini,
    "bedrock": _bedrock,
}
PROVIDERS = list(_REPLIES)


def _joined(content):
    return content if isinstance(content, str) else "\n".join(block["text"] for block in content)


def answers(provider, messages):
    """The `(id, text, error flag)` of each text result. The flag is None where the API has none."""
    if provider == "openai_chat":
        return [(m["tool_call_id"], m["content"], None) for m in messages]
    if provider == "openai_responses":
        return [(m["call_id"], _joined(m["output"]), None) for m in messages]
    [message] = messages
    assert message["role"] == "user"
    if provider == "anthropic":
        return [
            (b["tool_use_id"], _joined(b["content"]), b.get("is_error", False)) for b in message["content"]
        ]
    if provider == "gemini":
        found = [part["functionResponse"] for part in message["parts"]]
        return [(r["id"], *r["response"].values(), "error" in r["response"]) for r in found]
    found = [block["toolResult"] for block in message["content"]]
    return [(r["toolUseId"], r["content"][0]["text"], r.get("status") == "error") for r in found]
