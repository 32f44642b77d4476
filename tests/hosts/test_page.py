"""The exported page, in headless Chromium."""

import json
import shutil
from pathlib import Path

from drivers import TOOLS, needs

HOSTILE = '</p><img src=http://127.0.0.1:9/x onerror="document.title=1"><script>document.title=2</script>{{ 7*7 }}'


def test_the_page_is_self_contained_filters_fits_a_phone_and_keeps_hostile_text_as_text(home):
    def hook(name, **payload):
        home.inner_os(name, stdin=json.dumps({"session_id": HOSTILE, "cwd": str(home.project)} | payload))

    hook("prompt", prompt="go")
    for _ in range(3):
        hook("post-tool-failure", tool_name="Bash", tool_input={"command": HOSTILE}, error="no")
    hook("post-tool", tool_name="Read", tool_input={"file_path": "x" * 200})
    hook("stop", last_assistant_message=f"▎InnerOS: {HOSTILE}\n▎InnerOS：我一直在改错的文件。")
    home.inner_os("export", "--output", "page.html")

    home.env["NODE_PATH"] = str(TOOLS / "playwright/node_modules")
    browser = shutil.which("chromium-browser") or shutil.which("chromium") or "chromium"
    needs("the test of the page", browser, "node")
    seen = json.loads(home.call(["node", Path(__file__).with_name("look.cjs"), browser, "page.html"]).stdout)
    assert seen["requests"] == 1 and seen["errors"] == [] and seen["title"].startswith("project")
    assert seen["thoughts"] == [HOSTILE, "我一直在改错的文件。"]
    assert seen["matching"] == ["我一直在改错的文件。"]
    assert seen["alarmMarks"] == 1 and seen["phoneWidth"] == 375
    assert seen["light"] != seen["dark"]
