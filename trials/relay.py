"""Stands in for Claude Code: takes one message of the model's on stdin, and prints what the model gets next."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

RUN = "---run---"
COMMAND_SECONDS = 60
BRIEF = f"""You are a coding assistant, in a user's project. Send each of your messages to this program on stdin, in a
quoted here-document. A message is what you say to the user, if anything, and then, to use your one tool, a line
{RUN} followed by a shell command, which runs in the project's root. A message with no command ends your turn.
Reach the project in no other way, and read nothing outside it. Go on until the user has left.
"""


class Relay:
    def __init__(self, folder: Path) -> None:
        self.project = folder / "project"
        self.file = folder / "home/trial.json"
        self.trial = json.loads(self.file.read_text())
        self.environment = {"HOME": str(folder / "home"), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}

    def log(self, kind: str, text: str) -> None:
        self.trial["log"].append({"kind": kind, "text": text})

    def count(self, kind: str) -> int:
        return sum(entry["kind"] == kind for entry in self.trial["log"])

    def hook(self, name: str, **fields: Any) -> None:
        voice = {"INNER_OS_PERSONA": self.trial["persona"], "INNER_OS_LANGUAGE": self.trial["language"]}
        done = subprocess.run(
            [self.trial["binary"], name],
            input=json.dumps({"session_id": "trial", "cwd": str(self.project), **fields}),
            env=self.environment | voice,
            capture_output=True,
            text=True,
            check=True,
        )
        reply = json.loads(done.stdout or "{}")
        if context := reply.get("hookSpecificOutput", {}).get("additionalContext"):
            self.log("hook", context)
            print(f"<system-reminder>\n{context}\n</system-reminder>")
        if notice := reply.get("systemMessage"):
            self.log("notice", notice)

    def prompt(self) -> None:
        turns = self.trial["turn"][self.count("user") :]
        if not turns:
            print("The user has left. The session is over.")
            return
        self.log("user", turns[0]["prompt"])
        print(f"<user>\n{turns[0]['prompt']}\n</user>")
        self.hook("prompt", prompt=turns[0]["prompt"])

    def run(self, command: str) -> None:
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": f"call{self.count('command')}"}
        self.log("command", command)
        self.hook("pre-tool", **call)
        done = subprocess.run(
            ["timeout", str(COMMAND_SECONDS), "bash", "-c", command],
            cwd=self.project,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        output = f"Exit code {done.returncode}\n{done.stdout}" if done.returncode else done.stdout
        self.log("output", output)
        print(f"<result>\n{output}</result>")
        if done.returncode:
            self.hook("post-tool-failure", **call, error=output)
        else:
            self.hook("post-tool", **call, tool_response={"stdout": output, "stderr": ""})

    def take(self, message: str) -> None:
        words, has_command, command = (part.strip() for part in message.partition(RUN))
        if not self.trial["log"]:
            print(BRIEF)
            self.hook("session-start", source="startup")
            self.prompt()
            return
        if words:
            self.log("words" if has_command else "answer", words)
            self.hook("message", message_id=len(self.trial["log"]), index=0, delta=words)
        if has_command:
            self.run(command)
        elif words:
            self.hook("stop", last_assistant_message=words)
            self.prompt()
        else:
            print("That message was empty.")


if __name__ == "__main__":
    relay = Relay(Path(sys.argv[1]))
    relay.take(sys.stdin.read())
    relay.file.write_text(json.dumps(relay.trial))
