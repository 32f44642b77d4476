//! The repository is itself a plugin, generated from the templates. `UPDATE=1 cargo test marketplace` rewrites it.

use inner_os::install::site::{ON_PATH, Site};
use inner_os::machine::Machine;

use crate::home::*;

#[test]
fn the_generated_files_have_not_drifted() {
    let machine = Machine::new("/nowhere".into(), "/nowhere".into(), vec![]);
    for host in inner_os::hosts::ALL {
        let site = Site { marketplace: true, ..Site::new(&machine, *host, Default::default(), None, ON_PATH) };
        for (name, template) in host.marketplace() {
            let path = repository().join(name);
            let wanted = site.file(path.clone(), template).unwrap().by_hand();
            if std::env::var_os("UPDATE").is_some() {
                std::fs::create_dir_all(path.parent().unwrap()).and_then(|()| std::fs::write(&path, &wanted)).unwrap();
            }
            assert_eq!(
                std::fs::read_to_string(&path).unwrap(),
                wanted,
                "{name} is stale: run UPDATE=1 cargo test marketplace"
            );
        }
    }
}

#[test]
fn without_the_binary_it_says_once_how_to_get_it() {
    let home = Home::new().with_env("CLAUDE_PLUGIN_DATA", "~/data");
    let launch = |hook| {
        let output = home.shell(&format!("sh {:?} {hook} --host codex", repository().join("hooks/launch.sh")), "{}");
        assert!(output.status.success() && output.stderr.is_empty());
        text(&output.stdout)
    };
    assert_has(&launch("session-start"), "cargo install");
    assert_eq!([launch("session-start"), launch("pre-tool")], ["", ""]);
    home.link(".cargo/bin/inner-os", BINARY.as_ref());
    assert_has(&launch("session-start"), PROTOCOL);
}
