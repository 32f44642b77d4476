# {{ stamp }}
"""Carries Hermes's events to the inner-os binary, and its answers back."""

from __future__ import annotations

import contextlib
import importlib
import json
import os
import subprocess
import threading
import time
from collections.abc import Callable
from typing import Any

BINARY = "{{ binary | inside_quotes }}"
NO_BINARY = "{{ say('no_binary') | inside_quotes }}"
NO_ANSWER = "{{ say('no_answer') | inside_quotes }}"
SECONDS = 4
# A plugin of the user's may take this long.
SECONDS_WITH_PLUGINS = int("{{ longest_seconds }}")
# Without its answer a call runs unchecked, so the gate is given longer, and is never rested.
SECONDS_AT_GATE = 30
REST_AFTER_HANG_SECONDS = 60
# Hermes's agent runs these itself, and does not offer their results to `transform_tool_result`.
AGENTS_OWN_TOOLS = ("todo", "memory", "session_search", "delegate_task", "clarify")


def seconds_for(hook: str) -> int:
    may_have_plugins = os.environ.get("INNER_OS_HOME") or os.path.isdir(os.path.expanduser("~/.inner-os/plugins"))
    if may_have_plugins and hook != "session-end":
        return SECONDS_WITH_PLUGINS
    return SECONDS_AT_GATE if hook == "pre-tool" else SECONDS


def terminal_folder(task: str) -> str | None:
    """A `cd` lasts, also for the file tools, and Hermes tells no hook where it has led."""
    with contextlib.suppress(Exception):
        session = importlib.import_module("tools.approval").get_current_session_key(default="")
        folder_of = importlib.import_module("tools.terminal_tool").get_session_cwd
        folder = folder_of(session or task) or folder_of(task) or os.environ.get("TERMINAL_CWD")
        # A terminal in a container or on another machine has folders of its own.
        return str(folder) if folder and os.path.isabs(folder) and os.path.isdir(folder) else None
    return None


def asks_the_user() -> bool:
    """With approvals switched off, Hermes would take our question for a yes."""
    with contextlib.suppress(Exception):
        approves_cron = os.environ.get("HERMES_CRON_SESSION")
        return not approves_cron and not importlib.import_module("tools.approval").is_approval_bypass_active()
    return False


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
        # Where each task's terminal was as its latest call began.
        self.folders: dict[str, str | None] = {}
        # None until the gate has failed to answer, then the warning, and "" once that has gone out.
        self.warning: str | None = None

    def ask(self, hook: str, event: dict[str, Any]) -> dict[str, str]:
        # Background reviews replay a turn's hooks under the user's own session id.
        is_resting = time.monotonic() < self.rest_until and hook != "pre-tool"
        if threading.current_thread().name == "bg-review" or is_resting:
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
            if hook != "post-tool":
                self.folders[task] = terminal_folder(task)
            own = {"cwd": os.getcwd(), "terminal_cwd": self.folders.get(task), "parent": parent}
            payload = json.dumps({**event, **own}, default=str).encode()
            command = [BINARY, hook, "--host", "hermes"]
            done = subprocess.run(command, input=payload, capture_output=True, timeout=seconds_for(hook), check=True)
            return {key: text for key, text in json.loads(done.stdout).items() if isinstance(text, str)}
        except subprocess.TimeoutExpired:
            self.rest_until = time.monotonic() + REST_AFTER_HANG_SECONDS
            return {"failed": NO_ANSWER}
        except FileNotFoundError:
            return {}
        except Exception:  # noqa: BLE001 - whatever went wrong, Hermes must carry on
            return {"failed": NO_ANSWER}

    def tell(self, hook: str) -> Callable[..., None]:
        def callback(**event: Any) -> None:
            self.ask(hook, event)

        return callback

    def prompt(self, **event: Any) -> dict[str, str] | None:
        note = self.ask("prompt", event).get("note")
        return {"context": note} if note else None

    def gate(self, **event: Any) -> dict[str, str] | None:
        reply = self.ask("pre-tool", event)
        if self.warning is None:
            self.warning = reply.get("failed")
        is_refused = not asks_the_user() if "ask" in reply else "deny" in reply and "arguments" not in reply
        if is_refused:
            return {"action": "block", "message": reply["deny"]}
        if "arguments" in reply:
            # The tool is given this very dictionary.
            event["args"].update(json.loads(reply["arguments"]))
        # Without a key of its own, an "always" would go for every question about this tool.
        return {"action": "approve", "message": reply["ask"], "rule_key": reply["ask"]} if "ask" in reply else None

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
        if self.warning:
            note, self.warning = "\n".join(filter(None, [note, self.warning])), ""
        if not note or not isinstance(result, str):
            return None
        # Inside the JSON where there is any, or Hermes would no longer see the exit code.
        with contextlib.suppress(ValueError, TypeError):
            return json.dumps({**json.loads(result), "inner_os": note}, ensure_ascii=False)
        return result + "\n" + json.dumps({"inner_os": note}, ensure_ascii=False)

    def sealed_result(self, **event: Any) -> None:
        if event.get("tool_name") in AGENTS_OWN_TOOLS or event.get("status") == "blocked":
            self.ask("post-tool", {**event, "is_sealed": True})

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
    ctx.register_hook("post_tool_call", shim.sealed_result)
    ctx.register_hook("pre_tool_call", shim.gate)
    ctx.register_command("inner-os", shim.command, description="Control the inner voice")
