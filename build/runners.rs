//! Turns `runners/*.toml` into the statics of `src/model/runner.rs`. Keys become fields as they
//! are, so the compiler names any that is misspelled.

use std::collections::BTreeMap;
use std::path::Path;

use heck::ToUpperCamelCase;
use toml_edit::{DocumentMut, Item, Table, Value};

/// The keys whose values are variants, each with its enum.
const ENUMS: [(&str, &str); 5] = [
    ("kind", "CheckKind"),
    ("says", "Says"),
    ("traits", "Trait"),
    ("operands", "Operands"),
    ("role", "Role"),
];
/// Only the tests read these.
const FOR_TESTS: [&str; 2] = ["sample", "example"];

pub fn as_rust(folder: &Path, with_own_signs: bool) -> String {
    let mut files = read_all(folder);
    let general = structure("Runner", "", &files.remove("_general").expect("_general.toml"));
    let languages =
        value("language", &files.remove("_languages").expect("_languages.toml")["language"]);
    let mut runners = String::new();
    let mut programs: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for (index, (name, file)) in files.iter_mut().enumerate() {
        if !with_own_signs {
            file.remove("sign");
        }
        runners += &format!("// runners/{name}.toml\n{},\n", structure("Runner", name, file));
        for program in programs_of(file) {
            let indexes = programs.entry(program).or_default();
            indexes.push(index);
            indexes.dedup();
        }
    }
    let mut arms = String::new();
    for (program, indexes) in programs {
        arms += &format!("{program:?} => &{indexes:?},\n");
    }
    format!(
        "pub static GENERAL: Runner = {general};
        pub static LANGUAGES: &[Language] = {languages};
        /// Sorted by name.
        #[allow(clippy::needless_update, reason = \"a file may give every field\")]
        pub static RUNNERS: [Runner; {}] = [\n{runners}];
        #[expect(clippy::match_same_arms, clippy::too_many_lines, reason = \"it is a table\")]
        fn indexes_of_program(program: &str) -> &'static [usize] {{
            match program {{\n{arms}_ => &[] }}
        }}",
        files.len()
    )
}

fn read_all(folder: &Path) -> BTreeMap<String, DocumentMut> {
    let mut files = BTreeMap::new();
    for entry in folder.read_dir().expect("the folder of runners") {
        let path = entry.expect("a file of a runner").path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if let Some(stem) = name.strip_suffix(".toml") {
            let text =
                std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{name}: {error}"));
            files.insert(
                stem.into(),
                text.parse().unwrap_or_else(|error| panic!("{name}: {error}")),
            );
        }
    }
    files
}

fn programs_of(file: &Table) -> Vec<String> {
    let commands = file.get("command").and_then(Item::as_array_of_tables).into_iter().flatten();
    let spellings = commands.filter_map(|command| command.get("words")?.as_array()).flatten();
    spellings.filter_map(|words| Some(words.as_str()?.split(' ').next()?.into())).collect()
}

fn structure(type_name: &str, name: &str, table: &Table) -> String {
    let mut fields = if name.is_empty() { String::new() } else { format!("name: {name:?}, ") };
    for (key, item) in table.iter().filter(|(key, _)| !FOR_TESTS.contains(key)) {
        let plural = if item.is_array_of_tables() { "s" } else { "" };
        let mut value = value(key, item);
        if key == "kind" && type_name != "Runner" {
            value = format!("Some({value})");
        }
        fields += &format!("{key}{plural}: {value}, ");
    }
    format!("{type_name} {{ {fields}..{type_name}::EMPTY }}")
}

fn value(key: &str, item: &Item) -> String {
    match item {
        Item::ArrayOfTables(tables) => {
            slice(tables.iter().map(|table| structure(&key.to_upper_camel_case(), "", table)))
        }
        Item::Table(pairs) if key == "flags" => slice(pairs.iter().map(|(role, flags)| {
            format!("(FlagRole::{}, {})", role.to_upper_camel_case(), value("", flags))
        })),
        Item::Table(pairs) => {
            slice(pairs.iter().map(|(name, item)| format!("({name:?}, {})", value("", item))))
        }
        Item::Value(plain) => plain_value(key, plain),
        Item::None => String::new(),
    }
}

fn plain_value(key: &str, value: &Value) -> String {
    match (value, ENUMS.iter().find(|(own, _)| *own == key)) {
        (Value::Array(items), _) => slice(items.iter().map(|item| plain_value(key, item))),
        (Value::String(text), Some((_, name))) => {
            format!("{name}::{}", text.value().to_upper_camel_case())
        }
        (Value::String(text), None) => format!("{:?}", text.value()),
        (other, _) => other.to_string(),
    }
}

fn slice(items: impl Iterator<Item = String>) -> String {
    format!("&[{}]", items.collect::<Vec<_>>().join(", "))
}
