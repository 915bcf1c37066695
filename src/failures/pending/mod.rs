//! Changes that were tested or reported as done, followed until they last or are taken back.
//!
//! Nothing tells us of a commit. So `follow` runs before records are read or written, and looks at
//! what has become of each change. A fix that was committed gets its commit's words. A change that
//! was taken back becomes an attempt, and what was claimed of it is withdrawn.
//!
//! Start at `list::follow`.
//!
//! - `list`: the pending changes of this work tree, and when they are looked at.
//! - `change`: one of them, and the rows that it has led to.
//! - `edit`: one function before and after such a change.
//! - `fate`: decides what has become of a change.
//! - `rows`: the rows that say so.
//! - `commits`: the versions of a function in the commits since some point.
//! - `untested`: a commit that changes an open failure's suspect, with no run after it.

mod change;
mod commits;
mod edit;
mod fate;
mod list;
mod rows;
mod untested;

pub use self::change::PendingChange;
pub use self::commits::Versions;
pub use self::edit::FunctionEdit;
pub use self::list::{add, fixed_since, follow, follow_commits, note_correction, word_fixes};
pub use self::rows::{fix_of, fix_verdict, words_of};
