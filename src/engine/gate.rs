//! What becomes of a call that is about to run: the verdicts on it, and the user's consent.

use super::composer::Composer;
use super::handlers::Situation;
use super::{Config, Effect, Input, Place, Session, approvals};
use crate::config::voice::phrase::Phrase;
use crate::config::voice::wording::as_code;
use crate::model::event::Event;
use crate::model::tool::Outcome;

impl Session {
    pub(super) fn apply_rules(
        &mut self,
        situation: &Situation,
        subagent: bool,
        event: &Event,
    ) -> Vec<Effect> {
        let mut state = std::mem::take(&mut self.rules);
        let effects = state.handle(situation, self, subagent, event);
        self.rules = state;
        effects
    }

    /// A start that has arrived before may be a second try, so it is judged again, but not
    /// recorded.
    pub(super) fn verdicts_again(
        &mut self,
        situation: &Situation,
        subagent: bool,
        event: &Event,
    ) -> Vec<Effect> {
        let mut effects = self.apply_rules(situation, subagent, event);
        effects.extend(self.handle_for_subagent(situation, event).unwrap_or_default());
        effects.retain(|effect| matches!(effect, Effect::Verdict(_) | Effect::Requested(_)));
        effects
    }

    pub(super) fn follow_approvals(&mut self, place: &Place, subagent: bool, event: &Event) {
        match event {
            _ if self.approvals.is_empty() => {}
            Event::ToolStarting(tool) => self.approvals.start(approvals::key_of(tool, place)),
            Event::ToolFinished(tool) if tool.outcome == Outcome::Ok => {
                self.approvals.finish(approvals::key_of(tool, place));
            }
            Event::Prompt(_) if !subagent => self.approvals.begin_turn(),
            _ => {}
        }
    }

    /// Drops a question that the user has answered with `allow`. For any other, and for new
    /// arguments, says why the call is refused on a host that can do neither.
    pub(super) fn settle_verdict(&mut self, composer: &mut Composer, input: &Input) {
        let Some(tool) = input.starting_call() else { return };
        let Config { voice, abilities, project, .. } = composer.config;
        let was_settled = composer.reply.fallback.take().is_some();
        if composer.reply.denial().is_some() {
            composer.reply.new_arguments = None;
        } else if composer.reply.new_arguments.is_some() {
            composer.reply.fallback = Some(voice.words.word(Phrase::OldShim));
        }
        let Some(question) = composer.reply.question() else { return };
        let call = approvals::key_of(tool, &input.place(project));
        if self.approvals.lets_through(call) {
            composer.reply.verdict = None;
            return;
        }
        composer.reply.fallback =
            Some(voice.words.say(Phrase::HeldBack, &[("question", &question)]));
        self.approvals.hold(call, tool);
        if !abilities.can_ask && !was_settled {
            let notice = voice.words.say(Phrase::AllowIt, &[("target", &as_code(&tool.label))]);
            composer.take(&mut self.outbox, Effect::Notice(notice));
        }
    }
}
