//! Adds a rule to the text of a settings file, or takes one out, and leaves the rest as it was.

use std::path::Path;

use toml_edit::{Array, ArrayOfTables, Document, DocumentMut, Item, Table, value};

use super::file::syntax_error;
use super::rules::{KEY, Lines, is_stray_setting, tables_of};
use crate::model::rule::Rule;
use crate::util::error::{Error, Result, fail};
use crate::util::files;

/// The text of the file with this rule at its end.
pub fn with_rule(path: &Path, old: &str, rule: &Rule) -> Result<String> {
    let mut table = Table::new();
    for (key, patterns) in [("command", &rule.subject.commands), ("path", &rule.subject.paths)] {
        match &patterns[..] {
            [] => {}
            [only] => table[key] = value(only),
            several => table[key] = value(Array::from_iter(several)),
        }
    }
    if let Some(text) = &rule.subject.text {
        table["text"] = value(text);
    }
    if let Some(unless) = rule.unless {
        table["unless"] = value(<&str>::from(unless));
    }
    table["action"] = value(<&str>::from(rule.action));
    if let Some(say) = &rule.say {
        table["say"] = value(say);
    }
    let mut addition = DocumentMut::new();
    addition[KEY] = Item::ArrayOfTables(ArrayOfTables::from_iter([table]));
    files::edit_text(old, |text| {
        editable(path, text)?;
        let gap = match text {
            "" => "",
            _ if text.ends_with('\n') => "\n",
            _ => "\n\n",
        };
        Ok(format!("{text}{gap}{addition}"))
    })
}

/// The text of the file without the rule that begins at this line. Comments above it stay.
pub fn without_rule(path: &Path, old: &str, line: usize) -> Result<String> {
    files::edit_text(old, |text| {
        let document = editable(path, text)?;
        let mut lines = Lines::new(text, 1);
        let mut tables = document.get(KEY).map(tables_of).unwrap_or_default().into_iter();
        let Some((_, table)) = tables.find(|(start, _)| lines.at(*start) == line) else {
            fail!("{} has changed: list its rules again", path.display());
        };
        if let Some((setting, _)) = table.iter().find(|(key, _)| is_stray_setting(key)) {
            fail!(
                "{setting} stands in that rule: move it above the first rule in {}",
                path.display()
            );
        }
        let end = table.iter().filter_map(|(_, item)| item.span()).map(|span| span.end).max();
        let last_line = lines.at(end.unwrap_or(0));

        let mut kept: Vec<_> = text.split_inclusive('\n').collect();
        let has_gap_above = line > 1 && kept[line - 2].trim().is_empty();
        kept.drain(line - 1 - usize::from(has_gap_above)..last_line);
        Ok(kept.concat())
    })
}

fn editable<'a>(path: &Path, text: &'a str) -> Result<Document<&'a str>> {
    let document = Document::parse(text).map_err(|error| syntax_error(path, text, &error))?;
    if document.get(KEY).is_some_and(|item| !item.is_array_of_tables()) {
        return Err(Error::in_file(
            path,
            "its rules are not written as [[rule]]: edit them by hand",
        ));
    }
    Ok(document)
}
