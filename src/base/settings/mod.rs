//! Settings. Each of these wins over those before it: the defaults, the user's file, the
//! repository's file (which may set only a few keys), a file that the caller names, and the
//! environment.
//!
//! - `keys` has the settings and their defaults. Start there.
//! - `layers` merges and checks them.
//! - `file` reads one settings file.

mod file;
mod keys;
mod layers;

pub use self::keys::{Mode, Settings};
pub use self::layers::{Layered, NAMED_FILE, Source};
