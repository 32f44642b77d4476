//! What a file is, judged from its path alone. Paths may come from another system than ours.

use super::language::{Language, Role};
use crate::util::text::{file_name, lists};

const PROSE_NAMES: &str = "readme license licence notice authors changelog commit_editmsg";
/// Prose, drafts, pictures, saved output and other files that no check reads.
const NOT_CODE_EXTENSIONS: &str = "md mdx mdc markdown rst adoc org txt pdf png jpg jpeg gif svg \
    webp ico log out output err diff patch bak backup orig rej old tmp pid pyc db sqlite sqlite3 \
    sqlite-wal sqlite-shm zip gz tgz tar gitignore gitattributes gitkeep dockerignore \
    example sample tex bib bbl sty cls typ docx prompt editorconfig cursorrules windsurfrules \
    code-workspace coverage lcov profraw tsbuildinfo eslintcache ds_store";
/// The folders and files in which editors and agents keep their settings.
const TOOLS_SETTINGS: &str = ".claude .codex .cursor .gemini .opencode .hermes .openclaw .agents \
    .pi .qwen .windsurf .continue .vscode .idea .zed .mcp.json opencode.json .inner-os.toml";
/// Folders that tools fill, and those in which agents keep their own state.
const GENERATED_FOLDERS: &str = "node_modules __pycache__ .git .venv venv .pytest_cache \
    .mypy_cache .ruff_cache .cache .next .turbo .tox _build .changeset";
/// Folders that tools fill at a project's top. Deeper down, these names may hold source.
const GENERATED_AT_TOP: &str = "build dist target out coverage tmp temp scratch .tmp";
const TEST_FOLDERS: &str = "test tests __tests__ spec specs e2e testing";

/// Whether a check may read the file. One of no known kind counts, as code may read it.
pub fn is_code(path: &str) -> bool {
    is_source(path) || is_other_code(path)
}

fn is_other_code(path: &str) -> bool {
    let mut names = path.rsplit(['/', '\\']).take_while(|name| !name.ends_with("worktrees"));
    if names.any(|name| lists(TOOLS_SETTINGS, name)) {
        return false;
    }
    let name = file_name(path).to_ascii_lowercase();
    match name.rsplit_once('.') {
        Some((stem, "txt")) => stem == "cmakelists" || stem.starts_with("requirements"),
        Some((_, extension)) => !lists(NOT_CODE_EXTENSIONS, extension),
        None => !lists(PROSE_NAMES, &name),
    }
}

/// A program's text, by its extension.
pub fn is_source(path: &str) -> bool {
    Language::by_extension(path).is_some_and(|language| language.role != Role::Data)
}

/// `path` is relative to the project.
pub fn is_generated(path: &str) -> bool {
    let top = path.split('/').next().unwrap_or_default();
    // These may also be a package's own folders. What tools put there is for a browser.
    let is_for_browsers = path.ends_with(".js") || path.ends_with(".css");
    let is_own =
        is_source(path) && (top == "build" || (lists("coverage out", top) && !is_for_browsers));
    let is_output = lists(GENERATED_AT_TOP, top) && !is_own;
    is_output || path.split('/').any(|name| lists(GENERATED_FOLDERS, name))
}

/// A folder of this name holds nothing that a person wrote, wherever it lies.
pub fn is_generated_folder(name: &str) -> bool {
    lists(GENERATED_FOLDERS, name) || lists("target dist", name)
}

/// A folder that a build fills, at any depth. Only its removal is judged so.
pub fn is_build_output(path: &str) -> bool {
    let name = file_name(path);
    lists(GENERATED_AT_TOP, name) || lists("bin obj", name) || name.ends_with(".egg-info")
}

/// A test, or something that lies among tests.
pub fn is_test(path: &str) -> bool {
    let mut folders = path.split(['/', '\\']).rev().skip(1);
    is_named_as_test(file_name(path)) || folders.any(|folder| lists(TEST_FOLDERS, folder))
}

/// A file of tests, and not their helpers or their data.
pub fn holds_tests(path: &str) -> bool {
    let name = file_name(path);
    let folder = path.rsplit(['/', '\\']).nth(1).unwrap_or_default();
    let is_one_by_place = lists("tests test __tests__", folder) && !name.ends_with(".py");
    is_source(path) && (is_named_as_test(name) || is_one_by_place)
}

fn is_named_as_test(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name);
    stem == "tests"
        || stem.starts_with("test_")
        || ["_test", "_tests", "_spec", "Test", "Tests"].iter().any(|end| stem.ends_with(end))
        || name.contains(".test.")
        || name.contains(".spec.")
}

/// Also with `~`, a variable or a drive at its start, as these do not lead from the current folder.
pub fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\', '~', '$']) || path.get(1..2) == Some(":")
}

/// `path` as seen from `folder`, with forward slashes and no `.` or needless `..`.
pub fn join(folder: &str, path: &str) -> String {
    let folder = if is_absolute(path) { "" } else { folder };
    let first = if folder.is_empty() { path } else { folder };
    let mut names: Vec<&str> = Vec::with_capacity(16);
    for name in folder.split(['/', '\\']).chain(path.split(['/', '\\'])) {
        match name {
            "" | "." => {}
            ".." if names.last().is_some_and(|last| *last != "..") => {
                names.pop();
            }
            _ => names.push(name),
        }
    }
    let root = if first.starts_with(['/', '\\']) { "/" } else { "" };
    [root, &names.join("/")].concat()
}

/// A path of this system, as [`join`] spells it.
pub fn of(path: &std::path::Path) -> String {
    join("", &path.to_string_lossy())
}

/// The rest of `path`, if it is `folder` or lies in it. Both have been through [`join`].
pub fn below<'a>(folder: &str, path: &'a str) -> Option<&'a str> {
    if folder.is_empty() {
        return if is_absolute(path) { None } else { Some(path) };
    }
    let rest = path.strip_prefix(folder.trim_end_matches('/'))?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

/// Tells `a.py` from a folder, and from a branch such as `release-1.2`.
pub fn has_extension(path: &str) -> bool {
    let extension = file_name(path).rsplit_once('.').map(|(_, extension)| extension);
    extension
        .is_some_and(|text| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphabetic()))
}

/// The path with a leading `~` spelled out.
pub fn from_home(home: &str, path: &str) -> String {
    match below("~", path) {
        Some(rest) => join(home, rest),
        None => path.into(),
    }
}
