"""Each real host, set up in a scratch home with a cleared environment and pointed at the scripted model."""

import json
import os
import re
import shutil
import subprocess
import uuid
from pathlib import Path

import pytest
from model import Model, Say, strings

REPOSITORY = Path(__file__).parents[2]
TOOLS = Path(os.environ["INNER_OS_TEST_TOOLS"])
BUILT = Path(os.environ["INNER_OS_TEST_BINARY"])
PROTOCOL = "An aside is what a report leaves out"
# Where the tools are, and nothing that leads to Rust.
FOLDERS = [TOOLS / "node/bin", TOOLS / "tmux/bin", "/usr/bin", "/bin"]
FOLDERS += [Path(found).parent for name in ("node", "tmux", "chromium") if (found := shutil.which(name))]
PATH = ":".join(dict.fromkeys(map(str, FOLDERS)))


def needs(part, *programs):
    """Skips the test if one is missing. scripts/test lists what was skipped, and fails for it in CI."""
    for program in programs:
        if not shutil.which(program, path=PATH):
            with open(os.environ.get("INNER_OS_LEFT_OUT", os.devnull), "a") as left_out:
                print(f"{part}: {Path(program).name} is missing", file=left_out)
            pytest.skip(f"{program} is missing")


class Home:
    """A scratch home with a project in it, and our binary under a path that needs quoting."""

    def __init__(self, root):
        self.home, self.project = root / "home", root / "home/project"
        self.binary = self.home / "Jo O'Neil $x/inner-os"
        self.binary.parent.mkdir(parents=True)
        self.binary.symlink_to(BUILT)
        self.env = {"HOME": str(self.home), "PATH": PATH, "LANG": "C.UTF-8"}
        self.env |= {"TERM": "xterm-256color", "PWD": str(self.project), "INNER_OS_HEADLESS": "speak"}
        self.project.mkdir()
        self.call(["git", "init", "--quiet"])

    def write(self, name, content):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return path

    def call(self, command, stdin="", check=True):
        options = {"env": self.env, "cwd": self.project, "capture_output": True, "text": True, "timeout": 300}
        done = subprocess.run(command, input=stdin, check=False, **options)
        assert not check or done.returncode == 0, f"{command} exited {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done

    def inner_os(self, *args, **options):
        return self.call([self.binary, *args], **options).stdout

    def journal(self, kind):
        return [json.loads(line) for line in self.inner_os("journal", "--all", "--json", "--kind", kind).splitlines()]

    def thoughts(self):
        return [record["text"] for record in self.journal("thought")]


class Host(Home):
    # Whether the voice is in a system prompt that is built anew for each request.
    rebuilds_voice = False
    # Whether a command's exit code reaches us only at the next hook.
    hears_late = False
    also_needs = ()

    def __init__(self, root, tool=None):
        """`tool` is the host's name in tests/tools.txt, if it is not the pinned version."""
        super().__init__(root)
        self.folder = TOOLS / (tool or self.name)
        needs(f"the tests on {self.folder.name}", self.program, *self.also_needs)
        self.model = Model()
        self.configure()

    @property
    def program(self):
        return self.folder / "node_modules/.bin" / self.command

    def install(self, *args):
        return self.inner_os("install", "--platform", self.name, *args)

    def put_on_path(self):
        (self.home / "bin").mkdir()
        (self.home / "bin" / self.command).symlink_to(self.program)
        self.env["PATH"] += f":{self.home}/bin"

    def add_marketplace(self):
        """From a copy of what a clone of the repository would give the host."""
        for name in [".claude-plugin", ".codex-plugin", ".agents", "hooks"]:
            shutil.copytree(REPOSITORY / name, self.home / "clone" / name)
        self.call([self.program, "plugin", "marketplace", "add", self.home / "clone"])

    def problems(self):
        report = json.loads(self.inner_os("doctor", "--json", check=False))
        return [problem["code"] for part in [*report["hosts"], report] for problem in part["problems"]]

    def turn(self, prompt, *script, resume=False):
        """Runs one turn to its end, and returns the text of each request that the model got."""
        self.model.script, first = list(script), len(self.model.steps)
        self.output = self.run(prompt, resume)
        return [strings(step) for step in self.model.steps[first:]]

    def runs(self, command, saying="", tokens=10):
        return Say(saying, [self.shell(command)], tokens)


class ClaudeCode(Host):
    name, command = "claude-code", "claude"
    manual_mode = "manual"

    def configure(self):
        key = "dummy-key-0123456789abcdefghij"
        self.env |= {"ANTHROPIC_BASE_URL": self.model.url, "ANTHROPIC_API_KEY": key, "DISABLE_AUTOUPDATER": "1"}
        for switch in ["NONESSENTIAL_TRAFFIC", "OFFICIAL_MARKETPLACE_AUTOINSTALL"]:
            self.env[f"CLAUDE_CODE_DISABLE_{switch}"] = "1"
        accepted = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": [key[-20:]], "rejected": []}}
        self.write(".claude.json", accepted | {"projects": {str(self.project): {"hasTrustDialogAccepted": True}}})
        allowed = "Bash,Read,Edit,Write,Agent"
        self.interactive = [self.program, "--permission-mode", self.manual_mode, "--allowedTools", allowed]

    def run(self, prompt, resume, *more):
        return self.call([*self.interactive, "-p", prompt, *["--continue"] * resume, *more])

    def add_marketplace_plugin(self):
        self.add_marketplace()
        self.call([self.program, "plugin", "install", "inner-os@inner-os"])

    def shell(self, command):
        return "Bash", {"command": command}

    def delegate(self, task):
        return "Agent", {
            "description": "x",
            "prompt": task,
            "subagent_type": "general-purpose",
            "run_in_background": False,
        }


class Codex(Host):
    name, command = "codex", "codex"
    calls_from_code = False

    def configure(self):
        self.env["SCRIPTED_KEY"] = "dummy"
        self.config = self.write(
            ".codex/config.toml",
            f"""model = "gpt-5.5"
            model_provider = "scripted"
            approval_policy = "never"
            sandbox_mode = "workspace-write"
            model_auto_compact_token_limit = 50000
            check_for_update_on_startup = false
            features = {{ apps = false, remote_plugin = false, daemon_auto_start = false, daemon_updates = false }}
            notice.model_migrations."gpt-5.5" = "gpt-6-sol"
            [projects."{self.project}"]
            trust_level = "trusted"
            [model_providers.scripted]
            name = "scripted"
            base_url = "{self.model.url}/v1"
            env_key = "SCRIPTED_KEY"
            wire_api = "responses"
            """,
        )
        self.interactive = [self.program]

    def install(self, *args):
        said = super().install(*args)
        self.trust()
        return said

    def add_marketplace_plugin(self):
        self.add_marketplace()
        self.call([self.program, "plugin", "add", "inner-os@inner-os"])
        self.trust()

    def listed_hooks(self):
        """As Codex itself sees them."""
        requests = [
            {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}},
            {"method": "initialized"},
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(self.project)]}},
        ]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([self.program, "app-server"], env=self.env, cwd=self.project, **pipes) as server:
            print(*map(json.dumps, requests), sep="\n", file=server.stdin, flush=True)
            listing = next(reply for reply in map(json.loads, server.stdout) if reply.get("id") == 2)["result"]["data"][
                0
            ]
        assert listing["warnings"] == []
        return listing["hooks"]

    def trust(self):
        """What the user does at "Hooks need review"."""
        new = [hook for hook in self.listed_hooks() if hook["trustStatus"] in ("untrusted", "modified")]
        text = self.config.read_text()
        for hook in new:
            text = re.sub(rf'\[hooks\.state\."{re.escape(hook["key"])}"]\n(trusted_.*\n)*', "", text)
        self.config.write_text(text)
        with self.config.open("a") as config:
            for hook in new:
                # A plugin's hook has a second hash, of the plugin's files.
                hashes = zip(["trusted_hash", "trusted_content_hash"], hook["currentHash"].split("/"))
                print(
                    f'[hooks.state."{hook["key"]}"]', *(f'{key} = "{it}"' for key, it in hashes), sep="\n", file=config
                )

    def run(self, prompt, resume):
        done = self.call([self.program, "exec", *["resume", "--last"] * resume, prompt])
        failed = [line for line in done.stderr.splitlines() if line.startswith("hook:") and "Failed" in line]
        assert not failed or not self.binary.exists(), done.stderr
        return done

    def shell(self, command):
        arguments = {"cmd": command, "login": False}
        if self.calls_from_code:
            return "exec", f"await tools.exec_command({json.dumps(arguments)})"
        return "exec_command", arguments

    def use_code_mode(self):
        """Most of its models call tools from JavaScript, and only those have subagents."""
        self.calls_from_code = True
        self.config.write_text(self.config.read_text().replace('model = "gpt-5.5"', 'model = "gpt-6-sol"'))

    def delegate(self, task):
        return "collaboration.spawn_agent", {"task_name": "x", "message": task, "fork_turns": "none"}


class OpenCode(Host):
    name, command, rebuilds_voice = "opencode", "opencode", True

    def configure(self):
        for switch in ["MODELS_FETCH", "AUTOUPDATE", "LSP_DOWNLOAD", "DEFAULT_PLUGINS"]:
            self.env[f"OPENCODE_DISABLE_{switch}"] = "1"
        self.env |= {"npm_config_offline": "true", "npm_config_registry": self.model.url}
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url}/v1", "apiKey": "dummy"},
            "models": {"scripted": {"tool_call": True, "limit": {"context": 100000, "output": 4000}}},
        }
        models = {"model": "scripted/scripted", "small_model": "scripted/scripted"}
        self.write(".config/opencode/opencode.json", models | {"provider": {"scripted": provider}})
        self.interactive = [self.program]

    def run(self, prompt, resume):
        return self.call(
            [self.program, "run", "--dangerously-skip-permissions", *["--continue"] * resume], stdin=prompt
        )

    def shell(self, command):
        return "bash", {"command": command, "description": "x"}

    def delegate(self, task):
        return "task", {"description": "x", "prompt": task, "subagent_type": "general"}


class Hermes(Host):
    name, command, program = "hermes", "hermes", TOOLS / "hermes/bin/hermes"

    def configure(self):
        self.write(
            ".hermes/config.yaml",
            f"""# The user's own comment.
model: {{provider: custom, default: scripted, base_url: "{self.model.url}/v1", api_key: dummy, context_length: 200000}}
agent: {{verify_on_stop: false}}
memory: {{nudge_interval: 0}}
skills: {{creation_nudge_interval: 0}}
security: {{tirith_enabled: false, allow_lazy_installs: false}}
model_catalog: {{enabled: false}}
lsp: {{enabled: false}}
""",
        )
        self.interactive = [self.program, "chat"]

    def run(self, prompt, resume):
        return self.call([self.program, "chat", "-q", prompt, *["--continue"] * resume])

    def shell(self, command):
        return "terminal", {"command": command}

    def delegate(self, task):
        return "delegate_task", {"goal": task}


class OpenClaw(Host):
    name, command, rebuilds_voice = "openclaw", "openclaw", True
    also_needs = (TOOLS / "node/bin/node",)

    def configure(self):
        self.env |= {"OPENCLAW_WORKSPACE_DIR": str(self.project), "OPENCLAW_NO_AUTO_UPDATE": "1"}
        self.env["NODE_COMPILE_CACHE"] = str(self.folder / "compile-cache")
        model = {"id": "scripted", "name": "scripted", "contextWindow": 200000, "maxTokens": 4096}
        provider = {
            "baseUrl": f"{self.model.url}/v1",
            "apiKey": "dummy",
            "api": "openai-completions",
            "models": [model],
        }
        self.settings = {
            "models": {"providers": {"local": provider}},
            "agents": {
                "defaults": {
                    "model": {"primary": "local/scripted"},
                    "skipBootstrap": True,
                    "compaction": {"mode": "default"},
                }
            },
            "update": {"checkOnStart": False},
            "telemetry": {"enabled": False},
            "discovery": {"mdns": {"mode": "off"}},
        }
        self.write(".openclaw/openclaw.json", self.settings)

    def run(self, prompt, resume):
        self.session = self.session if resume else str(uuid.uuid4())
        return self.call([self.program, "agent", "--local", "--session-id", self.session, "--message", prompt])

    def shell(self, command):
        return "exec", {"command": command}


class Gemini(Host):
    name, command = "gemini", "gemini"

    def configure(self):
        self.env |= {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": self.model.url}
        self.env |= {"GEMINI_CLI_NO_RELAUNCH": "true", "GEMINI_CLI_TRUST_WORKSPACE": "true"}
        quiet = {"privacy": {"usageStatisticsEnabled": False}, "general": {"enableAutoUpdate": False}}
        auth = {"security": {"auth": {"selectedType": "gemini-api-key"}}, "model": {"name": "gemini-2.5-pro"}}
        self.write(".gemini/settings.json", quiet | auth)
        self.interactive = [self.program, "--yolo"]

    def run(self, prompt, resume):
        return self.call([*self.interactive, *["--resume", "latest"] * resume, "--prompt", prompt])

    def shell(self, command):
        return "run_shell_command", {"command": command}

    def delegate(self, task):
        return "invoke_agent", {"agent_name": "generalist", "prompt": task}


class Copilot(Host):
    name, command = "copilot", "copilot"

    def configure(self):
        settings = {"OFFLINE": "true", "AUTO_UPDATE": "false", "MODEL": "scripted", "ALLOW_ALL": "true"}
        settings |= {
            "PROVIDER_TYPE": "openai",
            "PROVIDER_BASE_URL": f"{self.model.url}/v1",
            "PROVIDER_API_KEY": "dummy",
        }
        self.env |= {f"COPILOT_{name}": value for name, value in settings.items()}
        # It would unpack 235 MB into every home.
        (self.folder / "cache").mkdir(exist_ok=True)
        (self.home / ".cache").symlink_to(self.folder / "cache")
        self.interactive = [self.program, "--allow-all-tools"]

    def run(self, prompt, resume):
        return self.call([*self.interactive, "--no-color", "-p", prompt, *["--continue"] * resume])

    def shell(self, command):
        return "bash", {"command": command, "description": "x"}

    def delegate(self, task):
        return "task", {"agent_type": "general-purpose", "name": "x", "description": "x", "prompt": task}


class Pi(Host):
    name, command, rebuilds_voice = "pi", "pi", True
    also_needs = (TOOLS / "node/bin/node",)

    def configure(self):
        self.env |= {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"}
        provider = {"baseUrl": f"{self.model.url}/v1", "apiKey": "dummy", "api": "openai-completions"}
        provider["models"] = [{"id": "scripted", "contextWindow": 100_000}]
        self.write(".pi/agent/models.json", {"providers": {"scripted": provider}})
        settings = {"defaultProvider": "scripted", "defaultModel": "scripted", "defaultProjectTrust": "always"}
        self.write(".pi/agent/settings.json", settings | {"compaction": {"keepRecentTokens": 1}})
        self.interactive = [self.program]

    def run(self, prompt, resume):
        done = self.call([self.program, *["--continue"] * resume, "--print", prompt], check=False)
        # A turn that we halt ends with exit code 1.
        assert done.returncode == 0 or "operation was aborted" in done.stderr, done.stderr
        return done

    def shell(self, command):
        return "bash", {"command": command}


class Qwen(Host):
    name, command = "qwen", "qwen"
    also_needs = (TOOLS / "node/bin/node",)

    def configure(self):
        self.env |= {"OPENAI_BASE_URL": f"{self.model.url}/v1", "OPENAI_API_KEY": "dummy", "OPENAI_MODEL": "scripted"}
        self.env |= {"QWEN_CODE_NO_RELAUNCH": "true", "NODE_COMPILE_CACHE": str(self.folder / "compile-cache")}
        settings = {
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
            "security": {"auth": {"selectedType": "openai"}},
            "memory": {"enableManagedAutoMemory": False, "enableAutoSkill": False},
            "ui": {"enableFollowupSuggestions": False},
        }
        self.write(".qwen/settings.json", settings)
        # On a busy machine, it drops the output of a command that ends at once.
        linger = """case $BASH_EXECUTION_STRING in *--host*) ;; *) trap 'sleep 0.3' EXIT ;; esac"""
        self.env["BASH_ENV"] = str(self.write("linger.sh", linger))
        self.interactive = [self.program, "--yolo"]

    def run(self, prompt, resume):
        return self.call([*self.interactive, *["--continue"] * resume, "--prompt", prompt])

    def shell(self, command):
        return "run_shell_command", {"command": command}

    def delegate(self, task):
        return "agent", {
            "description": "x",
            "prompt": task,
            "subagent_type": "general-purpose",
            "run_in_background": False,
        }


class OlderClaudeCode(ClaudeCode):
    manual_mode = "default"


class OldestCodex(Codex):
    hears_late = True


# scripts/test reads its list of hosts from the lines of these tables.
HOSTS = {
    "claude-code": ClaudeCode,
    "codex": Codex,
    "opencode": OpenCode,
    "hermes": Hermes,
    "openclaw": OpenClaw,
    "gemini": Gemini,
    "copilot": Copilot,
    "pi": Pi,
    "qwen": Qwen,
}
OLDEST = {
    "oldest-claude-code": OlderClaudeCode,
    "oldest-codex": OldestCodex,
    "oldest-gemini": Gemini,
}
UNSUPPORTED = {
    "unsupported-claude-code": OlderClaudeCode,
}
ALL_VERSIONS = HOSTS | OLDEST | UNSUPPORTED


def all_but(*names):
    """For a test that is not about one host's quirk, so that a new host is in it from the start."""
    assert set(names) <= set(HOSTS), names
    return [name for name in HOSTS if name not in names]


def add_example_plugin(home, name):
    shutil.copytree(REPOSITORY / "hooks/plugins" / name, home.home / ".inner-os/plugins" / name)
