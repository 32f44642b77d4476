//! Any text as a POSIX or PowerShell command, and as a patch.
#![no_main]

use inner_os::internals::{Tool, shell_tool};

libfuzzer_sys::fuzz_target!(|text: &str| {
    for tool in
        [shell_tool("Bash", text), shell_tool("PowerShell", text), Tool::patch("patch", text)]
    {
        let tool = tool.exited(0, text);
        assert!(tool.label.chars().count() <= 80 && !tool.label.contains(char::is_control));
    }
});
