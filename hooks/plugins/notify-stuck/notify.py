"""Shows a desktop notification when the agent is going in circles."""

import getpass
import html
import json
import subprocess
import sys
from pathlib import Path


def notifier(title: str, text: str) -> list[str]:
    # The text goes in as an argument, never as part of a script.
    if sys.platform == "darwin":
        script = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"
        return ["osascript", "-e", script, "--", title, text]
    if sys.platform == "win32":
        return ["msg", getpass.getuser(), f"{title}: {text}"]
    return ["notify-send", "--app-name=inner-os", "--", title, html.escape(text, quote=False)]


def main() -> None:
    event = json.load(sys.stdin.buffer)
    if event["rule"] != "leak":
        title = f"{event['host']} is stuck in {Path(event['project']).name}"
        subprocess.run(notifier(title, event["text"]), check=True, stdout=subprocess.DEVNULL)


if __name__ == "__main__":
    main()
