//! A repository's memory, served as a language server. `docs/architecture.md` maps the modules.

#![cfg_attr(fuzzing, no_main, allow(unused))]

mod affected;
mod anchor;
mod base;
mod changes;
mod cli;
mod commands;
mod doctor;
mod failures;
mod finalize;
#[cfg(any(test, fuzzing))]
mod fuzz;
mod hook;
mod http;
mod import;
mod lsp;
mod map;
mod mcp;
mod memory;
mod ops;
mod projects;
mod recall;
mod render;
mod resume;
mod runner;
mod self_update;
mod setup;
mod store;
mod think;
mod tracking;
mod transcript;
mod viewer;
mod work;
mod workspace;

use std::process::ExitCode;

/// Indexing and the decoding of outlines are mostly small allocations on several threads. On
/// Linux, the feature `override` gives the same allocator to tree-sitter and SQLite.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    base::platform::threads::with_full_stack(run)
}

fn run() -> ExitCode {
    let level = std::env::var("AICTX_LOG").ok().and_then(|level| level.parse().ok());
    tracing_subscriber::fmt()
        .with_max_level(level.unwrap_or(tracing::Level::WARN))
        .with_writer(std::io::stderr)
        .init();
    match cli::run() {
        cli::Outcome::Exit(code) => code,
        cli::Outcome::ServeEditor => lsp::serve(),
        cli::Outcome::ServeAgent { profile, folder, session, is_text } => {
            mcp::serve(mcp::Options { profile, folder, session, is_text })
        }
        cli::Outcome::ServeHttp { folder, port, allows_exec, opens_browser, as_json } => {
            let served = http::serve(http::Options { folder, port, allows_exec, opens_browser });
            served.map_or_else(|error| cli::fail(&error, as_json), |()| ExitCode::SUCCESS)
        }
        cli::Outcome::Hook { agent, event } => hook::serve(agent, event),
    }
}
