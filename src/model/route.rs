//! What a host lets us do: at all, and with the reply to one hook call.

/// What holds for every call from one host.
#[derive(Clone, Copy, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "hosts have them in any combination")]
pub struct Abilities {
    /// The host draws our notices for the user.
    pub shows_notices: bool,
    /// Of the replies in a turn, it draws only the notice of the last.
    pub shows_notices_only_at_stop: bool,
    /// The most that it passes on to the model from one reply. Past that it cuts or drops the text.
    pub max_context_bytes: usize,
    /// The voice goes into the system prompt, never into the history. OpenCode and OpenClaw
    /// rebuild theirs for each request.
    pub voice_in_system_prompt: bool,
    /// The host can ask the user whether a call may run.
    pub can_ask: bool,
    /// Once a turn has ended, the user sees only its last message.
    pub hides_text_between_tools: bool,
}

impl Abilities {
    /// The abilities of most hosts.
    pub const USUAL: Self = Self {
        shows_notices: true,
        shows_notices_only_at_stop: false,
        max_context_bytes: 10_000,
        voice_in_system_prompt: false,
        can_ask: false,
        hides_text_between_tools: false,
    };
}

/// What the reply to this call can do.
#[derive(Clone, Copy, Debug, Default)]
pub struct Route {
    pub delivery: Delivery,
    /// OpenCode or OpenClaw builds its system prompt at this call.
    pub builds_system_prompt: bool,
    pub halts: Halts,
    /// The reply can send the agent back to work.
    pub can_send_back: bool,
    /// The reply can keep the user's prompt from the model.
    pub can_refuse_prompt: bool,
    /// The reply can have the call run with other arguments.
    pub takes_arguments: bool,
}

impl Route {
    pub fn reaches_model(self) -> bool {
        self.delivery != Delivery::Never
    }
}

/// How text in the reply reaches the model.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Delivery {
    #[default]
    Never,
    /// For this turn only (OpenClaw), or without certainty (Cursor).
    Turn,
    /// The text stays in the conversation.
    History,
}

/// Whether the reply can stop the turn.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Halts {
    #[default]
    No,
    /// Not this reply, but one that comes before the next model request. Claude Code ignores a
    /// stop beside a failed call, and obeys one at the end of the batch.
    Soon,
    Now,
}
