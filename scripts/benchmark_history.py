"""Made-up transcripts for the benchmark, with the mix of rows and about the bytes a step of real ones."""

from __future__ import annotations

import json
import sqlite3
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path

Row = dict[str, object]
SOURCE = '    let total = items.iter().map(|item| item.price("net")).sum::<u64>();\n'
TESTS = "tests/test_billing.py ........................ [ 50%]\n" * 20
ANSWER = "I changed how the total is rounded, so that `total()` no longer drops half a cent.\n" * 8
# One turn: each command with its output.
STEPS = [
    ("git status --short && git log --oneline | head -5", "M src/billing.py\n" * 8),
    ("rg -n 'def total|round' src tests", "src/billing.py:12: return round(total)\n" * 40),
    ("sed -n '1,120p' src/billing.py", SOURCE * 120),
    ("cat tests/test_billing.py", SOURCE * 80),
    ("sed -i 's/round(/round_half_up(/' src/billing.py", ""),
    ("pytest -q 2>&1 | tail -30", TESTS + "2 failed, 14 passed in 0.31s\n"),
    ("nl -ba src/money.py | sed -n '40,140p'", SOURCE * 100),
    ("sed -i 's/0.5/HALF/' src/money.py", ""),
    ("make test", TESTS + "16 passed in 0.29s\n"),
    ("git diff src", SOURCE * 40),
]
REASONING = "gAAAAABo1JlQJp4aa23MGH8SNNl3WJH0" * 100


def claude_code_turn(session: str, time: str) -> Iterator[Row]:
    def row(role: str, content: object, **more: object) -> Row:
        message = {"role": role, "content": content, "usage": {"input_tokens": 3, "output_tokens": 90}}
        common = {"isSidechain": False, "cwd": "/work/shop", "sessionId": session, "type": role}
        return {**common, "message": message, "uuid": str(uuid.uuid4()), "timestamp": time, **more}

    yield row("user", "Mend the rounding.")
    for command, output in STEPS:
        call = uuid.uuid4().hex
        yield row("assistant", [{"type": "thinking", "thinking": ANSWER, "signature": REASONING}])
        yield row("assistant", [{"type": "tool_use", "id": call, "name": "Bash", "input": {"command": command}}])
        result = {"tool_use_id": call, "type": "tool_result", "content": output}
        yield row("user", [result], toolUseResult={"stdout": output, "stderr": ""})
    yield row("assistant", [{"type": "text", "text": ANSWER}])


def codex_turn(session: str, time: str) -> Iterator[Row]:
    def row(kind: str, **payload: object) -> Row:
        return {"timestamp": time, "type": kind, "payload": payload}

    def item(**fields: object) -> Row:
        return row("event_msg", type="item_completed", item=fields)

    yield row("session_meta", id=session, cwd="/work/shop")
    yield item(type="UserMessage", content=[{"type": "text", "text": f"Mend the rounding. {uuid.uuid4()}"}])
    for command, output in STEPS:
        call = uuid.uuid4().hex
        yield row("response_item", type="reasoning", encrypted_content=REASONING)
        arguments = json.dumps({"cmd": command})
        yield row("response_item", type="function_call", name="exec_command", arguments=arguments, call_id=call)
        words = ["/bin/bash", "-lc", command]
        yield item(type="CommandExecution", id=call, command=words, aggregated_output=output, exit_code=0)
        yield row("response_item", type="function_call_output", call_id=call, output=f"Output:\n{output}")
    yield item(type="AgentMessage", content=[{"type": "Text", "text": f"{ANSWER}{uuid.uuid4()}"}])


def write_session(path: Path, turn: Callable[[str, str], Iterator[Row]], megabytes: int) -> Path:
    session = str(uuid.uuid4())
    with path.open("w") as file:
        while file.tell() < megabytes * 1_000_000:
            for row in turn(session, "2026-01-01T10:00:00.000Z"):
                file.write(json.dumps(row, separators=(",", ":")) + "\n")
    return path


def write_history(folder: Path, megabytes: int, each: int) -> list[str]:
    """Sessions of `each` megabytes, by turns from Claude Code and from Codex."""
    folder.mkdir()
    turns = [claude_code_turn, codex_turn]
    return [str(write_session(folder / f"{n}.jsonl", turns[n % 2], each)) for n in range(megabytes // each)]


OPENCODE_TABLES = """
    PRAGMA journal_mode = OFF;
    CREATE TABLE session (id TEXT PRIMARY KEY, parent_id, directory, time_created, time_updated, revert);
    CREATE TABLE message (id TEXT PRIMARY KEY, session_id TEXT, time_created, data);
    CREATE TABLE part (id TEXT PRIMARY KEY, message_id TEXT, data);
    CREATE TABLE session_message (session_id, type);
    CREATE TABLE event (data);
    CREATE INDEX messages_in_order ON message (session_id, time_created, id);
    CREATE INDEX parts_in_order ON part (message_id, id);
"""


def write_database(path: Path, megabytes: int) -> None:
    """Sessions of 200 steps. Like OpenCode, it keeps each output twice in its part, and the part again as an event."""
    turn: list[tuple[str, Row]] = [("user", {"type": "text", "text": "Mend the rounding."})]
    for command, output in STEPS:
        state = {"status": "completed", "input": {"command": command}, "output": output}
        call = {"type": "tool", "tool": "bash", "callID": "CALL"}
        turn.append(("assistant", call | {"state": state | {"metadata": {"exit": 0, "output": output}}}))
    rows = [(json.dumps({"role": role}), json.dumps(part)) for role, part in turn] * 20
    path.parent.mkdir(parents=True, exist_ok=True)
    database, sessions = sqlite3.connect(path), 0
    database.executescript(OPENCODE_TABLES)
    while path.stat().st_size < megabytes * 1_000_000:
        session, sessions = f"ses_{sessions:06}", sessions + 1
        database.execute("INSERT INTO session VALUES (?, NULL, '/work/shop', 0, 0, NULL)", [session])
        for number, (info, template) in enumerate(rows):
            key = f"{session}_{number:03}"
            part = template.replace("CALL", key, 1)
            database.execute("INSERT INTO message VALUES (?, ?, ?, ?)", [key, session, number, info])
            database.execute("INSERT INTO part VALUES (?, ?, ?)", [key, key, part])
            database.execute("INSERT INTO event VALUES (?)", [part])
    database.commit()
    database.close()
