//! What a later `echo` printed about a command's exit code.

use crate::model::action::Echo;
use crate::util::text::GAP;

/// A mark such as that of `|| echo FAILED` gives 1 for any failure.
pub fn exit_code(echo: &Echo, output: &str, is_whole: bool) -> Option<i64> {
    let mut lines = output.lines().map(str::trim);
    if let Some(before) = &echo.before_code {
        // A bare number from before a gap is far from the end, where the `echo` would have printed.
        if let Some((_, end)) = output.rsplit_once(GAP).filter(|_| before.is_empty()) {
            lines = end.lines().map(str::trim);
        }
        let codes: Vec<_> = lines.filter_map(|line| code_after(before, line)).collect();
        if echo.may_repeat && !before.is_empty() {
            return codes.into_iter().max();
        }
        // A bare number may be the command's own, so the last one is taken.
        let is_bare = before.is_empty() && echo.earlier_codes == 0;
        return if is_bare { codes.last() } else { codes.get(echo.earlier_codes) }.copied();
    }
    if echo.on_failure.as_deref().is_some_and(|mark| lines.clone().any(|line| line == mark)) {
        return Some(1);
    }
    let succeeded = match echo.on_success.as_deref() {
        Some(mark) => lines.any(|line| line == mark),
        None => echo.on_failure.is_some() && is_whole,
    };
    succeeded.then_some(0)
}

fn code_after(before: &str, line: &str) -> Option<i64> {
    let digits = if before.is_empty() {
        line
    } else {
        line.rsplit_once(before)?.1.split(|c: char| !c.is_ascii_digit()).next()?
    };
    digits.parse::<u8>().ok().map(i64::from)
}
