//! Rules on new text, rules with lists, and rules for one session.

use crate::home::*;

const CONFIG: &str = ".inner-os/config.toml";
const NO_LOGS: &str =
    "[[rule]]\ntext = 'console\\.log'\npath = ['*.js', '*.ts']\naction = 'deny'\n";

fn with_logs_denied() -> Home {
    let home = Home::new();
    home.write("project/.inner-os.toml", NO_LOGS);
    home.write("project/old.js", "console.log(1);\nconsole.warn(2);\n");
    home
}

fn is_refused(home: &Home, tool: &str, input: &Value) -> bool {
    let reply = home.session("s").send("pre-tool", json!({"tool_name": tool, "tool_input": input}));
    decision_in(&reply) == "deny"
}

#[test]
fn text_matches_what_an_edit_adds_and_not_what_was_there() {
    let home = with_logs_denied();
    for (old, new, is_added) in [
        ("console.warn(2);", "console.warn(2);\nconsole.log(3);", true),
        ("warn", "log", true),
        ("console.log(1);", "console.log(11);", false),
        ("console.log(1);\n", "", false),
        ("console.log(1);\nconsole.warn(2);", "console.warn(2);\n  console.log(1);", false),
    ] {
        let input = json!({"file_path": "old.js", "old_string": old, "new_string": new});
        assert_eq!(is_refused(&home, "Edit", &input), is_added, "{new}");
    }
    for (path, content, is_added) in [
        ("src/new.ts", "console.log(1)", true),
        ("old.js", "// Moved.\r\nconsole.log(1);\r\n", false),
        ("old.js", "console.log(1);\nconsole.log(2);\n", true),
        ("notes.md", "console.log(1)", false),
    ] {
        let input = json!({"file_path": path, "content": content});
        assert_eq!(is_refused(&home, "Write", &input), is_added, "{path} {content}");
    }
}

#[test]
fn text_matches_what_a_patch_or_the_shell_adds() {
    let home = with_logs_denied();
    let patch = |line| format!("apply_patch <<E\n*** Update File: old.js\n@@\n{line}\nE");
    let diff = |line| format!("git apply <<E\n--- a/old.js\n+++ b/old.js\n@@ -1 +1 @@\n{line}\nE");
    for (command, is_added) in [
        (patch(" console.warn(2);\n+console.log(3);"), true),
        (patch(" console.log(1);\n+run();"), false),
        (diff("+console.log(3);"), true),
        (diff("-console.log(1);"), false),
        ("echo 'console.log(3)' >> old.js 2>errors.txt".into(), true),
        ("cat > a.js <<E\nconsole.log(3)\nE".into(), true),
        ("tee -a old.js <<E\nconsole.log(3)\nE".into(), true),
        ("sed -i 's/console.warn/console.log/' old.js".into(), true),
        ("sed -i '/console.log/d' old.js".into(), false),
        ("grep console.log old.js > found.js; rm old.js".into(), false),
    ] {
        assert_eq!(is_refused(&home, "Bash", &json!({"command": command})), is_added, "{command}");
    }
    assert!(!home.stored().contains("console.log(3)"));
}

#[test]
fn text_alone_holds_for_any_file_and_too_much_of_it_is_refused() {
    let home = Home::new();
    home.ok("rule add --text '(?i)^\\s*# todo' --action deny");
    let writes = |content: &str| {
        is_refused(&home, "Write", &json!({"file_path": "a/b", "content": content}))
    };
    assert!(writes("x\r\n  # TODO: y") && !writes("x # todo"));
    assert!(writes(&"x".repeat(17 << 20)));
    assert_has(&home.ok("rule test --text '# todo'"), "It adds such text");
    assert_has(&home.ok("rule test --path a --text done"), "No rule matches");
}

#[test]
fn a_wrong_text_or_list_is_named() {
    let home = Home::new();
    for (fields, cause) in [
        ("text = 'console.log('", "no regular expression"),
        ("text = 'a(?!b)'", "look-around"),
        ("text = 'a|'", "even where nothing is written"),
        ("text = \"\\bany\\b\"", "single quotes"),
        ("text = 'a'\ncommand = 'ls'", "goes with no command"),
        ("command = []", "or a list of them"),
        ("path = ['a', 1]", "or a list of them"),
    ] {
        home.write(CONFIG, format!("[[rule]]\n{fields}\n"));
        assert_has(&text(&home.run("rule list").stderr), cause);
    }
}

#[test]
fn any_entry_of_a_list_matches_and_is_the_one_named() {
    let home = Home::new();
    home.ok("rule add --command 'npm install' --command 'yarn add' --action deny");
    home.ok("rule add --path a.lock");
    assert_has(&home.read(CONFIG), "command = [\"npm install\", \"yarn add\"]");
    let listed = home.json("rule list");
    assert_eq!(listed[0]["command"], json!(["npm install", "yarn add"]));
    assert_eq!(listed[1]["path"], "a.lock");
    let session = home.session("s");
    assert_has(&session.before("yarn add x").to_string(), "a rule for \\\"yarn add\\\"");
    assert_eq!(decision_in(&session.before("yarn test")), "");
    home.ok("rule remove 'npm install, yarn add'");
}

#[test]
fn a_session_s_rule_binds_that_session_alone() {
    let home = Home::new();
    let [one, other] = ["cd12", "other"].map(|id| home.session(id));
    for session in [&one, &other] {
        session.start("startup");
    }
    home.ok("rule add --session cd --path migrations/ --action deny");
    assert_has(&one.types("/inner-os rule add --session cd web --action ask").unwrap(), "`cd web`");
    assert_has(&one.before("rm migrations/1.sql").to_string(), "a rule in this session");
    assert_eq!(decision_in(&one.before("cd web")), "ask");
    assert_eq!(decision_in(&other.before("cd web; rm migrations/1.sql")), "");
    for putting_back in
        ["git checkout -- migrations", "git checkout main migrations/1.sql", "git restore ."]
    {
        assert_eq!(decision_in(&one.before(putting_back)), "", "{putting_back}");
    }

    assert_eq!(home.json("rule list"), json!([]));
    assert_eq!(home.json("rule list --session cd12")[0]["origin"], "session");
    home.ok("forget --session cd12");
    assert_eq!(decision_in(&one.before("rm migrations/1.sql")), "deny");
    one.types("/inner-os rule remove 1").unwrap();
    assert_eq!(decision_in(&one.before("rm migrations/1.sql")), "");

    assert_has(&home.fails("rule add --path a --session"), "needs an id");
    assert_has(&home.fails("rule add ls --session nobody"), "nobody");
    assert_has(&home.fails("rule add ls --session other --project"), "not both");
}
