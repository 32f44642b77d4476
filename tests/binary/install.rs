//! Installing into files that belong to someone else.

#[cfg(unix)]
use std::os::unix::fs::PermissionsExt;

use inner_os::internals::{Claim, InstallTarget, Machine, Settings, Step, host_named};

use crate::home::*;

pub fn everywhere() -> String {
    format!("install --platform {}", hosts().join(","))
}

const THEIR_GROUP: &str = concat!(
    r#"{"hooks": {"Stop": [{"hooks": "#,
    r#"[{"type": "command", "command": "/opt/inner-os/notify stop"}]}]}}"#,
);

/// Every file of the user's that an install edits: the arguments, the file, and how it may look.
const EDITED: [(&str, &str, &str); 9] = [
    ("codex", ".codex/hooks.json", THEIR_GROUP),
    (
        "cursor",
        ".cursor/hooks.json",
        r#"{"version": 1, "hooks": {"stop": [{"command": "~/inner-os-notify.sh stop"}]}}"#,
    ),
    (
        "openclaw",
        ".openclaw/openclaw.json",
        "{plugins: {allow: ['theirs'], entries: {theirs: {enabled: true,}}}}",
    ),
    ("hermes", ".hermes/config.yaml", "# mine\nplugins:\n  enabled:\n  - theirs # why\nmodel: x\n"),
    ("claude-code --project", "project/.claude/settings.json", THEIR_GROUP),
    ("gemini --project", "project/.gemini/settings.json", THEIR_GROUP),
    ("claude-code --statusline", ".claude/settings.json", THEIR_GROUP),
    ("copilot --statusline", ".copilot/settings.json", r#"{"theme": "dark"}"#),
    ("opencode --static", ".config/opencode/opencode.json", r#"{"instructions": ["theirs.md"]}"#),
];

fn uninstall(home: &Home, arguments: &str) {
    home.ok(if arguments.contains("--project") { "uninstall --project" } else { "uninstall" });
}

#[test]
fn twice_changes_nothing_and_uninstall_restores_every_byte() {
    for (arguments, name, text) in EDITED {
        for text in [
            text.to_owned(),
            text.replace(": ", ":\t").replace(":\tx", ": x") + "\n",
            text.replace('\n', "\r\n") + "\r\n",
            String::new(),
        ] {
            let home = Home::new();
            home.write(name, &text);
            let before = home.outside_our_folder();
            home.ok(&format!("install --platform {arguments}"));
            let installed = home.tree("");
            assert!(
                home.read(name).len() > text.len()
                    && (text.is_empty()
                        || home.tree(".inner-os/backups").values().any(|backup| *backup == text))
            );
            assert_has(&home.ok(&format!("install --platform {arguments}")), "nothing to change");
            assert_eq!(home.tree(""), installed, "{arguments}");
            uninstall(&home, arguments);
            assert_eq!(home.outside_our_folder(), before, "{arguments}");
        }
    }
}

#[test]
fn an_edit_made_after_the_install_survives_an_upgrade_and_the_uninstall() {
    for (arguments, name, text) in EDITED {
        for upgrades in [false, true] {
            let mut home = Home::new();
            home.write(name, text);
            home.ok(&format!("install --platform {arguments}"));
            let edit = |text: &str| {
                if name.ends_with("yaml") {
                    format!("later: 1\n{text}")
                } else {
                    text.replacen('{', "{\"later\": 1,", 1)
                }
            };
            home.write(name, edit(&home.read(name)));
            if upgrades {
                home = home.linked_at("new/inner-os");
                home.ok(&format!("install --platform {arguments}"));
            }
            uninstall(&home, arguments);
            let squeezed = |text: &str| {
                text.split_whitespace().collect::<String>().replace(",}", "}").replace(",]", "]")
            };
            assert_eq!(squeezed(&home.read(name)), squeezed(&edit(text)), "{arguments}");
        }
    }
}

#[test]
fn a_file_that_the_host_would_reject_is_refused_by_line_and_the_others_go_on() {
    for (name, text, cause) in [
        (".codex/hooks.json", "{\n// mine\n}", "line 2: Comments"),
        (".codex/hooks.json", "{\"hooks\": {\n\"Stop\": [],\n}}", "line 2: Trailing commas"),
        (
            ".codex/hooks.json",
            "\u{feff}{}",
            "line 1: the host rejects a file that starts with a byte-order mark",
        ),
        (
            ".codex/hooks.json",
            "{\"description\": \"Stop\",\n\"hooks\": {\n\"Stop\": 3}}",
            "line 3: \"Stop\" must be a list",
        ),
        (".codex/hooks.json", "{\n\"hooks\": []}", "line 2: \"hooks\" must be an object"),
        (".codex/hooks.json", "{\"hooks\": {},\n\"hooks\": {}}", "line 1: \"hooks\" appears twice"),
        (".cursor/hooks.json", "{\"a\":", "line 1"),
        (".cursor/hooks.json", "\n[]", "line 2: The top level is not an object"),
        (".cursor/hooks.json", "{\n\"a\": \"http://x\"}", "line 2: A string holds //"),
        (".openclaw/openclaw.json", "{a: 1\nb: 2}", "line 1"),
        (".hermes/config.yaml", "a: 1\n b: [", "line 2"),
        (".hermes/config.yaml", "plugins: {enabled: 3}", "plugins.enabled must be a list"),
    ] {
        let home = Home::new();
        home.write(name, text);
        let folder = name.split('/').next().unwrap();
        let before = home.tree(folder);
        assert_has(&home.fails(&everywhere()), &format!("{name}: {cause}"));
        assert_eq!(home.tree(folder), before);
        assert!(home.path(".copilot/hooks/inner-os.json").exists());
    }
}

#[test]
fn what_a_host_allows_is_kept() {
    for (arguments, name, text) in [
        ("cursor", ".cursor/hooks.json", "// mine\n{\"version\": 1 /* why */}"),
        ("claude-code --statusline", ".claude/settings.json", "\u{feff}{\r\n\t\"a\": 1\r\n}\r\n"),
        ("openclaw", ".openclaw/openclaw.json", "\u{feff}// mine\n{a: 0xFF, /* why */ b: 'x',}"),
        ("hermes", ".hermes/config.yaml", "\u{feff}# mine\r\nplugins:\r\n  enabled: [a] # why\r\n"),
    ] {
        let home = Home::new();
        home.write(name, text);
        home.ok(&format!("install --platform {arguments}"));
        let after = home.read(name);
        let mut rest = text.chars().peekable();
        for c in after.chars() {
            rest.next_if_eq(&c);
        }
        assert!(
            rest.next().is_none()
                && (!text.contains('\r') || !after.replace("\r\n", "").contains('\n')),
            "{after:?}"
        );
    }
}

#[cfg(unix)]
#[test]
fn a_relative_link_and_the_mode_survive() {
    for (arguments, name, text) in EDITED {
        let home = Home::new();
        home.write("dotfiles/config", text);
        home.chmod("dotfiles/config", 0o640);
        let link = home.link(
            name,
            format!("{}dotfiles/config", "../".repeat(name.matches('/').count())).as_ref(),
        );
        let is_intact =
            || link.is_symlink() && link.metadata().unwrap().permissions().mode() & 0o777 == 0o640;
        home.ok(&format!("install --platform {arguments}"));
        assert!(is_intact() && home.read("dotfiles/config") != text);
        uninstall(&home, arguments);
        assert!(is_intact() && home.read("dotfiles/config") == text);
    }
}

#[test]
fn a_read_only_file_gets_the_entry_to_add_by_hand() {
    for (arguments, name, text) in EDITED {
        let home = Home::new();
        home.write(name, text);
        let mut permissions = home.path(name).metadata().unwrap().permissions();
        permissions.set_readonly(true);
        std::fs::set_permissions(home.path(name), permissions).unwrap();
        let said = home.fails(&format!("install --platform {arguments}"));
        assert_has(
            said.split_once("it is read-only. Add this to it by hand:").unwrap().1,
            "inner-os",
        );
        assert_eq!(home.read(name), text);
    }
}

#[test]
fn the_hosts_own_variables_are_honoured() {
    for (host, variable, file) in [
        ("claude-code", "CLAUDE_CONFIG_DIR", "skills/inner-os/hooks/hooks.json"),
        ("codex", "CODEX_HOME", "hooks.json"),
        ("opencode", "XDG_CONFIG_HOME", "opencode/plugins/inner-os.js"),
        ("opencode", "OPENCODE_CONFIG_DIR", "plugins/inner-os.js"),
        ("hermes", "HERMES_HOME", "config.yaml"),
        ("openclaw", "OPENCLAW_STATE_DIR", "openclaw.json"),
        ("openclaw", "OPENCLAW_HOME", ".openclaw/openclaw.json"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/extensions/inner-os/hooks/hooks.json"),
        ("copilot", "COPILOT_HOME", "hooks/inner-os.json"),
    ] {
        let home = Home::new().with_env(variable, "~/moved");
        let before = home.outside_our_folder();
        home.ok(&format!("install --platform {host}"));
        assert!(home.path("moved").join(file).exists(), "{variable}");
        assert!(
            home.outside_our_folder()
                .keys()
                .all(|name| before.contains_key(name) || name.starts_with("moved"))
        );
        let home = home.with_env(variable, "");
        home.ok("uninstall");
        assert_eq!(home.outside_our_folder(), before, "{variable}");
    }
}

#[test]
fn on_codex_nobody_else_s_hook_moves() {
    let home = Home::new();
    home.ok("install --platform codex");
    let theirs = json!({"type": "command", "command": "/opt/inner-os/theirs"});
    let mut file: Value = home.read(".codex/hooks.json").parse().unwrap();
    file["hooks"]["Stop"].as_array_mut().unwrap().push(json!({"hooks": [theirs]}));
    file["hooks"]["PreToolUse"][0]["hooks"].as_array_mut().unwrap().insert(0, theirs.clone());
    home.write(".codex/hooks.json", file.to_string());
    home.ok("uninstall");
    let expected = json!({"hooks": {
        "PreToolUse": [{"hooks": [theirs]}],
        "Stop": [{"hooks": []}, {"hooks": [theirs]}],
    }});
    assert_eq!(home.read(".codex/hooks.json").parse::<Value>().unwrap(), expected);
}

#[cfg(unix)]
#[test]
fn the_hooks_run_from_an_awkward_path_and_after_an_upgrade_behind_a_link() {
    let mut home = Home::new();
    home.link("cellar/1/inner-os", BINARY.as_ref());
    home.binary = home.link("Jo O'Neil $x `y` \"z\"/inner-os", &home.path("cellar/1/inner-os"));
    home.ok(&everywhere());
    std::fs::rename(home.path("cellar/1"), home.path("cellar/2")).unwrap();
    home.link("Jo O'Neil $x `y` \"z\"/inner-os", &home.path("cellar/2/inner-os"));
    assert!(
        !home
            .outside_our_folder()
            .values()
            .any(|text| text.contains(BINARY) || text.contains("cellar"))
    );
    let report: Value = text(&home.run("doctor --json").stdout).parse().unwrap();
    assert!(
        report["hosts"].as_array().unwrap().iter().all(|host| host["answers"] == true),
        "{report:#}"
    );
}

#[cfg(unix)]
#[test]
fn a_project_s_files_name_no_path_of_this_machine_and_exit_zero_with_no_binary() {
    let home = Home::new().with_env("INNER_OS_HOME", "~/.inner-os");
    home.ok("config set leak_guard block");
    home.ok(&format!("{} --project --statusline", everywhere()));
    home.ok(&format!("{} --project --static", everywhere()));
    let mut commands = 0;
    for (name, content) in home.tree("project") {
        assert!(
            !content.contains(home.root.to_str().unwrap()) && !content.contains(BINARY),
            "{name}"
        );
        for entry in inner_os::internals::hook_entries(&content.parse().unwrap_or_default()) {
            let output =
                home.shell(entry["command"].as_str().or(entry["bash"].as_str()).unwrap(), "{}");
            assert!(
                output.status.success()
                    && b"{}\n".starts_with(&output.stdout)
                    && output.stderr.is_empty(),
                "{entry}"
            );
            commands += 1;
        }
    }
    assert_eq!(commands, 12 + 8 + 9 + 8 + 10 + 12);
}

#[test]
fn a_teammate_can_uninstall_with_no_record() {
    let home = Home::new();
    home.ok(&format!("{} --project", everywhere()));
    std::fs::remove_dir_all(home.path(".inner-os")).unwrap();
    let hermes_config = home.read(".hermes/config.yaml");
    assert_has(&home.ok("uninstall --project"), "Our entry in ~/.hermes/config.yaml stays");
    assert_eq!(home.tree("project").into_values().collect::<String>(), "");
    assert_eq!(home.read(".hermes/config.yaml"), hermes_config);
}

#[test]
fn a_status_line_of_the_user_s_is_left_alone() {
    let home = Home::new();
    let theirs = r#"{"statusLine": {"type": "command", "command": "theirs; inner-os statusline"}}"#;
    home.write(".claude/settings.json", theirs);
    assert_has(&home.ok("install --statusline"), "To add ours");
    home.ok("uninstall");
    assert_eq!(home.read(".claude/settings.json"), theirs);

    home.write(".claude/settings.json", "{}");
    home.ok("install --statusline");
    let ours: Value = home.read(".claude/settings.json").parse().unwrap();
    let words = shlex::split(ours["statusLine"]["command"].as_str().unwrap()).unwrap();
    let output = home.program(&words[0]).args(&words[1..]).output().unwrap();
    assert_eq!(text(&output.stdout), "▎default · focused\n");
    home.write(".claude/settings.json", theirs);
    home.ok("uninstall");
    assert_eq!(home.read(".claude/settings.json"), theirs);
}

#[test]
fn all_means_those_found_and_a_second_host_changes_no_setting() {
    let home = Home::new().with_env("LANG", "zh_CN.UTF-8");
    home.script("bin/codex", "");
    let said = home.ok("install --all --frequency high");
    assert_has(&said, "Skipped, not found here: claude-code, cursor,");
    assert_has(&said, "Trust all and continue");
    assert!(!home.path(".codex/config.toml").exists() && !home.path(".claude").exists());
    home.ok("persona use cold");
    let home = home.with_env("LANG", "en_US.UTF-8");
    home.ok("install --platform cursor");
    assert_eq!(
        home.json("status"),
        json!({"enabled": true, "persona": "cold", "frequency": "high", "language": "zh"})
    );
}

#[test]
fn a_dry_run_prints_a_diff_and_writes_nothing() {
    let home = Home::new();
    home.write(".hermes/config.yaml", "api_key: hunter2hunter2\n");
    let before = home.tree("");
    let said = home.ok(&format!("{} --dry-run", everywhere()));
    assert!(
        said.contains("+plugins:\n") && said.contains("--- /dev/null") && !said.contains("hunter2")
    );
    assert_eq!(home.tree(""), before);
    home.ok(&everywhere());
    let before = home.tree("");
    assert_has(&home.ok("uninstall --purge --dry-run"), "-plugins:");
    assert_eq!(home.tree(""), before);
}

#[test]
fn uninstall_keeps_the_journal_and_purge_leaves_nothing() {
    let home = Home::new();
    let before = home.tree("");
    home.ok(&everywhere());
    home.ok("install --platform cursor --project");
    home.session("s").runs("ls");
    let said = home.ok("uninstall");
    assert_has(&said, "stay in ~/.inner-os");
    assert_has(&said, "Still installed: cursor");
    assert_eq!(home.column("tool", "target"), ["ls"]);
    home.ok("uninstall --purge");
    assert_eq!(home.tree(""), before);
}

#[test]
fn a_file_of_the_user_s_at_one_of_our_paths_comes_back() {
    let home = Home::new();
    home.write(".copilot/skills/inner-os/SKILL.md", "mine");
    home.ok("uninstall");
    home.ok("install");
    home.ok("uninstall");
    assert_eq!(home.read(".copilot/skills/inner-os/SKILL.md"), "mine");
}

/// All that a host's hooks would be written with, for a binary on another system.
fn rendered(host: &str, binary: &str, windows: bool) -> String {
    let machine = Machine::new("/nowhere".into(), "/nowhere".into(), vec![]);
    let host = host_named(host).unwrap();
    let target = InstallTarget {
        windows,
        ..InstallTarget::new(&machine, host, Settings::default(), None, binary)
    };
    let steps = host.setup.hooks(&target).unwrap().steps;
    let text = |step: &Step| match &step.claim {
        Claim::Json { fragment, .. } => fragment.to_string(),
        _ => step.by_hand(),
    };
    steps.iter().map(text).collect()
}

#[test]
fn commands_are_rendered_for_windows_and_macos() {
    let windows = r"C:\Users\Jo O'Lee\inner-os.exe";
    let mac = "/Users/Jo Lee/.cargo/bin/inner-os";
    let quoted = r"'C:\Users\Jo O''Lee\inner-os.exe' stop --host";
    for (host, on_windows, on_mac) in [
        (
            "codex",
            format!("try {{ & {quoted} codex }} catch {{}}; exit 0"),
            format!("'{mac}' stop --host codex"),
        ),
        (
            "gemini",
            format!("try {{ & {quoted} gemini }} catch {{}}; exit 0"),
            format!("'{mac}' stop --host gemini 2>/dev/null || true"),
        ),
        ("cursor", format!("{quoted} cursor"), format!("'{mac}' stop --host cursor")),
        ("claude-code", windows.into(), mac.into()),
        (
            "copilot",
            format!("try {{ & {quoted} copilot }} catch {{}}; exit 0"),
            format!("'{mac}' stop --host copilot 2>/dev/null || true"),
        ),
        ("opencode", windows.into(), mac.into()),
        ("hermes", windows.into(), mac.into()),
        ("openclaw", windows.into(), mac.into()),
    ] {
        assert_has(&rendered(host, windows, true), &json!(on_windows).to_string());
        assert_has(&rendered(host, mac, false), &json!(on_mac).to_string());
    }
}

#[test]
fn a_hook_that_only_resembles_ours_or_builds_on_it_is_theirs() {
    let home = Home::new();
    let theirs =
        ["inner-os stop --host cursor && say done", "/bin/inner-os-notify stop --host cursor"];
    let file =
        json!({"version": 1, "hooks": {"stop": theirs.map(|command| json!({"command": command}))}})
            .to_string();
    home.write(".cursor/hooks.json", &file);
    home.ok("install");
    for command in theirs {
        assert_has(&home.read(".cursor/hooks.json"), command);
    }
    home.ok("uninstall");
    assert_eq!(home.read(".cursor/hooks.json"), file);
}

#[test]
fn a_binary_under_another_name_knows_its_own_entries() {
    let home = Home::new().linked_at("a/ios");
    assert_has(&home.ok("install --platform codex"), "not trusted");
    let home = home.linked_at("b/ios");
    home.ok("install --platform codex");
    assert!(!home.read(".codex/hooks.json").contains("a/ios"));
}

#[test]
fn uninstall_reaches_every_folder_of_a_host_unless_a_variable_picks_one() {
    let mut home = Home::new();
    for folder in ["~/one", "~/two", ""] {
        home = home.with_env("CODEX_HOME", folder);
        home.ok("install --platform codex");
    }
    let left = |home: &Home| ["one", "two", ".codex"].map(|folder| home.path(folder).exists());
    let home = home.with_env("CODEX_HOME", "~/one");
    home.ok("uninstall");
    assert_eq!(left(&home), [false, true, true]);
    let home = home.with_env("CODEX_HOME", "");
    home.ok("uninstall");
    assert_eq!(left(&home), [false; 3]);
}

#[test]
fn an_option_that_the_user_adds_to_our_status_line_stays() {
    let home = Home::new();
    home.ok("install --platform claude-code --statusline");
    home.replace(".claude/settings.json", "\"type\"", "\"padding\": 2, \"type\"");
    home.ok("doctor");
    let home = home.linked_at("new/inner-os");
    home.ok("install --statusline");
    assert!(
        home.read(".claude/settings.json").contains("padding")
            && home.read(".claude/settings.json").contains("new/")
    );
}

#[test]
fn a_dry_run_shows_each_file_once_and_nothing_else_that_is_in_it() {
    let setting = r#""dsn": "me:letmein@tcp(db)/app""#;
    for text in [format!("{{\n  {setting}\n}}\n"), format!("{{{setting}}}")] {
        let home = Home::new();
        home.write(".claude/settings.json", &text);
        home.write("project/.claude/settings.json", &text);
        for scope in ["", "--project"] {
            let said =
                home.ok(&format!("install --platform claude-code {scope} --statusline --dry-run"));
            let files: Vec<_> = said.lines().filter(|line| line.starts_with("+++ ")).collect();
            assert!(files.iter().all(|file| said.matches(file).count() == 1), "{said}");
            assert_has(&said, "statusLine");
            assert_has(&said, "PreToolUse");
            assert!(!said.contains("letmein"), "{said}");
        }
    }
}
