//! `aictx/show` and the command behind a lens, which give some records in full.

use itertools::Itertools;
use serde_json::{Map, Value};
use tower_lsp::lsp_types::Url;

use super::editor::{Editor, Message};
use super::extensions::ShowReply;
use crate::base::{Error, RepoPath, Result};
use crate::changes::history::{History, RepeatedFixes};
use crate::commands::rerunnable;
use crate::commands::windows::system::System;
use crate::recall;
use crate::recall::Recalled;
use crate::render::hover;
use crate::render::hover::{Details, Rerun};
use crate::store::Status;
use crate::work::local_commands;
use crate::workspace::Context;

/// The records in the parameter `ids` that have not been forgotten since, and the fixes and
/// reverts at the `PATH:LINE` in the parameter `history`.
pub fn reply(context: &Context, parameters: &Map<String, Value>) -> Result<ShowReply> {
    let ids = parameters.get("ids").and_then(Value::as_array).ok_or_else(|| {
        Error::usage("`ids` must be a list of record ids", "pass the argument of a lens")
    })?;
    let ids = ids.iter().filter_map(Value::as_str);
    let records = ids.flat_map(|id| recall::find_all(context, &[id.into()]).unwrap_or_default());
    let records = records.collect_vec();
    let place = parameters.get("history").and_then(Value::as_str).and_then(|at| {
        let (path, line) = at.rsplit_once(':')?;
        Some((context.code.source(&RepoPath::new(path)?)?, line.parse().ok()?))
    });
    let (history, symbol) = match &place {
        Some((source, line)) => {
            (History::for_file(context, &source.path), source.outline.at_line(*line))
        }
        None => (History::default(), None),
    };
    let source = place.as_ref().map(|(source, _)| source);
    let repeated = source.map(|it| RepeatedFixes::load(context, &it.path, &history));
    let counted_fixes = repeated.as_ref().zip(source).and_then(|(repeated, source)| {
        let mut functions = repeated.in_outline(&source.outline, context.now);
        functions.find(|(function, _)| Some(*function) == symbol).map(|(_, fixes)| fixes)
    });
    let details = Details {
        records: recall::one_per_incident(context, records.clone())?,
        left_out: 0,
        commits: history.notable(symbol),
        counted_fixes: counted_fixes.unwrap_or_default(),
        now: context.now,
    };
    Ok(ShowReply {
        cards: details.cards(&context.root.path, |recalled| rerun(context, recalled)),
        markdown: details.markdown(),
        text: details.plain_text(),
        records,
    })
}

/// A record could claim any work tree, so only the list of local runs shows that a command ran here.
fn rerun(context: &Context, recalled: &Recalled) -> Option<Rerun> {
    let latest = &recalled.record.latest;
    let is_unsettled = matches!(recalled.status, Some(Status::Open | Status::Flaky));
    let line = recalled.commands().into_iter().next().filter(|_| is_unsettled)?;
    let is_visible =
        |text: &str| text.chars().all(|c| c.is_alphanumeric() || c == ' ' || c.is_ascii_graphic());
    let command = rerunnable(line).filter(|it| !it.contains("[redacted:"))?;
    (is_visible(&command) && is_visible(&latest.folder)).then_some(())?;
    Some(Rerun {
        command: System::current().typed(&command),
        folder: context
            .on_disk(&latest.folder)?
            .components()
            .as_path()
            .to_string_lossy()
            .into_owned(),
        ran_here: local_commands::has(context, &latest.folder, line),
    })
}

/// Shows a reply in an editor that has no plugin. If the editor can open a document, this writes
/// the Markdown to a file for it. Otherwise it sends the text as a message.
pub fn display(editor: &Editor, context: &Context, reply: &ShowReply) {
    let text = if reply.text.is_empty() { hover::NOTHING.to_owned() } else { reply.text.clone() };
    if editor.capabilities.shows_documents
        && !reply.markdown.is_empty()
        && let Ok(file) = context.store.put_page(&reply.markdown)
        && let Ok(uri) = Url::from_file_path(file)
    {
        editor.send(Message::Open { uri, fallback: text });
    } else {
        editor.send(Message::Show(text));
    }
}
