//! Which shell a command line is written for.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    Posix,
    PowerShell,
    /// A sentence that may quote a command. An apostrophe in a word, a quote that is never closed,
    /// `#` and `<<` are plain text in it.
    Prose,
}

/// How cmdlets begin. No POSIX program is spelled so.
const CMDLET_VERBS: [&str; 10] =
    ["Get-", "Set-", "New-", "Add-", "Remove-", "Select-", "Invoke-", "Out-", "Copy-", "Move-"];

impl Dialect {
    /// Several hosts run PowerShell under a tool that they call Bash, so the text is asked too.
    pub fn of(tool: &str, command: &str) -> Self {
        let first_line = command.lines().next().unwrap_or_default();
        // What is quoted may be a text for a file, or a script for another shell.
        let unquoted = first_line.split(['\'', '"']).step_by(2);
        let mut commands = unquoted.flat_map(|text| text.split([';', '|', '&']));
        if tool.eq_ignore_ascii_case("powershell") || commands.any(is_powershell) {
            Self::PowerShell
        } else {
            Self::Posix
        }
    }
}

fn is_powershell(command: &str) -> bool {
    let program = command.split_whitespace().next().unwrap_or_default();
    let is_windows_path = program.starts_with(".\\")
        || program.get(1..3) == Some(":\\")
        || program.contains("\\Scripts\\")
        || program.contains("\\bin\\");
    is_windows_path
        || program.starts_with("$env:")
        || CMDLET_VERBS.iter().any(|verb| program.starts_with(verb))
}
