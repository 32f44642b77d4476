//! Whatever text comes before it, a token does not survive.
#![no_main]

use inner_os::internals::redact;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let secret = "Zq7".repeat(12);
    if !text.contains("Zq7") {
        assert!(!redact(&format!("{text} gh{}_{secret}", 'p')).contains(&secret));
        let command = format!("{text} gh{}_{secret}", 'p');
        assert!(!inner_os::internals::redact_command(&command).contains(&secret));
    }
});
