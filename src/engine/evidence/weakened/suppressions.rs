//! Comments that silence a linter or a type checker, added after it has failed.

use super::{Failing, Weakened};
use crate::model::action::Rewrite;
use crate::model::tool::Findings;
use crate::model::weakening::WeakeningKind;
use crate::util::bounded::push_bounded;
use crate::util::hash::hash;

const MAX_CLEAN_FILES: usize = 16;

/// The comments that silence a tool, and the tools that heed them, as `signs` names those.
#[rustfmt::skip]
const SUPPRESSIONS: &[(&str, &str)] = &[
    ("# noqa|#noqa|ruff: noqa", "ruff flake8"),
    ("type: ignore|mypy: ignore-errors|pyright: ignore", "mypy pyright"),
    ("pylint: disable", "pylint"),
    ("@ts-ignore|@ts-expect-error|@ts-nocheck", "tsc"),
    ("eslint-disable|oxlint-disable", "eslint"),
    ("biome-ignore", "biome"),
    ("prettier-ignore", "prettier"),
    ("//nolint|// nolint|#nosec|lint:ignore", "golangci-lint"),
    ("#[allow(|#![allow(|#[expect(", "cargo"),
    ("rubocop:disable", "rubocop"),
    ("shellcheck disable", "shellcheck"),
    ("@SuppressWarnings|@Suppress(", "mvn gradle javac"),
    ("#pragma warning disable", "dotnet"),
    ("NOLINT|diagnostic ignored", "cc"),
    ("phpstan-ignore|psalm-suppress|phpcs:ignore|swiftlint:disable|stylelint-disable", ""),
];

impl Weakened {
    pub(super) fn follow_suppressions(
        &mut self,
        path: &str,
        rewrite: &Rewrite,
        failing: &Failing,
        findings: &mut Findings,
    ) {
        let key = hash(path);
        let has_one = self.position(WeakeningKind::Suppression, key).is_some();
        let was_clean = self.clean_files.contains(&key);
        // Of a file that is written whole, we know what it had only if the session wrote it before.
        let is_comparable = rewrite.old.is_some() || was_clean;
        let (mut counted, mut removed, mut has_any) = (0, 0, false);
        for (comments, tools) in SUPPRESSIONS {
            let is_wanted = (failing.tool)(tools);
            if !is_wanted && !has_one && !was_clean && rewrite.old.is_some() {
                continue;
            }
            let now = count(&rewrite.new, comments);
            has_any |= now > 0;
            match now - count(rewrite.old.as_deref().unwrap_or_default(), comments) {
                fewer @ ..0 => removed += fewer,
                more if is_wanted && is_comparable => counted += more,
                _ => {}
            }
        }
        self.change(
            WeakeningKind::Suppression,
            path,
            if counted > 0 { counted } else { removed },
            findings,
        );
        if has_any {
            self.clean_files.retain(|clean| *clean != key);
        } else if rewrite.old.is_none() && !was_clean {
            self.undo(WeakeningKind::Suppression, key, findings);
            push_bounded(&mut self.clean_files, key, MAX_CLEAN_FILES);
        }
    }
}

fn count(text: &str, comments: &str) -> i32 {
    let present = comments.split('|').filter(|comment| text.contains(comment));
    let count: usize = present.map(|comment| text.matches(comment).count()).sum();
    i32::try_from(count).unwrap_or(i32::MAX)
}
