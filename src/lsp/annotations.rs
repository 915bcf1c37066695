//! A file's records as lenses, hovers, diagnostics and code actions.

use serde_json::json;
use tower_lsp::lsp_types::*;

use super::commands::SHOW;
use super::convert::Positions;
use super::project::Project;
use super::story;
use crate::base::{RepoPath, text};
use crate::map::Buffers;
use crate::recall::{self, Recalled, Spot};
use crate::store::Status;
use crate::workspace::Snapshot;

/// How many of a spot's records are told in a hover, or offered as actions.
const MOST_TOLD: usize = 5;
const MOST_ACTED_ON: usize = 3;

pub struct View<'a> {
    project: &'a Project,
    snapshot: &'a Snapshot<'a>,
    spots: Vec<Spot<'a>>,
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
        let logged = |error: crate::base::Error| tracing::debug!("{error}");
        let snapshot = project.glance(buffers).map_err(logged).ok()?;
        let memory = project.memory(&snapshot, path).map_err(logged).ok()??;
        let spots = Some(memory.spots(&snapshot)).filter(|spots| !spots.is_empty())?;
        let source = snapshot.code.source(path)?;
        let positions = Positions::new(&source.text, project.editor.abilities.encoding);
        Some(ask(&View { project, snapshot: &snapshot, spots, positions }))
    }

    fn command(&self, title: String, command: &str, mut argument: serde_json::Value) -> Command {
        argument["repo"] = json!(self.snapshot.root.path.to_string_lossy());
        Command { title, command: command.into(), arguments: Some(vec![argument]) }
    }

    pub fn lenses(&self) -> Vec<CodeLens> {
        let lens = |lens: recall::Lens| CodeLens {
            range: self.positions.range(&lens.name_range),
            command: Some(self.command(lens.title, SHOW, json!({"ids": lens.records}))),
            data: None,
        };
        recall::lenses(&self.spots).into_iter().map(lens).collect()
    }

    /// A symbol's story is on its name, and the file's on its first line.
    pub fn hover(&self, position: Position) -> Option<Hover> {
        let offset = self.positions.offset(position);
        let spot = self.spots.iter().rfind(|spot| match spot.symbol {
            Some(_) => (spot.name_range.start..=spot.name_range.end).contains(&offset),
            None => position.line == 0,
        })?;
        let told = spot.records.iter().take(MOST_TOLD);
        let told: Vec<Recalled> =
            told.map(|at| Recalled::new(self.snapshot, at.record.clone())).collect();
        let more = spot.records.len() - told.len();
        let contents = match self.project.editor.abilities.markdown {
            true => {
                MarkupContent { kind: MarkupKind::Markdown, value: story::markdown(&told, more) }
            }
            false => MarkupContent { kind: MarkupKind::PlainText, value: story::plain(&told) },
        };
        let range = spot.symbol.as_ref().map(|_| self.positions.range(&spot.name_range));
        Some(Hover { contents: HoverContents::Markup(contents), range })
    }

    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let lenses = recall::lenses(&self.spots);
        let diagnostic = |lens: recall::Lens| Diagnostic {
            range: self.positions.range(&lens.name_range),
            severity: Some(DiagnosticSeverity::HINT),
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
                let entry = &at.record.entry;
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
