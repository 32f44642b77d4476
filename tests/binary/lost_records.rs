//! When `installs.json` is lost, or no longer says where things are.

use crate::doctor::codes;
use crate::home::*;

#[test]
fn without_the_records_the_doctor_writes_nothing_in_the_repository_and_says_what_it_missed() {
    let home = Home::new();
    home.ok("install --platform cursor --project");
    home.ok("install --platform codex --static");
    home.replace("project/.cursor/hooks.json", "\"timeout\": 5", "\"timeout\": 9");
    std::fs::remove_file(home.path(".inner-os/installs.json")).unwrap();
    let before = home.tree("project");
    let said = home.fails("doctor --fix");
    assert_has(&said, "run `inner-os install --project --platform cursor`");
    assert_has(&said, "not in installs.json");
    assert_eq!(home.tree("project"), before);

    home.ok("persona use cold");
    assert_has(&home.read(".codex/AGENTS.md"), COLD);
}

#[test]
fn without_the_records_a_project_s_uninstall_leaves_the_user_s_own_install() {
    let home = Home::new();
    home.ok("install --platform hermes");
    home.ok("install --platform hermes --project");
    std::fs::remove_file(home.path(".inner-os/installs.json")).unwrap();
    let before = home.tree(".hermes");
    assert_has(&home.ok("uninstall --project"), "~/.hermes/config.yaml stays");
    assert_eq!(home.tree(".hermes"), before);
    assert_has(&home.ok("uninstall"), "others may be missing");
}

#[test]
fn a_project_that_was_moved_is_named_and_never_made_again() {
    let home = Home::new();
    home.write("old/.git/HEAD", "");
    home.run_in(&home.path("old"), "install --platform cursor --project");
    home.run_in(&home.path("old"), "install --platform cursor --project --static");
    std::fs::rename(home.path("old"), home.path("new")).unwrap();
    let before = home.outside_our_folder();
    home.ok("persona use cold");
    for line in ["doctor --fix", "uninstall", "uninstall --purge"] {
        assert_has(&home.run_in(&home.root, line), "The project ~/old is gone");
    }
    assert_eq!(home.outside_our_folder(), before);
    home.run_in(&home.path("new"), "uninstall --project");
    assert_eq!(home.tree("new").into_values().collect::<String>(), "");
}

#[test]
fn a_new_clone_at_a_recorded_path_is_not_written_in() {
    let home = Home::new();
    home.ok("install --platform cursor --project");
    std::fs::remove_dir_all(home.path("project/.cursor")).unwrap();
    home.fails("doctor --fix");
    assert!(!home.path("project/.cursor").exists());
}

/// An original home with installs in it and beside it, and a copy, which is the one in use.
fn copied_home(is_format_1: bool) -> Home {
    let home = Home::new().with_env("HOME", "~/original");
    home.write("original/.cursor/hooks.json", "{}");
    home.ok("install --platform cursor,claude-code");
    home.ok("install --platform codex --static");
    home.ok("install --platform copilot --project");
    if is_format_1 {
        let mut records: Value = home.read("original/.inner-os/installs.json").parse().unwrap();
        records.as_object_mut().unwrap().remove("origin").unwrap();
        home.write("original/.inner-os/installs.json", format!("{records:#}"));
    }
    home.copy_folder(&home.path("original"), "copy");
    home.with_env("HOME", "~/copy")
}

#[test]
fn a_copied_home_changes_only_itself() {
    for is_format_1 in [false, true] {
        let home = copied_home(is_format_1);
        let before = (home.tree("original"), home.tree("project"));
        assert_has(
            &home.run_in(&home.path("copy"), "uninstall --platform cursor"),
            "copied from: copilot in",
        );
        home.ok("persona use cold");
        assert_has(&home.read("copy/.codex/AGENTS.md"), COLD);
        assert_eq!(codes(&home), "no_binary");
        home.ok("uninstall --purge");
        assert_eq!(home.tree("copy").into_values().collect::<String>(), "{}");
        assert_eq!((home.tree("original"), home.tree("project")), before);
    }
}
