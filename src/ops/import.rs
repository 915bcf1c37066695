//! `import`: records from the transcripts of past conversations. The work is done in `crate::import`.

use std::fmt::Write;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::reply::Output;
use super::{Reply, Request};
use crate::base::text::{self, counted};
use crate::base::{Error, Result, Time, time};
use crate::import::{self, Found, FoundKind};
use crate::render::agent_note;
use crate::work::known_commands::KnownCommands;
use crate::workspace::Context;

/// The text lists the newest records of each kind, and the JSON all.
const MOST_LISTED: usize = 10;
const SUMMARY_BYTES: usize = 100;

/// Learn from this repository's past conversations with Claude Code and Codex; asks first
#[derive(Deserialize, JsonSchema)]
pub struct Import {
    /// A transcript, or a folder of them [default: those in your home]
    from: Option<String>,
    /// Store what is found without asking
    #[serde(default)]
    yes: bool,
    /// Say what is found, and store nothing
    #[serde(default)]
    dry_run: bool,
}

#[derive(Serialize)]
struct ImportReply {
    /// Whether `records` and `commands` were stored.
    imported: bool,
    transcripts: usize,
    other_repositories: usize,
    unreadable_rows: usize,
    already_on_record: usize,
    records: Vec<Listed>,
    /// Each as an agent is told it.
    commands: Vec<String>,
    warnings: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<&'static str>,
}

#[derive(Serialize)]
struct Listed {
    id: String,
    kind: FoundKind,
    summary: String,
    #[serde(serialize_with = "time::as_text")]
    timestamp: Time,
}

impl Request for Import {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        if context.is_automatic {
            let message = "only the command line may import transcripts";
            return Err(Error::usage(message, "run `aictx import` in a terminal"));
        }
        context.root.require_repository()?;
        let found = import::Import::gather(context, self.from.as_deref().map(AsRef::as_ref))?;
        let known = KnownCommands::load(context);
        let mut merged = known.clone();
        merged.merge(found.commands.clone());
        let told_before = told(context, &known);
        let mut commands = told(context, &merged);
        commands.retain(|line| !told_before.contains(line));

        let has_news = !found.new.is_empty() || !commands.is_empty();
        let imported = has_news && self.yes && !self.dry_run;
        if imported {
            found.save(context)?;
        }
        let needs_yes = has_news && !self.yes && !self.dry_run;
        let listed = |Found { kind, summary, rows, .. }: &Found| Listed {
            id: rows[0].record.clone(),
            kind: *kind,
            summary: summary.clone(),
            timestamp: rows[0].time,
        };
        let reply = ImportReply {
            imported,
            transcripts: found.transcripts,
            other_repositories: found.of_other_repositories,
            unreadable_rows: found.unreadable_rows,
            already_on_record: found.known,
            records: found.new.iter().rev().map(listed).collect(),
            commands,
            warnings: found.warnings.clone(),
            hint: needs_yes.then_some("run again with --yes"),
        };
        let text = reply.text(self.from.is_some());
        let status = needs_yes.into();
        Ok(Output { warnings: found.warnings, needs_yes, status, ..Output::new(reply, text) })
    }
}

fn told(context: &Context, known: &KnownCommands) -> Vec<String> {
    let mistakes = known.remedied(context).map(|mistake| agent_note::mistake(&mistake));
    known.usual(context).iter().map(agent_note::known_command).chain(mistakes).collect()
}

impl ImportReply {
    fn text(&self, has_named_path: bool) -> String {
        let mut out = match self.transcripts {
            0 if !has_named_path => {
                return "No transcript of this repository was found in your home folder. Use `--from PATH` to look elsewhere.\n".into();
            }
            0 => "No transcript of this repository was found there.\n".into(),
            count => format!("Read {} of this repository.\n", counted(count, "transcript")),
        };
        for (count, noun, remark) in [
            (
                self.other_repositories,
                "transcript",
                "from other folders, with no work that this repository has",
            ),
            (self.unreadable_rows, "row", "that could not be read"),
            (self.already_on_record, "record", "stored or forgotten before"),
        ] {
            if count > 0 {
                let _ = writeln!(out, "Left out {} {remark}.", counted(count, noun));
            }
        }
        if self.records.is_empty() && self.commands.is_empty() {
            return out + "There is nothing new to import.\n";
        }
        if self.imported {
            let counts = [(self.records.len(), "record"), (self.commands.len(), "command")];
            let counts = counts.into_iter().filter(|(count, _)| *count > 0);
            let parts = Vec::from_iter(counts.map(|(count, noun)| counted(count, noun)));
            let _ = writeln!(out, "Imported {}.", parts.join(" and "));
            return out;
        }
        for (kind, heading) in [
            (FoundKind::Strategy, "Tasks that were done"),
            (FoundKind::Failure, "Failures with their fixes"),
            (FoundKind::Attempt, "Corrections"),
        ] {
            let records = self.records.iter().filter(|record| record.kind == kind);
            let line = |it: &Listed| {
                format!("{}, {}", it.timestamp.date(), text::line(&it.summary, SUMMARY_BYTES))
            };
            push_list(&mut out, heading, &Vec::from_iter(records.map(line)));
        }
        push_list(&mut out, "Commands", &self.commands);
        out + "\nNothing is stored yet. `aictx import --yes` stores these, and no other text of the transcripts.\n"
    }
}

fn push_list(out: &mut String, heading: &str, lines: &[String]) {
    if lines.is_empty() {
        return;
    }
    let _ = writeln!(out, "\n{heading}: {}", lines.len());
    out.extend(lines.iter().take(MOST_LISTED).map(|line| format!("  {line}\n")));
    if lines.len() > MOST_LISTED {
        let _ = writeln!(out, "  and {} more; --json lists all", lines.len() - MOST_LISTED);
    }
}
