//! The path by which hooks run this program.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};

use crate::config::machine::Machine;
use crate::hosts::target::ON_PATH;
use crate::store::owned;
use crate::util::error::{Error, IoContext, Result};
use crate::util::{files, os};

/// Folders in which npx, pnpm, uv, bun, Yarn and pipx keep what they have fetched to run once.
const CACHES: [&str; 10] = [
    "*/_npx/*",
    "*/pnpm*/dlx/*",
    "*/archive-v?/*",
    "*/environments-v?/*",
    "*/builds-v?/*",
    "*/bunx-*",
    "*/xfs-*/dlx-*",
    "*/.cache/pipx/*",
    "*/pipx/*cache/*",
    "*/caches/pipx/*",
];
const LAUNCHER_ADVICE: &str = "The inner-os on your PATH is a launcher, which makes each of this \
    project's hooks start Node first. Install without --project, or put this folder before it:";

pub struct OwnBinary {
    running: PathBuf,
    /// What hooks are to name. It is a copy if `running` is in a cache.
    pub lasting: String,
}

impl OwnBinary {
    pub fn find(machine: &Machine) -> Result<Self> {
        let running = path_run_by(machine)?;
        let lasting =
            if is_in_a_cache(&running) { machine.store.binary() } else { running.clone() };
        match lasting.to_str() {
            Some(text) => Ok(Self { lasting: text.into(), running }),
            None => Err(Error::in_file(&lasting, "hosts cannot run a path that is not UTF-8")),
        }
    }

    pub fn needs_a_copy(&self) -> bool {
        self.running != Path::new(&self.lasting)
    }

    /// Makes or renews the copy, if one is needed. The caller holds the lock for edits.
    pub fn keep(&self, machine: &Machine) -> Result<()> {
        let copy = Path::new(&self.lasting);
        if !self.needs_a_copy() {
            return Ok(());
        }
        let program = fs::read(&self.running).trying("read", &self.running)?;
        if fs::read(copy).is_ok_and(|old| old == program) {
            return Ok(());
        }
        let set_aside = copy.with_extension(format!("old{EXE_SUFFIX}"));
        owned::claim(&machine.store, &[copy.into(), set_aside.clone()])?;
        // A hook that is running keeps the old file, and the next one gets all of the new.
        let replace = || files::write_atomic_bytes(copy, &program, 0o700);
        if replace().is_ok() {
            let _ = fs::remove_file(&set_aside);
            return Ok(());
        }
        // Windows lets a running program be renamed, but not replaced.
        let _ = fs::rename(copy, &set_aside);
        replace().inspect_err(|_| drop(fs::rename(&set_aside, copy)))
    }

    /// A project's files run us by name, so they get whatever is on the `PATH`.
    pub fn advice_on_launcher(&self, machine: &Machine) -> Option<String> {
        let on_path = machine.program(ON_PATH)?;
        let start = files::start(&on_path, 64);
        let is_a_script = start.starts_with("#!/usr/bin/env node")
            || on_path.extension().is_some_and(|end| end.eq_ignore_ascii_case("cmd"));
        let folder = machine.show(Path::new(&self.lasting).parent()?);
        if is_a_script { Some(format!("{LAUNCHER_ADVICE} {folder}")) } else { None }
    }
}

/// The path that it was run by, so that a link to it survives an upgrade.
fn path_run_by(machine: &Machine) -> Result<PathBuf> {
    let real = std::env::current_exe()
        .map_err(|error| Error::Plain(format!("cannot find this program's path: {error}")))?;
    let invoked = std::env::args_os().next().and_then(|name| machine.program(name.to_str()?));
    match invoked {
        Some(invoked) if os::real_path(&invoked) == os::real_path(&real) => {
            Ok(machine.cwd.join(invoked).components().collect())
        }
        _ => Ok(real),
    }
}

fn is_in_a_cache(program: &Path) -> bool {
    let path = program.to_string_lossy().replace('\\', "/").to_lowercase();
    CACHES
        .iter()
        .any(|pattern| glob::Pattern::new(pattern).is_ok_and(|pattern| pattern.matches(&path)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_runner_s_cache_is_told_from_an_install() {
        for (path, is_cache) in [
            ("/home/a/.npm/_npx/1f/node_modules/@inner-os/linux-x64/bin/inner-os", true),
            (r"C:\Users\a\AppData\Local\uv\cache\archive-v0\x\Scripts\inner-os.exe", true),
            ("/home/a/.cache/pnpm/dlx/x/node_modules/@inner-os/linux-x64/bin/inner-os", true),
            ("/tmp/bunx-501-inner-os@latest/node_modules/@inner-os/linux-x64/bin/inner-os", true),
            ("/Users/a/Library/Caches/pipx/1f/bin/inner-os", true),
            ("/home/a/.local/share/uv/tools/inner-os/bin/inner-os", false),
            ("/home/a/.local/share/pipx/venvs/inner-os/bin/inner-os", false),
            ("/usr/lib/node_modules/@inner-os/linux-x64/bin/inner-os", false),
        ] {
            assert_eq!(is_in_a_cache(path.as_ref()), is_cache, "{path}");
        }
    }
}
