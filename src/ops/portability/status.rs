//! `portability status`.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::compact::CompactReply;
use crate::base::Result;
use crate::base::root::INIT_MARKER;
use crate::base::store_dir::STORE_FOLDER;
use crate::doctor::{Severity, SharingFile, SharingStatus};
use crate::ops::reply::Output;
use crate::ops::{Reply, Request};
use crate::store::Compaction;
use crate::store::python::{MergePolicy, Mode, PortabilityState};
use crate::workspace::Context;

/// Say whether records are shared through git, and what stands in the way
#[derive(Deserialize, JsonSchema)]
pub struct Portability {}

#[derive(Serialize)]
struct StatusReply {
    status: Severity,
    enabled: bool,
    mode: Mode,
    policy_version: u8,
    profile: Profile,
    state_path: String,
    gitattributes_path: &'static str,
    gitattributes_present: bool,
    /// This and the two lists of patterns describe portable mode, even while that is off.
    merge_policy: MergePolicy,
    portable_patterns: Vec<String>,
    local_only_patterns: Vec<String>,
    /// The same list under two names.
    legacy_snapshot_risks: Vec<String>,
    tracked_snapshot_risks: Vec<String>,
    jsonl_compaction: CompactReply,
    secret_scan: SecretScan,
    sync: SyncState,
    warnings: Vec<String>,
    recommendations: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
enum Profile {
    TeamSafe,
    LocalOnly,
}

#[derive(Serialize)]
struct SecretScan {
    #[serde(flatten)]
    count: SecretCount,
    status: Severity,
    files: Vec<FileWithSecrets>,
    findings: Value,
}

#[derive(Serialize)]
struct FileWithSecrets {
    path: String,
    #[serde(flatten)]
    count: SecretCount,
}

/// The same number under two names.
#[derive(Serialize)]
struct SecretCount {
    findings_count: usize,
    redacted_fields_count: usize,
}

/// Which files are as `init` would write them.
#[derive(Serialize)]
struct SyncState {
    state_in_sync: bool,
    gitignore_in_sync: bool,
    gitattributes_in_sync: bool,
    drift: Vec<SharingFile>,
}

impl Request for Portability {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let status = SharingStatus::load(context.store)?;
        let findings = status.findings();
        let mode = if status.portable { "are shared through git" } else { "stay out of git" };
        let mut text = format!("Records {mode}.\n");
        for finding in &findings {
            text += &format!("warning: {}; {}\n", finding.problem, finding.fix);
        }
        let state = PortabilityState::new(status.portable);
        let policy = PortabilityState::portable_policy();
        let reply = StatusReply {
            status: warning_if(!findings.is_empty()),
            enabled: status.portable,
            mode: state.mode,
            policy_version: state.policy_version,
            profile: if status.portable { Profile::TeamSafe } else { Profile::LocalOnly },
            state_path: format!("{STORE_FOLDER}/{INIT_MARKER}"),
            gitattributes_path: ".gitattributes",
            gitattributes_present: status.has_gitattributes,
            merge_policy: policy.merge_policy,
            portable_patterns: policy.portable_patterns,
            local_only_patterns: policy.local_only_patterns,
            legacy_snapshot_risks: status.tracked_snapshots.clone(),
            tracked_snapshot_risks: status.tracked_snapshots,
            secret_scan: SecretScan::new(&status.files),
            jsonl_compaction: CompactReply::new(status.files, false),
            sync: SyncState::new(status.out_of_sync),
            warnings: findings.iter().map(|finding| finding.problem.clone()).collect(),
            recommendations: findings.into_iter().map(|finding| finding.fix).unique().collect(),
        };
        Ok(Output::new(reply, text))
    }
}

impl SecretScan {
    fn new(files: &[Compaction]) -> Self {
        let findings = files.iter().flat_map(|file| &file.secret_findings).cloned().collect_vec();
        let with_secrets = files.iter().filter(|file| !file.secret_findings.is_empty());
        let file = |file: &Compaction| FileWithSecrets {
            path: file.path.clone(),
            count: SecretCount::new(file.secret_findings.len()),
        };
        Self {
            count: SecretCount::new(findings.len()),
            status: warning_if(!findings.is_empty()),
            files: with_secrets.map(file).collect(),
            findings: crate::base::json::value(findings),
        }
    }
}

impl SecretCount {
    fn new(count: usize) -> Self {
        Self { findings_count: count, redacted_fields_count: count }
    }
}

impl SyncState {
    fn new(drift: Vec<SharingFile>) -> Self {
        Self {
            state_in_sync: !drift.contains(&SharingFile::PortabilityState),
            gitignore_in_sync: !drift.contains(&SharingFile::Gitignore),
            gitattributes_in_sync: !drift.contains(&SharingFile::Gitattributes),
            drift,
        }
    }
}

fn warning_if(has_findings: bool) -> Severity {
    if has_findings { Severity::Warning } else { Severity::Ok }
}
