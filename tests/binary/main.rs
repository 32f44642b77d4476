//! The real binary, in a scratch home with a cleared environment. It is one test program, so that
//! it links once.
#![cfg(unix)]

mod audit;
mod budgets;
mod chat;
mod claude_code_hooks;
mod clones;
mod deleting;
mod doctor;
mod evidence;
mod formats;
mod home;
mod host_setups;
mod install;
mod install_properties;
mod layers;
mod legacy;
mod lost_records;
mod marketplace;
mod payloads;
mod personas;
mod plugins;
mod priming;
mod privacy_switches;
mod receipt;
mod redaction;
mod reports;
mod robustness;
mod rules;
mod runners;
mod settings;
mod snapshots;
mod static_copies;
mod stress;
mod typed_values;
mod watch;
