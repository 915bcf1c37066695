//! A file's records as lenses, hovers, diagnostics and code actions.

use std::sync::Arc;

use serde_json::json;
use tower_lsp::lsp_types::*;

use super::commands::SHOW;
use super::convert::Positions;
use super::histories::Histories;
use super::project::Project;
use super::settings::Severity;
use super::story::Story;
use crate::base::{RepoPath, text};
use crate::changes::history::History;
use crate::map::{Buffers, Source};
use crate::recall;
use crate::recall::{Recalled, Revert, Selection, Spot};
use crate::store::Status;
use crate::workspace::Context;

/// How many of a spot's records are told in a hover, or offered as actions.
const MOST_TOLD: usize = 5;
const MOST_ACTED_ON: usize = 3;

pub struct View<'a> {
    project: &'a Project,
    context: &'a Context<'a>,
    source: &'a Source,
    spots: Vec<Spot<'a>>,
    history: Option<Arc<History>>,
    positions: Positions<'a>,
}

impl View<'_> {
    /// `None` where there is nothing to show. An error is only logged: it would come back with
    /// every keystroke.
    pub fn with<T>(
        project: &Project,
        buffers: Buffers,
        path: &RepoPath,
        ask: impl FnOnce(&View) -> T,
    ) -> Option<T> {
        Self::build(project, buffers, path, |_| None, ask)
    }

    pub fn with_history<T>(
        project: &Arc<Project>,
        buffers: Buffers,
        path: &RepoPath,
        ask: impl FnOnce(&View) -> T,
    ) -> Option<T> {
        let is_wanted = project.editor.settings().history;
        let history =
            |context: &Context| is_wanted.then(|| Histories::of(project, context, path))?;
        Self::build(project, buffers, path, history, ask)
    }

    fn build<T>(
        project: &Project,
        buffers: Buffers,
        path: &RepoPath,
        history: impl FnOnce(&Context) -> Option<Arc<History>>,
        ask: impl FnOnce(&View) -> T,
    ) -> Option<T> {
        let logged = |error: crate::base::Error| tracing::debug!("{error}");
        let context = project.glance(buffers).map_err(logged).ok()?;
        let memory = project.memory(&context, path).map_err(logged).ok()??;
        let history = history(&context).filter(|history| !history.notable(None).is_empty());
        let spots =
            Some(memory.spots(&context)).filter(|spots| !spots.is_empty() || history.is_some())?;
        let source = context.code.source(path)?;
        let positions = Positions::new(&source.text, project.editor.abilities.encoding);
        Some(ask(&View { project, context: &context, source: &source, spots, history, positions }))
    }

    fn command(&self, title: String, command: &str, mut argument: serde_json::Value) -> Command {
        argument["repo"] = json!(self.context.root.path.to_string_lossy());
        Command { title, command: command.into(), arguments: Some(vec![argument]) }
    }

    pub fn lenses(&self) -> Vec<CodeLens> {
        let lens = |lens: recall::Lens| {
            let at = lens.history.map(|line| format!("{}:{line}", self.source.path));
            let command =
                self.command(lens.title, SHOW, json!({"ids": lens.records, "history": at}));
            CodeLens {
                range: self.positions.range(&lens.name_range),
                command: Some(command),
                data: None,
            }
        };
        let reverts = self.history.iter().flat_map(|history| history.reverts(&self.source.outline));
        let reverts: Vec<Revert> = reverts
            .map(|(symbol, commit)| Revert {
                name_range: symbol.map_or(0..0, |symbol| symbol.name_range.clone()),
                line: symbol.map_or(1, |symbol| symbol.line),
                summary: &commit.summary,
                time: commit.time,
            })
            .collect();
        let wanted = self.project.editor.settings().lens;
        recall::lenses(&self.spots, &reverts, &wanted, self.context.now)
            .into_iter()
            .map(lens)
            .collect()
    }

    /// A symbol's story is on its name, and the file's on its first line.
    pub fn hover(&self, position: Position) -> Option<Hover> {
        let offset = self.positions.offset(position);
        let mut symbols = self.source.outline.symbols.iter();
        let symbol = symbols
            .rfind(|symbol| (symbol.name_range.start..=symbol.name_range.end).contains(&offset));
        let is_here = |spot: &&Spot| match spot.symbol {
            Some(_) => symbol.is_some_and(|symbol| symbol.name_range == spot.name_range),
            None => position.line == 0,
        };
        let records: Vec<_> =
            self.spots.iter().rev().filter(is_here).flat_map(|spot| &spot.records).collect();
        let told =
            records.iter().take(MOST_TOLD).map(|at| Recalled::new(self.context, at.record.clone()));
        let history = self.history.as_ref().zip(symbol);
        let story = Story {
            records: told.collect(),
            more: records.len().saturating_sub(MOST_TOLD),
            commits: history
                .map(|(history, symbol)| history.notable(Some(symbol)))
                .unwrap_or_default(),
            now: self.context.now,
        };
        let contents = match self.project.editor.abilities.markdown {
            _ if story.records.is_empty() && story.commits.is_empty() => return None,
            true => MarkupContent { kind: MarkupKind::Markdown, value: story.markdown() },
            false => MarkupContent { kind: MarkupKind::PlainText, value: story.plain() },
        };
        let range = symbol.map(|symbol| self.positions.range(&symbol.name_range));
        Some(Hover { contents: HoverContents::Markup(contents), range })
    }

    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let all = Selection { limit: usize::MAX, ..Selection::default() };
        let lenses = recall::lenses(&self.spots, &[], &all, self.context.now);
        let severity = match self.project.editor.settings().severity {
            Severity::Hint => DiagnosticSeverity::HINT,
            Severity::Information => DiagnosticSeverity::INFORMATION,
            Severity::Warning => DiagnosticSeverity::WARNING,
            Severity::Error => DiagnosticSeverity::ERROR,
        };
        let diagnostic = |lens: recall::Lens| Diagnostic {
            range: self.positions.range(&lens.name_range),
            severity: Some(severity),
            source: Some("aictx".into()),
            message: lens.title,
            data: Some(json!({"ids": lens.records})),
            ..Diagnostic::default()
        };
        lenses.into_iter().filter(|lens| lens.is_open).map(diagnostic).collect()
    }

    /// Offered on the line of a symbol's name only, so that no light bulb follows the cursor about.
    pub fn actions(&self, range: Range) -> Vec<CodeActionOrCommand> {
        let mut commands = Vec::new();
        for spot in self
            .spots
            .iter()
            .filter(|spot| (range.start.line..=range.end.line).contains(&(spot.line - 1)))
        {
            let subject = text::line(spot.symbol.as_deref().unwrap_or("this file"), 60);
            let ids: Vec<&String> =
                spot.records.iter().take(MOST_TOLD).map(|at| &at.record.id).collect();
            commands.push(self.command(
                format!("aictx: Show the records of {subject}"),
                SHOW,
                json!({"ids": ids}),
            ));
            for at in spot.records.iter().take(MOST_ACTED_ON) {
                let entry = &at.record.latest;
                let title = |verb| {
                    format!(
                        "aictx: {verb} {} “{}”",
                        entry.kind.name(),
                        text::line(&entry.summary, 48)
                    )
                };
                if at.status.is_some_and(|status| status != Status::Resolved) {
                    commands.push(self.command(
                        title("Resolve"),
                        "aictx.memoryResolve",
                        json!({"id": at.record.id}),
                    ));
                }
                commands.push(self.command(
                    title("Forget"),
                    "aictx.memoryForget",
                    json!({"id": at.record.id}),
                ));
            }
        }
        let action = |command: Command| match self.project.editor.abilities.action_literals {
            true => CodeAction {
                title: command.title.clone(),
                command: Some(command),
                ..CodeAction::default()
            }
            .into(),
            false => command.into(),
        };
        commands.into_iter().map(action).collect()
    }
}
