//! Takes secrets out of text. A pattern is compiled only once one of its literals has been seen.

use std::borrow::Cow;
use std::sync::OnceLock;

use regex_lite::{Captures, Regex};

const MARK: &str = "[redacted]";

/// A shell word: it begins quoted (a cut may have left the quote open) or bare, and may go on either way.
macro_rules! value {
    () => {
        r#"((?:"(?:[^"\\\n]|\\.)*"?|\$?'[^'\n]*'?|[^\s"'`]+)(?:"[^"\s]*"|'[^'\s]*'|[^\s"'`,}]+)*)"#
    };
}

/// The arguments between a program's name and one of its flags.
macro_rules! gap {
    () => {
        r#"\b(?:[^|;&\n]|"[^"\n]*"|'[^'\n]*'|\\\r?\n)*?\s"#
    };
}

/// How the name of a secret ends.
macro_rules! secret_name {
    () => {
        r"(?:pass(?:word|wd|phrase)|(?:\b|_)(?:pass|pwd|pw|auth|pat)|secret|token|credentials?|(?:api|access|secret|private|account|auth|signing|encryption|license|master|client)[_-]?key|_key|key_base)"
    };
}

/// Lower-case literals, of which one must occur, and a pattern whose last group that matched is the secret.
const RULES: &[(&[&str], &str)] = &[
    (&["private key"], r"(?s)(-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z0-9 ]*-----|$))"),
    (&["private key"], r"((?:[A-Za-z0-9+/=]{16,}\r?\n)+[A-Za-z0-9+/=]*\s*-----END [A-Z0-9 ]*PRIVATE KEY)"),
    // Digits and then a slash are a port.
    (&["://"], r"://[^\s/:]*:([^\s/]+|\d*[^\d\s/]\S*)@|https?://([\w-]{20,})@"),
    (&["authorization", "cookie"], r#"(?i)(?:authorization|cookie)\\?["']?\s*[:=]\s*\\?["']?([^"'\n]+)"#),
    (&["bearer "], r"(?i)\bbearer +([\w.~+/=-]{12,})"),
    (
        &["pass", "pw", "secret", "token", "credential", "key", "auth", "pat="],
        concat!(r"(?i)", secret_name!(), r#"\d*(?:\\?["']?\s*(?:=>|:=|=|:\s)|\\?["']:)\s*\\?"#, value!()),
    ),
    // In capitals, the telling word may stand anywhere in a name.
    (
        &["pass=", "password_", "secret_", "token_", "key_"],
        concat!(r#"(?:(?:PASSWORD|SECRET|TOKEN|API_?KEY|_KEY)_[A-Z0-9_]+(?:=|"?:\s*)|[A-Z]PASS=)"#, value!()),
    ),
    (
        &["pass", "pwd", "secret", "token", "credential", "key", "auth"],
        concat!(
            r"(?i)(?:(?:^|\s)--?[\w-]*|\bset +[\w.:/-]*)(?:(?:require|store|key)pass|",
            secret_name!(),
            r")(?: |\\\s+)+",
            value!()
        ),
    ),
    (
        &["key:", "token:", "secret:", "password:"],
        r"(?i)(?:(?:api|auth)-?key|token|secret|password):([^\s:\d][^\s:]{5,}|\w{8,})",
    ),
    (&["password>", "secret>", "token>"], r"(?i)<\w*(?:password|secret|token)>([^<]+)</"),
    (&["password", "identified by"], r#"(?i)\b(?:password|identified by) +(?:is +)?('[^'\n]+'|"[^"\n]+"|`[^`\n]+`)"#),
    (
        &["password is", "token is", "key is", "secret is"],
        r"(?i)\b(?:password|token|key|secret) is +([^\s\d]+\d\S{2,})",
    ),
    (&["密码", "密钥", "令牌"], r"(?:密码|密钥|令牌)\s*(?:是|为|：|:|=)\s*([!-~]{6,})"),
    (&["sig=", "signature=", "key="], r#"(?i)[?&](?:[\w-]*signature|sig|key)=([^\s&"']+)"#),
    (
        &["curl"],
        concat!(
            r"\bcurl",
            gap!(),
            r#"(?:-[a-zA-Z]*[uU] *|--(?:proxy-)?user[ =])(?:"[^":]*:([^"]*)|'[^':]*:([^']*)|[^\s:]*:(\S+))"#
        ),
    ),
    (&[" -b ", "--cookie "], r#"\s(?:-b|--cookie) +["']?\w+=([^"'\n]+)"#),
    (&["mysql", "mariadb", "7z"], concat!(r"\b(?:mysql\w*|mariadb[\w-]*|7z\w?)", gap!(), "-p", value!())),
    (&["sshpass", " login", "mongo"], concat!(r"\b(?:sshpass|login|mongo\w*)", gap!(), "-p *", value!())),
    (&["redis-cli"], concat!(r"\bredis-cli", gap!(), "-a +", value!())),
    (&["sqlcmd", "zip "], concat!(r"\b(?:sqlcmd|(?:un)?zip)", gap!(), "-P *", value!())),
    (&["pass:"], r"-pass\w* +pass:(\S+)"),
    (
        &["-stdin", "-with-token", "sudo -s"],
        r"\b(?:echo|printf) +([^|;&\n]*[^|;&\s]) *\|[^|;&\n]*(?:-stdin|-with-token|sudo -S)",
    ),
    (&["secret set"], concat!(r"\bsecret set", gap!(), "(?:-b|--body)[ =]*", value!())),
    (&["eyj"], r"\b(eyJ[\w-]{8,}\.[\w-]{8,}\.?[\w-]*)"),
    (&["akia", "asia", "aiza", "ya29."], r"\b((?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|ya29\.[\w.-]{20,})"),
    (&["sk-", "xai-"], r"(?:^|[^\w/-])((?:sk|xai)-(?:(?:ant|proj|or|svcacct|admin)-[\w-]{16,}|[A-Za-z0-9]{20,}))"),
    (&["k_live_", "k_test_", "whsec_"], r"\b((?:[sr]k_(?:live|test)|whsec)_\w{12,})"),
    (&["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"], r"\b((?:gh[pousr]|github_pat)_\w{20,})"),
    (&["glpat-", "xox", "xapp-", "pypi-"], r"\b((?:glpat|xox[a-z]|xapp)-[\w-]{12,}|pypi-[\w-]{40,})"),
    (
        &["hf_", "npm_", "gsk_", "r8_", "_v1_", "shpat_", "dckr_pat_", "lin_api_"],
        r"\b((?:hf|npm|gsk|r8|do[por]_v1|shpat|lin_api)_[A-Za-z0-9]{28,}|dckr_pat_[\w-]{20,})",
    ),
    (&["sg.", "hvs.", "age-secret"], r"\b(SG\.[\w-]{16,}\.[\w-]{16,}|hvs\.[\w-]{20,}|AGE-SECRET-KEY-\w+)"),
    (&["hooks.slack.com", "/api/webhooks/"], r"(?:hooks\.slack\.com/\w+|/api/webhooks)/([\w/-]+)"),
    (&[":aa"], r"\d{8,10}:(AA[\w-]{30,})"),
];

pub fn redact(text: &str) -> Cow<'_, str> {
    static COMPILED: [OnceLock<Regex>; RULES.len()] = [const { OnceLock::new() }; RULES.len()];
    let lower = text.to_ascii_lowercase();
    let mut text = Cow::Borrowed(text);
    for ((literals, pattern), compiled) in RULES.iter().zip(&COMPILED) {
        if literals.iter().any(|literal| lower.contains(literal)) {
            let regex = compiled.get_or_init(|| Regex::new(pattern).expect("a test compiles every pattern"));
            if let Cow::Owned(changed) = regex.replace_all(&text, hide) {
                text = Cow::Owned(changed);
            }
        }
    }
    text
}

fn hide(found: &Captures) -> String {
    let mut groups = found.iter().flatten();
    let (Some(whole), Some(secret)) = (groups.next(), groups.last()) else { return MARK.into() };
    let (text, offset) = (whole.as_str(), whole.start());
    let is_prose =
        text.get(..6).is_some_and(|it| it.eq_ignore_ascii_case("pass: ") || it.eq_ignore_ascii_case("auth: "));
    let name = text[..secret.start() - offset].trim_end_matches(['=', ':', '"', ' ']);
    let names_a_place =
        ["_FILE", "_PATH", "_DIR", "_URL", "_NAME", "_LIMIT"].iter().any(|ending| name.ends_with(ending));
    if names_a_place
        || is_placeholder(secret.as_str())
        || is_prose && secret.as_str().bytes().all(|byte| byte.is_ascii_alphabetic())
    {
        return text.into();
    }
    format!("{}{MARK}{}", &text[..secret.start() - offset], &text[secret.end() - offset..])
}

/// `$TOKEN`, `$(cat key)`, `a == b` or the next flag: these show where a secret is, not what it is.
fn is_placeholder(value: &str) -> bool {
    let value = value.trim_matches('"');
    let value = value.strip_prefix("Bearer ").unwrap_or(value);
    let variable = value.strip_prefix('$').is_some_and(|name| {
        name.starts_with(['(', '{']) && !name.contains(":-")
            || name.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_')
    });
    let flag = value.strip_prefix("--").is_some_and(|name| name.bytes().all(|b| b.is_ascii_lowercase() || b == b'-'));
    variable || flag || matches!(value, "" | "=" | "0" | "1" | "true" | "false")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_compiles_and_every_literal_can_match() {
        for (literals, pattern) in RULES {
            assert!(Regex::new(pattern).unwrap().captures_len() > 1, "{pattern}");
            assert!(literals.iter().all(|literal| *literal == literal.to_ascii_lowercase()));
        }
    }
}
