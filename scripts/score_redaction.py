"""Passes the commands and texts of real agent turns through the hooks, and prints what redaction hid.

Usage: score_redaction.py BINARY FILE... Each file has a JSON object a line: either
{"type": "text", "text": ...} or {"type": "tool", "tool": "shell", "target": ..., "output": ...}.
"""

from __future__ import annotations

import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

MARK = "[redacted]"
MANIFEST = "command = ['sh', '-c', 'cat > heard']\nevents = ['prompt', 'pre-tool']\n"


def samples(path: Path) -> Iterator[tuple[str, str]]:
    for line in filter(None, path.read_text().split("\n")):
        step = json.loads(line)
        if step["type"] == "text":
            yield "text", step["text"]
        elif step["tool"] == "shell":
            yield "command", step["target"]
            yield "output", step["output"]


def redacted(binary: str, home: Path, kind: str, text: str) -> str:
    """As a plugin is given it."""
    call = {"tool_name": "Bash", "tool_input": {"command": text}}
    hook, payload = ("pre-tool", call) if kind == "command" else ("prompt", {"prompt": text})
    environment = {"HOME": str(home), "PATH": "/usr/bin:/bin"}
    subprocess.run([binary, hook], input=json.dumps(payload).encode(), env=environment, capture_output=True, check=True)
    heard = json.loads((home / ".inner-os/plugins/listen/heard").read_text())
    return str(heard["tool"]["target"] if kind == "command" else heard["text"])


def changed_lines(before: str, after: str) -> Iterator[str]:
    """For each mark, the original text from a little before it."""
    for mark in re.finditer(re.escape(MARK), after):
        lead = after[: mark.start()].split(MARK)[-1][-40:]
        start = before.find(lead)
        yield repr(before[start : start + len(lead) + 50])


def main() -> None:
    binary = str(Path(sys.argv[1]).resolve())
    seen: Counter[str] = Counter()
    changed: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        plugin = Path(scratch, ".inner-os/plugins/listen")
        plugin.mkdir(parents=True)
        (plugin / "plugin.toml").write_text(MANIFEST)
        for path in map(Path, sys.argv[2:]):
            for kind, text in samples(path):
                after = redacted(binary, Path(scratch), kind, text)
                seen[kind] += 1
                if after != text:
                    changed[kind] += 1
                    for line in changed_lines(text, after):
                        print(f"{path.name} {kind}: {line}")
    for kind, count in seen.items():
        print(f"{kind}s changed: {changed[kind]} of {count}")


if __name__ == "__main__":
    main()
