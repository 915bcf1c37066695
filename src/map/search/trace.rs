//! Logs the features of each candidate at the level `trace`. The models are fitted to this log,
//! which `tests/ranking/repository.py` reads.

use itertools::Itertools;

use super::model::Features;
use crate::base::RepoPath;
use crate::map::{Outline, Symbol};

pub fn files<'a>(paths: impl Iterator<Item = &'a RepoPath>, features: &[Features]) {
    let Some(first) = features.first() else { return };
    tracing::trace!("\tfile names\t{}", names(first));
    for (path, features) in paths.zip(features) {
        tracing::trace!("\tfile\t{path}\t{}", values(features));
    }
}

/// `features` go with the indices of their symbols.
pub fn symbols(path: &RepoPath, outline: &Outline, features: &[(usize, Features)]) {
    let Some((_, first)) = features.first() else { return };
    let span = |s: &Symbol| format!("[{},{},{}]", s.line, s.first_line, s.last_line);
    let row = |(index, features): &(usize, Features)| format!("[{index},{}]", values(features));
    tracing::trace!(
        "\tsymbols\t{path}\t{{\"names\":{},\"spans\":[{}],\"candidates\":[{}]}}",
        names(first),
        outline.symbols.iter().map(span).join(","),
        features.iter().map(row).join(","),
    );
}

fn names(features: &Features) -> String {
    format!("[{}]", features.iter().map(|(name, _)| format!("\"{name}\"")).join(","))
}

fn values(features: &Features) -> String {
    format!("[{}]", features.iter().map(|(_, value)| (value * 1000.0).round() / 1000.0).join(","))
}
