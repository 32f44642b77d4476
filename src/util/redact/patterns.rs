//! Secrets that are known by their own shape, or by the words around them.
//! A pattern is compiled only once one of its triggers has been seen.

use std::ops::Range;
use std::sync::OnceLock;

use regex_lite::Regex;

use super::values::Needs;

struct Pattern {
    name: &'static str,
    /// In small letters. The pattern cannot match a text that has none of these.
    triggers: &'static [&'static str],
    /// Each group is a secret. It stops at a shell's operators, which may follow it in a script.
    regex: &'static str,
    needs: Needs,
    #[cfg_attr(not(test), expect(dead_code, reason = "only the test reads a sample"))]
    sample: &'static str,
}

/// A token that its prefix gives away.
const fn token(
    name: &'static str,
    triggers: &'static [&'static str],
    regex: &'static str,
    sample: &'static str,
) -> Pattern {
    Pattern { name, triggers, regex, needs: Needs::AnyLiteral, sample }
}

#[rustfmt::skip]
const PATTERNS: &[Pattern] = &[
    token("JSON Web Token", &["eyj"], r"\b(eyJ[\w-]{8,}\.[\w-]{8,}\.?[\w-]*)",
        "ey~JhbGciOiJIUzI1NiJ9.%30"),
    token("AWS key id", &["akia", "asia"], r"\b((?:AKIA|ASIA)[A-Z0-9]{16})", "AKIA%U"),
    token("Google API key", &["aiza"], r"\b(AIza[\w-]{30,})", "AIza%35"),
    token("Google OAuth token", &["ya29."], r"\b(ya29\.[\w.-]{20,})", "ya29.%40"),
    token("model provider key", &["sk-", "xai-"],
        r"(?:^|[^\w/-])((?:sk|xai)-(?:(?:ant|proj|or|svcacct|admin)-[\w-]{16,}|[A-Za-z0-9]{20,}))",
        "sk-ant-api03-%48"),
    token("model hub key", &["hf_", "gsk_", "r8_"], r"\b((?:hf|gsk|r8)_[A-Za-z0-9]{28,})",
        "hf_%34"),
    token("Stripe key", &["k_live_", "k_test_", "whsec_"],
        r"\b((?:[sr]k_(?:live|test)|whsec)_\w{12,})", "sk_live_%24"),
    token("GitHub token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
        r"\b((?:gh[pousr]|github_pat)_\w{20,})", "ghp_%36"),
    token("GitLab token", &["glpat-"], r"\b(glpat-[\w-]{12,})", "glpat-%20"),
    token("Slack token", &["xox", "xapp-"], r"\b((?:xox[a-z]|xapp)-[\w-]{12,})", "xoxb-12345-%24"),
    token("PyPI token", &["pypi-"], r"\b(pypi-[\w-]{40,})", "pypi-%60"),
    token("npm token", &["npm_"], r"\b(npm_[A-Za-z0-9]{28,})", "npm_%36"),
    token("Docker token", &["dckr_pat_"], r"\b(dckr_pat_[\w-]{20,})", "dckr_pat_%27"),
    token("DigitalOcean token", &["_v1_"], r"\b(do[por]_v1_[A-Za-z0-9]{28,})", "dop_v1_%64"),
    token("Shopify token", &["shpat_"], r"\b(shpat_[A-Za-z0-9]{28,})", "shpat_%32"),
    token("Linear key", &["lin_api_"], r"\b(lin_api_[A-Za-z0-9]{28,})", "lin_api_%40"),
    token("SendGrid key", &["sg."], r"\b(SG\.[\w-]{16,}\.[\w-]{16,})", "SG.abcdefghijklmnop.%43"),
    token("Vault token", &["hvs."], r"\b(hvs\.[\w-]{20,})", "hvs.%24"),
    token("age key", &["age-secret"], r"\b(AGE-SECRET-KEY-\w+)", "AGE-SECRET-KEY-%40"),
    token("Telegram bot token", &[":aa"], r"\d{8,10}:(AA[\w-]{30,})", "bot123456789:AA%33/getMe"),
    token("PowerShell secure string", &["-securestring"],
        r#"(?i)ConvertTo-SecureString +(?:-String +)?["']?([^\s"'`;&|<>$-][^\s"'`;&|<>]*)"#,
        "ConvertTo-SecureString '%12' -AsPlainText"),
    token(".NET environment variable", &["setenvironmentvariable"],
        r#"(?i)Variable\(["']\w*(?:token|secret|password|key)["'], *["']([^"']+)"#,
        "[Environment]::SetEnvironmentVariable('API_TOKEN', '%12', 'User')"),
    token("htpasswd", &["htpasswd -"],
        r#"htpasswd (?:-\w*n\w*b\w*|-\w*b\w*n\w*|-\w*b\w* \S+) \S+ ["']?([^\s"'`;&|<>]+)"#,
        "htpasswd -bc .htpasswd me %12"),
    Pattern {
        name: "Vault login",
        triggers: &["vault login "],
        regex: r#"vault login +["']?([^\s"'`;&|<>-][^\s"'`;&|<>]*)"#,
        needs: Needs::Unusual,
        sample: "vault login %20",
    },
    Pattern {
        name: "private key",
        triggers: &["private key"],
        regex: concat!(
            r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(?:\s|\\[rn])*",
            r"(?:[\w-]+: [\w ,.-]+(?:\s|\\[rn])+)*",
            r"([A-Za-z0-9+/=]{16,}(?:(?:\s|\\[rn])+[A-Za-z0-9+/=]{16,})*",
            r"(?:(?:\s|\\[rn])+[A-Za-z0-9+/=]+(?:\s|\\[rn])*-----END)?)",
        ),
        needs: Needs::AnyLiteral,
        sample: "-----BEGIN RSA PRIV~ATE KEY-----\n%64\n",
    },
    Pattern {
        name: "end of a private key",
        triggers: &["private key"],
        regex: r"((?:[A-Za-z0-9+/=]{16,}\r?\n)+[A-Za-z0-9+/=]*)\s*-----END [A-Z0-9 ]*PRIVATE KEY",
        needs: Needs::AnyLiteral,
        sample: "%64\n-----END RSA PRIV~ATE KEY-----",
    },
    Pattern {
        name: "password in a URL",
        triggers: &["://"],
        // Digits and then a slash are a port.
        regex: r#"://[^\s/:]*:([^\s/"'`|]+|\d*[^\d\s/"'`;|$][^\s"'`;|]*)@"#,
        needs: Needs::AnyLiteral,
        sample: "postgres://app:%12@db/app",
    },
    Pattern {
        name: "token as the user of a URL",
        triggers: &["://"],
        regex: r"https?://([\w-]{20,})@",
        needs: Needs::AnyLiteral,
        sample: "https://%40@forge.example/a.git",
    },
    Pattern {
        name: "short token as the user of a URL",
        triggers: &["://"],
        regex: r"https?://([\w-]{12,})@",
        needs: Needs::Random,
        sample: "https://%14@forge.example/a.git",
    },
    Pattern {
        name: "signature or key in a URL",
        triggers: &["sig=", "signature=", "key="],
        regex: r"(?i)[?&](?:[\w-]*signature|sig|key)=([\w%+/=.~-]+)",
        needs: Needs::Random,
        sample: "https://a.example/x?sv=1&sig=%30",
    },
    Pattern {
        name: "webhook",
        triggers: &["hooks.slack.com", "/api/webhooks/"],
        regex: r"(?:hooks\.slack\.com/\w+|/api/webhooks)/([\w/-]+)",
        needs: Needs::Unusual,
        sample: "https://chat.example/api/webhooks/123/%60",
    },
    Pattern {
        name: "Authorization header with a scheme",
        triggers: &["authorization"],
        regex: concat!(
            r#"(?i)authorization[\\"'\]]*\s*[:=,]\s*[\\"']*"#,
            r"(?:bearer|basic|token|bot|apikey) +([\w.~+/=:!@#%^*-]{6,})",
        ),
        needs: Needs::AnyLiteral,
        sample: "Authorization: Basic %20",
    },
    Pattern {
        name: "Authorization header",
        triggers: &["authorization"],
        regex: r#"(?i)authorization[\\"'\]]*\s*[:=]\s*[\\"']*(?:[a-z-]+ )?([\w.~+/=:-]+)"#,
        needs: Needs::Unusual,
        sample: r#"{"authorization": "%20"}"#,
    },
    Pattern {
        name: "bearer token",
        triggers: &["bearer "],
        regex: r"(?i)\bbearer +([\w.~+/=-]{12,})",
        needs: Needs::Unusual,
        sample: "sent as Bearer %30",
    },
    Pattern {
        name: "Cookie header",
        triggers: &["cookie:", "cookie\"", "cookie'", "cookie\\"],
        regex: concat!(
            r#"(?i)cookie[\\"']*:\s*[\\"']*"#,
            r"[\w.-]+=([\w%+/=.:~-]+(?:; ?[\w.-]+=[\w%+/=.:~-]*)*)",
        ),
        needs: Needs::AnyLiteral,
        sample: "Cookie: theme=dark; session=%20",
    },
    Pattern {
        name: "XML element",
        triggers: &["password>", "secret>", "token>", "apikey>"],
        regex: r"(?i)<\w*(?:password|secret|token|apikey)>([^<\s]+)</",
        needs: Needs::AnyLiteral,
        sample: "<password>%12</password>",
    },
    Pattern {
        name: "password in SQL",
        triggers: &["password '", "password \"", "identified by"],
        regex: r#"(?:PASSWORD|(?i:with password|identified by)) +(?:'([^'\n]+)'|"([^"\n]+)")"#,
        needs: Needs::AnyLiteral,
        sample: "ALTER USER a PASSWORD '%12'",
    },
    Pattern {
        name: "variable set by a call",
        triggers: &["env(", "variable(", "setdefault(", "set_var(", "property("],
        regex: concat!(
            r#"(?i)\(["'][\w.]*(?:password|secret|token|api_?key|access_key)["'], *"#,
            r#"["']([^"'\s]+)["']"#,
        ),
        needs: Needs::AnyLiteral,
        sample: r#"os.Setenv("API_KEY", "%20")"#,
    },
    Pattern {
        name: "secret named in a sentence",
        triggers: &["password ", "passphrase ", "token ", "secret ", "key "],
        regex: concat!(
            r#"(?i)(?:^|[^\w-])(?:password|passphrase|(?:token|secret|api key) (?:is|was))"#,
            r#"(?: is| was| to)?:? +["'`*]*([^\s"'`;&|<>]*[^\s"'`;&|<>.,:)*])"#,
        ),
        needs: Needs::Unusual,
        sample: "the password is %8, after all",
    },
    Pattern {
        name: "key named in a sentence",
        triggers: &["token ", "secret ", "key:", "key*", "key is "],
        regex: concat!(
            r#"(?i)\b(?:token|secret|key is|(?:api|access|secret|license) key\**:\**)"#,
            r#" +["'`*]*([\w+/=.-]*[\w+/=])"#,
        ),
        needs: Needs::Random,
        sample: "**API key:** `%20`",
    },
    Pattern {
        name: "secret in a table, after a dash or in curly quotes",
        triggers: &["word |", "token |", "secret |", "key |", " — ", "“"],
        regex: concat!(
            r"(?i)\b(?:password|token|secret|api key)",
            r" +(?:[|—] +[`“]?|(?:is +)?“)([\w!@#$%^+/=.-]*[\w!@#$%^+/=])",
        ),
        needs: Needs::Random,
        sample: "| password | %14 |",
    },
    Pattern {
        name: "password for something",
        triggers: &["password for "],
        regex: r#"(?i)\bpassword for (?:\S+ ){1,3}?is +["'`*]*([\w!@#$%^+/=.-]*[\w!@#$%^+/=])"#,
        needs: Needs::Unusual,
        sample: "The password for the admin is %12.",
    },
    Pattern {
        name: "secret named in Chinese",
        triggers: &["密码", "密钥", "令牌", "口令"],
        regex: r#"(?:密码|密钥|令牌|口令)\**\s*(?:是|为|：|:|=)[\s*`"']*([\w!@#$%^+/=.~-]+)"#,
        needs: Needs::Unusual,
        sample: "数据库密码是 %12，别外传",
    },
    Pattern {
        name: "secret piped to a login, in prose",
        triggers: &["-stdin", "-with-token", "sudo -s"],
        regex: r#"([^\s"'`;&|<>]+)["']? *\|[^|;&\n]*(?:-stdin|-with-token|sudo -S)"#,
        needs: Needs::Unusual,
        sample: "I ran echo %12 | docker login --password-stdin",
    },
    Pattern {
        name: "secret given to a login as a here-string, in prose",
        triggers: &["<<<"],
        regex: r#"(?:-stdin|-with-token|sudo -S)[^|;&\n<]*<<< *["']?([^\s"'`;&|<>]+)"#,
        needs: Needs::Unusual,
        sample: "I ran gh auth login --with-token <<< %20",
    },
];

/// `lower` is `text` in small letters.
pub fn find(text: &str, lower: &str) -> Vec<Range<usize>> {
    static COMPILED: [OnceLock<Regex>; PATTERNS.len()] =
        [const { OnceLock::new() }; PATTERNS.len()];
    let mut found = Vec::new();
    for (pattern, compiled) in PATTERNS.iter().zip(&COMPILED) {
        if pattern.is_triggered_by(lower) {
            found.extend(pattern.find(compiled.get_or_init(|| pattern.compile()), text));
        }
    }
    found
}

impl Pattern {
    fn is_triggered_by(&self, lower: &str) -> bool {
        // A URL with no `@` has no password, and URLs are common.
        self.triggers.iter().any(|trigger| lower.contains(trigger))
            && (self.triggers != ["://"] || lower.contains('@'))
    }

    fn compile(&self) -> Regex {
        Regex::new(self.regex).unwrap_or_else(|error| panic!("{}: {error}", self.name))
    }

    fn find(&self, regex: &Regex, text: &str) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        for captures in regex.captures_iter(text) {
            let groups = captures.iter().skip(1).flatten();
            let secrets = groups.filter(|group| self.needs.is_met_by(group.as_str()));
            found.extend(secrets.map(|secret| secret.range()));
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::util::redact::fill_sample;

    #[test]
    fn each_row_is_triggered_by_its_sample_and_finds_the_secret_in_it() {
        for pattern in PATTERNS {
            let (text, secret) = fill_sample(pattern.sample);
            assert!(pattern.is_triggered_by(&text.to_ascii_lowercase()), "{}", pattern.name);
            let found = pattern.find(&pattern.compile(), &text);
            assert!(
                found.into_iter().any(|range| text[range].contains(&secret)),
                "{}",
                pattern.name
            );
        }
    }
}
