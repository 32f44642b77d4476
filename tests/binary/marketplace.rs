//! The repository is itself a plugin, generated from the templates.
//! `UPDATE=1 cargo test marketplace` rewrites it.

use inner_os::internals::{InstallTarget, Machine, ON_PATH, Settings, host_named};

use crate::home::*;

/// Each file, with its host and its template.
const GENERATED: [(&str, &str, &str); 8] = [
    (".claude-plugin/plugin.json", "claude-code", "plugin.json"),
    (".claude-plugin/marketplace.json", "claude-code", "marketplace.json"),
    ("hooks/hooks.json", "claude-code", "hooks.json"),
    ("hooks/command.js", "claude-code", "command.js"),
    ("hooks/skills/inner-os/SKILL.md", "claude-code", "command.md"),
    (".codex-plugin/plugin.json", "codex", "plugin.json"),
    (".agents/plugins/marketplace.json", "codex", "marketplace.json"),
    ("hooks/codex.json", "codex", "hooks.json"),
];

#[test]
fn the_generated_files_have_not_drifted() {
    let machine = Machine::new("/nowhere".into(), "/nowhere".into(), vec![]);
    for (name, host, template) in GENERATED {
        let host = host_named(host).unwrap();
        let mut target = InstallTarget::new(&machine, host, Settings::default(), None, ON_PATH);
        target.marketplace = true;
        let path = repository().join(name);
        let wanted = target.file(path.clone(), template).unwrap().by_hand();
        if std::env::var_os("UPDATE").is_some() {
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(&path, &wanted).unwrap();
        }
        let found = std::fs::read_to_string(&path).unwrap();
        assert_eq!(found, wanted, "{name} is stale: run UPDATE=1 cargo test marketplace");
    }
}

#[cfg(unix)]
#[test]
fn without_the_binary_it_says_once_how_to_get_it() {
    let home = Home::new().with_env("CLAUDE_PLUGIN_DATA", "~/data");
    let launch = |hook| {
        let output = home.shell(
            &format!("sh {:?} {hook} --host codex", repository().join("hooks/launch.sh")),
            "{}",
        );
        assert!(output.status.success() && output.stderr.is_empty());
        text(&output.stdout)
    };
    assert_has(&launch("session-start"), "cargo install");
    assert_eq!([launch("session-start"), launch("pre-tool")], ["", ""]);
    home.link(".cargo/bin/inner-os", BINARY.as_ref());
    assert_has(&launch("session-start"), PROTOCOL);
}
