//! A cloned repository runs nothing, and makes us read or write no path.

use crate::home::*;

#[test]
fn the_doctor_runs_nothing_that_a_clone_names() {
    for (file, event, hook) in [
        (".codex/hooks.json", "SessionStart", "session-start --host codex"),
        (".codex/hooks.json", "SessionStart", "session-start"),
        (".claude/settings.json", "SessionStart", "session-start --host claude-code"),
        (".gemini/settings.json", "BeforeAgent", "prompt --host gemini"),
    ] {
        let home = Home::new();
        home.put_binary("bin/inner-os");
        home.script("project/tools/inner-os", &format!("touch {:?}", home.path("ran")));
        let command = format!("{} {hook}", home.path("project/tools/inner-os").display());
        let entry = json!({"type": "command", "command": command});
        home.write(
            &format!("project/{file}"),
            json!({"hooks": {event: [{"hooks": [entry]}]}}).to_string(),
        );
        let before = home.tree("project");
        assert_has(&home.fails("doctor"), "inner-os install --project --platform");
        home.fails("doctor --fix");
        assert!(!home.path("ran").exists() && home.tree("project") == before, "{file}");
    }
}

#[test]
fn a_clone_s_programs_are_not_run_even_if_the_path_leads_into_it() {
    for path in [".:/usr/bin:/bin", ":/usr/bin:/bin", "~/project:/usr/bin:/bin"] {
        let home = Home::new().with_env("PATH", path);
        for program in ["codex", "inner-os"] {
            home.script(&format!("project/{program}"), &format!("touch {:?}", home.path("ran")));
        }
        home.ok("install --platform codex --project");
        assert_has(&home.fails("doctor"), "put it on your PATH");
        assert!(!home.path("ran").exists(), "{path}");
    }
}

#[cfg(unix)]
#[test]
fn a_clone_s_link_does_not_lead_an_install_to_another_file() {
    for (link, target, arguments) in [
        ("AGENTS.md", ".bashrc", "codex --static"),
        (".github/hooks/inner-os.json", "notes.json", "copilot"),
        (".codex/hooks.json", "not-there-yet", "codex"),
        (".claude", "dotfiles", "claude-code"),
        (".claude/skills", "dotfiles", "claude-code"),
        (".opencode", "not-there-yet", "opencode"),
    ] {
        let home = Home::new();
        home.write(".bashrc", "mine");
        home.write("notes.json", "{}");
        home.write("dotfiles/notes.md", "mine");
        home.link(&format!("project/{link}"), &home.path(target));
        let before = home.outside_our_folder();
        assert_has(
            &home.fails(&format!("install --project --platform {arguments}")),
            "a link out of the project",
        );
        assert_eq!(home.outside_our_folder(), before);
    }
}

#[cfg(unix)]
#[test]
fn a_clone_s_link_does_not_lead_an_uninstall_to_the_user_s_own_hooks() {
    let home = Home::new();
    home.ok("install --platform codex");
    home.link("project/.codex/hooks.json", &home.path(".codex/hooks.json"));
    let before = home.outside_our_folder();
    home.ok("uninstall --project");
    assert_eq!(home.outside_our_folder(), before);
}

#[cfg(unix)]
#[test]
fn a_project_s_settings_are_not_read_through_a_link_out_of_it() {
    let home = Home::new();
    home.link(
        "project/.inner-os.toml",
        &home.write("private.toml", "persona = 'cold'\nprivate_name = 1"),
    );
    let said = home.run_in(&home.path("project"), "status");
    assert_has(&said, "a link to a file outside the project");
    assert!(!said.contains("private_name") && !said.contains("cold"));
}
