//! Evidence that is bound to content, and so outlasts its session. `app::tree` looks at the files
//! and keeps the runs. This says what they amount to.

mod fresh;
mod run;
mod standing;
mod timing;

pub use fresh::{Cause, FreshRun, runs_in};
pub use run::Run;
pub use standing::{Differing, Question, Standing, Weighed};
pub use timing::Timing;
