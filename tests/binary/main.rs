//! The real binary, in a scratch home with a cleared environment. It is one test program, so that
//! it links once.

mod audit;
mod budgets;
mod chat;
mod claude_code_hooks;
mod clones;
mod databases;
mod deleting;
mod dismiss;
mod doctor;
mod endings;
mod evidence;
mod formats;
mod guards;
mod home;
mod host_setups;
mod install;
mod install_properties;
mod labels;
mod layers;
mod legacy;
mod lost_records;
mod lost_state;
mod marketplace;
mod parser_properties;
mod payloads;
mod personas;
mod plugins;
mod priming;
mod privacy_switches;
mod receipt;
mod redaction;
#[cfg(unix)]
mod repo;
mod reports;
mod robustness;
mod rule_places;
mod rule_subjects;
mod rules;
#[cfg(unix)]
mod run;
mod runners;
mod settings;
mod snapshots;
mod static_copies;
mod stress;
mod systems;
#[cfg(unix)]
mod tree;
#[cfg(unix)]
mod tree_files;
mod typed_values;
mod upgrade;
mod voice;
mod watch;
