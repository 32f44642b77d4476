//! Any text as a persona, and as a line of the assistant's.
#![no_main]

use inner_os::internals::{Asset, Persona, mark};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(persona) = Persona::parse("fuzz", &Asset { text: text.to_owned().into(), path: None }) {
        assert!(!persona.text.is_empty() && !persona.text.contains('\x1b') && !persona.display_name.contains('\n'));
    }
    text.lines().filter_map(mark).for_each(drop);
});
