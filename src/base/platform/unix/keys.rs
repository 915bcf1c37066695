//! Noticing single keys on the terminal of the standard input, without waiting for one.

use std::io;

use rustix::termios::{self, LocalModes, OptionalActions, SpecialCodeIndex, Termios};

/// The terminal's modes, which are put back when this is dropped.
pub struct SavedModes(Termios);

impl SavedModes {
    /// `None` if the standard input is no terminal.
    pub fn save() -> Option<Self> {
        termios::tcgetattr(io::stdin()).ok().map(Self)
    }
}

impl Drop for SavedModes {
    fn drop(&mut self) {
        let _ = termios::tcsetattr(io::stdin(), OptionalActions::Now, &self.0);
    }
}

/// While this lives, the terminal shows no key and does not wait for Enter. Ctrl-C works as usual.
pub struct Keys {
    saved: SavedModes,
}

impl Keys {
    /// `None` if the standard input is no terminal.
    pub fn watch() -> Option<Self> {
        let keys = Self { saved: SavedModes::save()? };
        keys.set_modes();
        Some(keys)
    }

    fn set_modes(&self) {
        let mut modes = self.saved.0.clone();
        modes.local_modes.remove(LocalModes::ICANON | LocalModes::ECHO);
        modes.special_codes[SpecialCodeIndex::VMIN] = 1;
        modes.special_codes[SpecialCodeIndex::VTIME] = 0;
        let _ = termios::tcsetattr(io::stdin(), OptionalActions::Now, &modes);
    }

    /// Whether a key can be read at once.
    pub fn is_waiting(&self) -> bool {
        // After Ctrl-Z and `fg`, the terminal has the shell's modes.
        let has_lines = |modes: Termios| modes.local_modes.contains(LocalModes::ICANON);
        if termios::tcgetattr(io::stdin()).is_ok_and(has_lines) {
            self.set_modes();
        }
        rustix::io::ioctl_fionread(io::stdin()).is_ok_and(|bytes| bytes > 0)
    }
}
