//! Taking over from AI Inner OS.

use crate::home::*;

fn with_the_old_one() -> Home {
    let home = Home::new();
    let old =
        |host| format!("node {}/.inner-os/{host}/hooks/session-start.js", home.root.display());
    let block = "<!-- INNER_OS_START -->\nOLD\n<!-- ACTIVE_PERSONA_START -->\nOLD\n\
        <!-- ACTIVE_PERSONA_END -->\n<!-- INNER_OS_END -->\n";
    home.write(".inner-os/config.json", r#"{"frequency": "high"}"#);
    home.write(".inner-os/personas/_active.json", r#"{"persona": "mine"}"#);
    home.write(".inner-os/personas/custom/mine.md", "---\nname: mine\n---\n我自己的人设");
    home.write(".inner-os/personas/custom/README.md", "How to write one");
    home.write(".codex/AGENTS.md", format!("Mine.\n\n{block}"));
    home.write(
        ".codex/hooks.json",
        json!({"hooks": {"SessionStart": [{"hooks": [{"command": old("codex")}]}]}}).to_string(),
    );
    let stop = json!([{"command": old("cursor")}, {"command": "theirs"}]);
    home.write(".cursor/hooks.json", json!({"version": 1, "hooks": {"stop": stop}}).to_string());
    home.write(
        ".config/opencode/opencode.json",
        r#"{"instructions": ["a.md", "~/.config/opencode/inner-os-rules.md"]}"#,
    );
    home.write(
        ".claude/settings.json",
        r#"{"enabledPlugins": {"ai-inner-os@inner-os-plugins": true}}"#,
    );
    let files = [
        ".inner-os/personas/default.md",
        ".inner-os/personas/cold.md",
        ".inner-os/protocol/SKILL.md",
        ".inner-os/hooks/lib/constants.js",
        ".inner-os/codex/hooks/session-start.js",
        ".inner-os/state/s.json",
        ".config/opencode/plugins/inner-os.js",
        ".config/opencode/inner-os-rules.md",
        ".hermes/plugins/inner-os/__init__.py",
        ".hermes/skills/personality/inner-os/SKILL.md",
        ".openclaw/extensions/ai-inner-os/index.js",
        ".openclaw/skills/inner-os/SKILL.md",
    ];
    for name in files {
        home.write(name, format!("OLD {name}"));
    }
    home
}

#[test]
fn until_the_install_its_leftovers_confuse_nothing() {
    let home = with_the_old_one();
    let told = home.session("s").start("startup");
    assert!(told.contains(PROTOCOL) && told.contains("Free voice") && !told.contains("OLD"));
    assert!(!home.ok("persona list").contains("README"));
    assert_has(&home.fails("doctor"), "AI Inner OS is still registered");
}

#[test]
fn its_user_carries_on_with_one_protocol() {
    let home = with_the_old_one();
    let old: Vec<_> = home.tree("").into_values().filter(|text| text.contains("OLD")).collect();
    let before = home.tree("");
    home.ok("install --all --dry-run");
    assert_eq!(home.tree(""), before);

    assert_has(&home.ok("install --all"), "claude plugin uninstall ai-inner-os@inner-os-plugins");
    assert_eq!(
        home.json("status"),
        json!({"enabled": true, "persona": "mine", "frequency": "high", "language": "zh"})
    );
    assert_has(&home.session("s").start("startup"), "我自己的人设");
    let backups: Vec<_> = home.tree(".inner-os/backups").into_values().collect();
    assert!(old.iter().all(|text| backups.contains(text)));
    assert_has(&home.read(".claude/settings.json"), "false");

    home.ok("install --all");
    assert!(home.path(".hermes/plugins/inner-os/__init__.py").exists());
    home.ok("uninstall");
    for (name, text) in home.tree("").iter().filter(|(name, _)| !name.contains("backups")) {
        assert!(
            !text.contains("OLD") && !text.contains("node ") && !text.contains("inner-os-rules"),
            "{name}"
        );
    }
    assert_eq!(home.read(".codex/AGENTS.md"), "Mine.\n");
    assert_has(&home.read(".cursor/hooks.json"), "theirs");
}

#[test]
fn its_program_stays_while_another_host_still_runs_it() {
    let home = with_the_old_one();
    home.ok("install --platform cursor");
    assert!(home.path(".inner-os/codex/hooks/session-start.js").exists());
}

#[test]
fn a_skill_of_the_user_s_own_is_not_taken_for_a_leftover() {
    let home = Home::new();
    home.write(".openclaw/skills/inner-os/SKILL.md", "mine");
    home.ok("install");
    assert_eq!(home.read(".openclaw/skills/inner-os/SKILL.md"), "mine");
}

#[test]
fn an_inherited_persona_that_does_not_load_is_named_by_the_install() {
    let home = with_the_old_one();
    home.write(".inner-os/personas/custom/mine.md", "---\nname: mine\n");
    let said = home.ok("install --all");
    assert_has(&said, "The persona 'mine' does not load");
    assert_has(&said, "think aloud as 'default'");
}
