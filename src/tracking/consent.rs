//! Which commands need the user's consent before an agent runs them.

use crate::base::settings::{Mode, Settings};
use crate::commands::shell::{self, Step};
use crate::workspace::Context;

/// The destructive program in a command line, if the user must be asked first. Settings that
/// cannot be read count as safe.
pub fn needs_consent(context: &Context, line: &str, is_high_risk: bool) -> Option<String> {
    let step = shell::steps(line).into_iter().find(Step::is_destructive)?;
    (is_high_risk
        || !Settings::load(context.root).is_ok_and(|settings| settings.mode == Mode::Standard))
    .then_some(step.program)
}
