//! An editor's end of the protocol, over the real binary's standard streams.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};

use super::Repo;

/// Only a test that is failing waits this long.
const PATIENCE: Duration = Duration::from_secs(60);

/// A running language server, driven as an editor would drive it.
pub struct Client {
    pub child: Child,
    pub repo: Repo,
    incoming: Receiver<Value>,
    unread: VecDeque<Value>,
    last_id: u64,
}

impl Client {
    pub fn spawn(repo: &Repo) -> Self {
        let mut child =
            repo.aictx("lsp --stdio").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut output = BufReader::new(child.stdout.take().unwrap());
        let (sender, incoming) = channel();
        std::thread::spawn(move || {
            let mut header = String::new();
            while output.read_line(&mut header).and_then(|_| output.read_line(&mut header)).unwrap()
                > 0
            {
                let mut body =
                    vec![
                        0;
                        header.trim().strip_prefix("Content-Length: ").unwrap().parse().unwrap()
                    ];
                output.read_exact(&mut body).unwrap();
                let _ = sender.send(serde_json::from_slice(&body).unwrap());
                header.clear();
            }
        });
        Self { child, repo: repo.clone(), incoming, unread: VecDeque::new(), last_id: 0 }
    }

    /// An editor that draws lenses, once the server is idle.
    pub fn start(repo: &Repo) -> Self {
        let mut client = Self::spawn(repo);
        client.initialize(json!({"rootUri": client.uri(""), "capabilities": Self::capabilities()}));
        client.status(|status| status["state"] == "idle");
        client
    }

    pub fn capabilities() -> Value {
        json!({
            "textDocument": {"codeLens": {}},
            "workspace": {"codeLens": {"refreshSupport": true}},
            "window": {"workDoneProgress": true},
        })
    }

    pub fn initialize(&mut self, parameters: Value) -> Value {
        let result = self.request("initialize", parameters);
        self.notify("initialized", json!({}));
        result
    }

    /// On Windows the drive is spelt as VS Code spells it: `file:///c%3A/`.
    pub fn uri(&self, path: &str) -> String {
        let path = super::slashed(self.repo.path(path));
        match path.split_once(":/").filter(|_| super::IS_WINDOWS) {
            Some((drive, rest)) => format!("file:///{}%3A/{rest}", drive.to_lowercase()),
            None => format!("file://{path}"),
        }
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.child.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    pub fn send_frame(&mut self, body: &[u8]) {
        self.send_bytes(
            &[format!("Content-Length: {}\r\n\r\n", body.len()).as_bytes(), body].concat(),
        );
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        self.send_frame(message.to_string().as_bytes());
    }

    pub fn notify(&mut self, method: &str, parameters: Value) {
        self.send(json!({"method": method, "params": parameters}));
    }

    pub fn begin(&mut self, method: &str, parameters: Value) -> u64 {
        self.last_id += 1;
        self.send(json!({"id": self.last_id, "method": method, "params": parameters}));
        self.last_id
    }

    pub fn response(&mut self, id: u64) -> Value {
        self.wait_for(|message| message["id"] == id && message["method"].is_null())
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, parameters: Value) -> Value {
        let id = self.begin(method, parameters);
        let mut response = self.response(id);
        assert!(response["error"].is_null(), "{response}");
        response["result"].take()
    }

    pub fn failing(&mut self, method: &str, parameters: Value) -> Value {
        let id = self.begin(method, parameters);
        self.response(id)["error"].take()
    }

    /// The first message that passes. The server's own requests are answered on the way.
    pub fn wait_for(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(index) = self.unread.iter().position(&wanted) {
                return self.unread.remove(index).unwrap();
            }
            let Ok(message) = self.incoming.recv_timeout(PATIENCE) else {
                panic!("only these came: {:#?}", self.unread)
            };
            if message["method"].is_string() && !message["id"].is_null() {
                self.send(json!({"id": message["id"], "result": null}));
            }
            self.unread.push_back(message);
        }
    }

    pub fn forget_unread(&mut self) {
        self.unread.clear();
    }

    pub fn notification(&mut self, method: &str, wanted: impl Fn(&Value) -> bool) -> Value {
        self.wait_for(|message| message["method"] == method && wanted(&message["params"]))["params"]
            .take()
    }

    pub fn status(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        self.notification("aictx/status", wanted)
    }

    pub fn open(&mut self, path: &str) {
        self.open_as(&self.uri(path), &self.repo.read(path));
    }

    pub fn open_as(&mut self, uri: &str, text: &str) {
        let document = json!({"uri": uri, "languageId": "text", "version": 1, "text": text});
        self.notify("textDocument/didOpen", json!({"textDocument": document}));
    }

    /// Positions are zero-based lines and columns.
    pub fn edit(&mut self, path: &str, from: (u32, u32), to: (u32, u32), text: &str) {
        let [start, end] =
            [from, to].map(|(line, character)| json!({"line": line, "character": character}));
        let changes = json!([{"range": {"start": start, "end": end}, "text": text}]);
        self.notify("textDocument/didChange", json!({"textDocument": {"uri": self.uri(path), "version": 2}, "contentChanges": changes}));
    }

    pub fn close(&mut self, path: &str) {
        self.notify("textDocument/didClose", json!({"textDocument": {"uri": self.uri(path)}}));
    }

    pub fn raw_lenses(&mut self, uri: &str) -> Value {
        self.request("textDocument/codeLens", json!({"textDocument": {"uri": uri}}))
    }

    /// Each as its one-based line and its title.
    pub fn lenses(&mut self, path: &str) -> Vec<String> {
        let show = |lens: &Value| {
            format!(
                "{} {}",
                lens["range"]["start"]["line"].as_u64().unwrap() + 1,
                lens["command"]["title"].as_str().unwrap()
            )
        };
        self.raw_lenses(&self.uri(path)).as_array().unwrap().iter().map(show).collect()
    }

    /// Asks again after each request for a refresh, as an editor does, until the lenses are these.
    pub fn await_lenses(&mut self, path: &str, expected: &[&str]) {
        loop {
            self.wait_for(|message| message["method"] == "workspace/codeLens/refresh");
            let lenses = self.lenses(path);
            if lenses == expected {
                return;
            }
            eprintln!("still {lenses:?}");
        }
    }

    pub fn hover(&mut self, path: &str, line: u32, character: u32) -> Option<String> {
        let at = json!({"textDocument": {"uri": self.uri(path)}, "position": {"line": line, "character": character}});
        self.request("textDocument/hover", at)["contents"]["value"].as_str().map(Into::into)
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
