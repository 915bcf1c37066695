//! Which commands need the user's consent before an agent runs them.

use crate::base::settings::{Mode, Settings};
use crate::commands::destructive::{self, Danger};
use crate::workspace::Context;

/// Why the user must be asked before a command line runs, if that is so. Settings that
/// cannot be read count as safe.
pub fn needs_consent(context: &Context, line: &str, is_high_risk: bool) -> Option<Danger> {
    let danger = destructive::find(line)?;
    (is_high_risk
        || !Settings::load(context.root).is_ok_and(|settings| settings.mode == Mode::Standard))
    .then_some(danger)
}
