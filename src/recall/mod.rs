//! Choosing which records to show, and saying why. Silence is better than a weak match.

mod file;
pub mod hit;
mod lens;
pub mod listing;
mod rank;
mod relevance;
mod view;

pub use file::{FileMemory, Spot};
pub use lens::{Lens, Revert, lenses};
pub use rank::{Asked, Match, related};
pub use view::Recalled;
