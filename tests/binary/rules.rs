//! Rules in their files and on the command line. `engine::rules` tests what they match.

use crate::home::*;

const CONFIG: &str = ".inner-os/config.toml";
const PROJECT: &str = "project/.inner-os.toml";
const NO_NPM: &str =
    "[[rule]]\ncommand = \"npm install\"\naction = \"deny\"\nsay = \"Use pnpm.\"\n";

fn decision(home: &Home, command: &str) -> Value {
    home.session("s").before(command)["hookSpecificOutput"]["permissionDecision"].take()
}

#[test]
fn adding_and_removing_a_rule_leaves_the_file_as_it_was() {
    for (file, flag) in [(CONFIG, ""), (PROJECT, " --project")] {
        for old in [
            "# Mine\npersona   =  'cold' # why\n\n[[rule]]\npath = 'a'\n# The end\n",
            "\u{feff}persona = 'cold'\r\n",
        ] {
            let home = Home::new();
            home.write(file, old);
            let say = r#"'Use "pnpm" \ $(id) # ok'"#;
            home.ok(&format!("rule add 'npm install' --action deny --say {say}{flag}"));
            assert!(home.read(file).starts_with(old));
            assert_eq!(decision(&home, "npm install"), "deny");
            let listed = home.json("rule list").as_array().unwrap().last().unwrap().clone();
            assert_eq!(listed["say"], say.trim_matches('\''));
            assert_has(&home.fails(&format!("rule add npm install{flag}")), "already");
            home.ok(&format!("rule remove {}{flag}", listed["number"]));
            assert_eq!(home.read(file), old);
        }
    }
}

#[test]
fn a_rule_is_removed_only_from_the_file_that_was_meant() {
    let home = Home::new();
    home.write(PROJECT, format!("{NO_NPM}\n# About a\n[[rule]]\npath = 'a'\n"));
    assert_has(&home.fails("rule remove 1"), "add --project");
    assert_has(&home.fails("rule remove 7"), "no rule is '7'");
    home.ok("rule remove --project npm install");
    assert_eq!(home.read(PROJECT), "\n# About a\n[[rule]]\npath = 'a'\n");
}

#[cfg(unix)]
#[test]
fn a_rule_is_not_added_through_a_link_out_of_the_project() {
    let home = Home::new();
    let outside = home.write("outside.toml", "");
    home.link(PROJECT, &outside);
    assert_has(&home.fails("rule add ls --project"), "outside the project");
}

#[test]
fn a_wrong_rule_is_named_with_its_line_and_the_others_apply() {
    for file in [CONFIG, PROJECT] {
        for (wrong, complaint) in [
            ("[[rule]]\ncommand = 'ls, cat'", "is several commands"),
            ("[[rule]]\ncomand = 'ls'", "did you mean 'command'"),
            (
                "[[rule]]\ncommand = ['ls', 1]",
                "line 2: this rule is ignored: command must be a text in quotes, or a list",
            ),
            ("[[rule]]\ncommand = 'ls'\npath = 'a'", "line 2: this rule is ignored: it has both"),
            ("[[rule]]\ncommand = 'ls:*'", "a command is plain words"),
            ("[[rule]]\ncommand = 'a && ls'", "is several commands"),
            ("[[rule]]\ncommand = ls\naction = 'deny'", "line 3: this rule is ignored"),
            ("[[rules]]\ncommand = 'ls'\naction = 'deny'", "line 2: a rule begins with [[rule]]"),
        ] {
            let home = Home::new();
            home.write(file, format!("# Rules\n{wrong}\n{NO_NPM}"));
            let notice =
                home.session("s").send("prompt", json!({"prompt": "go"}))["systemMessage"].take();
            assert_has(notice.as_str().unwrap(), complaint);
            assert_has(&flat(&home.fails("doctor")), complaint);
            assert_eq!(
                (decision(&home, "npm install"), decision(&home, "ls")),
                (json!("deny"), Value::Null)
            );
        }
    }
}

#[test]
fn a_switch_that_falls_into_the_last_rule_is_off_and_the_rule_holds() {
    let home = Home::new();
    home.write(CONFIG, format!("{NO_NPM}journal = false\n"));
    assert_eq!(decision(&home, "npm install"), "deny");
    assert!(!home.path(".inner-os/journal").exists());
    assert_has(&home.fails("rule remove 1"), "journal stands in that rule");
}

#[test]
fn the_user_can_turn_projects_rules_off_and_a_project_cannot_turn_them_on() {
    let home = Home::new();
    home.write(PROJECT, format!("project_rules = true\n{NO_NPM}"));
    assert_eq!(decision(&home, "npm install"), "deny");
    home.run("config set project_rules false");
    assert_eq!(decision(&home, "npm install"), Value::Null);
}

#[test]
fn rules_hold_in_a_scripted_run_and_each_hit_is_journaled() {
    let home = Home::new()
        .with_env("CLAUDE_CODE_SESSION_ID", "s")
        .with_env("CLAUDE_CODE_ENTRYPOINT", "sdk-cli");
    home.write(CONFIG, format!("{NO_NPM}[[rule]]\ncommand = 'pip'\nsay = 'Use uv.'"));
    assert_eq!(decision(&home, "TOKEN=hunter2 npm install"), "deny");
    assert_eq!(
        context(&home.session("s").before("pip list")),
        "[inner-os] The user has a rule for \"pip\". It says: \"Use uv.\""
    );
    assert_eq!(home.column("rule", "action"), ["deny", "remind"]);
    assert_has(&home.ok("journal"), "§ deny: npm install");
    assert!(!home.stored().contains("hunter2"));
}

#[test]
fn a_wrong_line_is_named_and_does_not_lift_its_rule() {
    for file in [CONFIG, PROJECT] {
        for (wrong, complaint) in [
            (
                "reason = \"Use pnpm.\"",
                "line 4: the rule holds, but this line is ignored: unknown key 'reason'",
            ),
            ("say = “Use pnpm.”", "line 4: the rule holds, but its curly quotes"),
            ("say = Use pnpm.", "line 4: the rule holds, but this line is ignored"),
            ("say = \"Use \"pnpm\".\"", "line 4: the rule holds"),
            ("say = \"\"\"Use\npnpm.", "line 4: the rule holds"),
            (
                "say = ['a']",
                "line 4: the rule holds, but this line is ignored: say must be one text",
            ),
            (
                "unless = 'tested'",
                "line 4: the rule holds, but this line is ignored: unless must be",
            ),
            ("Use pnpm, please", "line 4: the rule holds"),
            (
                "command = 'ls'\naction = 'remind'",
                "line 4: the rule holds, but command is given again",
            ),
            ("say = \"\"\"Use\npnpm.\"\"\"\n= 1", "line 6: the rule holds"),
        ] {
            let home = Home::new();
            home.write(
                file,
                format!("[[rule]]\ncommand = 'npm install'\naction = 'deny'\n{wrong}\n"),
            );
            let reply = home.session("s").before("npm install");
            assert_eq!(reply["hookSpecificOutput"]["permissionDecision"], "deny", "{wrong}");
            assert_has(reply["systemMessage"].as_str().unwrap(), complaint);
            assert_eq!(home.session("s").before("ls")["systemMessage"], Value::Null);
        }
    }
}

#[test]
fn rules_hold_however_their_file_was_saved() {
    let marked = format!("\u{feff}{}", NO_NPM.replace('\n', "\r\n"));
    let many = "[[rule]]\ncommand = 'other'\n".repeat(3000) + NO_NPM;
    for content in [
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        many.into_bytes(),
        format!("gate = true\n{NO_NPM}").into_bytes(),
    ] {
        let home = Home::new();
        home.write(CONFIG, &content);
        let reply = home.session("s").before("npm install");
        assert_eq!(reply["hookSpecificOutput"]["permissionDecision"], "deny");
        assert_eq!((&reply["systemMessage"], home.run("status").stderr), (&Value::Null, vec![]));
        home.write(CONFIG, "");
        home.write(PROJECT, &content);
        assert_eq!(decision(&home, "npm install"), "deny");
    }
}

#[test]
fn a_file_that_cannot_be_read_is_named_once_with_the_cure() {
    let unmarked: Vec<u8> = NO_NPM.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (content, complaint) in
        [(vec![b'#'; 5 << 20], "the limit is 4194304 bytes"), (unmarked, "save it as UTF-8")]
    {
        for file in [PROJECT, "project/web/.inner-os.toml"] {
            let home = Home::new();
            home.write(file, &content);
            let notice = || home.session("s").before("cd web && ls")["systemMessage"].take();
            let first = notice();
            assert_has(first.as_str().unwrap(), complaint);
            assert_has(first.as_str().unwrap(), "none of its rules holds");
            assert_eq!(notice(), Value::Null);
        }
    }
}

#[test]
fn test_says_which_rule_matches_and_why() {
    let home = Home::new();
    home.write(
        CONFIG,
        format!("{NO_NPM}[[rule]]\ncommand = 'git commit'\nunless = 'checked'\naction = 'ask'"),
    );
    home.write(PROJECT, "[[rule]]\npath = 'db/**'");
    assert_has(
        &home.ok("rule test sudo npm install -D a"),
        "`sudo npm install -D a` runs a command that begins with these words.",
    );
    assert_has(&home.ok("rule test --path db/a.sql"), "It changes db/a.sql.");
    assert_has(&home.ok("rule test 'echo npm install'"), "No rule matches.");
    assert_eq!(home.json("rule test 'git commit; rm db/a'")["action"], "ask");
    assert_eq!(home.json("rule test 'pytest && git commit'")["action"], Value::Null);
}

#[test]
fn the_chat_can_change_rules_and_the_model_s_tool_cannot() {
    let home = Home::new();
    let session = home.session("s");
    let added = session
        .types("/inner-os rule add --command \"npm install\" --action deny --project")
        .unwrap();
    assert_has(&added, "Added to");
    assert_has(
        &session.types("/inner-os rule test cd a && npm install").unwrap(),
        "deny `npm install`",
    );
    assert_has(
        &session.types("/inner-os rule add npm i --action block --say no").unwrap(),
        "invalid value 'block'",
    );

    let by_the_model = |arguments: &str| {
        let input = json!({"sessionID": "s", "tool": "inner-os", "arguments": arguments});
        home.hook("opencode", "command", &json!({"input": input}))["answer"].to_string()
    };
    assert_has(&by_the_model("rule list"), "npm install");
    let before = home.read(PROJECT);
    for arguments in
        ["rule remove 1 --project", "rule add ls --project", "config set project_rules false"]
    {
        assert_has(&by_the_model(arguments), "This tool only");
    }
    assert_eq!(home.read(PROJECT), before);
}

#[test]
fn a_slip_in_the_action_does_not_open_the_gate() {
    for (line, expected) in [
        ("action = deny", "deny"),
        ("action\u{a0}=\u{a0}'deny'", "deny"),
        ("action = 'block'", "ask"),
        ("acton = 'deny'", "ask"),
    ] {
        let home = Home::new();
        home.write(
            "project/.inner-os.toml",
            format!("[[rule]]\ncommand = 'npm install'\n{line}\n"),
        );
        let reply = home.session("s").before("npm install");
        assert_eq!(decision_in(&reply), expected, "{line}");
        assert_has(&reply.to_string(), "line 3: the rule holds");
    }
}

#[test]
fn settings_and_rules_in_utf_16_can_be_edited() {
    let utf16 = |text: &str| {
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()
    };
    for line in
        ["config set frequency high", "rule add ls", "install --platform codex --frequency high"]
    {
        let home = Home::new();
        home.write(".inner-os/config.toml", utf16("# Café\r\npersona = 'cold'\r\n"));
        home.ok(line);
        assert_has(&home.read(".inner-os/config.toml"), "# Café");
        assert_eq!(home.json("status")["persona"], "cold");
    }
}
