//! `include_dir!` does not tell Cargo what it read, so a changed template would not rebuild.

fn main() {
    for folder in ["protocol", "personas", "adapters"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
