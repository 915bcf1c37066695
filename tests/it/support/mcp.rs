//! An agent's end of MCP, line by line.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use super::Repo;

/// A running MCP server, and its output.
pub struct Session(pub Child, BufReader<ChildStdout>);

impl Session {
    pub fn start(repo: &Repo, profile: &str) -> Self {
        Self::with_capabilities(repo, profile, json!({}))
    }

    pub fn with_capabilities(repo: &Repo, profile: &str, capabilities: Value) -> Self {
        let mut command = repo.aictx(&format!("mcp-server --profile {profile}"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(child.stdout.take().unwrap());
        let mut session = Self(child, replies);
        let hello = json!({"protocolVersion": "2024-11-05", "capabilities": capabilities, "clientInfo": {"name": "test", "version": "1"}});
        assert_eq!(session.ask("initialize", hello)["result"]["protocolVersion"], "2024-11-05");
        session.send(r#"{"jsonrpc": "2.0", "method": "notifications/initialized"}"#);
        session
    }

    pub fn send(&mut self, line: &str) {
        writeln!(self.0.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    pub fn ask(&mut self, method: &str, parameters: Value) -> Value {
        self.send(
            &json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}).to_string(),
        );
        let replies = (&mut self.1)
            .lines()
            .map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        replies.into_iter().find(|reply| reply["id"] == 1).unwrap()
    }

    pub fn receive(&mut self) -> Value {
        serde_json::from_str(&(&mut self.1).lines().next().unwrap().unwrap()).unwrap()
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.ask("tools/call", json!({"name": format!("aictx_{tool}"), "arguments": arguments}))["result"]["structuredContent"].take()
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        drop(self.0.stdin.take());
        let status = self.0.wait().unwrap();
        assert!(status.success() || super::was_killed(status) || std::thread::panicking());
    }
}
