//! Values as people type them, and folders as they have them.

#[cfg(target_os = "linux")]
use std::ffi::OsStr;
#[cfg(target_os = "linux")]
use std::os::unix::ffi::OsStrExt;

use crate::home::*;
use crate::reports::eventful;

#[test]
fn a_name_in_any_case_and_a_moment_in_any_usual_form_are_taken_as_meant() {
    let home = eventful();
    for filter in [
        "--since today",
        "--since '2 hours ago'",
        "--since '2021-12-01 10:00'",
        "--host 'Claude Code'",
        "--host Claude",
    ] {
        assert_eq!(home.journal(&format!("--kind Thought {filter}")).len(), 2, "{filter}");
    }
    home.ok("persona use Reviewer");
    home.ok("config set Leak-Guard OFF");
    home.ok("install --platform Codex --frequency HIGH");
    assert_has(&home.read(".inner-os/config.toml"), r#"persona = "reviewer" leak_guard = "off""#);
    assert!(home.path(".codex/hooks.json").exists());
    home.write(".inner-os/config.toml", "persona = 'Cold'");
    assert_has(&home.session("s").start("startup"), COLD);
}

#[test]
fn the_start_of_a_session_s_id_will_do_if_only_one_has_it() {
    let home = eventful();
    home.session("rouge").runs("ls");
    assert_eq!(home.json("recap --session anc")["session"], "ancient");
    assert_eq!(home.json("status --session ROUGH")["session"]["id"], "rough");
    assert_eq!(home.journal("--session anc").len(), 2);
    assert_eq!(home.json("off --session rouge")["session"], "rouge");
    for command in ["recap", "forget", "off", "stats"] {
        assert_has(&home.fails(&format!("{command} --session rou")), "2 sessions begin with 'rou'");
    }
    home.fails("forget --session ''");
    assert_eq!(home.json("forget --session an")["forgotten"], json!(["ancient"]));
}

#[test]
fn the_ending_of_the_output_chooses_the_format() {
    let home = eventful();
    for (name, start) in [
        ("page.htm", "<!doctype"),
        ("PAGE.HTML", "<!doctype"),
        ("a.ndjson", "{"),
        ("a.markdown", "# "),
    ] {
        home.ok(&format!("export -o {name}"));
        assert!(home.read(&format!("project/{name}")).starts_with(start), "{name}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_folder_whose_name_is_not_utf8_is_a_project_like_any_other() {
    let home = Home::new();
    let project = home.root.join(OsStr::from_bytes(b"caf\xe9"));
    std::fs::create_dir_all(project.join("src")).unwrap();
    std::fs::write(project.join(".inner-os.toml"), "persona = 'cold'").unwrap();
    home.run_in(&project, "memory add remember this");

    // As a host sends it.
    let cwd = json!({"cwd": project.join("src").to_string_lossy()});
    let told = context(&home.session("s").send("session-start", cwd.clone()));
    assert!(told.contains(COLD) && told.contains("remember this"), "{told}");
    assert_eq!(context(&home.session("s").send("post-tool", with(bash("ls"), cwd))), "");
    for (line, expected) in [
        ("recap --json", r#""steps": 1"#),
        ("status --json", r#""tool_calls": 1"#),
        ("memory list --json", "remember this"),
        ("install --project --platform cursor --json", "hooks.json"),
        ("doctor --json", r#""recorded": true"#),
        ("uninstall --project --json", "hooks.json"),
        ("forget --project --json", r#""forgotten": [ "s" ]"#),
    ] {
        assert_has(&home.run_in(&project, line), expected);
    }
    assert_eq!(project.read_dir().unwrap().count(), 2);
}

#[test]
#[cfg(target_os = "linux")]
fn our_folder_may_have_a_name_that_is_not_utf8() {
    let home = Home::new();
    let lines = [
        "persona new mine",
        "persona show mine",
        "plugin new mine",
        "plugin list",
        "frequency low",
        "uninstall --dry-run",
    ];
    for line in lines {
        let output = home
            .shell(&format!("INNER_OS_HOME=~/$(printf 'caf\\351') '{BINARY}' {line} --json"), "");
        assert!(
            serde_json::from_slice::<Value>(&output.stdout).is_ok(),
            "{line}: {}",
            text(&output.stderr)
        );
    }
    assert!(
        home.root.join(OsStr::from_bytes(b"caf\xe9/config.toml")).exists()
            && !home.path(".inner-os").exists()
    );
}

#[cfg(unix)]
#[test]
fn a_home_behind_a_link_is_not_taken_for_a_project() {
    let home = Home::new().with_env("HOME", "~/link");
    home.write("real/.git/HEAD", "");
    home.write("real/notes/file", "");
    home.link("link", &home.path("real"));
    assert_has(&home.run_in(&home.path("link/notes"), "memory list"), "Memory of ~/notes,");
    home.run_in(&home.path("link"), "install --platform cursor");
    assert_has(&home.run_in(&home.path("link"), "doctor"), "No problems found");
}

#[test]
fn a_lone_tilde_is_the_home() {
    let home = Home::new();
    let output = home.program(BINARY).env("INNER_OS_HOME", "~").args(["frequency", "low"]).output();
    assert!(output.unwrap().status.success());
    assert!(home.path("config.toml").exists() && !home.path("project/~").exists());
}
