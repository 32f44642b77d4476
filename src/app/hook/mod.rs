//! One hook call: decode it, lock the session, apply it, write. Plugins run once the lock is
//! released.

mod after_unlock;
mod files;
pub mod unread;

use std::path::Path;

use after_unlock::AfterUnlock;
use chrono::{SubsecRound, Utc};
use files::SessionFiles;
use serde_json::Value;

use crate::config::layout::Store;
use crate::config::machine::Machine;
use crate::config::rule_book::RuleBook;
use crate::config::settings::Layers;
use crate::config::voice::{self, Voice};
use crate::engine::{Background, Config, Input, Parent, Session, SettingsFault};
use crate::hosts::{Call, Decoded, Fork, Host, Remembered};
use crate::model::event::Event;
use crate::model::hook::Hook;
use crate::model::reply::Reply;
use crate::store::memory::Memory;
use crate::store::{log, sessions, state};
use crate::util::hash::hash;
use crate::util::{os, paths, processes};

const MAX_WARNINGS_SHOWN: usize = 3;

/// `None` when the payload is not this host's. A field that the payload lacks is logged.
pub fn decode(machine: &Machine, host: &Host, hook: Hook, payload: &Value) -> Option<Decoded> {
    let recall = |id: &str| recall(&machine.store, id);
    let call = Call::new(machine, hook, payload, &recall);
    let decoded = host.payloads.decode(&call)?;
    if let Some(complaint) = call.complaint() {
        log::write(&machine.store, host.name, complaint);
    }
    Some(decoded)
}

fn recall(store: &Store, id: &str) -> Option<Remembered> {
    let session = state::peek(store, id)?;
    let has_run = !session.is_new() || session.forgotten;
    let scripted = if has_run { Some(session.scripted) } else { None };
    let awaits_check = session.ledger.running().is_some();
    Some(Remembered {
        bookmark: session.bookmark,
        scripted,
        awaits_check,
        prompt: session.handlers.activity.turn.prompt,
    })
}

pub fn respond(
    machine: &Machine,
    host: &Host,
    hook: Hook,
    payload: &Value,
    mut decoded: Decoded,
) -> Reply {
    // A prompt that is the host's own, and no event of ours, is still one for a Claude Code hook.
    if decoded.is_idle() && hook != Hook::Prompt {
        return Reply::default();
    }
    let files = SessionFiles { store: &machine.store, host, id: decoded.session.as_deref() };
    let (lock, mut session) = files.open();
    let is_new = session.is_new() && lock.is_ok();
    let starts = decoded.events.iter().any(|keyed| matches!(keyed.event, Event::SessionStarted));

    // The folder follows the model's `cd`, so the project is fixed when the session starts.
    if let Some(folder) = &decoded.folder
        && (starts || session.project.is_none())
    {
        session.project = Some(machine.project_of(folder));
    }
    let project = session.project.clone().unwrap_or_else(|| machine.project());
    if is_new {
        inherit(&machine.store, &project, decoded.fork.as_ref(), &mut session);
    }

    // A session can be taken up by another process, which a start or a prompt then follows.
    if is_new || matches!(hook, Hook::SessionStart | Hook::Prompt) {
        session.presence.process = processes::caller();
    }

    let layers = Layers::load(machine, Some(&project));
    files.catch_up(&mut session, layers.settings.journal);
    let voice = Voice::new(&machine.store, &layers.settings);
    let warnings = layers.warnings[..layers.warnings.len().min(MAX_WARNINGS_SHOWN)].join("; ");
    let config = Config {
        settings: &layers.settings,
        voice: &voice,
        host: host.name,
        abilities: host.abilities,
        project: &project,
        rules: &RuleBook::on_disk(machine, &layers, &project),
        is_unrecorded: lock.is_err(),
        home: &machine.home,
        own_folder: &machine.store.root,
        settings_fault: settings_fault(&warnings, &layers),
        background: &|| background(machine, host, &project, &layers),
    };
    let working_folder = decoded.working_folder.as_deref().or(decoded.folder.as_deref());
    let input = Input {
        time: Utc::now().trunc_subsecs(3),
        events: std::mem::take(&mut decoded.events),
        echo: echo(hook, payload),
        subagent: decoded.subagent,
        folder: working_folder.map(paths::text),
        project_link: working_folder.and_then(|folder| link_to(&project, folder)),
        scripted: decoded.scripted,
        bookmark: decoded.bookmark,
    };
    let (mut response, is_saved) = files.apply(lock, &mut session, &config, decoded.route, &input);
    // With no state to remember it by, the voice would go out with every event.
    if !is_saved && !is_an_opening(host, hook, &response.events) {
        response.reply.voice = None;
    }

    let after =
        AfterUnlock { machine, files, config: &config, route: decoded.route, input: &input };
    let mut reply = after.consult_plugins(hook, payload, &session, response);
    if is_new && !input.subagent {
        reply = after.warn_of_old_hooks(reply);
    }
    if is_new || starts {
        after.log_faulty_settings(&layers);
    }
    if is_new || reply.voice.is_some() {
        after.log_faulty_voice();
    }
    if session.enabled(&layers.settings) && !input.subagent {
        if is_new || matches!(hook, Hook::SessionStart | Hook::Prompt) {
            after.mark_as_latest();
        }
        if is_new {
            reply = after.prune(reply);
        }
    }
    reply
}

fn inherit(store: &Store, project: &Path, fork: Option<&Fork>, session: &mut Session) {
    let parent = fork.map(|fork| match fork {
        Fork::Of(id) => Parent::Known(state::peek(store, id).unwrap_or_default().into()),
        Fork::OfUnknown => Parent::Unknown,
    });
    session.inherit(
        parent,
        &sessions::latest_state(store, project).unwrap_or_default(),
        Utc::now(),
    );
}

/// How the host spells the project's path, if `folder` leads into it through a link.
fn link_to(project: &Path, folder: &Path) -> Option<String> {
    if folder.starts_with(project) {
        return None;
    }
    let depth = os::real_path(folder).strip_prefix(project).ok()?.components().count();
    folder.ancestors().nth(depth).map(paths::text)
}

fn settings_fault<'a>(message: &'a str, layers: &'a Layers) -> Option<SettingsFault<'a>> {
    if message.is_empty() {
        return None;
    }
    Some(SettingsFault { message, switches_off: &layers.unread_switches })
}

fn background(machine: &Machine, host: &Host, project: &Path, layers: &Layers) -> Background {
    let static_copies = voice::static_copies(&host.setup.rule_files(machine, project));
    let mut background = Background { static_copies, memory: Vec::new() };
    if layers.settings.memory {
        match Memory::load(&machine.store, project) {
            Ok(memory) => background.memory = memory.notes,
            Err(error) => log::write(&machine.store, host.name, error),
        }
    }
    background
}

/// No host gives these hooks' events an id, so the whole payload stands for one.
fn echo(hook: Hook, payload: &Value) -> Option<u32> {
    match hook {
        Hook::SessionStart | Hook::Prompt | Hook::PreCompact => Some(hash((hook as u64, payload))),
        _ => None,
    }
}

fn is_an_opening(host: &Host, hook: Hook, events: &[Event]) -> bool {
    hook == host.primes_at || events.iter().any(|event| matches!(event, Event::ContextLost(_)))
}
