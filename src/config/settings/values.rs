//! The kinds of value that a setting can have.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

pub trait Setting: Sized {
    /// On failure, says what was expected.
    fn parse(text: &str) -> Result<Self, String>;
}

impl Setting for bool {
    fn parse(text: &str) -> Result<Self, String> {
        match text.to_ascii_lowercase().as_str() {
            "true" | "on" | "yes" | "1" => Ok(true),
            "false" | "off" | "no" | "0" => Ok(false),
            _ => Err("true or false".into()),
        }
    }
}

impl Setting for u32 {
    fn parse(text: &str) -> Result<Self, String> {
        text.parse().map_err(|_| "a whole number, 0 or more".into())
    }
}

/// The only free-text setting is a persona's name, and a project's file may set it, so it must
/// never be a path.
impl Setting for String {
    fn parse(text: &str) -> Result<Self, String> {
        if is_name(text) { Ok(text.into()) } else { Err(NAME_RULE.into()) }
    }
}

pub const NAME_RULE: &str = "a name of at most 64 letters, digits, spaces, '-', '_' or inner dots";

pub fn is_name(text: &str) -> bool {
    text.starts_with(char::is_alphanumeric)
        && text.chars().count() <= 64
        && text.chars().all(|c| c.is_alphanumeric() || "-_. ".contains(c))
}

macro_rules! choice {
    ($name:ident { $($variant:ident = $word:literal $(| $alias:literal)*),+ }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ValueEnum)]
        #[serde(rename_all = "lowercase")]
        pub enum $name { $($variant),+ }

        impl $name {
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $word),+ }
            }
        }

        impl Setting for $name {
            fn parse(text: &str) -> Result<Self, String> {
                match text.to_ascii_lowercase().as_str() {
                    $($word $(| $alias)* => Ok(Self::$variant),)+
                    _ => Err(format!("one of {}", [$($word),+].join(", "))),
                }
            }
        }
    };
}

choice!(Frequency { Off = "off" | "false", Low = "low", Normal = "normal", High = "high" });
choice!(Language { En = "en" | "en-us" | "en_us", Zh = "zh" | "zh-cn" | "zh_cn" | "zh-hans" });
choice!(Headless { Silent = "silent", Speak = "speak" });
choice!(LeakGuard { Off = "off" | "false", Warn = "warn", Block = "block" });
