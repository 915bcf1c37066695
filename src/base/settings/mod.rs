//! Settings. Each of these wins over those before it: the defaults, the user's file, the
//! repository's file (which may set only a few keys), a file that the caller names, and the
//! environment.
//!
//! - `keys` has the settings and their defaults. Start there.
//! - `ability` names what a provider can declare.
//! - `layers` merges and checks them.
//! - `file` reads one settings file.
//! - `edit` changes one.

mod ability;
mod edit;
mod file;
mod keys;
mod layers;

pub use self::ability::{Ability, PLACEHOLDER};
pub use self::edit::{Key, SettingsFile};
pub use self::keys::{Mode, Settings};
pub use self::layers::{Layer, Layered, NAMED_FILE, Source, named_file};
