//! What once held only on Unix. These run on every system.

use crate::home::*;

#[test]
fn a_silent_pipe_is_given_up_on() {
    let home = Home::new();
    for command in ["statusline", "stop"] {
        let mut child = home.program(BINARY).arg(command).spawn().unwrap();
        let _open = child.stdin.take();
        wait_until(|| child.try_wait().unwrap().is_some());
    }
}

#[test]
fn a_path_is_shown_with_one_kind_of_separator() {
    let home = Home::new();
    let other = if cfg!(windows) { '/' } else { '\\' };
    let report = home.json("install --platform claude-code opencode");
    let hosts = report["hosts"].as_array().unwrap().iter();
    let changes: Vec<_> = hosts.flat_map(|host| host["changes"].as_array().unwrap()).collect();
    assert!(changes.len() > 5);
    assert!(changes.iter().all(|change| !change["path"].as_str().unwrap().contains(other)));
}

#[test]
fn cursor_s_root_on_windows_loses_its_leading_slash() {
    let home = Home::new();
    let payload = json!({"conversation_id": "c", "workspace_roots": ["/c:/nowhere/shop"]});
    home.hook("cursor", "session-start", &payload);
    assert_eq!(home.column("session", "project"), ["c:/nowhere/shop"]);
}

#[cfg(windows)]
#[test]
fn a_project_is_one_however_its_path_is_cased() {
    let home = Home::new();
    let shouted = home.path("project").to_str().unwrap().to_uppercase();
    home.session("s").send("prompt", json!({"prompt": "go", "cwd": shouted}));
    assert_eq!(home.json("recap")["session"], "s");
}

#[test]
fn a_project_s_files_are_the_same_whoever_writes_them() {
    use inner_os::internals::{ALL_HOSTS, InstallTarget, Machine, Settings};
    let machine = Machine::new("/nowhere".into(), "/nowhere".into(), vec![]);
    for host in ALL_HOSTS {
        let [on_unix, on_windows] = [false, true].map(|windows| {
            let project = Some("/project".into());
            let target = InstallTarget::new(&machine, host, Settings::default(), project, "");
            host.setup.hooks(&InstallTarget { windows, ..target }).unwrap().steps
        });
        assert_eq!(on_unix, on_windows, "{}", host.name);
    }
}
