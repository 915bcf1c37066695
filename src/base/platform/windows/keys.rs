//! Noticing single keys on the console, without waiting for one.

use std::io;
use std::io::IsTerminal;

unsafe extern "C" {
    /// The C library's test for a key in the console's input.
    safe fn _kbhit() -> std::ffi::c_int;
}

/// Each shell and line editor sets the console's modes for itself, so there is nothing to put back.
pub struct SavedModes;

impl SavedModes {
    pub fn save() -> Option<Self> {
        None
    }
}

/// A console shows keys only while a line is being read, so its modes can stay as they are.
pub struct Keys(());

impl Keys {
    /// `None` if the standard input is no console.
    pub fn watch() -> Option<Self> {
        io::stdin().is_terminal().then_some(Self(()))
    }

    /// Whether a key can be read at once.
    pub fn is_waiting(&self) -> bool {
        _kbhit() != 0
    }
}
