//! An audit as one self-contained page.

use std::io::{self, Write};

use minijinja::value::Serde;
use serde::Serialize;

use super::{Audit, SessionSummary};
use crate::app::report::html;
use crate::app::report::terminal::clock;

const MAX_SESSIONS_LISTED: usize = 1000;

#[derive(Serialize)]
struct Card<'a> {
    title: String,
    lines: Vec<String>,
    summary: &'a SessionSummary,
}

pub fn write(audit: &Audit, out: &mut dyn Write) -> io::Result<()> {
    let listed = &audit.sessions[..audit.sessions.len().min(MAX_SESSIONS_LISTED)];
    let values = minijinja::context! {
        scope => audit.scope(),
        endings => Serde(audit.endings.named()),
        changed_code => audit.endings.total(),
        troubles => Serde(audit.troubles()),
        rules => Serde(&audit.rules),
        has_rules => audit.has_rules,
        worth_a_look => Serde(cards(&audit.worth_a_look)),
        sessions => Serde(cards(listed)),
        unlisted => audit.sessions.len() - listed.len(),
        unread => Serde(&audit.unread),
        unread_hosts => Serde(&audit.unread_hosts),
        style => html::STYLE,
    };
    html::render(include_str!("page.html"), values, out)
}

fn cards(sessions: &[SessionSummary]) -> Vec<Card<'_>> {
    let mut cards = Vec::new();
    for summary in sessions {
        let dated = summary.evidence.iter().map(|finding| {
            format!("{} {}", clock(finding.time, "%b %-d, %H:%M ·"), finding.sentence())
        });
        cards.push(Card { title: summary.title(), lines: dated.collect(), summary });
    }
    cards
}
