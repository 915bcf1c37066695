//! The state of sharing through git, and the report of a compaction.

use serde_json::{Value, json};

use crate::base::Result;
use crate::base::json::merged;
use crate::base::root::{INIT_MARKER, STORE_FOLDER};
use crate::base::text::counted;
use crate::store::{Compaction, Store, sharing};

pub const COMPACT: &str = "run `aictx portability compact --apply`";

pub fn compaction_json(files: &[Compaction], applied: bool) -> Value {
    let sum = |count: fn(&Compaction) -> usize| files.iter().map(count).sum::<usize>();
    let file = |file: &Compaction| {
        merged(
            json!(file),
            json!({"rows_truncated": 0, "secret_redactions": file.secret_findings.len(), "blocked_by_invalid_rows": file.invalid_rows > 0}),
        )
    };
    let secrets = sum(|file| file.secret_findings.len());
    json!({
        "applied": applied, "changed": files.iter().any(|file| file.changed),
        "would_change": files.iter().any(|file| file.would_change),
        "blocked_by_invalid_rows": sum(|file| file.invalid_rows) > 0, "invalid_rows": sum(|file| file.invalid_rows),
        "duplicates_removed": sum(|file| file.duplicates_removed), "forgotten_removed": sum(|file| file.forgotten_removed),
        "rows_truncated": 0, "secret_redactions": secrets, "secret_findings": secrets,
        "files": files.iter().map(file).collect::<Value>(),
    })
}

pub struct Status {
    pub portable: bool,
    pub files: Vec<Compaction>,
    /// Whether the state file, `.gitignore` and `.gitattributes` are as `init` would write them.
    in_sync: [bool; 3],
    has_attributes: bool,
    tracked_snapshots: Vec<String>,
}

impl Status {
    pub fn of(store: &Store) -> Result<Self> {
        let portable = store.is_portable();
        let [ignore, attributes] = store.block_edits(portable)?;
        let state = store
            .json(INIT_MARKER)
            .is_none_or(|state| !portable || state == sharing::state(portable));
        Ok(Self {
            portable,
            files: store.compact(false)?,
            in_sync: [state, !ignore.1.changes(), !attributes.1.changes()],
            has_attributes: attributes.0.is_file(),
            tracked_snapshots: store.tracked_snapshots(),
        })
    }

    fn drift(&self) -> Vec<&'static str> {
        let names = ["portability_state", "gitignore", "gitattributes"];
        names
            .into_iter()
            .zip(self.in_sync)
            .filter(|(_, in_sync)| !in_sync)
            .map(|(name, _)| name)
            .collect()
    }

    /// What is wrong with the set-up for git, each with its fix.
    pub fn set_up_findings(&self) -> Vec<(String, String)> {
        let flag = if self.portable { "--portable-continuity" } else { "--no-portable-continuity" };
        let drift = (!self.drift().is_empty()).then(|| {
            (
                format!("out of step with the mode: {}", self.drift().join(", ")),
                format!("run `aictx init {flag}`"),
            )
        });
        let tracked = (!self.tracked_snapshots.is_empty()).then(|| {
            let count = counted(self.tracked_snapshots.len(), "snapshot");
            (
                format!("git tracks {count}, over which clones will conflict"),
                format!("run `{}`", sharing::untrack_command()),
            )
        });
        drift.into_iter().chain(tracked).collect()
    }

    pub fn findings(&self) -> Vec<(String, String)> {
        let mut found = self.set_up_findings();
        for file in &self.files {
            let secrets = file.secret_findings.iter().map(|s| {
                format!("{}:{} holds a secret ({}) in `{}`", s.path, s.line, s.kind, s.field)
            });
            found.extend(secrets.map(|finding| (finding, COMPACT.to_owned())));
            if file.invalid_rows > 0 {
                found.push((
                    format!("{} has {}", file.path, counted(file.invalid_rows, "invalid row")),
                    "run `aictx doctor` for the lines".into(),
                ));
            }
        }
        found
    }

    pub fn to_json(&self) -> Value {
        let (state, policy) = (sharing::state(self.portable), sharing::state(true));
        let (warnings, recommendations): (Vec<String>, Vec<String>) =
            self.findings().into_iter().unzip();
        let secrets: Vec<_> = self.files.iter().flat_map(|file| &file.secret_findings).collect();
        let with_secrets = self.files.iter().filter(|file| !file.secret_findings.is_empty());
        let counts = |n: usize| json!({"findings_count": n, "redacted_fields_count": n});
        let with_secrets = with_secrets
            .map(|file| merged(json!({"path": file.path}), counts(file.secret_findings.len())));
        let word = |fine: bool| if fine { "ok" } else { "warning" };
        json!({
            "status": word(warnings.is_empty()), "enabled": self.portable, "mode": state["mode"], "policy_version": state["policy_version"],
            "profile": if self.portable { "team-safe" } else { "local-only" },
            "state_path": format!("{STORE_FOLDER}/{INIT_MARKER}"), "gitattributes_path": ".gitattributes", "gitattributes_present": self.has_attributes,
            "merge_policy": policy["merge_policy"], "portable_patterns": policy["portable_patterns"], "local_only_patterns": policy["local_only_patterns"],
            "legacy_snapshot_risks": self.tracked_snapshots, "tracked_snapshot_risks": self.tracked_snapshots,
            "jsonl_compaction": compaction_json(&self.files, false),
            "secret_scan": merged(counts(secrets.len()), json!({"status": word(secrets.is_empty()), "files": with_secrets.collect::<Value>(), "findings": secrets})),
            "sync": {"state_in_sync": self.in_sync[0], "gitignore_in_sync": self.in_sync[1], "gitattributes_in_sync": self.in_sync[2], "drift": self.drift()},
            "warnings": warnings, "recommendations": crate::base::distinct(recommendations),
        })
    }
}
