//! Runs a provider's program to its end, with or without a terminal.

use std::path::Path;

use super::answer::{Answer, Fault, ProviderEvent, Usage};
use super::catalog::Provider;
use super::command_line;
use super::plain::PlainReader;
use super::request::ProviderRequest;
use super::stream::StreamReader;
use super::watched::Watched;
use crate::base::process::limited;
use crate::base::process::limited::{End, RunLimits};
use crate::base::{Result, text};

impl Provider {
    /// Runs it in `folder` with no terminal, and passes each event to `on_event` as it comes.
    pub fn run_headless(
        &self,
        request: &ProviderRequest,
        folder: &Path,
        limits: &RunLimits,
        mut on_event: impl FnMut(&ProviderEvent),
    ) -> Result<Answer> {
        let headless = command_line::prepare_headless(self, request, folder)?;
        let mut stream = StreamReader::default();
        let mut plain = PlainReader::default();
        let (mut watched, input) = Watched::begin(self, request);
        let on_line = |line: &str| {
            watched.read(line);
            match self.agent {
                Some(agent) => stream.read(agent, line).iter().for_each(&mut on_event),
                None => {
                    if let Some(text) = plain.read(line) {
                        on_event(&ProviderEvent::Text { text });
                    }
                }
            }
        };
        let (end, stderr) = limited::run_with_input(headless.command, input, limits, on_line)?;

        let plain = plain.finish();
        if let Some(text) = plain.held_back {
            on_event(&ProviderEvent::Text { text });
        }
        if let Some(event) = stream.flush() {
            on_event(&event);
        }
        let is_cut_short = self.agent.is_some() && !stream.has_ended;
        Ok(Answer {
            end,
            fault: headless_fault(end, stream.fault, is_cut_short, &stderr),
            text: if self.agent.is_some() { stream.last_text } else { plain.whole },
            usage: stream.usage,
            conversation: stream.conversation,
        })
    }

    /// Runs it on our terminal. Its output cannot be read there, so the answer has no text.
    pub fn run_attached(
        &self,
        request: &ProviderRequest,
        folder: &Path,
        limits: &RunLimits,
    ) -> Result<Answer> {
        let end = limited::run_attached(command_line::attached(self, request, folder), limits)?;
        Ok(Answer {
            end,
            fault: describe_bad_end(end).map(Fault::without_fallback),
            text: String::new(),
            usage: Usage::default(),
            conversation: None,
        })
    }
}

fn describe_bad_end(end: End) -> Option<String> {
    match end {
        End::Exited(0) => None,
        End::Exited(code) => Some(format!("it exited with status {code}")),
        End::TimedOut => Some("it timed out".into()),
        End::Cancelled => Some("it was cancelled".into()),
    }
}

/// `reported` is the fault in the provider's stream. `is_cut_short` says that the stream lacks the
/// event that ends a turn.
fn headless_fault(
    end: End,
    reported: Option<Fault>,
    is_cut_short: bool,
    stderr: &str,
) -> Option<Fault> {
    if !matches!(end, End::Exited(_)) {
        return describe_bad_end(end).map(Fault::without_fallback);
    }
    if reported.is_some() {
        return reported;
    }
    let problem = match describe_bad_end(end) {
        Some(problem) => problem,
        None if is_cut_short => "it ended with no answer".into(),
        None => return None,
    };
    let last_line = stderr.lines().rfind(|line| !line.trim().is_empty());
    Some(Fault::without_fallback(match last_line {
        Some(line) => format!("{problem}, saying: {}", text::line(line, 300)),
        None => problem,
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stop_by_us_counts_first_then_the_stream_then_the_exit_status() {
        let check = |end, reported: Option<&str>, is_cut_short, stderr| {
            let reported = reported.map(Fault::without_fallback);
            headless_fault(end, reported, is_cut_short, stderr).map(|fault| fault.message)
        };
        assert_eq!(check(End::Exited(0), None, false, "noise"), None);
        assert_eq!(check(End::TimedOut, Some("quota"), true, "").unwrap(), "it timed out");
        assert_eq!(check(End::Exited(1), Some("quota"), true, "").unwrap(), "quota");
        assert_eq!(
            check(End::Exited(2), None, true, "one\ntwo\n\n").unwrap(),
            "it exited with status 2, saying: two"
        );
        assert_eq!(check(End::Exited(0), None, true, "").unwrap(), "it ended with no answer");
    }
}
