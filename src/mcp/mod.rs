//! `aictx mcp-server`: operations as MCP tools, resources and prompts, over standard input and output.
//!
//! Start with `server.rs`, or with the table in `catalog.rs` to add a tool.
//!
//! - `server.rs`: answers the protocol's requests.
//! - `input.rs`: mends the client's lines before they are parsed.
//! - `roots.rs`: the folder that a client says it works in.
//! - `catalog.rs`: the tools of each profile.
//! - `tool.rs`: one tool's description, and calling it.
//! - `think.rs`: `aictx_think`, and the tool of each reasoning move.
//! - `python.rs`: accepts the arguments that the Python tool's MCP tools took.
//! - `resources.rs`: the resources, and reading one.
//! - `guides.rs`: the guides, most of which are pages of `docs/`.
//! - `prompts.rs`: the prompts.
//! - `guide.md`: the text of the resource `aictx://guides/caller`.

mod catalog;
mod guides;
mod input;
mod prompts;
mod python;
mod resources;
mod roots;
mod server;
mod think;
mod tool;

pub use self::server::{Options, serve};
