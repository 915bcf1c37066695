//! `aictx serve`: the operations and the viewer over HTTP, on loopback, for whoever has the token.
//! Start at `serve`.
//!
//! - `serve` opens the port and lists the routes.
//! - `access` checks the host, origin and token of every request.
//! - `api` calls an operation for a POST to `/v1/OPERATION`.
//! - `events` streams the events of a job or a session.
//! - `pages` answers every other GET with a page of the viewer, and takes its search form.
//! - `server` holds what the handlers share, and `errors` turns an error into a response.

mod access;
mod api;
mod errors;
mod events;
mod pages;
mod serve;
mod server;

pub use self::serve::{Options, serve};
