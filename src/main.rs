//! Sends what a host runs all the time down a fast path, and the rest to the full command line.

// Rust's own start-up reads /proc/self/maps to guard the stack, which is a twentieth of a hook's
// time. Only with glibc do the arguments arrive without it.
#![cfg_attr(all(target_os = "linux", target_env = "gnu", not(test)), no_main)]

use std::process::ExitCode;

#[cfg(all(target_os = "linux", target_env = "gnu", not(test)))]
#[unsafe(no_mangle)]
extern "C" fn main() -> std::ffi::c_int {
    inner_os::prepare_process();
    let has_succeeded = std::panic::catch_unwind(run).is_ok_and(|code| code == ExitCode::SUCCESS);
    // This also flushes stdout.
    std::process::exit(i32::from(!has_succeeded))
}

#[cfg(not(all(target_os = "linux", target_env = "gnu", not(test))))]
fn main() -> ExitCode {
    run()
}

fn run() -> ExitCode {
    let args: Vec<_> = std::env::args_os().collect();
    if inner_os::is_hook(&args) {
        inner_os::hook_main(&args);
        ExitCode::SUCCESS
    } else if args.len() == 2 && args[1] == "statusline" {
        inner_os::status_line()
    } else {
        inner_os::cli_main(args)
    }
}
