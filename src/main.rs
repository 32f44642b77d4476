//! Sends what a host runs all the time down a fast path, and the rest to the full command line.

use std::process::ExitCode;

fn main() -> ExitCode {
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
