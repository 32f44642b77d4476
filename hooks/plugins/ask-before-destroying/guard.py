"""Asks before a destructive command. It is a seat belt against slips, not a sandbox."""

from __future__ import annotations

import json
import re
import sys
from pathlib import PurePath

DATABASE_CLIENTS = {"psql", "mysql", "sqlite3"}
DESTRUCTIVE_SQL = re.compile(r"\b(drop\s+(table|database|schema)|truncate)\b", re.IGNORECASE)


def has_flag(args: list[str], letters: str, long_name: str) -> bool:
    """Also in a group of short flags, such as -rf."""
    groups = [arg for arg in args if re.fullmatch(r"-[a-zA-Z]+", arg)]
    return long_name in args or any(letter in group for group in groups for letter in letters)


def danger_of_git(args: list[str]) -> str | None:
    while args and args[0].startswith("-"):
        args = args[2:] if args[0] in ("-C", "-c") else args[1:]
    verb, *rest = args or [""]
    if verb == "push" and (has_flag(rest, "f", "--force") or any(arg.startswith("+") for arg in rest)):
        return "rewrites a remote's history"
    only_unstages = has_flag(rest, "S", "--staged") and not has_flag(rest, "W", "--worktree")
    if (verb == "reset" and "--hard" in rest) or (
        verb in ("checkout", "restore") and "." in rest and not only_unstages
    ):
        return "discards uncommitted work"
    if verb == "clean" and has_flag(rest, "f", "--force") and not has_flag(rest, "n", "--dry-run"):
        return "deletes untracked files"
    return None


def danger_of(words: list[str], line: str) -> str | None:
    """`words` are one command of the line, behind its wrappers."""
    program, args = PurePath(words[0]).stem.lower(), words[1:]
    if program == "git":
        return danger_of_git(args)
    if program in ("rm", "remove-item") and has_flag(args, "rR" if program == "rm" else "R", "--recursive"):
        return "deletes a folder and all in it"
    if program == "find" and ("-delete" in args or ("-exec" in args and "rm" in args)):
        return "deletes whatever it finds"
    if program == "mkfs" or (program == "dd" and any(re.match(r"of=/dev/(?!null)", arg) for arg in args)):
        return "overwrites a disk"
    # The SQL may come through a pipe or a here-document.
    if program in DATABASE_CLIENTS and DESTRUCTIVE_SQL.search(line):
        return "drops data"
    if (program == "terraform" and "destroy" in args) or (program == "kubectl" and "delete" in args):
        return "tears down infrastructure"
    return None


def main() -> None:
    tool = json.load(sys.stdin.buffer)["tool"]
    for words in tool["commands"]:
        if danger := danger_of(words, tool["target"]):
            print(json.dumps({"verdict": "ask", "reason": f"this command {danger}, so it needs the user's consent."}))
            return


if __name__ == "__main__":
    main()
