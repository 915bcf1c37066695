//! What to do with one of our entries (a `Part`) in an agent's settings: add it or remove it.

use super::profile::Profile;

/// Whether a part should be in its file after an edit.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Wanted {
    /// Only the MCP server has a profile. With `None`, an existing entry keeps its own.
    Present {
        profile: Option<Profile>,
    },
    Absent,
}

impl Wanted {
    pub fn is_present(self) -> bool {
        self != Self::Absent
    }
}
