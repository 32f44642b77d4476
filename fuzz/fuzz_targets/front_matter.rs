//! Any text as a persona, and as a line of the assistant's.
#![no_main]

use inner_os::internals::{Asset, Persona, mark};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let asset = Asset { text: text.to_owned().into(), path: None };
    if let Ok(persona) = Persona::parse("fuzz", &asset) {
        assert!(!persona.text.is_empty());
        assert!(!persona.text.contains('\x1b'));
        assert!(!persona.display_name.contains('\n'));
    }
    for line in text.lines() {
        let _ = mark(line);
    }
});
