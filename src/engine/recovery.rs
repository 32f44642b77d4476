//! Brings a session up to date from its journal, where its state was lost or could not be saved.

use super::Session;
use super::evidence::Place;
use crate::model::record::{Record, RecordKind};

impl Session {
    /// Takes in a record that the state has missed. It may also be one that the state has had.
    pub fn recover(&mut self, record: &Record) {
        let turn = &mut self.handlers.activity.turn;
        match record.kind {
            RecordKind::Prompt => {
                turn.reopen(record.time);
                self.ledger.begin_turn();
            }
            RecordKind::Tool | RecordKind::Check => {
                turn.reopen(record.time);
                self.ledger.recover(record, &Place::new(&record.project, None, None));
            }
            RecordKind::Weakened => self.ledger.recover_weakening(record),
            _ => {}
        }
    }
}
