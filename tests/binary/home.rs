//! A scratch home, and the ways to run the binary in it.

use std::collections::BTreeMap;
use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

pub use serde_json::{Value, json};

pub const BINARY: &str = env!("CARGO_BIN_EXE_inner-os");
/// Windows takes far longer to start a program, so it plays fewer rounds of the random trials.
pub const FEWER_ROUNDS: u64 = if cfg!(windows) { 10 } else { 1 };
pub const EXIT_STATUS: &str = if cfg!(windows) { "exit code" } else { "exit status" };
pub const PROTOCOL: &str = "An aside is what a report leaves out";
pub const COLD: &str = "Clipped and exact";

pub fn hosts() -> Vec<&'static str> {
    inner_os::internals::ALL_HOSTS.iter().map(|host| host.name).collect()
}

pub struct Home {
    pub root: PathBuf,
    pub binary: PathBuf,
    env: BTreeMap<String, String>,
    _scratch: tempfile::TempDir,
}

pub fn repository() -> &'static Path {
    // Under Wine the path has no drive, and a scratch home is on another.
    static FOLDER: LazyLock<PathBuf> =
        LazyLock::new(|| std::path::absolute(env!("CARGO_MANIFEST_DIR")).unwrap());
    &FOLDER
}

/// `cargo test` builds it, as an example.
pub fn mini_sh() -> PathBuf {
    Path::new(BINARY).with_file_name("examples").join(format!("mini-sh{EXE_SUFFIX}"))
}

#[track_caller]
pub fn wait_until(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(20);
    while !holds() {
        assert!(Instant::now() < deadline, "it did not come to hold");
        std::thread::sleep(Duration::from_millis(50));
    }
}

pub fn fixture_path(host: &str, name: &str) -> PathBuf {
    repository().join("tests/fixtures/payloads").join(host).join(name)
}

pub fn fixture(host: &str, name: &str) -> Value {
    serde_json::from_slice(&fs::read(fixture_path(host, &format!("{name}.json"))).unwrap()).unwrap()
}

#[expect(clippy::needless_pass_by_value, reason = "callers build the changes in place")]
pub fn with(mut payload: Value, changes: Value) -> Value {
    for (key, value) in changes.as_object().unwrap() {
        payload[key] = value.clone();
    }
    payload
}

/// Other fields may hold anything.
#[track_caller]
#[expect(clippy::needless_pass_by_value, reason = "callers build the fields in place")]
pub fn assert_fields(value: &Value, expected: Value) {
    for (key, field) in expected.as_object().unwrap() {
        assert_eq!(value.get(key), Some(field), "{key}");
    }
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}

/// Wrapping undone, to look for a sentence.
pub fn flat(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    // Paths are expected with forward slashes, on any system.
    let plain = |text| if cfg!(windows) { flat(text).replace('\\', "/") } else { flat(text) };
    assert!(plain(text).contains(&plain(part)), "no {part:?} in:\n{text}");
}

pub fn unique() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Home {
    pub fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(scratch.path()).unwrap();
        fs::create_dir_all(root.join("project/.git")).unwrap();
        let mut env = BTreeMap::from([("HOME".into(), root.display().to_string())]);
        let own_bin = root.join("bin").display().to_string();
        if cfg!(windows) {
            let system = std::env::var("SystemRoot").unwrap();
            env.insert("Path".into(), format!("{own_bin};{system}\\system32"));
            env.insert("USERPROFILE".into(), root.display().to_string());
            env.insert("TEMP".into(), std::env::temp_dir().display().to_string());
            env.insert("PATHEXT".into(), ".EXE;.CMD".into());
            env.insert("SystemRoot".into(), system);
        } else {
            env.insert("PATH".into(), format!("{own_bin}:/usr/bin:/bin"));
        }
        Self { root, binary: BINARY.into(), env, _scratch: scratch }
    }

    pub fn with_env(mut self, name: &str, value: &str) -> Self {
        if name == "HOME" {
            self = self.with_env("USERPROFILE", value);
        }
        self.env.retain(|known, _| !known.eq_ignore_ascii_case(name));
        self.env.insert(name.into(), value.replace('~', self.root.to_str().unwrap()));
        self
    }

    /// Runs the binary through a link at this path.
    pub fn linked_at(mut self, name: &str) -> Self {
        self.binary = self.put_binary(name);
        self
    }

    pub fn put_binary(&self, name: &str) -> PathBuf {
        #[cfg(unix)]
        return self.link(name, Path::new(BINARY));
        #[cfg(windows)]
        return self.copy_program(Path::new(BINARY), name);
    }

    /// By another process: a handle of ours could be inherited by a parallel test's child, making
    /// the file busy. Windows has no such fault.
    pub fn copy_program(&self, program: &Path, name: &str) -> PathBuf {
        let copy = self.write(&format!("{name}{EXE_SUFFIX}"), "");
        fs::remove_file(&copy).unwrap();
        if cfg!(windows) {
            fs::copy(program, &copy).unwrap();
        } else {
            assert!(Command::new("cp").args([program, &copy]).status().unwrap().success());
        }
        copy
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name).components().collect()
    }

    /// Makes the files under this folder whose names begin so look years old.
    pub fn age(&self, folder: &str, start: &str) {
        let then = std::time::UNIX_EPOCH + Duration::from_hours(50 * 365 * 24);
        for entry in walkdir::WalkDir::new(self.path(folder)).into_iter().flatten() {
            if entry.path().is_file() && entry.file_name().to_string_lossy().starts_with(start) {
                let file = fs::File::options().write(true).open(entry.path()).unwrap();
                file.set_modified(then).unwrap();
            }
        }
    }

    pub fn copy_folder(&self, from: &Path, name: &str) {
        for entry in walkdir::WalkDir::new(from).into_iter().flatten() {
            let copy = self.path(name).join(entry.path().strip_prefix(from).unwrap());
            if entry.path().is_dir() {
                fs::create_dir_all(copy).unwrap();
            } else {
                fs::copy(entry.path(), copy).unwrap();
            }
        }
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    #[cfg(windows)]
    pub fn script(&self, name: &str, body: &str) {
        self.copy_program(&mini_sh(), name);
        self.write(&format!("{name}.script"), body);
    }

    #[cfg(unix)]
    pub fn script(&self, name: &str, body: &str) {
        // Written by another process: a handle of ours could be inherited by a parallel test's
        // child, making the file busy.
        let path = self.write(name, "").with_extension("new");
        let line = r#"printf '#!/bin/sh\n%s\n' "$0" > "$1" && chmod 700 "$1" && mv "$1" "$2""#;
        assert!(
            Command::new("sh")
                .args(["-c", line, body])
                .args([path, self.path(name)])
                .status()
                .unwrap()
                .success()
        );
    }

    /// Windows lets only some users make a link.
    #[cfg(unix)]
    pub fn link(&self, name: &str, target: &Path) -> PathBuf {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        let _ = fs::remove_file(self.path(name));
        std::os::unix::fs::symlink(target, self.path(name)).unwrap();
        self.path(name)
    }

    #[cfg(unix)]
    pub fn chmod(&self, name: &str, mode: u32) {
        use std::os::unix::fs::PermissionsExt;
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(mode)).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn replace(&self, name: &str, from: &str, to: &str) {
        assert!(self.read(name).contains(from), "no {from:?} in {name}");
        self.write(name, self.read(name).replacen(from, to, 1));
    }

    /// Every file and folder under `folder`, by its path from the home.
    pub fn tree(&self, folder: &str) -> BTreeMap<String, String> {
        let entries = walkdir::WalkDir::new(self.path(folder)).into_iter().flatten();
        let name = |path: &Path| {
            path.strip_prefix(&self.root).unwrap().display().to_string().replace('\\', "/")
        };
        let content = |entry: &walkdir::DirEntry| {
            if entry.file_type().is_file() {
                text(&fs::read(entry.path()).unwrap())
            } else {
                String::new()
            }
        };
        entries.map(|entry| (name(entry.path()), content(&entry))).collect()
    }

    pub fn outside_our_folder(&self) -> BTreeMap<String, String> {
        self.tree("").into_iter().filter(|(name, _)| !name.starts_with(".inner-os")).collect()
    }

    pub fn stored(&self) -> String {
        self.tree(".inner-os").into_values().collect()
    }

    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(self.path("project"));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn spawn(&self, args: &[&str], stdin: &[u8]) -> Child {
        feed(self.program(&self.binary).args(args), stdin)
    }

    #[cfg(unix)]
    pub fn shell(&self, line: &str, stdin: &str) -> Output {
        feed(self.program("sh").args(["-c", line]), stdin.as_bytes()).wait_with_output().unwrap()
    }

    pub fn run(&self, line: &str) -> Output {
        let words = shlex::split(line).unwrap();
        self.spawn(&words.iter().map(String::as_str).collect::<Vec<_>>(), b"")
            .wait_with_output()
            .unwrap()
    }

    /// Runs the binary from another folder. Returns all that it printed.
    pub fn run_in(&self, folder: &Path, line: &str) -> String {
        let output = feed(
            self.program(&self.binary).args(shlex::split(line).unwrap()).current_dir(folder),
            b"",
        );
        let output = output.wait_with_output().unwrap();
        assert!(matches!(output.status.code(), Some(0 | 1)), "{line}\n{}", text(&output.stderr));
        text(&output.stdout) + &text(&output.stderr)
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        let output = self.run(line);
        assert!(
            output.status.success(),
            "{line}\n{}{}",
            text(&output.stdout),
            text(&output.stderr)
        );
        text(&output.stdout)
    }

    #[track_caller]
    pub fn fails(&self, line: &str) -> String {
        let output = self.run(line);
        assert_eq!(output.status.code(), Some(1), "{line}\n{}", text(&output.stdout));
        text(&output.stdout) + &text(&output.stderr)
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{line} --json"))).unwrap()
    }

    pub fn journal(&self, filter: &str) -> Vec<Value> {
        self.ok(&format!("journal --json {filter}"))
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// One field of every record of a kind.
    pub fn column(&self, kind: &str, field: &str) -> Vec<String> {
        self.journal(&format!("--all --kind {kind}"))
            .iter()
            .map(|record| record[field].as_str().unwrap().into())
            .collect()
    }

    /// Also holds every hook to its promise: exit 0, a silent stderr, and JSON.
    #[track_caller]
    pub fn raw_hook(&self, args: &[&str], stdin: &[u8]) -> Value {
        let output = self.spawn(args, stdin).wait_with_output().unwrap();
        assert_eq!(
            (output.status.code(), text(&output.stderr).as_str()),
            (Some(0), ""),
            "{args:?}"
        );
        serde_json::from_str(text(&output.stdout).lines().last().unwrap()).unwrap()
    }

    #[track_caller]
    pub fn hook(&self, host: &str, hook: &str, payload: &Value) -> Value {
        self.raw_hook(&[hook, "--host", host], payload.to_string().as_bytes())
    }

    pub fn session(&self, id: &str) -> Session<'_> {
        Session { home: self, id: id.into() }
    }
}

pub fn feed(command: &mut Command, stdin: &[u8]) -> Child {
    let mut child = command.spawn().unwrap();
    let _ = child.stdin.take().unwrap().write_all(stdin);
    child
}

/// A Claude Code session. Most methods return what the model is told.
pub struct Session<'a> {
    pub home: &'a Home,
    id: String,
}

pub fn context(reply: &Value) -> String {
    reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().into()
}

impl Session<'_> {
    pub fn payload(&self, fields: Value) -> Value {
        let common = json!({
            "session_id": self.id,
            "cwd": self.home.path("project"),
            "tool_use_id": format!("call-{}", unique()),
        });
        with(common, fields)
    }

    pub fn send(&self, hook: &str, fields: Value) -> Value {
        self.home.hook("claude-code", hook, &self.payload(fields))
    }

    pub fn start(&self, source: &str) -> String {
        context(&self.send("session-start", json!({"source": source})))
    }

    pub fn prompt(&self, prompt: &str) -> String {
        context(&self.send("prompt", json!({"prompt": prompt})))
    }

    /// The answer, if the prompt was taken as a command.
    pub fn types(&self, prompt: &str) -> Option<String> {
        self.send("prompt", json!({"prompt": prompt}))["reason"].as_str().map(String::from)
    }

    pub fn before(&self, command: &str) -> Value {
        self.send("pre-tool", bash(command))
    }

    pub fn runs(&self, command: &str) -> String {
        context(
            &self.send(
                "post-tool",
                with(bash(command), json!({"tool_response": {"stdout": "fine"}})),
            ),
        )
    }

    pub fn fails(&self, command: &str) -> String {
        context(&self.send("post-tool-failure", failure(command)))
    }

    pub fn uses(&self, tool: &str, path: &str) -> String {
        context(&self.send(
            "post-tool",
            json!({"tool_name": tool, "tool_input": {"file_path": path, "offset": unique()}}),
        ))
    }

    pub fn says(&self, text: &str) -> Value {
        self.send("message", json!({"message_id": unique(), "index": 0, "delta": text}))
    }

    pub fn stop(&self) -> Value {
        self.send("stop", json!({}))
    }

    pub fn status(&self) -> Value {
        let id = shlex::try_quote(&self.id).unwrap();
        self.home.json(&format!("status --session {id}"))["session"].take()
    }
}

pub fn bash(command: &str) -> Value {
    json!({"tool_name": "Bash", "tool_input": {"command": command}})
}

pub fn failure(command: &str) -> Value {
    with(bash(command), json!({"error": "Exit code 3\nno such luck"}))
}

/// The verdict in a reply of Claude Code's or Codex's shape, or `""`.
pub fn decision_in(reply: &Value) -> &str {
    reply["hookSpecificOutput"]["permissionDecision"].as_str().unwrap_or_default()
}
