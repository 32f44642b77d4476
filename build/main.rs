//! Compiles the runners' files, rebuilds when an embedded folder changes, and links the binary so
//! that it starts quickly.

mod runners;

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

fn main() {
    // `include_dir!` does not tell Cargo what it read.
    for folder in ["protocol", "personas", "adapters", "samples", "hooks/plugins", "runners"] {
        println!("cargo::rerun-if-changed={folder}");
    }
    let with_own_signs = env::var_os("CARGO_FEATURE_GENERAL_RULES_ONLY").is_none();
    let path = Path::new(&env::var_os("OUT_DIR").expect("Cargo sets it")).join("runners.rs");
    std::fs::write(path, runners::as_rust("runners".as_ref(), with_own_signs))
        .expect("OUT_DIR is writable");
    if let Some(folder) = static_unwinder_folder() {
        println!("cargo::rustc-link-search=native={}", folder.display());
        println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    }
}

/// Loading libgcc_s takes a tenth of a hook's time, and the same code can be linked in.
fn static_unwinder_folder() -> Option<PathBuf> {
    let target = env::var("TARGET").ok()?;
    let is_native = env::var("HOST").is_ok_and(|host| host == target);
    if !is_native || !target.ends_with("linux-gnu") {
        return None;
    }
    let output = Command::new("cc").arg("-print-file-name=libgcc_eh.a").output().ok()?;
    let archive = Path::new(str::from_utf8(&output.stdout).ok()?.trim());
    if !archive.is_file() {
        return None;
    }
    archive.parent().map(PathBuf::from)
}
