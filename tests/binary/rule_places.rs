//! Rules belong to the place that a call touches, wherever the session began.

use crate::home::*;

const RULES: &str = "[[rule]]\ncommand = 'npm install'\naction = 'deny'\n\
                     [[rule]]\npath = 'db/migrations/**'\naction = 'deny'\n";

fn guarded() -> Home {
    let home = Home::new();
    home.write("project/.inner-os.toml", RULES);
    home.write("project/web/.inner-os.toml", "checks = ['./go']");
    home.write("project/db/migrations/1.sql", "");
    home.write("other/.git/HEAD", "");
    home
}

/// In a new session that begins in this folder.
fn is_denied(home: &Home, folder: &str, call: Value) -> bool {
    let session = home.session(&format!("session-{}", unique()));
    decision_in(&session.send("pre-tool", with(call, json!({"cwd": home.path(folder)})))) == "deny"
}

fn write(home: &Home, path: &str) -> Value {
    json!({"tool_name": "Write", "tool_input": {"file_path": home.path(path), "content": "a"}})
}

#[test]
fn rules_are_gathered_from_the_call_s_folder_upwards() {
    let home = guarded();
    home.write("project/api/.inner-os.toml", "[[rule]]\npath = '/gen/**'\naction = 'deny'");
    for (folder, command, expected) in [
        ("project/web", "npm install", true),
        ("project/web", "rm ../db/migrations/1.sql", true),
        ("project/web", "rm db/migrations/1.sql", false),
        ("", "cd project/web && npm install", true),
        ("", "npm --prefix project install", true),
        ("", "rm -r project", true),
        ("other", "cd ~/project && npm install", true),
        ("other", "npm install", false),
        ("project", "cd ../other && npm install", false),
        ("project", "echo > api/gen/a", true),
        ("project", "echo > gen/a", false),
        ("project/web", "cd \"$(git rev-parse --show-toplevel)\" && echo > db/migrations/a", true),
        ("project/web", "echo > \"$CLAUDE_PROJECT_DIR/db/migrations/a\"", true),
        ("project/web", "(cd $ROOT); echo > db/migrations/a", false),
        ("", "for d in other project; do (cd $d && npm install); done", true),
        ("", "npm -C project install", true),
        ("", "npm install -w project", true),
    ] {
        assert_eq!(is_denied(&home, folder, bash(command)), expected, "{folder}: {command}");
    }
    assert!(is_denied(&home, "other", write(&home, "project/db/migrations/2.sql")));
    assert!(!is_denied(&home, "project", write(&home, "other/db/migrations/2.sql")));
    assert_has(&home.run_in(&home.path("project/web"), "rule list"), "~/project/.inner-os.toml:1");
    assert_has(&home.run_in(&home.path(""), "rule test 'cd project && npm install'"), "deny");
    home.ok("config set project_rules false");
    assert!(!is_denied(&home, "project/web", bash("npm install")));
}

#[test]
fn a_worktree_has_the_rules_of_its_repository_and_meets_each_once() {
    let home = guarded();
    for (name, worktree) in [("a", "beside"), ("b", "project/.claude/worktrees/b")] {
        let own = home.write(&format!("project/.git/worktrees/{name}/HEAD"), "").with_file_name("");
        home.write(&format!("{worktree}/.git"), format!("gitdir: {}\n", own.display()));
        assert!(is_denied(&home, worktree, bash("npm install")));
        assert!(is_denied(&home, "project", write(&home, &format!("{worktree}/db/migrations/2"))));
    }
    home.write("beside/.inner-os.toml", RULES);
    assert!(is_denied(&home, "beside", bash("npm install")));
    assert_eq!(home.column("rule", "action").len(), 5);
}

#[test]
fn the_user_s_rule_holds_in_every_repository() {
    let home = guarded();
    home.ok("rule add --path .env --action deny");
    home.ok("rule add --path 'secrets/**' --action deny");
    for path in ["other/.env", "other/api/.env", "other/secrets/a", "notes/.env"] {
        assert!(is_denied(&home, "project", write(&home, path)), "{path}");
    }
    assert!(!is_denied(&home, "project", write(&home, "other/src/secrets/a")));
}

#[test]
fn a_wildcard_or_a_folder_stands_for_the_files_that_are_there() {
    let home = guarded();
    home.ok("rule add --path '*.lock' --action deny");
    for file in ["web/yarn.lock", "build/a.o", "node_modules/a/yarn.lock", "deep/er/gen/a"] {
        home.write(&format!("project/{file}"), "");
    }
    home.write("project/deep/er/.inner-os.toml", "[[rule]]\npath = 'gen/'\naction = 'deny'");
    for (command, expected) in [
        ("rm web/*", true),
        ("rm -r web", true),
        ("rm -r deep", true),
        ("find . -name '*.sql' -delete", true),
        ("find . -name '*.o' -delete", false),
        ("rm -r build/* node_modules", false),
    ] {
        assert_eq!(is_denied(&home, "project", bash(command)), expected, "{command}");
    }
}

#[cfg(unix)]
#[test]
fn a_write_through_a_link_meets_the_rules_of_where_it_leads() {
    let home = guarded();
    home.link("project/one.sql", "db/migrations/1.sql".as_ref());
    home.link("project/new.sql", "db/migrations/new.sql".as_ref());
    home.link("other/m", &home.path("project/db/migrations"));
    home.link("other/web", &home.path("project/web"));
    for (folder, command, expected) in [
        ("project", "echo > one.sql", true),
        ("project", "echo > new.sql", true),
        ("project", "rm one.sql", false),
        ("other", "echo > m/sub/2.sql", true),
        ("other", "rm m/1.sql", true),
        ("other", "rm m", false),
        ("other", "cd web && npm install", true),
    ] {
        assert_eq!(is_denied(&home, folder, bash(command)), expected, "{command}");
    }
    assert!(is_denied(&home, "project", write(&home, "project/one.sql")));
}
