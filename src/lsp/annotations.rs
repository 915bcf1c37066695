//! Converts a file's records to the protocol's lenses, hovers, diagnostics and code actions.
//! `recall` chooses what is shown, and `render` words it.

use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use tower_lsp::lsp_types::*;

use super::convert::Positions;
use super::editor::Editor;
use super::extensions::{CommandArgument, FORGET, RESOLVE, SHOW, Subject};
use super::histories::{FIRST_WAIT, FileHistory};
use super::project::Project;
use super::references::Answer;
use super::settings::Severity;
use crate::base::{Error, RepoPath, json};
use crate::changes::history::FixCommits;
use crate::map::{Buffers, Role, Source, Symbol, SymbolKind};
use crate::recall::{
    AtSpot, Checker, FileFacts, Lens, LensSettings, LensSubject, OftenFixed, Recalled, Revert,
    Spot, Undone,
};
use crate::render::hover::Details;
use crate::render::{code_action, references};
use crate::store::Status;
use crate::workspace::Context;
use crate::{recall, render};

/// How many of a symbol's records a hover shows.
const MOST_SHOWN: usize = 5;
/// How many of them get actions to resolve and forget them.
const MOST_WITH_ACTIONS: usize = 3;

/// One file as the editor has it now, with its records placed at its symbols.
pub struct AnnotatedFile<'a> {
    project: &'a Project,
    context: &'a Context<'a>,
    source: &'a Source,
    spots: Vec<Spot<'a>>,
    undone: Vec<Undone>,
    history: Option<Arc<FileHistory>>,
    positions: Positions<'a>,
}

/// What a file is loaded for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Lenses,
    Hover,
    Actions,
    Diagnostics,
}

impl Purpose {
    /// How long to wait for a history that git has yet to give. `None` does not ask for it at all.
    fn wait_for_history(self, editor: &Editor) -> Option<Duration> {
        match self {
            _ if !editor.settings().history => None,
            Self::Diagnostics => None,
            Self::Actions => Some(Duration::ZERO),
            Self::Lenses if editor.capabilities.lens_refresh => Some(Duration::ZERO),
            Self::Lenses | Self::Hover => Some(FIRST_WAIT),
        }
    }
}

impl AnnotatedFile<'_> {
    /// Loads a file and passes it to `answer`, or returns `None` if it has nothing to show. An error
    /// is only logged, because it would come back with every keystroke.
    pub fn load<T>(
        project: &Arc<Project>,
        buffers: Buffers,
        path: &RepoPath,
        purpose: Purpose,
        answer: impl FnOnce(&AnnotatedFile) -> T,
    ) -> Option<T> {
        let log = |error: Error| tracing::debug!("{error}");
        let context = &project.cached_context(buffers).map_err(log).ok()?;
        project.follow_commits(context);
        let memory = project.memory(context, path).map_err(log).ok()??;
        let wait = purpose.wait_for_history(&project.editor);
        let history = wait.and_then(|wait| project.load_history(context, path, wait));
        let history = history.filter(|history| !history.commits.notable(None).is_empty());
        let spots = memory.spots(context);
        let fix_commits = match project.editor.settings().history {
            true => FixCommits::cached(context, path),
            false => FixCommits::default(),
        };
        let is_empty = spots.is_empty() && history.is_none() && fix_commits.fixes.is_empty();
        if is_empty && purpose != Purpose::Hover {
            return None;
        }
        let source = &context.code.source(path)?;
        let undone = recall::undone(context, source, memory.records(), &fix_commits);
        let positions = Positions::new(&source.text, project.editor.capabilities.encoding);
        Some(answer(&AnnotatedFile { project, context, source, spots, undone, history, positions }))
    }

    fn command(&self, title: String, id: &str, subject: Subject) -> Command {
        let argument = CommandArgument { subject, repo: &self.context.root.path.to_string_lossy() };
        Command { title, command: id.into(), arguments: Some(vec![json::value(argument)]) }
    }

    pub fn lenses(&self) -> Vec<CodeLens> {
        let reverts =
            self.history.iter().flat_map(|history| history.commits.reverts(&self.source.outline));
        let is_in_product = |symbol: Option<&Symbol>| {
            !matches!(Role::from_path(&self.source.path), Role::Test | Role::Doc)
                && !symbol.is_some_and(|it| it.is_test)
        };
        let reverts: Vec<Revert> = reverts
            .filter(|(symbol, _)| is_in_product(*symbol))
            .map(|(symbol, commit)| Revert {
                name_range: symbol.map_or(0..0, |symbol| symbol.name_range.clone()),
                line: symbol.map_or(1, |symbol| symbol.line),
                summary: &commit.summary,
                time: commit.time,
            })
            .collect();
        let settings = self.project.editor.settings().lens;
        let often_fixed = self.often_fixed();
        let lenses = self.choose(&reverts, &often_fixed, &settings);
        lenses.iter().map(|lens| self.code_lens(lens)).collect()
    }

    fn often_fixed(&self) -> Vec<OftenFixed> {
        let Some(history) = &self.history else { return Vec::new() };
        let functions = history.repeated_fixes.in_outline(&self.source.outline, self.context.now);
        let often_fixed = functions.filter_map(|(symbol, fixes)| {
            Some(OftenFixed {
                name_range: symbol.name_range.clone(),
                line: symbol.line,
                count: fixes.len(),
                time: fixes.iter().map(|fix| fix.time).max()?,
            })
        });
        often_fixed.collect()
    }

    fn choose<'a>(
        &'a self,
        reverts: &'a [Revert],
        often_fixed: &'a [OftenFixed],
        settings: &LensSettings,
    ) -> Vec<Lens<'a>> {
        let checker = Checker::new(self.context, self.source);
        let claims = self.spots.iter().map(|spot| checker.claims(spot)).collect();
        let facts =
            FileFacts { spots: &self.spots, claims, undone: &self.undone, reverts, often_fixed };
        recall::lenses(&facts, settings, self.context.now)
    }

    fn code_lens(&self, lens: &Lens) -> CodeLens {
        let line = match &lens.subject {
            LensSubject::Records(_) => None,
            LensSubject::Undone(undone) => undone.record.is_none().then_some(undone.line),
            LensSubject::Revert(revert) => Some(revert.line),
            LensSubject::OftenFixed(function) => Some(function.line),
        };
        let history = line.map(|line| format!("{}:{line}", self.source.path));
        let title = render::lens::title(lens, self.context.now);
        let command = self.command(title, SHOW, Subject::Lens { ids: &lens.ids(), history });
        CodeLens {
            range: self.positions.range(&lens.name_range),
            command: Some(command),
            data: None,
        }
    }

    /// A symbol's records, callers and tests are shown on its name, and the records of the whole
    /// file on the first line.
    pub fn hover(&self, position: Position) -> Option<Hover> {
        let offset = self.positions.offset(position);
        let mut symbols = self.source.outline.symbols.iter();
        let symbol = symbols
            .rfind(|symbol| (symbol.name_range.start..=symbol.name_range.end).contains(&offset));
        let is_here = |spot: &&Spot| match spot.symbol {
            Some(_) => symbol.is_some_and(|symbol| symbol.name_range == spot.name_range),
            None => position.line == 0,
        };
        let records = self.spots.iter().rev().filter(is_here).flat_map(items).collect_vec();
        let shown = records
            .iter()
            .take(MOST_SHOWN)
            .map(|at| Recalled::new(self.context, at.record.clone()));
        let commits = match (&self.history, symbol) {
            (Some(history), Some(symbol)) => history.commits.notable(Some(symbol)),
            _ => Vec::new(),
        };
        let details = Details {
            records: recall::one_per_incident(self.context, shown.collect()).unwrap_or_default(),
            left_out: records.len().saturating_sub(MOST_SHOWN),
            commits,
            counted_fixes: Vec::new(),
            now: self.context.now,
        };
        let answer = symbol.and_then(|symbol| self.references(symbol));
        let sections =
            answer.iter().flat_map(|it| references::sections(&it.references, &it.together));
        let sections = sections.collect_vec();
        if details.is_empty() && sections.is_empty() {
            return None;
        }
        let join = |parts: [String; 2], rule| parts.iter().filter(|it| !it.is_empty()).join(rule);
        let contents = if self.project.editor.capabilities.markdown {
            let uri = |path: &RepoPath| self.project.uri(path).map(String::from);
            let parts = [details.markdown(), references::markdown(&sections, uri)];
            MarkupContent { kind: MarkupKind::Markdown, value: join(parts, "\n---\n\n") }
        } else {
            let parts = [details.plain_text(), references::plain_text(&sections)];
            MarkupContent { kind: MarkupKind::PlainText, value: join(parts, "\n") }
        };
        let range = symbol.map(|symbol| self.positions.range(&symbol.name_range));
        Some(Hover { contents: HoverContents::Markup(contents), range })
    }

    fn references(&self, symbol: &Symbol) -> Option<Arc<Answer>> {
        if symbol.kind == SymbolKind::Heading {
            return None;
        }
        let code = &self.context.code;
        let path = &self.source.path;
        let together = || match self.project.editor.settings().history {
            true => recall::usually_changed_with(code, path).unwrap_or_default(),
            false => Vec::new(),
        };
        self.project.references.get(code, path, symbol, together).ok()
    }

    /// One for each lens of an open problem or an undone fix, whatever the settings for lenses are.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let all = LensSettings { limit: usize::MAX, ..LensSettings::default() };
        let lenses = self.choose(&[], &[], &all);
        let severity = match self.project.editor.settings().severity {
            Severity::Hint => DiagnosticSeverity::HINT,
            Severity::Information => DiagnosticSeverity::INFORMATION,
            Severity::Warning => DiagnosticSeverity::WARNING,
            Severity::Error => DiagnosticSeverity::ERROR,
        };
        let diagnostic = |lens: Lens| Diagnostic {
            range: self.positions.range(&lens.name_range),
            severity: Some(severity),
            source: Some("aictx".into()),
            message: render::lens::title(&lens, self.context.now),
            data: Some(json::value(Subject::Records { ids: &lens.ids() })),
            ..Diagnostic::default()
        };
        lenses.into_iter().filter(Lens::is_warning).map(diagnostic).collect()
    }

    /// Actions are offered only on the line of a symbol's name, or the editor would show its light
    /// bulb on every line of the symbol.
    pub fn actions(&self, range: Range) -> Vec<CodeActionOrCommand> {
        let lines = range.start.line..=range.end.line;
        let spots = self.spots.iter().filter(|spot| lines.contains(&(spot.line - 1)));
        let action = |command: Command| {
            if !self.project.editor.capabilities.action_literals {
                return command.into();
            }
            let title = command.title.clone();
            CodeAction { title, command: Some(command), ..CodeAction::default() }.into()
        };
        spots.flat_map(|spot| self.commands_at(spot)).map(action).collect()
    }

    fn commands_at(&self, spot: &Spot) -> Vec<Command> {
        let ids = items(spot).take(MOST_SHOWN).map(|at| at.record.id.as_str()).collect_vec();
        let title = code_action::show(spot.symbol.as_deref());
        let mut commands = vec![self.command(title, SHOW, Subject::Records { ids: &ids })];
        for at in items(spot).take(MOST_WITH_ACTIONS) {
            let incident = at.record.incident_or_id();
            let size = recall::of_incident(self.context, &incident).map_or(0, |all| all.len());
            let id = if size > 1 { &incident } else { &at.record.id };
            if at.today.status.is_some_and(|status| status != Status::Resolved) {
                let title = code_action::resolve(at.record, size);
                commands.push(self.command(title, RESOLVE, Subject::Record { id }));
            }
            let title = code_action::forget(at.record, size);
            commands.push(self.command(title, FORGET, Subject::Record { id }));
        }
        commands
    }
}

/// A spot's records, with one for each incident.
fn items<'s, 'a>(spot: &'s Spot<'a>) -> impl Iterator<Item = &'s AtSpot<'a>> {
    spot.records.iter().unique_by(|at| at.record.item_key())
}
