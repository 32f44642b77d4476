//! Whatever text comes before it, a token does not survive.
#![no_main]

use inner_os::internals::{redact, redact_command};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let secret = "Zq7".repeat(12);
    if !text.contains("Zq7") {
        let with_token = format!("{text} gh{}_{secret}", 'p');
        assert!(!redact(&with_token).contains(&secret));
        assert!(!redact_command(&with_token).contains(&secret));
    }
});
