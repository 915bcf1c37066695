//! Choosing which records to show, and saying why. Silence is better than a weak match.

mod file;
mod hint;
pub mod hit;
mod lens;
mod likeness;
pub mod listing;
pub mod quality;
mod rank;
mod recalled;
mod relevance;

pub use file::{FileMemory, Spot};
pub use hint::{LEADERS, hint};
pub use lens::{Lens, Revert, Selection, lenses};
pub use likeness::Task;
pub use rank::{Asked, Match, related};
pub use recalled::Recalled;
