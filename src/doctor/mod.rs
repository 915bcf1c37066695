//! Checks of a repository's set-up and store. Nothing is written, not even the cache.

pub mod agents;
pub mod sharing;

use serde::Serialize;
use serde_json::{Value, json};

use self::sharing::COMPACT;
use crate::base::root::{INIT_MARKER, STORE_FOLDER};
use crate::base::settings::Layered;
use crate::base::text::counted;
use crate::base::{Result, fs, store_dir};
use crate::recall::quality::Quality;
use crate::store::{COMPLIANCE_LOG, EXECUTION_LOG, Log, Store};
use crate::workspace::Context;

/// How many of the latest executions are judged.
const RECENT: usize = 20;
const COPILOT: &str = ".github/copilot-instructions.md";
const REVIEW_READS: usize = 4000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Health {
    Ok,
    Warning,
    Error,
}

#[derive(Serialize)]
pub struct Check {
    pub name: &'static str,
    pub status: Health,
    pub summary: String,
    pub details: Value,
    pub recommended_action: String,
}

impl Check {
    pub fn with(self, details: Value) -> Self {
        Self { details: crate::base::json::merged(self.details, details), ..self }
    }

    /// `findings` pairs each fault with its fix; with none the summary is `fine`.
    pub fn new(
        name: &'static str,
        gravity: Health,
        fine: impl Into<String>,
        findings: Vec<(String, String)>,
    ) -> Self {
        let (faults, fixes): (Vec<String>, Vec<String>) = findings.into_iter().unzip();
        let more = if faults.len() > 5 {
            format!("; and {} more", faults.len() - 5)
        } else {
            String::new()
        };
        Self {
            name,
            status: if faults.is_empty() { Health::Ok } else { gravity },
            summary: if faults.is_empty() {
                fine.into()
            } else {
                faults[..faults.len().min(5)].join("; ") + &more
            },
            details: json!({"findings": faults}),
            recommended_action: crate::base::distinct(fixes).join("; "),
        }
    }
}

fn when(is_wrong: bool, fault: impl Into<String>, fix: &str) -> Vec<(String, String)> {
    Vec::from_iter(is_wrong.then(|| (fault.into(), fix.to_owned())))
}

/// `lifecycle` is the work that was never ended, as details and as findings.
pub fn examine(
    context: &Context,
    for_release: bool,
    lifecycle: (Value, Vec<(String, String)>),
) -> Result<Vec<Check>> {
    use Health::{Error, Warning};
    context.root.require_repository()?;
    let (root, store) = (&context.root.path, &Store::without_cache(context.root.clone()));
    let sharing = sharing::Status::of(store)?;
    let count = |count: fn(&crate::store::Compaction) -> usize| {
        sharing.files.iter().map(count).sum::<usize>()
    };
    let secrets = sharing.findings().into_iter().filter(|(_, fix)| fix == COMPACT).collect();
    let spare = count(|file| file.duplicates_removed + file.forgotten_removed);

    let mend = "mend or delete that line; nothing else is lost";
    let mut unreadable: Vec<_> =
        store.problems()?.iter().map(|problem| (problem.to_string(), mend.to_owned())).collect();
    let other_logs = sharing
        .files
        .iter()
        .filter(|file| file.invalid_rows > 0 && file.path.ends_with(".events.jsonl"));
    unreadable.extend(other_logs.map(|file| {
        (
            format!("{} has {}", file.path, counted(file.invalid_rows, "invalid row")),
            mend.to_owned(),
        )
    }));
    for relative in Log::ALL.iter().map(|log| log.path()).chain(["local"]) {
        let mut parts = store_dir::path(root, relative)
            .ancestors()
            .take_while(|part| part != root)
            .map(ToOwned::to_owned)
            .collect::<Vec<_>>()
            .into_iter();
        let link = parts.rfind(|part| part.is_symlink());
        unreadable.extend(link.map(|link| {
            (
                format!("{} is a symbolic link, which is never followed", link.display()),
                "replace it with what it stands for".to_owned(),
            )
        }));
    }

    let folders = context.mapper.list_folders()?;
    let is_stray = |store: &std::path::PathBuf| {
        store.is_dir()
            && !store.join(INIT_MARKER).exists()
            && !fs::folder_of(store).join(".git").exists()
    };
    let strays =
        folders.iter().filter(|folder| !folder.is_empty()).map(|folder| folder.child(STORE_FOLDER));
    let strays = strays.filter(|store| is_stray(&root.join(&**store))).map(|store| {
        (format!("{store} is a stray store, which is not read"), format!("append its logs to those in {STORE_FOLDER}/ and delete {store}, or run `aictx init` in a project of its own"))
    });

    let executions = store.metrics(EXECUTION_LOG);
    let recent = &executions[executions.len().saturating_sub(RECENT)..];
    let is_bare = |row: &&Value| {
        ["files_edited", "files_opened", "tests_executed"]
            .iter()
            .all(|key| row[key].as_array().is_none_or(Vec::is_empty))
    };
    let bare = recent.iter().filter(is_bare).count();
    let judged = store.metrics(COMPLIANCE_LOG);
    let judged = &judged[judged.len().saturating_sub(RECENT)..];
    let violated = judged.iter().filter(|row| row["status"] == "violated").count();
    let git_fails =
        context.root.git.as_ref().and_then(|git| git.run(&["rev-parse", "--git-dir"], &[]).err());
    let lost_task = store.active_task_id().filter(|id| !id.is_empty() && store.task(id).is_none());
    let instructed =
        |name: &str| fs::read_text(&root.join(name)).is_some_and(|text| text.contains("aictx"));
    let runners: Vec<&str> =
        ["AGENTS.md", "CLAUDE.md", COPILOT].into_iter().filter(|name| instructed(name)).collect();

    let copilot = fs::read_text(&root.join(COPILOT)).unwrap_or_default();
    let is_cut_off =
        copilot.find("aictx").is_some_and(|at| copilot[..at].chars().count() > REVIEW_READS);
    let latest = store.read("", |records| records.records(records.newest(None, None, RECENT)?))?;
    // Following anchors would write their cache.
    let quality = Quality::of(latest.iter().map(|record| (record, false)), context.now);

    let mut checks = vec![
        Check::new(
            "cli_version",
            Warning,
            format!("aictx {}", env!("CARGO_PKG_VERSION")),
            Vec::new(),
        ),
        Check::new(
            "repo_initialized",
            Warning,
            "the repository is enabled",
            when(!store.is_enabled(), "the repository is not enabled", "run `aictx init`"),
        ),
        Check::new(
            "git",
            Error,
            if context.root.git.is_some() {
                "git works here"
            } else {
                "there is no git repository, and none is needed"
            },
            Vec::from_iter(git_fails.map(|error| (error.message, error.hint))),
        ),
        Check::new(
            "store_integrity",
            Error,
            format!(
                "{} can be read",
                counted(store.read("", |records| records.count())?, "record")
            ),
            unreadable,
        ),
        Check::new(
            "secrets",
            if sharing.portable { Error } else { Warning },
            "no secret was found in the store",
            secrets,
        ),
        match Layered::of(context.root) {
            Ok(all) => Check::new(
                "settings",
                Warning,
                "the settings are valid",
                all.warnings
                    .into_iter()
                    .map(|warning| (warning, "correct or remove that key".into()))
                    .collect(),
            ),
            Err(error) => Check::new("settings", Error, "", vec![(error.message, error.hint)]),
        },
        Check::new("stray_stores", Warning, "no subfolder has a stray store", strays.collect()),
        Check::new(
            "portability",
            Warning,
            if sharing.portable {
                "records are shared through git"
            } else {
                "records stay out of git"
            },
            sharing.set_up_findings(),
        ),
        Check::new(
            "stale_duplicate_memory",
            Warning,
            "no row is repeated or forgotten",
            when(spare > 0, format!("{} repeated or forgotten", counted(spare, "row")), COMPACT),
        ),
        Check::new(
            "repomap_status",
            Warning,
            format!(
                "the map holds {}, and each query brings it up to date",
                counted(context.mapper.last().files.len(), "file")
            ),
            Vec::new(),
        ),
        Check::new(
            "lifecycle_status",
            Warning,
            "no work is left hanging",
            [
                when(
                    lost_task.is_some(),
                    "the active task does not exist",
                    "run `aictx task resume ID` or `aictx task start GOAL`",
                ),
                lifecycle.1,
            ]
            .concat(),
        )
        .with(lifecycle.0),
        Check::new(
            "continuity_quality",
            Warning,
            format!("the latest records score {} of 100 for their age", quality.score()),
            when(
                quality.is_poor(),
                "most of the latest records are months old",
                "record today's work with `aictx run` and `aictx finalize`",
            ),
        )
        .with(quality.to_json()),
        Check::new(
            "copilot_instruction_hardening",
            Warning,
            if copilot.is_empty() {
                "Copilot has no instructions here"
            } else {
                "Copilot's review reads all that its instructions say of aictx"
            },
            when(
                is_cut_off,
                format!(
                    "{COPILOT} first mentions aictx after the {REVIEW_READS} characters that Copilot's review reads"
                ),
                "move that part to the top of the file",
            ),
        ),
        Check::new(
            "capture_quality",
            Warning,
            format!(
                "{} of {} recent executions name files or tests",
                recent.len() - bare,
                recent.len()
            ),
            when(
                bare >= 3 && bare * 2 > recent.len(),
                format!("{bare} of {} recent executions name no file or test", recent.len()),
                "call `aictx resume` before editing, and test with `aictx run`",
            ),
        ),
        Check::new(
            "contract_compliance_health",
            Warning,
            format!("{violated} of {} recent contracts were violated", judged.len()),
            when(
                violated >= 3 && violated * 2 > judged.len(),
                format!("{violated} of {} recent contracts were violated", judged.len()),
                "give `resume` the task in more precise words",
            ),
        ),
        Check::new(
            "runner_files_present",
            Warning,
            if runners.is_empty() {
                "no agent's instructions mention aictx".into()
            } else {
                format!("aictx is mentioned in {}", runners.join(", "))
            },
            Vec::new(),
        ),
    ];
    if for_release {
        let makefile = fs::read_text(&root.join("Makefile")).unwrap_or_default();
        let has_ci =
            makefile.lines().any(|line| line.starts_with("ci:") || line.starts_with("test:"))
                || [".github/workflows", ".gitlab-ci.yml", ".ci"]
                    .iter()
                    .any(|name| root.join(name).exists());
        checks.push(Check::new(
            "lifecycle_smoke_compatibility",
            Warning,
            "work has been finalized here",
            when(
                executions.is_empty(),
                "no work has been finalized here",
                "run `aictx resume`, then `aictx finalize`",
            ),
        ));
        checks.push(Check::new(
            "makefile_ci_compatibility",
            Warning,
            "the repository has a way to run its checks",
            when(
                !has_ci,
                "there is no CI set-up, and no `ci` or `test` target",
                "add one before releasing",
            ),
        ));
    }
    Ok(checks)
}
