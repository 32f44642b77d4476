//! Sends what a host runs all the time down a fast path, and everything else to the full command line.

use std::process::ExitCode;

use inner_os::{cli, hook};

fn main() -> ExitCode {
    let args: Vec<_> = std::env::args_os().collect();
    if hook::is_hook(&args) {
        hook::main(&args);
        ExitCode::SUCCESS
    } else if args.len() == 2 && args[1] == "statusline" {
        cli::status_line()
    } else {
        cli::main(args)
    }
}
