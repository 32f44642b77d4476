//! Runs the tests' small shell scripts on Windows, which may have no sh. A copy of this program
//! named `NAME.exe` runs the file `NAME.script` beside it, or else the file that it is given.
//!
//! It knows `;`, `>`, `>>`, `>&2`, variables, `~`, and the few commands in `run`.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::process::{Command, Stdio, exit};
use std::time::Duration;

fn main() -> io::Result<()> {
    // So that a script can start a child that outlives it.
    if std::env::args().nth(1).as_deref() == Some("--sleep") {
        std::thread::sleep(Duration::from_mins(2));
        return Ok(());
    }
    let own_script = std::env::current_exe()?.with_extension("script");
    let named = std::env::args().nth(1).unwrap_or_default();
    let script = fs::read_to_string(own_script).or_else(|_| fs::read_to_string(named))?;
    let mut command = Vec::new();
    for word in shlex::split(&script.replace("; ", " ; ")).unwrap().into_iter().chain([";".into()])
    {
        if word == ";" {
            run_redirected(&std::mem::take(&mut command))?;
        } else {
            command.push(expand(&word.replace(" ; ", "; "))?);
        }
    }
    Ok(())
}

fn expand(word: &str) -> io::Result<String> {
    let mut word = word.replace("$PWD", &std::env::current_dir()?.to_string_lossy());
    for (name, value) in std::env::vars() {
        word = word.replace(&format!("${name}"), &value);
    }
    Ok(match word.strip_prefix("~/") {
        Some(rest) => format!("{}/{rest}", std::env::var("HOME").unwrap()),
        None => word,
    })
}

fn run_redirected(words: &[String]) -> io::Result<()> {
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    match words.as_slice() {
        [command @ .., ">&2"] => run(command, &mut io::stderr()),
        [command @ .., ">", "/dev/null"] | [command @ .., ">/dev/null"] => {
            run(command, &mut io::sink())
        }
        [command @ .., ">", path] => run(command, &mut fs::File::create(path)?),
        [command @ .., ">>", path] => {
            run(command, &mut OpenOptions::new().create(true).append(true).open(path)?)
        }
        command => run(command, &mut io::stdout()),
    }
}

fn run(command: &[&str], out: &mut dyn Write) -> io::Result<()> {
    match command {
        [] | ["true"] => Ok(()),
        ["echo", words @ ..] => writeln!(out, "{}", words.join(" ")),
        ["printf", "%s", text] => write!(out, "{text}"),
        ["!", "grep", "-q", word, "||", otherwise @ ..] => {
            if io::read_to_string(io::stdin())?.contains(word) {
                run(otherwise, out)
            } else {
                Ok(())
            }
        }
        ["cat"] => out.write_all(io::read_to_string(io::stdin())?.as_bytes()),
        ["cat", path] => out.write_all(&fs::read(path)?),
        ["touch", path] => fs::write(path, ""),
        ["yes"] => loop {
            out.write_all(&[b'y'; 4096])?;
        },
        ["sleep", seconds] => {
            std::thread::sleep(Duration::from_secs_f64(seconds.parse().unwrap()));
            Ok(())
        }
        // Prints its own id and the child's.
        ["start-sleeper"] => {
            let mut sleeper = Command::new(std::env::current_exe()?);
            let child = sleeper.arg("--sleep").stdout(Stdio::null()).spawn()?.id();
            writeln!(out, "{} {child}", std::process::id())
        }
        ["run", program, args @ ..] => Command::new(program).args(args).status().map(drop),
        [program, args @ ..] if program.ends_with(".exe") => {
            out.write_all(&Command::new(program).args(args).output()?.stdout)
        }
        ["exit", code] => exit(code.parse().unwrap()),
        unknown => panic!("mini-sh does not know {unknown:?}"),
    }
}
