# {{ stamp }}
"""Carries Hermes's events to the inner-os binary, and its answers back."""

from __future__ import annotations

import contextlib
import json
import os
import subprocess
import threading
import time
from collections.abc import Callable
from typing import Any

BINARY = "{{ binary | inside_quotes }}"
GATE = bool("{{ 'on' if gate else '' }}")
NO_BINARY = "{{ say('no_binary') | inside_quotes }}"
USUAL_SECONDS = 5
# The hooks at which a plugin of ours takes longer.
SECONDS: dict[str, int] = json.loads("{{ raised_seconds | inside_quotes }}")
REST_AFTER_HANG_SECONDS = 60


class Shim:
    def __init__(self) -> None:
        self.rest_until = 0.0
        # A subagent's session, and the user's session that it works for.
        self.parents: dict[str, str] = {}
        # A command is given no session. On a gateway the last one seen may be another person's, so this stays unset.
        self.terminal_session: str | None = None
        # A tool that `execute_code` calls is given its turn's task, but no session.
        self.session_of_task: dict[str, str] = {}
        # Each running turn's latest message.
        self.answers: dict[str, str] = {}

    def ask(self, hook: str, event: dict[str, Any]) -> dict[str, str]:
        # Background reviews replay a turn's hooks under the user's own session id.
        if threading.current_thread().name == "bg-review" or time.monotonic() < self.rest_until:
            return {}
        try:
            task = event.get("task_id") or ""
            if event.get("session_id"):
                self.session_of_task[task] = event["session_id"]
            elif "tool_name" in event:
                event = {**event, "session_id": self.session_of_task.get(task), "in_script": True}
            parent = self.parents.get(event.get("session_id") or "")
            if event.get("platform") == "cli" and not parent:
                self.terminal_session = event.get("session_id")
            payload = json.dumps({**event, "cwd": os.getcwd(), "parent": parent}, default=str).encode()
            command = [BINARY, hook, "--host", "hermes"]
            timeout = SECONDS.get(hook, USUAL_SECONDS) - 1
            done = subprocess.run(command, input=payload, capture_output=True, timeout=timeout, check=True)
            return {key: text for key, text in json.loads(done.stdout).items() if isinstance(text, str)}
        except subprocess.TimeoutExpired:
            self.rest_until = time.monotonic() + REST_AFTER_HANG_SECONDS
            return {}
        except Exception:  # noqa: BLE001 - whatever went wrong, Hermes must carry on
            return {}

    def tell(self, hook: str) -> Callable[..., None]:
        def callback(**event: Any) -> None:
            self.ask(hook, event)

        return callback

    def prompt(self, **event: Any) -> dict[str, str] | None:
        note = self.ask("prompt", event).get("note")
        return {"context": note} if note else None

    def gate(self, **event: Any) -> dict[str, str] | None:
        reason = self.ask("pre-tool", event).get("deny")
        return {"action": "block", "message": reason} if reason else None

    def approval(self, turn_id: str = "", surface: str = "", **event: Any) -> None:
        # With "smart", a model decides. A turn's id begins with its session's.
        if surface != "smart" and turn_id:
            known = {"command": event.get("command"), "replied": "choice" in event}
            self.ask("waiting", {**known, "session_id": turn_id.split(":")[0]})

    def question(self, tool_name: str = "", session_id: str = "", **event: Any) -> None:
        if tool_name == "clarify":
            self.ask("waiting", {"session_id": session_id, "replied": "result" in event})

    def result(self, **event: Any) -> str | None:
        note, result = self.ask("post-tool", event).get("note"), event.get("result")
        if not note or not isinstance(result, str):
            return None
        # Inside the JSON where there is any, or Hermes would no longer see the exit code.
        with contextlib.suppress(ValueError, TypeError):
            return json.dumps({**json.loads(result), "inner_os": note}, ensure_ascii=False)
        return result + "\n" + json.dumps({"inner_os": note}, ensure_ascii=False)

    def message(self, session_id: str = "", assistant_message: object = None, **_: Any) -> None:
        if text := getattr(assistant_message, "content", None):
            self.answers[session_id] = text
            self.ask("message", {"session_id": session_id, "text": text})

    def verify(self, **event: Any) -> dict[str, str] | None:
        reason = self.ask("stop", event).get("send_back")
        return {"action": "continue", "message": reason} if reason else None

    def stop(self, **event: Any) -> None:
        self.ask("stop", {**event, "final_response": self.answers.pop(event.get("session_id") or "", None)})

    def subagent(self, parent_session_id: str = "", child_session_id: str = "", **_: Any) -> None:
        self.parents[child_session_id] = self.parents.get(parent_session_id, parent_session_id)

    def reset(self, session_id: str = "", platform: str = "", **_: Any) -> None:
        self.terminal_session = session_id if platform == "cli" else None

    def command(self, args: str) -> str:
        return self.ask("command", {"session_id": self.terminal_session, "args": args}).get("answer", NO_BINARY)


def register(ctx: Any) -> None:
    shim = Shim()
    ctx.register_hook("on_session_start", shim.tell("session-start"))
    ctx.register_hook("on_session_reset", shim.reset)
    ctx.register_hook("pre_llm_call", shim.prompt)
    ctx.register_hook("transform_tool_result", shim.result)
    ctx.register_hook("post_api_request", shim.message)
    ctx.register_hook("subagent_start", shim.subagent)
    ctx.register_hook("pre_verify", shim.verify)
    ctx.register_hook("on_session_end", shim.stop)
    ctx.register_hook("on_session_finalize", shim.tell("session-end"))
    ctx.register_hook("pre_approval_request", shim.approval)
    ctx.register_hook("post_approval_response", shim.approval)
    ctx.register_hook("pre_tool_call", shim.question)
    ctx.register_hook("post_tool_call", shim.question)
    if GATE:
        ctx.register_hook("pre_tool_call", shim.gate)
    ctx.register_command("inner-os", shim.command, description="Control the inner voice")
