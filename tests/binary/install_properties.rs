//! For generated configs in any layout: install is idempotent, other entries keep their text and
//! their position, and uninstall restores the bytes, or after an edit the meaning.

use fastrand::Rng;
use inner_os::internals::Dialect;

use crate::home::*;

const ROUNDS: u64 = 40 / FEWER_ROUNDS;

struct Writer {
    random: Rng,
    dialect: Dialect,
    /// The user's own entries and comments, as written.
    pieces: Vec<String>,
}

impl Writer {
    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.random.usize(..options.len())]
    }

    fn gap(&mut self) -> String {
        let space = self.pick(&["", "", " ", "\n", "\n  ", "\n\t", "\n\n    "]);
        if self.dialect == Dialect::Positional || self.random.u8(..6) > 0 {
            return space.into();
        }
        let (open, close) = self.pick(&[("/*", "*/"), ("//", "\n")]);
        self.pieces.push(format!("{open} note {}", self.pieces.len()));
        format!("{space}{} {close}", self.pieces.last().unwrap())
    }

    fn list(&mut self, [open, close]: [char; 2], mut items: Vec<String>) -> String {
        self.random.shuffle(&mut items);
        let last_comma =
            if self.dialect == Dialect::Json5 && !items.is_empty() && self.random.bool() {
                ","
            } else {
                ""
            };
        let items: Vec<_> = items.iter().map(|item| self.gap() + item).collect();
        format!("{open}{}{last_comma}{}{close}", items.join(","), self.gap())
    }

    fn object(&mut self, fields: Vec<(&str, String)>) -> String {
        let mut field = |(key, value): (&str, String)| {
            let quote =
                if self.dialect == Dialect::Json5 { self.pick(&["", "'", "\""]) } else { "\"" };
            format!("{quote}{key}{quote}{}{value}", self.pick(&[":", ": ", " : "]))
        };
        let fields = fields.into_iter().map(&mut field).collect();
        self.list(['{', '}'], fields)
    }

    fn theirs(&mut self, wrap: impl Fn(String) -> String) -> String {
        let text = self.pick(&["a\\u00e9", "测试", "x\\\\y", "inner-os", "{\\\"}"]);
        self.pieces.push(wrap(format!("\"{text} {}\"", self.pieces.len())));
        self.pieces.last().unwrap().clone()
    }

    fn some<T>(&mut self, items: Vec<T>) -> Vec<T> {
        items.into_iter().filter(|_| self.random.u8(..4) > 0).collect()
    }

    fn entries(&mut self, wrap: impl Fn(String) -> String) -> String {
        let items = (0..self.random.usize(..3)).map(|_| self.theirs(&wrap)).collect();
        self.list(['[', ']'], items)
    }

    fn file(&mut self) -> String {
        let grouped = |command| format!("{{\"hooks\":[{{ \"command\":{command} }}]}}");
        let flat = |command| format!("{{ \"command\" :{command}}}");
        let (key, inner) = match self.dialect {
            Dialect::Positional => (
                "hooks",
                ["Stop", "PreToolUse", "PreCompact"]
                    .map(|event| (event, self.entries(grouped)))
                    .into(),
            ),
            Dialect::CrudeComments => (
                "hooks",
                ["stop", "preToolUse", "afterFileEdit"]
                    .map(|event| (event, self.entries(flat)))
                    .into(),
            ),
            _ => {
                let other = self.theirs(flat);
                (
                    "plugins",
                    vec![
                        ("allow", self.entries(|name| name)),
                        ("entries", self.object(vec![("other", other)])),
                    ],
                )
            }
        };
        let inner = self.some(inner);
        let fields = vec![(key, self.object(inner)), ("description", self.theirs(|text| text))];
        let fields = self.some(fields);
        self.gap() + &self.object(fields) + &self.gap()
    }
}

fn yaml(random: &mut Rng) -> (String, Vec<String>) {
    let pad = " ".repeat(random.usize(1..5));
    let lists = [
        String::new(),
        format!("{pad}enabled:\n"),
        format!("{pad}enabled: null\n"),
        format!("{pad}enabled: []\n"),
        format!("{pad}enabled: [one, 'two'] # flow\n"),
        format!("{pad}enabled: [\n{pad}{pad}one,\n{pad}{pad}two,\n{pad}{pad}]\n"),
        format!("{pad}enabled:\n{pad}- one\n{pad}- \"two\" # last\n"),
        format!("{pad}enabled: # why\n{pad}{pad}# first\n{pad}{pad}- one\n\n"),
    ];
    let mut inside = [
        random.choice(lists).unwrap(),
        random.choice([String::new(), format!("{pad}disabled: [old]\n")]).unwrap(),
    ];
    random.shuffle(&mut inside);
    let block = format!("plugins:{}\n{}", random.choice(["", " # mine"]).unwrap(), inside.concat());
    let plugins = [
        &block,
        &block,
        &block,
        "",
        "plugins: {}\n",
        "plugins: {enabled: [one]}\n",
        "'plugins': {disabled: []}\n",
    ];
    let others = [
        "# a comment\n",
        "model: {name: x}\n",
        "prompt: |\n  plugins:\n    enabled: no\n",
        "base: &b\n  a: 1\nuse: *b\n",
        "\n",
    ];
    let mut sections: Vec<_> = others.into_iter().filter(|_| random.bool()).collect();
    sections.push(random.choice(plugins).unwrap());
    random.shuffle(&mut sections);
    let text = random.choice(["", "", "---\n"]).unwrap().to_owned() + &sections.concat();
    let pieces = text
        .lines()
        .filter(|line| !line.contains("plugins") && !line.contains("enabled"))
        .map(String::from);
    let comments = text.lines().filter_map(|line| Some(line[line.find('#')?..].to_owned()));
    let pieces = pieces.filter(|line| !line.contains(']')).chain(comments).collect();
    (
        if random.u8(..4) == 0 && !text.trim_end().ends_with("no") {
            text.trim_end().into()
        } else {
            text
        },
        pieces,
    )
}

/// Whether all of `old` is in `new`, each item of a list at its old index. What was empty may have
/// been filled.
fn holds(new: &Value, old: &Value) -> bool {
    match old {
        Value::Object(fields) => fields.iter().all(|(key, value)| holds(&new[key], value)),
        Value::Array(items) => items.iter().enumerate().all(|(at, item)| holds(&new[at], item)),
        _ => old.is_null() || new == old,
    }
}

fn check(
    host: &str,
    name: &str,
    (text, pieces): (String, Vec<String>),
    crlf: bool,
    parse: impl Fn(&str) -> Value,
) {
    let home = Home::new();
    let text = if crlf { text.replace('\n', "\r\n") } else { text };
    let install = || {
        let output = home.run(&format!("install --platform {host}"));
        assert!(output.status.success(), "{}\n{text}", crate::home::text(&output.stdout));
        home.read(name)
    };
    let assert_kept = |now: &str| {
        assert!(holds(&parse(now), &parse(&text)), "{text}\nbecame\n{now}");
        for piece in pieces.iter().filter(|piece| text.contains(*piece)) {
            assert!(now.contains(piece), "{piece} is lost from\n{text}\nin\n{now}");
        }
    };
    home.write(name, &text);
    let installed = install();
    assert_kept(&installed);
    assert!(installed != text && install() == installed);
    home.ok("uninstall");
    assert_eq!(home.read(name), text);

    home.write(name, install() + if crlf { "\r\n" } else { "\n" });
    let output = home.run("uninstall");
    assert!(output.status.success(), "{}\n{installed}", crate::home::text(&output.stdout));
    assert_kept(&home.read(name));
    assert_eq!(
        home.read(name).matches("inner-os").count(),
        text.matches("inner-os").count(),
        "{}",
        home.read(name)
    );
}

fn check_json(host: &str, name: &str, dialect: Dialect) {
    for seed in 0..ROUNDS {
        let mut writer = Writer { random: Rng::with_seed(seed), dialect, pieces: vec![] };
        check(host, name, (writer.file(), writer.pieces), seed % 4 == 0, |text| {
            dialect.parse(text).unwrap().to_serde_value().unwrap()
        });
    }
}

#[test]
fn strict_json() {
    check_json("codex", ".codex/hooks.json", Dialect::Positional);
}

#[test]
fn json_with_comments() {
    check_json("cursor", ".cursor/hooks.json", Dialect::CrudeComments);
}

#[test]
fn json5() {
    check_json("openclaw", ".openclaw/openclaw.json", Dialect::Json5);
}

#[test]
fn yaml_in_block_and_flow_style() {
    for seed in 0..3 * ROUNDS {
        check(
            "hermes",
            ".hermes/config.yaml",
            yaml(&mut Rng::with_seed(seed)),
            seed % 4 == 0,
            |text| serde_norway::from_str(text).unwrap(),
        );
    }
}
