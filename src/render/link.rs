//! The wording of a caller, a callee or a test.

use crate::map::graph::{Confidence, Link, Relation};

/// `src/cart.py:12 Cart.total (likely)`.
pub fn text(link: &Link) -> String {
    let symbol = link.symbol.as_ref().map(|symbol| format!(" {symbol}")).unwrap_or_default();
    let relation = (link.kind == Relation::Inherit).then_some("inheritance");
    let doubt = match link.confidence {
        Confidence::High => None,
        Confidence::Medium => Some("likely"),
        Confidence::Low => Some("a guess"),
    };
    let notes = Vec::from_iter(relation.into_iter().chain(doubt)).join(", ");
    let notes = if notes.is_empty() { notes } else { format!(" ({notes})") };
    format!("{}:{}{symbol}{notes}", link.path, link.line)
}
