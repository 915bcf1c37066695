//! The list of checks, in the order of the reply.

use serde::Serialize;

use super::check::Check;
use super::sharing::SharingStatus;
use super::{activity, agents, python_names, records, repository, shell};
use crate::base::Result;
use crate::store::{EXECUTION_LOG, Store};
use crate::workspace::Context;

/// Which checks run.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    General,
    /// The general checks, and two more.
    ReleaseReadiness,
}

pub fn run_checks(context: &Context, mode: Mode) -> Result<Vec<Check>> {
    let root = context.root;
    root.require_repository()?;
    // Reading records from the context's store would write its cache.
    let store = &Store::without_cache(root.clone());
    let sharing = SharingStatus::load(store)?;
    let executions = store.metrics(EXECUTION_LOG);
    let mut checks = vec![
        python_names::cli_version(),
        repository::repo_initialized(store),
        repository::git(root),
        records::store_integrity(root, store, &sharing)?,
        records::secrets(&sharing),
        repository::settings(root),
        repository::stray_stores(context)?,
        repository::portability(&sharing),
        records::stale_duplicate_memory(&sharing),
        python_names::repomap_status(context),
        activity::lifecycle_status(context, store),
        activity::continuity_quality(context.root, store, context.now)?,
        agents::copilot_instruction_hardening(root),
        activity::capture_quality(&executions),
        activity::contract_compliance_health(store),
        python_names::runner_files_present(root),
    ];
    if mode == Mode::ReleaseReadiness {
        checks.push(python_names::lifecycle_smoke_compatibility(executions.len()));
        checks.push(python_names::makefile_ci_compatibility(root));
    }
    checks.push(agents::agent_wiring(root));
    checks.push(agents::hook_faults(root, context.now));
    checks.push(repository::stalled_files(root));
    checks.push(repository::journal(store));
    checks.push(shell::integration(root));
    Ok(checks)
}
