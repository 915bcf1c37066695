//! An anchor as it is stored. The `anchor` module makes them, and finds where their code is now.

use serde::{Deserialize, Serialize};

use crate::base::{RepoPath, hash};

/// The most anchors that a record has.
pub const MOST_ANCHORS: usize = 5;

/// A symbol or a file as it was when a record was made.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Anchor {
    pub path: RepoPath,
    /// `None` for a whole file.
    pub symbol: Option<String>,
    pub kind: String,
    pub signature: String,
    pub line: u32,
    /// How many other symbols of the file had the same name.
    pub twins: u32,
    pub blob: String,
    pub commit: String,
    /// The hash of the body's tokens. It is empty if the writer did not know the code.
    pub body: String,
    /// A summary of the body, for comparing it with similar code.
    pub sketch: String,
    /// Among the symbols with the same name and signature: how many were above this one, and how
    /// many there were in all.
    pub order: (u32, u32),
    /// Short hashes of the similar symbols that existed at the same time. None of those can be
    /// this symbol after a move.
    pub rivals: String,
}

impl Anchor {
    /// `PATH#SYMBOL`. The ids of some records are made from it.
    pub fn address(&self) -> String {
        format!("{}#{}", self.path, self.symbol.as_deref().unwrap_or_default())
    }

    /// A hash that is equal for anchors that were made on the same code in the same place.
    pub fn identity(&self) -> u64 {
        let symbol = self.symbol.as_deref().unwrap_or_default();
        [&*self.path, symbol, &self.signature, &self.body]
            .iter()
            .fold(hash::mix(self.twins.into(), self.order.0.into()), hash::chain)
    }
}
