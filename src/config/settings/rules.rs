//! Reads the `[[rule]]` tables of a settings file.

use std::fmt::Display;
use std::path::PathBuf;

use strum::VariantArray;
use toml_edit::{Document, Item, Table, TableLike};

use super::file::texts_of;
use super::{RETIRED_KEYS, is_key, privacy, rule_subject, salvage};
use crate::model::rule::{Rule, RuleAction, RuleOrigin};
use crate::util::error::{Error, Result, fail};
use crate::util::text::label;

pub const KEY: &str = "rule";
pub const FIELDS: [&str; 6] = ["command", "path", "text", "action", "unless", "say"];
/// Without one of these as it was meant, a rule would be about something else, or only remind.
const VITAL_FIELDS: [&str; 4] = ["command", "path", "text", "action"];
/// `docs/rules.md` states this limit.
const MAX_RULES: usize = 10_000;

/// The rules of one file. A wrong one never costs the others, and a wrong line never lifts the rule
/// that it stands in, unless it says what the rule is about or does.
#[derive(Default)]
pub struct Rules {
    pub list: Vec<Rule>,
    /// Each begins with its line.
    pub faults: Vec<String>,
}

/// The rules that hold, and the file that states them.
#[derive(Default)]
pub struct RuleFile {
    pub path: PathBuf,
    pub list: Vec<Rule>,
    /// The patterns by which a project names its own checks.
    pub checks: Vec<String>,
}

/// Gives the line of each offset, in one pass if they come in order.
pub(super) struct Lines<'a> {
    text: &'a str,
    offset: usize,
    line: usize,
}

impl<'a> Lines<'a> {
    pub(super) fn new(text: &'a str, first_line: usize) -> Self {
        Self { text, offset: 0, line: first_line }
    }

    pub(super) fn at(&mut self, offset: usize) -> usize {
        let passed = self.text.as_bytes().get(self.offset..offset).unwrap_or_default();
        self.line += passed.split(|byte| *byte == b'\n').count() - 1;
        self.offset += passed.len();
        self.line
    }
}

impl Rules {
    /// `text` is what `top` was parsed from, and begins at `first_line` of its file.
    pub fn add(&mut self, top: &Table, text: &str, first_line: usize, origin: RuleOrigin) {
        let mut lines = Lines::new(text, first_line);
        for (key, item) in top.iter().filter(|(key, _)| is_meant(key)) {
            let tables = tables_of(item);
            if key != KEY || tables.is_empty() {
                let line = lines.at(item.span().map_or(0, |span| span.start));
                self.faults
                    .push(format!("line {line}: a rule begins with [[rule]], so this is ignored"));
                continue;
            }
            for (start, table) in tables {
                let line = lines.at(start);
                let mut slips = Vec::new();
                match read_rule(table, line, origin, &mut slips) {
                    Ok(rule) if self.list.len() < MAX_RULES => {
                        self.list.push(rule);
                        for (offset, slip) in slips {
                            self.faults.push(ignored_line(lines.at(offset), &slip));
                        }
                    }
                    Ok(_) => {
                        self.faults.push(format!(
                            "line {line}: rules past the first {MAX_RULES} are ignored"
                        ));
                        return;
                    }
                    Err(error) => {
                        // A mistyped key may be why another is missing.
                        let slips = slips.iter().map(|(_, slip)| slip);
                        let causes: Vec<_> = slips.chain([&error]).map(Error::to_string).collect();
                        let causes = causes.join("; ");
                        self.faults.push(format!("line {line}: this rule is ignored: {causes}"));
                    }
                }
                if let Some((setting, _)) = table.iter().find(|(key, _)| is_stray_setting(key)) {
                    self.faults.push(format!(
                        "line {line}: {setting} stands in this rule; move it above the first one"
                    ));
                }
            }
        }
    }

    /// For a file that is not TOML as a whole: each table is read by itself.
    pub fn add_one_by_one(&mut self, text: &str, origin: RuleOrigin) {
        let lines: Vec<_> = text.split_inclusive('\n').collect();
        let mut first_line = 1;
        for part in lines.chunk_by(|_, next| !next.trim_start().starts_with('[')) {
            let name = part[0].split('#').next().unwrap_or_default().trim();
            if name.starts_with('[') && is_meant(name.trim_matches(['[', ']', ' '])) {
                self.add_salvaged(part, first_line, origin);
            }
            first_line += part.len();
        }
    }

    fn add_salvaged(&mut self, lines: &[&str], first_line: usize, origin: RuleOrigin) {
        let salvage::Table { text, slips } = salvage::table(lines);
        let is_vital = |key: &str| key.starts_with('[') || VITAL_FIELDS.contains(&key);
        if let Some(slip) = slips.iter().find(|slip| slip.is_lost && is_vital(&slip.key)) {
            let line = first_line + slip.index;
            self.faults.push(format!("line {line}: this rule is ignored: {}", slip.cause));
            return;
        }
        for slip in slips {
            let line = first_line + slip.index;
            self.faults.push(if slip.is_lost {
                ignored_line(line, &slip.cause)
            } else {
                format!("line {line}: the rule holds, but {}", slip.cause)
            });
        }
        if let Ok(document) = Document::parse(text.as_str()) {
            self.add(document.as_table(), &text, first_line, origin);
        }
    }
}

fn ignored_line(line: usize, cause: &dyn Display) -> String {
    format!("line {line}: the rule holds, but this line is ignored: {cause}")
}

/// Whether a key at the top of a file is `rule`, or a slip for it.
pub fn is_meant(key: &str) -> bool {
    strsim::damerau_levenshtein(&key.to_ascii_lowercase(), KEY) <= 1
}

/// A line that is added at the end of a file falls into its last rule. `enabled` may mean the rule.
pub(super) fn is_stray_setting(key: &str) -> bool {
    !FIELDS.contains(&key) && key != privacy::ENABLED && (is_key(key) || key == super::file::CHECKS)
}

/// Each table, with the offset at which it begins.
pub(super) fn tables_of(item: &Item) -> Vec<(usize, &dyn TableLike)> {
    let start_of = |span: Option<std::ops::Range<usize>>| span.map_or(0, |span| span.start);
    let mut tables: Vec<(usize, &dyn TableLike)> = Vec::new();
    for table in item.as_array_of_tables().into_iter().flatten() {
        tables.push((start_of(table.span()), table));
    }
    for table in item.as_array().into_iter().flatten().filter_map(|one| one.as_inline_table()) {
        tables.push((start_of(table.span()), table));
    }
    tables.extend(item.as_table_like().map(|table| (start_of(item.span()), table)));
    tables
}

/// `slips` gets the lines that are passed over, each with its offset.
fn read_rule(
    table: &dyn TableLike,
    line: usize,
    origin: RuleOrigin,
    slips: &mut Vec<(usize, Error)>,
) -> Result<Rule> {
    let (mut commands, mut paths, mut pattern, mut say) = (Vec::new(), Vec::new(), None, None);
    let (mut action, mut unless, mut is_action_in_doubt) = (None, None, false);
    let is_own = |key: &str| !is_stray_setting(key) && !RETIRED_KEYS.contains(&key);
    for (key, item) in table.iter().filter(|(key, _)| is_own(key)) {
        let offset = item.span().map_or(0, |span| span.start);
        let field = FIELDS.into_iter().find(|field| field.eq_ignore_ascii_case(key));
        match (field, item.as_str()) {
            (Some(field @ ("command" | "path")), _) => {
                let Some(patterns) = texts_of(item).filter(|patterns| !patterns.is_empty()) else {
                    fail!("{key} must be a text in quotes, or a list of them");
                };
                if field == "command" { commands = patterns } else { paths = patterns }
            }
            (None, text) => {
                // Under any key, `deny` is not meant as a reminder.
                is_action_in_doubt |=
                    text.is_some_and(|text| variant::<RuleAction>("", text).is_ok());
                slips.push((offset, Error::unknown("key", key, FIELDS)));
            }
            (Some("action"), Some(text)) => match variant("action", text.trim()) {
                Ok(known) => action = Some(known),
                Err(error) => {
                    is_action_in_doubt = true;
                    slips.push((offset, Error::Plain(format!("{error}, so the rule asks"))));
                }
            },
            (Some(field), None) => {
                let error = Error::Plain(format!("{key} must be one text in quotes"));
                if VITAL_FIELDS.contains(&field) {
                    return Err(error);
                }
                slips.push((offset, error));
            }
            (Some("unless"), Some(text)) => match variant("unless", text.trim()) {
                Ok(exception) => unless = Some(exception),
                Err(error) => slips.push((offset, error)),
            },
            (Some("text"), text) => pattern = text,
            (Some(_), Some(text)) => say = Some(text.trim()),
        }
    }
    Ok(Rule {
        subject: rule_subject::of(&commands, &paths, pattern)?,
        action: action.or(is_action_in_doubt.then_some(RuleAction::Ask)).unwrap_or_default(),
        unless,
        say: say.filter(|say| !say.is_empty()).map(String::from),
        origin,
        line,
    })
}

fn variant<T: VariantArray + Copy + Into<&'static str>>(key: &str, name: &str) -> Result<T> {
    let names = T::VARIANTS.iter().map(|&known| -> &str { known.into() });
    match names.clone().position(|known| known.eq_ignore_ascii_case(name)) {
        Some(index) => Ok(T::VARIANTS[index]),
        None => {
            fail!("{key} must be {}, not '{}'", names.collect::<Vec<_>>().join(" or "), label(name))
        }
    }
}
