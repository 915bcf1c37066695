//! Fuzz targets for the parsers that we wrote. `tests/fuzz/run` searches for inputs on which one
//! panics or breaks its rule, and `cargo test` replays those that were found.

use std::path::Path;

use serde_json::Value;

use crate::base::agent::Agent;
use crate::base::{RepoPath, json, redact, text};
use crate::commands::{self, destructive, output, shell};
use crate::failures::signature;
use crate::map::Source;
use crate::map::syntax::stalled;
use crate::store::decode::LogContext;
use crate::store::task::{Event, Patch, Task};
use crate::store::{Log, Row, decode, encode, fields, fold};
use crate::tracking::event::Event as HookEvent;

type Target = (&'static str, fn(&[u8]));

const TARGETS: [Target; 8] = [
    ("output", tool_output),
    ("rows", rows),
    ("frames", frames),
    ("hooks", hook),
    ("patches", patch),
    ("shell", shell_line),
    ("redact", redaction),
    ("grammars", source),
];

#[cfg(fuzzing)]
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    static CHOSEN: std::sync::LazyLock<fn(&[u8])> = std::sync::LazyLock::new(|| {
        let name = std::env::var("AICTX_FUZZ").unwrap_or_default();
        TARGETS.iter().find(|target| target.0 == name).expect("AICTX_FUZZ names no target").1
    });
    CHOSEN(bytes);
});

fn tool_output(bytes: &[u8]) {
    let reading = output::read(&redact::text(&text::decode(bytes).unwrap_or_default()));
    for problem in &reading.problems {
        assert!(!problem.message.is_empty() && reading.succeeded != Some(true));
        signature::message_key(&problem.message);
    }
}

/// Rows fold the same in any order, and one that we write can be read again.
fn rows(bytes: &[u8]) {
    let read = |line: &[u8], log| {
        let context = LogContext { log, root: Path::new("/nowhere"), is_users: false };
        fields::parse_line(line)
            .objects
            .into_iter()
            .flat_map(move |object| decode::rows(object, context).unwrap_or_default())
    };
    for log in Log::ALL {
        let mut rows: Vec<Row> =
            bytes.split(|byte| *byte == b'\n').flat_map(|line| read(line, log)).collect();
        let fold = |rows: &[Row]| fold::fold(&fold::expand_repeats(rows.into()), "tree");
        let folded = fold(&rows);
        rows.reverse();
        assert!(fold(&rows) == folded);
        for line in rows.iter().filter_map(|row| encode::line(row).ok()) {
            assert!(
                fields::parse_line(line.as_bytes()).problem.is_none() && line.lines().count() == 1
            );
        }
    }
}

fn frames(mut bytes: &[u8]) {
    crate::lsp::frames::read_all(&mut bytes, |_| true);
}

/// The first line is the event's name.
fn hook(bytes: &[u8]) {
    let (name, payload) = bytes.split_at(memchr::memchr(b'\n', bytes).unwrap_or(0));
    let (name, payload) =
        (String::from_utf8_lossy(name), json::parse::<Value>(payload).unwrap_or_default());
    for agent in Agent::ALL {
        let message = crate::hook::dialect::Message::read(agent, &name, &payload);
        let Some(event) = message.event() else { continue };
        drop((message.session(), message.folder(), message.delivery(&event)));
        assert!(!message.reply_reaches_model() || message.reply(String::new()).is_object());
        match event {
            HookEvent::BeforeCommand(line) | HookEvent::Command { command: line, .. } => {
                let steps = shell::steps(&line);
                steps.iter().for_each(|step| drop(step.moves_to()));
                assert!(!shell::only_tests(&line) || steps.iter().any(shell::Step::is_test));
            }
            HookEvent::Prompt(prompt) => drop(crate::tracking::goal::goal_of(&prompt)),
            _ => {}
        }
    }
}

/// A patch of a task, which changes nothing the second time; and a diff in an agent's answer.
fn patch(bytes: &[u8]) {
    crate::runner::jobs::modes::patch_in(&String::from_utf8_lossy(bytes));
    let Some((values, _)) = json::parse(bytes).ok().and_then(|value| Patch::parse(value).ok())
    else {
        return;
    };
    let event = Event {
        row_id: "a".into(),
        clock: 1,
        time_ms: Default::default(),
        values,
        git_context: Default::default(),
    };
    let again = Event { clock: 2, ..event.clone() };
    assert_eq!(Task::fold("id", std::slice::from_ref(&event)), Task::fold("id", &[event, again]));
}

fn shell_line(bytes: &[u8]) {
    let line = text::decode_any(bytes);
    drop((commands::identity(&line), destructive::find(&line), shell::aictx_words(&line)));
    if let Some(again) = commands::rerunnable(&line) {
        assert!(shell::only_tests(&again));
    }
    assert!(!stalled::contains(&line));
}

/// Redaction keeps the number of lines, and a second one changes nothing.
fn redaction(bytes: &[u8]) {
    let text = text::decode_any(bytes);
    let redacted = redact::text(&text);
    assert_eq!(redacted.matches('\n').count(), text.matches('\n').count());
    assert_eq!(redact::text(&redacted), redacted);
}

/// The first line is the file's extension, unless `AICTX_FUZZ_EXTENSION` is set.
fn source(bytes: &[u8]) {
    let text = text::decode_any(bytes);
    let (first, text) = text.split_once('\n').unwrap_or_default();
    let extension = std::env::var("AICTX_FUZZ_EXTENSION").unwrap_or_else(|_| first.into());
    let Some(path) = RepoPath::new(&format!("a.{extension}")) else { return };
    let source = Source::parse(path, text.into());
    assert!(source.outline.symbols.iter().all(|symbol| text.get(symbol.range.clone()).is_some()));
    assert!(!stalled::contains(text));
}

#[test]
fn seeds_and_finds_break_no_reader() {
    for (name, target) in TARGETS {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fuzz/cases").join(name);
        for case in folder.read_dir().unwrap() {
            let bytes = std::fs::read(case.unwrap().path()).unwrap();
            (0..=bytes.len()).for_each(|end| target(&bytes[..end]));
        }
    }
}
