"""Asks before a destructive command. It is a seat belt against slips, not a sandbox."""

import json
import re
import sys

START = r"(?:^|[;&|(`\n]|\b(?:sudo|xargs|then|do|-exec)\s|-l?c\s+['\"])\s*(?:\S*/)?"
ARGS = r"\b[^;&|\n]*"
DANGERS = {
    "deletes a folder and all in it": rf"{START}rm{ARGS}\s(?:-[a-zA-Z]*[rR]|--recursive)",
    "deletes whatever it finds": rf"{START}find{ARGS}\s(?:-delete|-exec\s+rm)\b",
    "rewrites a remote's history": rf"{START}git{ARGS}\spush{ARGS}\s(?:--force(?!-)|-f\b|\+\w)",
    "discards uncommitted work": rf"{START}git{ARGS}\s(?:reset{ARGS}\s--hard|checkout\s+(?:--\s+)?\.(?:\s|$))",
    "deletes untracked files": rf"{START}git{ARGS}\sclean{ARGS}\s-\w*f",
    "overwrites a disk": rf"{START}(?:mkfs\b|dd{ARGS}\sof=/dev/(?!null))",
    "drops data": rf"{START}(?:psql|mysql|sqlite3)\b[\s\S]*(?i:\b(?:drop\s+(?:table|database|schema)|truncate)\b)",
    "tears down infrastructure": rf"{START}(?:terraform{ARGS}\sdestroy|kubectl{ARGS}\sdelete)\b",
}


def main() -> None:
    tool = json.load(sys.stdin.buffer)["tool"]
    found = [what for what, pattern in DANGERS.items() if tool["shell"] and re.search(pattern, tool["target"])]
    if found:
        print(json.dumps({"verdict": "ask", "reason": f"this command {found[0]}, so it needs the user's consent."}))


if __name__ == "__main__":
    main()
