//! The real binary, in a scratch home with a cleared environment. One test program, so that it links once.
#![cfg(unix)]

mod budgets;
mod chat;
mod doctor;
mod formats;
mod home;
mod install;
mod install_properties;
mod legacy;
mod marketplace;
mod payloads;
mod personas;
mod plugins;
mod priming;
mod redaction;
mod reports;
mod robustness;
mod settings;
mod static_copies;
mod stress;
