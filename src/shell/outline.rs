//! A command with the file contents in it left out, so that it may be stored.

use std::ops::Range;

use super::parse::{Joint, Simple, parse};
use super::programs::Program;

pub fn of(source: &str, commands: &[Simple]) -> String {
    outline(source, commands, true)
}

fn outline(source: &str, commands: &[Simple], top: bool) -> String {
    let mut cuts: Vec<(Range<usize>, String)> = Vec::new();
    for (index, command) in commands.iter().enumerate() {
        cuts.extend(command.documents.iter().map(|range| (range.clone(), "…\n".into())));
        let program = Program::of(command);
        let file = command.outputs.iter().find(|path| !path.starts_with("/dev/"));
        let into_tee = command.followed_by == Joint::Pipe
            && commands.get(index + 1).is_some_and(|it| Program::of(it).name == "tee");
        if matches!(program.name, "echo" | "printf") && (file.is_some() || into_tee) {
            cuts.push((
                command.span.clone(),
                format!("{} …{}", program.name, file.map_or(String::new(), |it| format!(" > {it}"))),
            ));
        } else if let Some(script) = program.inline_script().filter(|_| top) {
            let inner = outline(script, &parse(script), false);
            cuts.extend((inner != script).then(|| (command.span.clone(), format!("{} -c '{inner}'", program.name))));
        }
    }
    cuts.sort_by_key(|(range, _)| range.start);
    let (mut text, mut at) = (String::new(), 0);
    for (range, stand_in) in cuts {
        // One inside another is gone already.
        if range.start >= at {
            text.extend([&source[at..range.start], &stand_in]);
            at = range.end;
        }
    }
    text + &source[at..]
}
