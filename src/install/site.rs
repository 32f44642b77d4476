//! One host at one scope: all that its templates and its plan may depend on.

use std::path::{Path, PathBuf};

use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, UndefinedBehavior};
use serde_json::{Value, json};

use super::json::{self, Dialect};
use super::plan::{Claim, STAMP, Step};
use crate::doctor::Problem;
use crate::error::{Error, Result};
use crate::hook::compose::paragraphs;
use crate::hosts::Host;
use crate::machine::Machine;
use crate::settings::{LeakGuard, Settings};
use crate::voice::wording::Wording;
use crate::voice::{MARK, Voice, assets};

/// How a file that a team shares names the program.
pub const ON_PATH: &str = "inner-os";

pub const PERSONA_MARKERS: [&str; 2] = ["<!-- ACTIVE_PERSONA_START -->", "<!-- ACTIVE_PERSONA_END -->"];

pub struct Site<'a> {
    pub machine: &'a Machine,
    pub host: &'a dyn Host,
    pub settings: Settings,
    /// `None` for the user's own configuration.
    pub project: Option<PathBuf>,
    pub binary: String,
    pub windows: bool,
    /// For the files with which our repository is itself a plugin.
    pub marketplace: bool,
    /// For a diagnosis. What is written never depends on it, since teammates and editors run other versions.
    pub host_version: Option<String>,
}

impl<'a> Site<'a> {
    pub fn new(
        machine: &'a Machine,
        host: &'a dyn Host,
        settings: Settings,
        project: Option<PathBuf>,
        binary: &str,
    ) -> Self {
        let binary = if project.is_some() { ON_PATH } else { binary }.into();
        Self {
            machine,
            host,
            settings,
            project,
            binary,
            windows: cfg!(windows),
            marketplace: false,
            host_version: None,
        }
    }

    /// The host's folder for the user, or `in_project` under the project.
    pub fn folder(&self, in_project: &str) -> PathBuf {
        let folder = self.project.as_ref().map_or_else(|| self.host.folder(self.machine), |it| it.join(in_project));
        folder.components().collect()
    }

    pub fn file(&self, path: PathBuf, template: &str) -> Result<Step> {
        let text = if template.ends_with(".json") {
            format!("{:#}", self.render_json(template)?)
        } else {
            self.render(template)?
        };
        Ok(Step { path, claim: Claim::File { text: text + "\n" } })
    }

    /// The same template, merged into a file of the user's.
    pub fn entries(&self, path: PathBuf, template: &str, dialect: Dialect) -> Result<Step> {
        let mut fragment = self.render_json(template)?;
        fragment.as_object_mut().map(|fields| fields.shift_remove("description"));
        Ok(Step::json(path, dialect, fragment))
    }

    pub fn rules_file(&self, path: PathBuf, header: &str) -> Step {
        Step { path, claim: Claim::RulesFile { header: header.into(), rules: self.rules() } }
    }

    pub fn rules_skill(&self, path: PathBuf, more_front_matter: &str) -> Step {
        let description = self.words().word("skill_description");
        self.rules_file(
            path,
            &format!("---\nname: inner-os\ndescription: {}\n{more_front_matter}---\n", json!(description)),
        )
    }

    pub fn rules_block(&self, path: PathBuf) -> Step {
        Step { path, claim: Claim::RulesBlock { rules: self.rules() } }
    }

    /// The static copy of the voice. While we are off, only the markers hold its place.
    pub fn rules(&self) -> String {
        let [start, end] = PERSONA_MARKERS;
        if !self.settings.enabled {
            return format!("{start}\n{end}");
        }
        let voice = Voice::new(&self.machine.store, &self.settings);
        // A persona must not be able to close our block.
        let persona = format!("{start}\n{}\n{end}", voice.persona_part().replace("<!--", "<! --"));
        format!("{MARK}\n{}", paragraphs([voice.protocol().as_str(), &voice.frequency_part(), &persona]))
    }

    /// Pre-tool hooks can block a tool by failing, so most hosts get one only while something needs it.
    pub fn needs_gate(&self) -> bool {
        let plugins = crate::plugins::installed(&self.machine.store);
        self.settings.leak_guard == LeakGuard::Block
            || plugins.iter().any(|(_, it)| it.as_ref().is_ok_and(|it| it.needs_gate()))
    }

    pub fn posix(&self) -> String {
        shlex::try_quote(&self.binary).unwrap_or_default().into()
    }

    fn words(&self) -> Wording {
        Wording::for_adapters(&self.machine.store)
    }

    pub fn template(&self, name: &str) -> Result<assets::Asset> {
        let name = format!("adapters/{}/{name}", self.host.about().name);
        let found = assets::find(&self.machine.store, std::slice::from_ref(&name), 1 << 20)?;
        found.ok_or_else(|| Error::Plain(format!("there is no template {name}")))
    }

    fn render_json(&self, template: &str) -> Result<Value> {
        let root = Dialect::Comments
            .parse(&self.render(template)?)
            .map_err(|error| Error::in_file(template.as_ref(), error))?;
        Ok(root.to_serde_value().unwrap_or_default())
    }

    fn render(&self, template: &str) -> Result<String> {
        let (host, posix, words) = (self.host.about().name, self.posix(), self.words());
        let single_quoted = format!("'{}'", self.binary.replace('\'', "''"));
        let values = json!({
            "host": host, "binary": self.binary, "posix": posix, "single_quoted": single_quoted,
            "project": self.project.is_some(), "marketplace": self.marketplace, "windows": self.windows, "gate": self.needs_gate(),
            "version": env!("CARGO_PKG_VERSION"), "description": env!("CARGO_PKG_DESCRIPTION"), "stamp": STAMP,
        });
        let mut jinja = Environment::new();
        jinja.set_undefined_behavior(UndefinedBehavior::Strict);
        jinja.set_auto_escape_callback(|_| AutoEscape::None);
        jinja.add_filter("json", |text: &str| json!(text).to_string());
        // For a string literal in JavaScript or Python, so that a shim is valid code before it is rendered.
        jinja.add_filter("inside_quotes", |text: &str| {
            let literal = json!(text).to_string();
            literal[1..literal.len() - 1].to_owned()
        });
        jinja.add_function("say", move |key: &str| words.word(key));
        let commands = [
            ("command", posix.clone(), ""),
            ("guarded", posix, " 2>/dev/null || true"),
            ("powershell", format!("try {{ & {single_quoted}"), " } catch {}; exit 0"),
        ];
        for (name, before, after) in commands {
            jinja.add_function(name, move |hook: &str| format!("{before} {hook} --host {host}{after}"));
        }
        let source = self.template(template)?;
        let rendered = jinja.render_str(&source.text, Serde(&values));
        rendered.map_err(|error| Error::in_file(source.path.as_deref().unwrap_or(Path::new(template)), error))
    }
}

/// What the hosts' diagnoses have in common.
impl Site<'_> {
    pub fn read_json(&self, path: &Path, dialect: Dialect, problems: &mut Vec<Problem>) -> Value {
        json::read(path, dialect).map_err(|error| problems.push(Problem::unreadable(&error))).unwrap_or_default()
    }

    pub fn switched_off(&self, path: &Path, switch: &str) -> Problem {
        Problem::new(
            "disabled",
            format!("{switch} in {} keeps our hooks from running", self.machine.show(path)),
            "change or remove that setting",
        )
    }

    pub fn switched_off_by(&self, variable: &str) -> Option<Problem> {
        let is_set = self.machine.var(variable).is_some_and(|value| !matches!(value, "0" | "false"));
        is_set.then(|| {
            Problem::new("disabled", format!("{variable} keeps our plugin from loading"), "unset that variable")
        })
    }

    /// Entries of ours in a file where we did not put them.
    pub fn stray_hooks(&self, path: &Path) -> Option<Problem> {
        let found = json::hook_entries(&json::read(path, Dialect::Json5).ok()?).any(json::is_ours);
        found.then(|| Problem::twice(&self.machine.show(path), "remove our entries from that file"))
    }
}

/// This program's path as the user reaches it. A link is kept, since an upgrade may remove what it points to.
pub fn this_binary(machine: &Machine) -> Result<String> {
    let real =
        std::env::current_exe().map_err(|error| Error::Plain(format!("cannot find this program's path: {error}")))?;
    let invoked = std::env::args_os().next().and_then(|name| machine.program(name.to_str()?));
    let is_this = |path: &PathBuf| crate::os::real_path(path) == crate::os::real_path(&real);
    let path: PathBuf =
        invoked.filter(is_this).map_or(real.clone(), |path| machine.cwd.join(path).components().collect());
    path.to_str().map(String::from).ok_or_else(|| Error::in_file(&path, "hosts cannot run a path that is not UTF-8"))
}
