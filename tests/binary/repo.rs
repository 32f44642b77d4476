//! A real Git repository in a scratch home, and an agent that works in it.

use std::time::Duration;

use crate::home::*;

pub const PASSED: &str = "7 passed in 0.10s";
pub const FAILED: &str =
    "FAILED tests/test_a.py::test_tax - assert 1 == 2\n1 failed, 6 passed in 0.1s";

/// On the branch `fix`, which has no commit of its own yet. A rule guards `git commit`.
pub fn repo() -> Home {
    repo_with("")
}

pub fn repo_with(flags: &str) -> Home {
    let home = Home::new().with_env("GIT_CONFIG_NOSYSTEM", "1");
    home.write(".gitconfig", "[user]\nname = a\nemail = a@example.com\n");
    for name in ["a.py", "b.py", "tests/test_a.py", "README.md"] {
        home.write(&format!("project/{name}"), format!("# {name}\n"));
    }
    home.sh(&format!(
        "git init -qb main {flags} && git add . && git commit -qm a && git switch -qc fix"
    ));
    home.ok("rule add --command 'git commit' --action deny --unless checked");
    home
}

/// A file's time comes from a clock that lags by some milliseconds.
pub fn pause() {
    std::thread::sleep(Duration::from_millis(15));
}

impl Home {
    /// As the person does it, unseen by any hook.
    #[track_caller]
    pub fn sh(&self, line: &str) -> String {
        pause();
        let output = self.shell(&line.replace("inner-os", BINARY), "");
        assert!(
            output.status.success(),
            "{line}\n{}{}",
            text(&output.stdout),
            text(&output.stderr)
        );
        pause();
        text(&output.stdout)
    }

    pub fn agent(&self, id: &str) -> Session<'_> {
        let session = self.session(id);
        session.prompt("work");
        session
    }

    /// The person runs a stand-in for the tests.
    pub fn person_tests(&self, output: &str) {
        let code = i32::from(output.contains("failed"));
        self.script("bin/pytest", &format!("echo '{output}'; exit {code}"));
        assert_eq!(self.run("run -- pytest -q").status.code(), Some(code));
    }

    /// Returns what it printed.
    #[track_caller]
    pub fn checked(&self, flags: &str, code: i32) -> String {
        let output = self.run(&format!("checked {flags}"));
        assert_eq!(
            output.status.code(),
            Some(code),
            "{}{}",
            text(&output.stdout),
            text(&output.stderr)
        );
        text(&output.stdout)
    }
}

impl Session<'_> {
    pub fn writes(&self, path: &str, content: &str) {
        self.home.write(&format!("project/{path}"), content);
        pause();
        self.uses("Edit", path);
    }

    pub fn edits(&self, path: &str) {
        self.writes(path, &format!("x = {}\n", unique()));
    }

    /// `effect` is what really happens during the call.
    pub fn calls(&self, command: &str, effect: &str, output: &str) {
        let call = with(bash(command), json!({"tool_use_id": format!("own-{}", unique())}));
        self.send("pre-tool", call.clone());
        if !effect.is_empty() {
            self.home.sh(effect);
        }
        if output.contains("failed") {
            let error = format!("Exit code 1\n{output}");
            self.send("post-tool-failure", with(call, json!({"error": error})));
        } else {
            self.send("post-tool", with(call, json!({"tool_response": {"stdout": output}})));
        }
    }

    pub fn does(&self, command: &str) {
        self.calls(command, command, "");
    }

    pub fn tests(&self, output: &str) {
        self.calls("pytest -q", "", output);
    }

    /// Ends the turn.
    pub fn ending(&self) -> String {
        self.stop();
        self.status()["ending"].as_str().unwrap().into()
    }

    /// Why the gate refuses this line, or `""`.
    pub fn refusal_of(&self, line: &str) -> String {
        let reply = self.before(line);
        reply["hookSpecificOutput"]["permissionDecisionReason"].as_str().unwrap_or_default().into()
    }

    pub fn refusal(&self) -> String {
        self.refusal_of("git commit -am x")
    }
}
