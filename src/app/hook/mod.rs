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

use super::tree::{self, gate::Gate, session::Occasion};
use crate::config::layout::Store;
use crate::config::machine::Machine;
use crate::config::rule_book::RuleBook;
use crate::config::settings::Layers;
use crate::config::voice::{self, Voice};
use crate::engine::{Background, Config, Input, Parent, Response, Session, SettingsFault};
use crate::git;
use crate::hosts::{Call, Decoded, Fork, Host, Remembered};
use crate::model::event::{Event, KeyedEvent};
use crate::model::hook::Hook;
use crate::model::reply::Reply;
use crate::model::sight::Sight;
use crate::store::memory::Memory;
use crate::store::{log, session_rules, sessions, state};
use crate::util::hash::hash;
use crate::util::{os, paths, processes};

const MAX_PATH_BYTES: usize = 1024;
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
    Some(Remembered {
        bookmark: session.bookmark,
        scripted,
        awaits_check: session.ledger.awaits_check(),
        is_in_turn: !session.handlers.activity.is_between_turns(),
        is_paused: session.handlers.activity.turn.is_paused,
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
    let seen = look_before_the_lock(machine, host, &decoded);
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

    if let Some(path) = decoded.transcript.as_deref().filter(|_| !decoded.subagent) {
        session.transcript = Some(paths::text(path)).filter(|path| path.len() <= MAX_PATH_BYTES);
    }

    let layers = Layers::load(machine, Some(&project));
    files.catch_up(&mut session, layers.settings.journal);
    files.follow_dismissals(&mut session, &project);
    if let Some((_, sight)) = seen.filter(|(edits, _)| *edits == session.ledger.edit_count()) {
        let records = vec![session.take_sight(Utc::now().trunc_subsecs(3), &sight)];
        files.append(&mut session, &Response { records, ..Response::default() });
    }
    let voice = Voice::new(&machine.store, &layers.settings);
    let warnings = layers.warnings[..layers.warnings.len().min(MAX_WARNINGS_SHOWN)].join("; ");
    let gate = Gate::new(machine, &layers, &voice.words);
    // A check that is reported late, with the start of another call, is not on record yet.
    let is_alone = calls_in(&decoded) == 1;
    let config = Config {
        settings: &layers.settings,
        voice: &voice,
        host: host.name,
        abilities: host.abilities,
        project: &project,
        rules: &RuleBook::on_disk(machine, &layers, &project)
            .with_session(&machine.store, files.id),
        is_unrecorded: lock.is_err(),
        names_calls: true,
        home: &machine.home,
        own_folder: &machine.store.root,
        settings_fault: settings_fault(&warnings, &layers),
        background: &|| background(machine, host, &project, &layers),
        ask_the_tree: &|session, passage, origin| {
            is_alone.then(|| gate.ask(session, passage, origin)).flatten()
        },
    };
    let working_folder = decoded.working_folder.as_deref().or(decoded.folder.as_deref());
    let input = Input {
        time: Utc::now().trunc_subsecs(3),
        events: std::mem::take(&mut decoded.events),
        echo: echo(hook, payload),
        subagent: decoded.subagent,
        folder: working_folder.map(paths::text),
        project_link: working_folder.and_then(|folder| link_to(&project, folder)),
        branch: matches!(hook, Hook::SessionStart | Hook::Prompt | Hook::Stop)
            .then(|| git::head_of(&project))
            .flatten(),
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
    after.record_runs(&mut session, std::mem::take(&mut response.runs), hook, is_alone);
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

/// As a turn begins or ends. Also returns how many edits the session had made by then.
fn look_before_the_lock(machine: &Machine, host: &Host, decoded: &Decoded) -> Option<(u32, Sight)> {
    let occasion = decoded.events.iter().rev().find_map(|keyed| match keyed.event {
        Event::Prompt(_) => Some(Occasion::Prompt),
        Event::TurnEnded(_) => Some(Occasion::Stop),
        _ => None,
    });
    let (occasion, id) = (occasion.filter(|_| !decoded.subagent)?, decoded.session.as_ref()?);
    let mut session = state::peek(&machine.store, id).unwrap_or_else(|| Session::new(id));
    let folder = decoded.folder.as_ref().unwrap_or(&machine.cwd);
    session.project.get_or_insert_with(|| machine.project_of(folder));
    session.transcript = decoded.transcript.as_deref().map(paths::text).or(session.transcript);
    session.host = host.name.into();
    let sight = tree::session::look_around(machine, &session, occasion);
    (!sight.is_empty()).then(|| (session.ledger.edit_count(), sight))
}

fn calls_in(decoded: &Decoded) -> usize {
    let is_call = |keyed: &&KeyedEvent| {
        matches!(keyed.event, Event::ToolStarting(_) | Event::ToolFinished(_) | Event::Job(_))
    };
    decoded.events.iter().filter(is_call).count()
}

fn inherit(store: &Store, project: &Path, fork: Option<&Fork>, session: &mut Session) {
    if let Some(Fork::Of(parent)) = fork
        && let Err(error) = session_rules::copy(store, parent, &session.id)
    {
        log::write(store, "rules", error);
    }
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
