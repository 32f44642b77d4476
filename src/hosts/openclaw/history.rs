//! The sessions in the database of each of OpenClaw's agents.

use std::path::{Path, PathBuf};

use super::{OpenClaw, tools};
use crate::config::machine::Machine;
use crate::hosts::Setup;
use crate::hosts::common::pi_rows;
use crate::hosts::history::database::Schema;
use crate::hosts::history::{Header, History, RowReader};
use crate::util::files;

/// Our hooks know a session by its key, which outlasts a reset. So the key's latest conversation
/// has that for its id, and each earlier one has the host's own.
const SCHEMA: Schema = Schema {
    sessions: "SELECT session_id,
        CASE row_number() OVER (PARTITION BY session_key ORDER BY created_at DESC)
            WHEN 1 THEN session_key ELSE session_id END,
        (SELECT CASE WHEN json_valid(event_json) THEN json_extract(event_json, '$.cwd') END
            FROM transcript_events AS event WHERE event.session_id = own.session_id
            ORDER BY seq LIMIT 1),
        CASE WHEN session_key LIKE '%:subagent:%' THEN parent_session_key END,
        created_at, updated_at FROM session_windows AS own",
    keys: "SELECT seq FROM transcript_events WHERE session_id = ?1 ORDER BY seq",
    row: "SELECT event_json, event_zstd FROM transcript_events WHERE session_id = ?1 AND seq = ?2",
    unread: None,
};

impl History for OpenClaw {
    fn saved_files(&self, machine: &Machine) -> Vec<PathBuf> {
        let agents = files::list(&self.folder(machine).join("agents")).into_iter();
        let databases = agents.map(|agent| agent.join("agent").join("openclaw-agent.sqlite"));
        databases.filter(|path| path.exists()).collect()
    }

    fn schema(&self) -> Option<&'static Schema> {
        Some(&SCHEMA)
    }

    /// An archived session, or one of an older version, is a file that looks like one of pi's.
    fn header(&self, transcript: &Path, row: &[u8]) -> Option<Header> {
        let (header, version) = pi_rows::header(row)?;
        let is_in_our_folder = transcript.iter().any(|name| name == ".openclaw");
        (version >= 4 || is_in_our_folder).then_some(header)
    }

    fn reader(&self, _header: &Header) -> Option<Box<dyn RowReader>> {
        let (called, returned, polled) = (tools::called, tools::returned, tools::polled);
        Some(Box::new(pi_rows::Reader { called, returned, polled }))
    }
}
