"""The packages in dist/, installed with no Rust on the PATH, and an upgrade from version 0.2."""

import hashlib
import json
import platform
import shutil
import sys
from pathlib import Path

import pytest
from drivers import PROTOCOL, REPOSITORY, TOOLS, all_but, needs
from model import Say
from test_receipt import CLAIM, HOLLOW, MAKEFILE, breaks_it

DIST = REPOSITORY / "dist"
UV = TOOLS / "uv/bin/uv"


def built(pattern):
    found = sorted(DIST.glob(pattern))
    assert found, f"dist/ has no {pattern}: run scripts/package"
    return found


def from_wheel(home):
    home.call([sys.executable, "-m", "venv", home.home / "venv"])
    home.call([home.home / "venv/bin/pip", "install", "--no-index", *built("*.whl")])
    return [home.home / "venv/bin/inner-os"]


def from_npm(home, *flags):
    needs("the npm packages", "npm")
    home.call(["npm", "install", "--global", "--offline", "--prefix", home.home / "npm", *flags, *built("*.tgz")])
    return [home.home / "npm/bin/inner-os"]


def from_npm_with_no_scripts(home):
    return from_npm(home, "--ignore-scripts")


def from_archive(home):
    home.call(["sh", DIST / "install.sh"])
    return [home.home / ".local/bin/inner-os"]


def by_npx(_home):
    needs("the npm packages", "npx")
    return ["npx", "--yes", "--offline", *(f"--package={path}" for path in built("*.tgz")), "inner-os"]


def by_uvx(_home):
    return [UV, "tool", "run", "--offline", "--python", sys.executable, "--from", *built("*.whl"), "inner-os"]


WAYS = [from_wheel, from_npm, from_npm_with_no_scripts, from_archive, by_npx, by_uvx]


def without_rust(home):
    home.binary.unlink()
    folders = home.env["PATH"].split(":")
    home.env["PATH"] = ":".join(it for it in folders if it == "/usr/bin" or not shutil.which("cargo", path=it))
    assert not shutil.which("inner-os", path=home.env["PATH"])


def empty_the_caches(home):
    for cache in (".npm/_npx", ".cache/uv"):
        shutil.rmtree(home.home / cache, ignore_errors=True)


def is_native(path):
    with open(path, "rb") as file:
        return file.read(2) != b"#!"


@pytest.mark.on("claude-code")
@pytest.mark.parametrize("way", WAYS)
def test_each_package_does_the_main_job(host, way):
    without_rust(host)
    host.call([*way(host), "install", "--platform", host.name])
    empty_the_caches(host)
    hooks = json.loads((host.home / ".claude/skills/inner-os/hooks/hooks.json").read_text())["hooks"]
    [host.binary] = {group[0]["hooks"][0]["command"] for group in hooks.values()}
    assert is_native(host.binary) and host.binary.startswith(str(host.home))

    host.write("project/Makefile", MAKEFILE)
    requests = host.turn("work", host.runs("true", "▎InnerOS: A thought."), *breaks_it(host), HOLLOW)
    assert requests[-1].count(PROTOCOL) == 1 and '"make test" failed' in requests[-1]
    assert host.thoughts() == ["A thought."] and CLAIM in " ".join(host.inner_os("recap").split())
    assert host.problems() == []


@pytest.mark.parametrize("way", WAYS)
def test_the_marketplace_plugin_finds_the_binary_itself_however_it_came(home, way):
    without_rust(home)
    command = way(home)
    if way in (by_npx, by_uvx):
        home.call([*command, "install", "--platform", "cursor"])
        empty_the_caches(home)
    # Without Node, a launcher could not answer.
    home.env["PATH"] = f"{home.home}/venv/bin:{home.home}/npm/bin"
    payload = json.dumps({"session_id": "s", "source": "startup"})
    assert PROTOCOL in home.call(["/bin/sh", REPOSITORY / "hooks/launch.sh", "session-start"], stdin=payload).stdout


def test_npm_s_launcher_passes_on_the_exit_code_and_a_project_s_install_warns_of_it(home):
    [launcher] = from_npm_with_no_scripts(home)
    home.env["PATH"] += f":{launcher.parent}"
    assert home.call([launcher, "no-such-command"], check=False).returncode == 1
    assert "is a launcher" in home.call([launcher, "install", "--project", "--platform", "codex"]).stdout
    shutil.rmtree(home.home / "npm")
    assert is_native(*from_npm(home))


def test_the_binary_for_linux_is_static(home):
    [binary] = from_archive(home)
    if platform.system() == "Linux":
        said = home.call(["ldd", binary], check=False)
        assert "not a dynamic executable" in said.stdout + said.stderr
    assert home.call([binary, "--version"]).stdout == home.inner_os("--version")


def test_the_installer_refuses_a_damaged_archive(home):
    copy = shutil.copytree(DIST, home.home / "download")
    [archive] = copy.glob("*.tar.gz")
    archive.write_bytes(archive.read_bytes()[:-1])
    home.env["INNER_OS_DOWNLOAD_URL"] = copy.as_uri()
    done = home.call(["sh"], stdin=(DIST / "install.sh").read_text(), check=False)
    assert "is damaged" in done.stderr and not (home.home / ".local").exists()


def powershell(home, *arguments, **options):
    folder = TOOLS / "powershell"
    needs("the tests in PowerShell", folder / "bin/pwsh")
    home.env |= {"DOTNET_ROOT": str(folder / "lib/dotnet"), "POWERSHELL_TELEMETRY_OPTOUT": "1"}
    return home.call([folder / "bin/pwsh", "-NoProfile", *arguments], **options)


def test_the_powershell_installer_installs_and_replaces(home):
    version = home.inner_os("--version").split()[-1]
    name = f"inner-os-x86_64-pc-windows-msvc-v{version}"
    download = home.write("down load/install.ps1", (DIST / "install.ps1").read_text()).parent
    for program in ("first", "second"):
        home.write(f"{name}/inner-os.exe", program)
        archive = shutil.make_archive(download / name, "zip", home.home, name)
        home.write(f"{archive}.sha256", f"{hashlib.sha256(Path(archive).read_bytes()).hexdigest()}  {name}.zip")
        powershell(home, "-File", download / "install.ps1")
        assert [path.read_text() for path in (home.home / ".local/bin").iterdir()] == [program]
    home.write(f"{archive}.sha256", "0 x")
    assert "is damaged" in powershell(home, "-File", download / "install.ps1", check=False).stderr


@pytest.mark.parametrize(
    ("name", "file", "event"),
    [
        ("claude-code", ".claude/settings.json", "SessionStart"),
        ("gemini", ".gemini/settings.json", "BeforeAgent"),
        ("cursor", ".cursor/hooks.json", "sessionStart"),
        ("codex", ".codex/hooks.json", "SessionStart"),
        ("copilot", ".github/hooks/inner-os.json", "sessionStart"),
    ],
)
def test_a_project_s_hooks_run_in_a_teammate_s_powershell_with_the_binary_or_without(home, name, file, event):
    home.inner_os("install", "--project", "--platform", name)
    [entry] = json.loads((home.project / file).read_text())["hooks"][event]
    entry = entry.get("hooks", [entry])[0]
    line = entry.get("commandWindows") or entry.get("powershell") or entry["command"]
    payload = (REPOSITORY / "adapters" / name / "sample.json").read_text()
    without = powershell(home, "-Command", line, stdin=payload)
    assert (without.stdout.strip("{}\n"), without.stderr) == ("", "")
    home.env["PATH"] += f":{home.binary.parent}"
    assert PROTOCOL in powershell(home, "-Command", line, stdin=payload).stdout


@pytest.mark.on(*all_but("pi", "qwen"))
def test_the_hooks_of_version_0_2_work_until_one_install_brings_them_up_to_date(host):
    old = REPOSITORY / "tests/fixtures/installed-by-0.2"
    (host.home / "bin").mkdir()
    host.binary = host.binary.rename(host.home / "bin/inner-os")
    for path in old.rglob("*"):
        # The driver has written these two, with the scripted model's address.
        if path.is_file() and path.name not in ("config.yaml", "openclaw.json"):
            host.write(path.relative_to(old), path.read_text().replace("/home/user", str(host.home)))
    if host.name == "codex":
        host.trust()
    elif host.name == "hermes":
        with (host.home / ".hermes/config.yaml").open("a") as config:
            config.write("plugins: {enabled: [inner-os]}\n")
    elif host.name == "openclaw":
        host.write(".openclaw/openclaw.json", host.settings | json.loads((old / ".openclaw/openclaw.json").read_text()))

    def works():
        _, request = host.turn("hello", host.runs("exit 3"), Say("Done."))
        return request.count(PROTOCOL) == 1 and '"exit 3" failed' in request

    assert works() and {"outdated", "no_gate"} & set(host.problems())
    said = " ".join(host.inner_os("install").split())
    if host.name == "codex":
        assert "trust" in said and "modified" in host.problems()
        host.trust()
    assert works() and "outdated" not in host.problems()
