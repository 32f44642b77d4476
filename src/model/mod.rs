//! The plain types that the other layers pass to each other.

pub mod action;
pub mod alarm;
pub mod aside;
pub mod assumption;
pub mod check;
pub mod claim;
pub mod event;
pub mod expectation;
pub mod fact;
pub mod filename;
pub mod hook;
pub mod label;
pub mod language;
pub mod mood;
pub mod problem;
pub mod record;
pub mod reply;
pub mod request;
pub mod route;
pub mod rule;
pub mod runner;
pub mod sight;
pub mod tag;
pub mod tool;
pub mod weakening;
