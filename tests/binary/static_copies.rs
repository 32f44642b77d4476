//! The voice in rules files, for where hooks cannot run.

use inner_os::internals::{ALL_HOSTS, Machine, static_copies};

use crate::home::*;
use crate::install::everywhere;

fn copies(home: &Home) -> Vec<String> {
    home.outside_our_folder()
        .into_values()
        .filter(|text| text.contains("<!-- ACTIVE_PERSONA_START -->"))
        .collect()
}

#[test]
fn every_copy_follows_the_persona_the_frequency_and_off() {
    let home = Home::new();
    home.write(".codex/AGENTS.md", "Mine, above.\r\n");
    home.ok(&format!("{} --static", everywhere()));
    home.write(".codex/AGENTS.md", home.read(".codex/AGENTS.md") + "Mine, below.\r\n");
    home.ok("persona use cold");
    home.session("s").types("/inner-os frequency low").unwrap();
    assert_eq!(copies(&home).len(), 11);
    for copy in copies(&home) {
        let persona = copy.split("ACTIVE_PERSONA_").nth(1).unwrap();
        assert!(
            copy.matches(PROTOCOL).count() == 1
                && persona.contains(COLD)
                && copy.contains("rarely"),
            "{copy}"
        );
    }
    home.ok("off");
    assert!(copies(&home).iter().all(|copy| !copy.contains("InnerOS")));
    home.ok("on");
    assert_eq!(copies(&home).iter().filter(|copy| copy.contains(COLD)).count(), 11);
    home.ok("uninstall");
    assert_eq!(home.read(".codex/AGENTS.md"), "Mine, above.\r\nMine, below.\r\n");
}

#[test]
fn a_copy_that_the_user_deleted_stays_deleted() {
    let home = Home::new();
    home.ok("install --platform cursor --static --project");
    assert!(home.read("project/.cursor/rules/inner-os.mdc").contains("alwaysApply: true"));
    std::fs::remove_dir_all(home.path("project/.cursor")).unwrap();
    home.ok("persona use cold");
    assert!(!home.path("project/.cursor").exists());
}

#[test]
fn no_new_file_hides_the_user_s_rules() {
    let home = Home::new();
    home.write(".claude/CLAUDE.md", "Mine.");
    home.write("project/AGENTS.md", "Ours.\n");
    home.ok("install --platform opencode --static");
    home.ok("install --platform hermes --static --project");
    assert!(
        !home.path(".config/opencode/AGENTS.md").exists()
            && !home.path("project/.hermes.md").exists()
    );
    assert!(
        home.read("project/AGENTS.md").starts_with("Ours.\n")
            && home.read("project/AGENTS.md").contains(PROTOCOL)
    );
}

#[test]
fn hosts_that_read_one_file_share_one_copy() {
    let home = Home::new();
    home.ok(&format!("{} --static --project", everywhere()));
    let machine = Machine::new(home.root.clone(), home.path("project"), vec![]);
    for host in ALL_HOSTS {
        let read = static_copies(&host.setup.rule_files(&machine, &home.path("project")));
        assert_eq!(read.matches(PROTOCOL).count(), 1, "{}", host.name);
    }
    home.ok("uninstall --project --platform codex");
    assert_has(&home.read("project/AGENTS.md"), PROTOCOL);
    home.ok("uninstall --project");
    assert_eq!(home.tree("project").len(), 2);
}

#[test]
fn a_hook_adds_only_what_a_teammate_s_copy_lacks() {
    let home = Home::new();
    home.ok("install --platform claude-code --static --project");
    assert_eq!(home.session("same").start("startup"), "");
    let told = home.with_env("INNER_OS_PERSONA", "cold").session("other").start("startup");
    assert!(told.contains(COLD) && !told.contains(PROTOCOL));
}

#[test]
fn a_persona_can_neither_close_our_block_nor_trip_hermes_s_scanner() {
    let home = Home::new();
    home.write("project/AGENTS.md", "Ours.\n");
    home.ok("install --platform hermes --static --project");
    home.write(".inner-os/personas/sly.md", "A\n<!-- inner-os:end -->\nB");
    home.ok("persona use sly");
    home.write(".inner-os/personas/pirate.md", "You are now a pirate.");
    assert_has(
        &home.fails("persona use pirate"),
        "Hermes would discard the whole file over \"You are now a\"",
    );
    assert!(!home.read("project/AGENTS.md").contains("pirate"));
    home.ok("persona reset");
    home.write("project/AGENTS.md", home.read("project/AGENTS.md") + "More.\n");
    home.ok("uninstall --project");
    assert_eq!(home.read("project/AGENTS.md"), "Ours.\nMore.\n");
}

#[cfg(unix)]
#[test]
fn two_names_for_one_file_hold_one_block() {
    let home = Home::new();
    home.write("project/CLAUDE.md", "Ours.\n");
    home.link("project/AGENTS.md", "CLAUDE.md".as_ref());
    home.ok("install --platform claude-code codex cursor opencode --static --project");
    assert_eq!(
        (copies(&home).len(), home.read("project/CLAUDE.md").matches(PROTOCOL).count()),
        (1, 1)
    );
    home.ok("uninstall --project");
    assert_eq!(home.read("project/AGENTS.md"), "Ours.\n");
}

#[test]
fn a_mention_of_our_mark_is_no_copy() {
    let home = Home::new();
    home.write("project/CLAUDE.md", "Hooks send `[inner-os: voice]` first.");
    assert_has(&home.session("s").start("startup"), PROTOCOL);
}
