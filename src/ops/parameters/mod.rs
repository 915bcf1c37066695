//! An operation's parameters, as every front door sees them. Start with `signature.rs`.
//!
//! - `signature.rs`: a [`Signature`], which is read from the type of a request.
//! - `schema.rs`: a signature as JSON Schema, for MCP tools.
//! - `check.rs`: the checks that a caller's parameters get before an operation runs.
//! - `values.rs`: reading a single parameter.

mod check;
mod schema;
mod signature;
mod values;

pub use self::schema::{Property, Schema};
pub use self::signature::{Kind, Parameter, Signature};
pub use self::values::{json_value, take_text};
