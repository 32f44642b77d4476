//! Renders a host's templates in `adapters/` into the steps of a plan.

use std::path::{Path, PathBuf};

use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, ErrorKind, UndefinedBehavior};
use serde_json::{Map, Value, json};

use crate::config::voice::assets::{self, Asset};
use crate::config::voice::wording::Wording;
use crate::edit::json::{ANY_SHELL, Dialect, THROUGH_GIT};
use crate::edit::plan::{Claim, STAMP, Step};
use crate::hosts::target::{HOOK_SECONDS, InstallTarget, seconds_for};
use crate::model::hook::Hook;
use crate::util::error::{Error, Result};

const MAX_TEMPLATE_BYTES: usize = 1 << 20;

impl InstallTarget<'_> {
    /// A file of our own, from a template.
    pub fn file(&self, path: PathBuf, template: &str) -> Result<Step> {
        let text = if template.ends_with(".json") {
            format!("{:#}", self.render_json(template)?)
        } else {
            self.render(template)?
        };
        Ok(Step { path, claim: Claim::File { text: text + "\n" } })
    }

    /// A JSON template, merged into a file of the user's.
    pub(super) fn entries(&self, path: PathBuf, template: &str, dialect: Dialect) -> Result<Step> {
        let mut fragment = self.render_json(template)?;
        // The description marks a whole file as ours.
        if let Some(fields) = fragment.as_object_mut() {
            fields.shift_remove("description");
        }
        Ok(Step::json(path, dialect, fragment))
    }

    /// The user's own version of the template, else the built-in one.
    pub fn template(&self, name: &str) -> Result<Asset> {
        let name = format!("adapters/{}/{name}", self.host.name);
        let found =
            assets::find(&self.machine.store, std::slice::from_ref(&name), MAX_TEMPLATE_BYTES)?;
        found.ok_or_else(|| Error::Plain(format!("there is no template {name}")))
    }

    fn render_json(&self, template: &str) -> Result<Value> {
        let text = self.render(template)?;
        let root = Dialect::Comments
            .parse(&text)
            .map_err(|error| Error::in_file(template.as_ref(), error))?;
        Ok(root.to_serde_value().unwrap_or_default())
    }

    fn render(&self, template: &str) -> Result<String> {
        let seconds: Map<_, _> =
            Hook::ALL.iter().map(|hook| (hook.name().into(), seconds_for(*hook).into())).collect();
        let values = json!({
            "seconds": seconds,
            // A user's own copy of a template may ask for these two.
            "raised_seconds": json!(seconds).to_string(),
            "gate": true,
            "host": self.host.name,
            "binary": self.binary,
            "posix": self.quoted_binary(),
            "status_line": self.status_line_command(),
            "single_quoted": self.binary_for_powershell(),
            "project": self.project.is_some(),
            "marketplace": self.marketplace,
            "windows": self.windows,
            "longest_seconds": HOOK_SECONDS,
            "version": env!("CARGO_PKG_VERSION"),
            "description": env!("CARGO_PKG_DESCRIPTION"),
            "stamp": STAMP,
        });
        let source = self.template(template)?;
        let path = source.path.as_deref().unwrap_or(Path::new(template));
        self.environment()
            .render_str(&with_shared_part(&source.text), Serde(&values))
            .map_err(|error| Error::in_file(path, error))
    }

    /// The filters and functions that templates may use.
    fn environment(&self) -> Environment<'static> {
        let mut jinja = Environment::new();
        jinja.set_undefined_behavior(UndefinedBehavior::Strict);
        jinja.set_auto_escape_callback(|_| AutoEscape::None);
        jinja.add_filter("json", |text: &str| json!(text).to_string());
        jinja.add_filter("inside_quotes", inside_quotes);

        let words = Wording::for_adapters(&self.machine.store);
        jinja.add_function("say", move |key: &str| match words.sentence(key) {
            Some(sentence) => Ok(sentence.clone()),
            None => {
                Err(minijinja::Error::new(ErrorKind::UndefinedError, format!("no sentence {key}")))
            }
        });

        // `edit::json::is_ours` must recognise each of these forms.
        let powershell = format!("try {{ & {}", self.binary_for_powershell());
        let commands = [
            ("command", self.quoted_binary(), ""),
            ("guarded", self.quoted_binary(), " 2>/dev/null || true"),
            ("powershell", powershell, " } catch {}; exit 0"),
            ("any_shell", format!("{}{}", ANY_SHELL.before, self.binary), ANY_SHELL.after),
            ("through_git", format!("{}{}", THROUGH_GIT.before, self.binary), THROUGH_GIT.after),
        ];
        let host = self.host.name;
        for (name, before, after) in commands {
            jinja.add_function(name, move |hook: &str| {
                format!("{before} {hook} --host {host}{after}")
            });
        }
        jinja
    }

    /// On Windows, Git Bash or PowerShell runs it. Both take a path with forward slashes, if it
    /// needs no quotes.
    fn status_line_command(&self) -> String {
        if self.project.is_some() {
            return format!("{}{} statusline{}", ANY_SHELL.before, self.binary, ANY_SHELL.after);
        }
        let path = if self.windows { self.binary.replace('\\', "/") } else { self.binary.clone() };
        format!("{} statusline", shlex::try_quote(&path).unwrap_or_default())
    }

    fn binary_for_powershell(&self) -> String {
        format!("'{}'", self.binary.replace('\'', "''"))
    }
}

/// Puts the part that the JavaScript shims share in the place of its import.
fn with_shared_part(source: &str) -> String {
    let shared = assets::built_in("adapters/binary.js").map(|asset| asset.text).unwrap_or_default();
    // OpenCode would take each export for a plugin.
    let (body, _exports) = shared.rsplit_once("\nexport {").unwrap_or_default();
    let filled = source.split_inclusive('\n').map(|line| match line.contains("\"../binary.js\"") {
        true if line.starts_with("import") => body,
        true => "",
        false => line,
    });
    filled.collect()
}

/// For a string literal in JavaScript or Python, so that a shim is valid code even before it is
/// rendered.
fn inside_quotes(text: &str) -> String {
    let literal = json!(text).to_string();
    literal[1..literal.len() - 1].to_owned()
}
