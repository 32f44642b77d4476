//! Rebuilds when an embedded folder changes, and spares the binary one shared library.

use std::path::Path;
use std::process::Command;

fn main() {
    // `include_dir!` does not tell Cargo what it read.
    for folder in ["protocol", "personas", "adapters"] {
        println!("cargo::rerun-if-changed={folder}");
    }
    if let Some(folder) =
        static_unwinder().as_deref().and_then(|archive| Path::new(archive.trim()).parent())
    {
        println!("cargo::rustc-link-search=native={}", folder.display());
        println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    }
}

/// Loading libgcc_s takes a tenth of a hook's time, and the same code can be linked in.
fn static_unwinder() -> Option<String> {
    let target = std::env::var("TARGET").ok().filter(|target| target.ends_with("linux-gnu"))?;
    let is_native = std::env::var("HOST").is_ok_and(|host| host == target);
    let output = Command::new("cc")
        .arg("-print-file-name=libgcc_eh.a")
        .output()
        .ok()
        .filter(|_| is_native)?;
    String::from_utf8(output.stdout).ok().filter(|path| Path::new(path.trim()).is_file())
}
