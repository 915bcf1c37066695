//! Running other programs.
//!
//! - `helper` runs a short program of our own choice, such as git, and captures its output.
//! - `limited` runs a program of the user's choice, such as an agent or a test, with a deadline and
//!   cancellation.

mod helper;
pub mod limited;

pub use self::helper::{capture, contain, end_all};
