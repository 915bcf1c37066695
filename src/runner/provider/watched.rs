//! A call's standard input, and what a person who follows the call is shown and asked.

use std::sync::mpsc::{self, Receiver, Sender};

use serde_json::Value;

use super::activity::{Activity, ActivityReader, Watcher};
use super::catalog::Provider;
use super::permissions;
use super::request::ProviderRequest;
use crate::base::agent::Agent;
use crate::base::json;

impl Provider {
    /// Whether it can ask a person who watches before it uses a tool.
    pub fn can_ask(&self) -> bool {
        self.agent == Some(Agent::Claude)
    }
}

/// One call. It does nothing with the lines of a call that nobody watches.
pub struct Watched<'a> {
    agent: Option<Agent>,
    watcher: Option<&'a dyn Watcher>,
    reader: ActivityReader,
    /// The program's standard input, while it may still ask something.
    input: Option<Sender<String>>,
}

impl<'a> Watched<'a> {
    /// Also gives the program's input, which begins with the prompt.
    pub fn begin(provider: &Provider, request: &'a ProviderRequest) -> (Self, Receiver<String>) {
        let watcher = request.watcher.as_deref();
        let asks = watcher.is_some() && provider.can_ask();
        let (sender, input) = mpsc::channel();
        let prompt = &request.prompt;
        let _ = sender.send(if asks { permissions::first_lines(prompt) } else { prompt.clone() });
        let reader = ActivityReader::default();
        (Self { agent: provider.agent, watcher, reader, input: asks.then_some(sender) }, input)
    }

    pub fn read(&mut self, line: &str) {
        let Some(watcher) = self.watcher else { return };
        let Some(agent) = self.agent else { return watcher.see(Activity::Text(line.into())) };
        let Ok(event) = json::parse::<Value>(line.as_bytes()) else { return };
        for activity in self.reader.read(agent, &event) {
            watcher.see(activity);
        }
        if let Some(input) = &self.input
            && let Some(answer) = permissions::answer_line(&event, watcher)
        {
            let _ = input.send(answer);
        }
        // Claude Code would wait for another prompt.
        if event["type"] == "result" {
            self.input = None;
        }
    }
}
