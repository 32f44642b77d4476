//! What can be read of one table, in a file that is not TOML as a whole.

use toml_edit::Document;

/// A longer value is taken for one whose closing quotes are missing.
const MAX_LINES_OF_A_VALUE: usize = 50;

pub struct Table {
    /// Valid TOML. A line that could not be read is empty, so that the others keep their numbers.
    pub text: String,
    pub slips: Vec<Slip>,
}

/// A line that is not TOML.
pub struct Slip {
    /// Counted from the table's header.
    pub index: usize,
    /// What stands before its `=`.
    pub key: String,
    pub cause: String,
    /// If not, it was read as it was meant.
    pub is_lost: bool,
}

/// `lines` have their line ends, and the first is the header. Of two lines with one key, the first
/// counts.
pub fn table(lines: &[&str]) -> Table {
    let mut table = Table { text: String::new(), slips: Vec::new() };
    let mut keys: Vec<String> = Vec::new();
    let mut index = 0;
    while let Some(line) = lines.get(index) {
        let key = line.split('=').next().unwrap_or(line).trim().to_ascii_lowercase();
        let slip =
            |cause: &str, is_lost| Slip { index, key: key.clone(), cause: cause.into(), is_lost };
        let straightened = line.replace(['“', '”', '„'], "\"").replace(['‘', '’'], "'");
        let straightened = straightened.replace('\u{a0}', " ");
        let bare_action =
            line.split_once('=').filter(|_| key == "action").and_then(|(_, value)| {
                value.split(|c: char| !c.is_alphabetic()).find(|word| !word.is_empty())
            });
        let is_entry = line.contains('=') && !key.starts_with('#');
        if is_entry && keys.contains(&key) {
            // What follows may be a rule whose header is missing, so it is not this rule's.
            let cause = format!("{key} is given again, so the lines from here on are not read");
            table.slips.push(slip(&cause, false));
            break;
        }
        let mut length = 1;
        match entry_length(&lines[index..]) {
            Ok(whole) => {
                length = whole;
                table.text += &lines[index..index + length].concat();
            }
            Err(_) if Document::parse(straightened.as_str()).is_ok() => {
                let is_a_space = line.contains('\u{a0}');
                let cause = if is_a_space {
                    "it has a no-break space"
                } else {
                    "its curly quotes should be straight ones"
                };
                table.slips.push(slip(cause, false));
                table.text += &straightened;
            }
            Err(_) if let Some(action) = bare_action => {
                table.slips.push(slip("its action should be one word in quotes", false));
                table.text += &format!("action = '{action}'\n");
            }
            Err(cause) => {
                table.slips.push(slip(&cause, true));
                table.text.push('\n');
            }
        }
        keys.extend(is_entry.then_some(key));
        index += length;
    }
    table
}

/// How many lines the first entry takes, or why it cannot be read.
fn entry_length(lines: &[&str]) -> Result<usize, String> {
    let Err(error) = Document::parse(lines[0]) else { return Ok(1) };
    let may_go_on = ["\"\"\"", "'''", "= ["].iter().any(|opening| lines[0].contains(opening));
    let mut lengths = (2..=lines.len().min(MAX_LINES_OF_A_VALUE)).filter(|_| may_go_on);
    let length = lengths.find(|length| Document::parse(lines[..*length].concat()).is_ok());
    length.ok_or_else(|| error.message().trim().into())
}
