//! Looking after a store: its health, its sharing, its figures and its removal.

pub mod clean;
pub mod doctor;
pub mod portability;
pub mod release;
pub mod upgrade;
pub mod usage;
