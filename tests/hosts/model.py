"""A scripted model on loopback. It speaks each host's wire format and keeps every request."""

import gzip
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PARENT_PROMPT, SUBAGENT_TASK = "hand this one over", "fail three times"


@dataclass
class Say:
    """One reply: some text, and tool calls as (name, arguments)."""

    text: str = ""
    calls: list = field(default_factory=list)
    tokens: int = 10
    # Some providers give every call the same id.
    call_id: str = ""
    # The provider rejects the request instead.
    is_error: bool = False


def strings(value):
    """All the text in a request. JSON inside a string is opened too, as some hosts nest their tool results."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return "\n".join(strings(item) for item in value)
    if isinstance(value, str) and value.startswith("{"):
        try:
            return strings(json.loads(value))
        except ValueError:
            pass
    return value if isinstance(value, str) else ""


def messages_api(reply, calls, serial):
    usage = {"input_tokens": reply.tokens, "output_tokens": 1}
    opening = {"id": f"msg_{serial}", "type": "message", "role": "assistant", "model": "scripted", "content": []}
    yield {"type": "message_start", "message": opening | {"usage": usage}}
    blocks = [({"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text})] if reply.text else []
    for call_id, name, arguments in calls:
        start = {"type": "tool_use", "id": call_id, "name": name, "input": {}}
        blocks.append((start, {"type": "input_json_delta", "partial_json": json.dumps(arguments)}))
    for index, (start, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if calls else "end_turn"}, "usage": usage}
    yield {"type": "message_stop"}


def responses_api(reply, calls, serial):
    yield {"type": "response.created", "response": {"id": f"resp_{serial}"}}
    if reply.text:
        content = [{"type": "output_text", "text": reply.text}]
        item = {"type": "message", "id": f"msg_{serial}", "role": "assistant", "content": content}
        yield {"type": "response.output_item.done", "item": item}
    for call_id, name, arguments in calls:
        if isinstance(arguments, str):
            item = {"type": "custom_tool_call", "input": arguments}
        else:
            item = {"type": "function_call", "arguments": json.dumps(arguments)}
        if "." in name:
            item["namespace"] = name.split(".")[0]
        yield {"type": "response.output_item.done", "item": item | {"call_id": call_id, "name": name.split(".")[-1]}}
    usage = {"input_tokens": reply.tokens, "output_tokens": 1, "total_tokens": reply.tokens + 1}
    yield {"type": "response.completed", "response": {"id": f"resp_{serial}", "usage": usage}}


def chat_api(reply, calls, serial):
    message = {"role": "assistant", "content": reply.text or None}
    for index, (call_id, name, arguments) in enumerate(calls):
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"index": index, "id": call_id, "type": "function", "function": function}
        message.setdefault("tool_calls", []).append(call)
    usage = {"prompt_tokens": reply.tokens, "completion_tokens": 1, "total_tokens": reply.tokens + 1}
    choice = {"index": 0, "delta": message, "finish_reason": "tool_calls" if calls else "stop"}
    chunk = {"id": f"chat_{serial}", "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
    yield chunk | {"choices": [choice], "usage": usage}


def gemini_api(reply, calls, _serial):
    parts = [{"text": reply.text}] * bool(reply.text) + [{"functionCall": {"name": n, "args": a}} for _, n, a in calls]
    candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
    yield {"candidates": [candidate], "usageMetadata": {"promptTokenCount": reply.tokens}}


FORMATS = {"messages": messages_api, "responses": responses_api, "completions": chat_api, "Content": gemini_api}


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, text, kind="application/json", status=200):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def body(self):
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        while self.headers.get("Transfer-Encoding") == "chunked" and (size := int(self.rfile.readline(), 16)):
            data += self.rfile.read(size + 2)[:-2]
        return json.loads(gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data or "{}")

    def do_GET(self):
        self.reply('{"data": [{"id": "scripted"}], "models": []}', status=200 if "/models" in self.path else 404)

    def do_POST(self):
        path, body = self.path.split("?")[0], self.body()
        speak = next((speak for ending, speak in FORMATS.items() if path.endswith(ending)), None)
        if not speak:
            return self.reply('{"input_tokens": 10, "totalTokens": 10}', status=200 if "okens" in path else 404)
        reply, calls, serial = self.server.next_reply(body)
        if reply.is_error:
            error = {"type": "invalid_request_error", "code": 400, "message": "The scripted model refuses."}
            return self.reply(json.dumps({"type": "error", "error": error}), status=400)
        events = list(speak(reply, calls, serial))
        if not body.get("stream") and "stream" not in path:
            return self.reply(json.dumps(events[-1]).replace('"delta":', '"message":'))
        frames = [(f"event: {it['type']}\n" if "type" in it else "") + f"data: {json.dumps(it)}\n\n" for it in events]
        return self.reply("".join(frames) + "data: [DONE]\n\n" * (speak is chat_api), "text/event-stream")


class Model(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.script, self.steps, self.side_requests = [], [], []
        self.subagent_script, self.subagent_steps = [], []
        self.side_reply = Say("A summary.")
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def next_reply(self, body):
        """The agent's own steps offer tools and ask for no format. Titles and summaries do not use up the script."""
        with self.lock:
            has_tools = body.get("tools") or "additional_tools" in [it.get("type") for it in body.get("input", [])]
            is_step = has_tools and not body.get("text", {}).get("format")
            script, seen = (self.script, self.steps) if is_step else ([self.side_reply], self.side_requests)
            # A subagent may run beside its parent, so it has a script of its own.
            if is_step and SUBAGENT_TASK in strings(body) and PARENT_PROMPT not in strings(body):
                script, seen = self.subagent_script, self.subagent_steps
            seen.append(body)
            reply = script.pop(0) if script else Say("Done.")
            # A step that needs an id from an earlier result is a function of the request's text.
            reply = reply(strings(body)) if callable(reply) else reply
            serial = len(self.steps) + len(self.side_requests) + len(self.subagent_steps)
        return reply, [(reply.call_id or f"call{serial}x{n}", *call) for n, call in enumerate(reply.calls)], serial
