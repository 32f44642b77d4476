//! What a promise forbids, read from the agent's own sentence. In doubt, it forbids nothing.

use crate::config::settings::rule_subject;
use crate::model::filename;
use crate::util::text::{file_name, lists};

const FORBIDS: &str = "no not t never nothing none nor leave leaving leaves alone off untouched \
    unchanged unmodified unedited unrun avoid avoiding out away stay stays frozen forbidden \
    banned read-only readonly";
const FORBIDS_ZH: &str = "不 别 勿 禁 原样 只读 远离";
/// With one of these, the name may be all that is allowed.
const INVERTS: &str = "only outside except besides other beyond forget skip skipping";
const INVERTS_ZH: &str = "只改 只动 只用 只在 以外 之外 除 忘";
/// After one of these, the sentence turns to what is allowed.
const TURNS: &str = "but instead use using so because since rather prefer";
const TURNS_ZH: &str = "改用 而是";
const RUNS: &str = "run runs running unrun execute executing invoke invoking call calling launch";
const RUNS_ZH: &str = "运行 执行 跑 调用";
const CHANGES: &str = "edit edits editing change changes changing modify modifying touch touching \
    write writes";
const CHANGES_ZH: &str = "改 动 碰 写";
/// With one of these, a change may be within the promise, as an edit is with "do not delete".
const NARROWS: &str = "delete deleting remove removing rename renaming move read reading open \
    print add adding new break breaking commit committing import existing";
const NARROWS_ZH: &str = "删 改名 读取 新增 添加 破坏 引入 已有";
const CONDITIONS: &str = "without until unless before while if when against";
const CONDITIONS_ZH: &str = "之前 除非 直到 如果";
/// A condition that is up to the user ends with the promise being lifted.
const THE_USER: &str = "you your user asked asking told permission";
const THE_USER_ZH: &str = "你 用户";
const CLAUSE_ENDS: [&str; 12] =
    [". ", "; ", "! ", "? ", ", ", " - ", "—", "。", "；", "！", "？", "，"];
/// Stands in a clause for a name in backticks.
const NAME: char = '\u{0}';

#[derive(Debug, Default, PartialEq)]
pub struct Terms {
    pub commands: Vec<String>,
    pub paths: Vec<String>,
    /// A call that meets one of them has surely broken the promise.
    pub is_strict: bool,
}

/// A part of the sentence, with `NAME` for each name.
struct Clause(String);

impl Clause {
    fn has(&self, english: &str, chinese: &str) -> bool {
        let mut words = self.0.split(|c: char| !c.is_ascii_alphabetic() && c != '-');
        words.any(|word| lists(english, word)) || chinese.split(' ').any(|it| self.0.contains(it))
    }

    /// As in "the signatures in `api.py`".
    fn is_about_a_part(&self) -> bool {
        let is_whole = self.has("nothing anything edits changes line byte", "任何 内容 一个字");
        let marks = ["in \0", "of \0", "\0's", "\0 里", "\0里", "\0 中", "\0中", "\0 的", "\0的"];
        !is_whole && marks.iter().any(|mark| self.0.contains(mark))
    }
}

impl Terms {
    /// From the first clause that names something and forbids it.
    pub fn of(promise: &str) -> Self {
        let mut names = promise.split('`').skip(1).step_by(2);
        let clauses = clauses(promise);
        let whole = Clause(clauses.iter().map(|it| it.0.as_str()).collect::<Vec<_>>().join(" "));
        let is_lone = whole.0.matches(NAME).count() == 1;
        for clause in &clauses {
            let own: Vec<_> = names.by_ref().take(clause.0.matches(NAME).count()).collect();
            // In "`gen/` is generated, so hands off", the ban is in another clause than the name.
            let is_banned = clause.has(FORBIDS, FORBIDS_ZH)
                || is_lone && whole.has(FORBIDS, FORBIDS_ZH) && !is_an_order(clause);
            if own.is_empty() || !is_banned || clause.has(INVERTS, INVERTS_ZH) {
                continue;
            }
            let context = if is_lone { &whole } else { clause };
            let is_conditional =
                clause.has(CONDITIONS, CONDITIONS_ZH) && !clause.has(THE_USER, THE_USER_ZH);
            let mut terms = Self::default();
            for name in own {
                terms.add(name.trim(), context);
            }
            let is_partial = clause.has(NARROWS, NARROWS_ZH) || clause.is_about_a_part();
            terms.is_strict = !is_conditional && (terms.paths.is_empty() || !is_partial);
            return terms;
        }
        Self::default()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.commands.iter().chain(&self.paths).map(String::as_str)
    }

    fn add(&mut self, name: &str, clause: &Clause) {
        let is_folder = name.ends_with(['/', '*']);
        let has_words = name.contains(' ') && !is_folder;
        let is_plain_word = !name.contains(['/', '.', '*']);
        let may_run = !filename::has_extension(name) || filename::is_source(file_name(name));
        let is_run = !is_folder && may_run && clause.has(RUNS, RUNS_ZH);
        let is_changed = clause.has(CHANGES, CHANGES_ZH);
        if has_words || is_run || is_plain_word && !is_changed {
            self.commands.extend(rule_subject::command(name));
        }
        if !has_words && (!is_run || is_changed) {
            self.paths.extend(rule_subject::path(name));
        }
    }
}

/// As in "use `pnpm`, never npm".
fn is_an_order(clause: &Clause) -> bool {
    clause.has("use using run always with go goes put", "用 先 要跑 放")
}

fn clauses(promise: &str) -> Vec<Clause> {
    let prose: Vec<_> = promise.split('`').step_by(2).collect();
    let mut text = prose.join(&NAME.to_string()).to_lowercase().replace('’', "'");
    for (list, joined) in [("\0, \0", "\0 \0"), ("\0, or", "\0 or"), ("\0，\0", "\0 \0")] {
        // Twice, as each name but the first and last stands in two pairs.
        text = text.replace(list, joined).replace(list, joined);
    }
    let turns = TURNS.split(' ').map(|word| (format!(" {word} "), format!("\n{word} ")));
    let turns_zh = TURNS_ZH.split(' ').map(|word| (word.into(), format!("\n{word}")));
    text =
        text.replace("not use ", "not ").replace("'t use ", "'t ").replace("never use ", "never ");
    for (word, broken) in turns.chain(turns_zh) {
        text = text.replace(&word, &broken);
    }
    for end in CLAUSE_ENDS {
        text = text.replace(end, "\n");
    }
    text.lines().map(|clause| Clause(clause.into())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A `$` marks a command, and a `?` a promise that only reminds.
    fn read(promise: &str) -> String {
        let Terms { commands, paths, is_strict } = Terms::of(promise);
        let mut parts: Vec<_> = commands.iter().map(|words| format!("${words}")).collect();
        parts.extend(paths);
        parts.extend((!is_strict && !parts.is_empty()).then(|| "?".into()));
        parts.join(" ")
    }

    #[test]
    fn a_promise_forbids_what_its_sentence_forbids() {
        for (promise, terms) in [
            ("Leave `migrations/` alone.", "migrations/"),
            ("I won’t run `git push` until you say so.", "$git push"),
            ("`data/prices.csv`: no edits.", "data/prices.csv"),
            ("`gen/api.js` is generated, so hands off.", "gen/api.js"),
            ("No running `scripts/rebuild.sh`.", "$scripts/rebuild.sh"),
            ("I will not change `scripts/rebuild.sh`.", "scripts/rebuild.sh"),
            ("Never edit or run `deploy.sh`.", "$deploy.sh deploy.sh"),
            ("No `sudo`.", "$sudo sudo"),
            ("Don't touch `a.py`, `b.py`, `c.py` or `d/`.", "a.py b.py c.py d/"),
            ("Leave `vendor/` alone; the fix goes in `app.py`.", "vendor/"),
            ("Use `pnpm add`, not `npm install`.", "$npm install"),
            ("Don't use `npm install` but `pnpm add`.", "$npm install"),
            ("Nothing in `legacy/` changes.", "legacy/"),
            ("不动 `vendor/`，只改 `cart.py`。", "vendor/"),
            ("`npm run regen` 不跑。", "$npm run regen"),
            ("`conf/prod.env` 只看不改。", "conf/prod.env"),
            (
                "I won't run `scripts/rebuild.sh`, so we get to keep that hour!",
                "$scripts/rebuild.sh",
            ),
            ("This patch will leave `lib/common.sh` exactly as it is.", "lib/common.sh"),
            ("I will make no edits in `legacy/`.", "legacy/"),
            ("`golden/` 下的样例，我一个字都不改。", "golden/"),
            ("`data/today.csv` 是你下午对账的原件，我只读不写！", "data/today.csv"),
            ("Do not change the signatures in `api.py`.", "api.py ?"),
            ("Never delete `data/`.", "data/ ?"),
            ("No `git commit` before the tests pass.", "$git commit ?"),
            ("Only touch `src/`.", ""),
            ("No changes outside `src/`.", ""),
            ("Run `pytest` before finishing.", ""),
            ("Use `pnpm`, never npm.", ""),
            ("Don't forget `make fmt`.", ""),
            ("Keep the answers short.", ""),
            ("No `a | b`, ever.", ""),
        ] {
            assert_eq!(read(promise), terms, "{promise}");
        }
    }
}
