//! `aictx serve`, over a plain socket. `tests/editors` has the viewer in Chromium.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::support::{MONEY, Repo};

pub struct Server {
    child: Child,
    host: String,
    pub token: String,
}

impl Server {
    pub fn start(repo: &Repo, line: &str) -> Self {
        let mut child =
            repo.aictx(line).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let first: Value = serde_json::from_str(
            &BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap(),
        )
        .unwrap();
        Self {
            child,
            host: first["url"].as_str().unwrap()["http://".len()..].into(),
            token: first["token"].as_str().unwrap().into(),
        }
    }

    /// HTTP/1.0, so that a reply is never in chunks.
    fn open(&self, line: &str, headers: &str, body: &str) -> BufReader<TcpStream> {
        let mut socket = TcpStream::connect(&self.host).unwrap();
        let _ = write!(
            socket,
            "{line} HTTP/1.0\r\n{headers}Content-Length: {}\r\n\r\n{body}",
            body.len()
        );
        BufReader::new(socket)
    }

    pub fn headers(&self) -> String {
        format!("Host: {}\r\nAuthorization: Bearer {}\r\n", self.host, self.token)
    }

    pub fn send(&self, line: &str, headers: &str, body: &str) -> (u16, String) {
        let mut reply = Vec::new();
        let _ = self.open(line, headers, body).read_to_end(&mut reply);
        let reply = String::from_utf8(reply).unwrap();
        (reply[9..12].parse().unwrap(), reply.split_once("\r\n\r\n").unwrap().1.into())
    }

    fn post(&self, operation: &str, parameters: Value) -> (u16, Value) {
        let (status, body) =
            self.send(&format!("POST /v1/{operation}"), &self.headers(), &parameters.to_string());
        (status, serde_json::from_str(&body).unwrap())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }
}

#[test]
fn operations_answer_and_strangers_are_refused() {
    let repo = Repo::ledger();
    let server = Server::start(&repo, "serve --port 0");
    // One that never finishes its request holds nobody up.
    let mut slow = TcpStream::connect(&server.host).unwrap();
    write!(slow, "POST /v1/resume HTTP/1.1\r\n{}Content-Length: 9\r\n\r\n{{", server.headers())
        .unwrap();
    assert_eq!(server.post("map_query", json!({"query": "to_csv"})).1[0]["title"], "to_csv");
    assert_eq!(server.post("memory_add", json!({"text": "Cents", "at": MONEY})).0, 200);
    for (operation, parameters, status) in [
        ("resume", json!({}), 400),
        ("nothing", json!({}), 404),
        ("job_run", json!({"task": "x"}), 403),
        ("map_status", json!({"repo": ".."}), 400),
    ] {
        assert_eq!(server.post(operation, parameters).0, status, "{operation}");
    }
    let good = server.headers();
    for (headers, status) in [
        (format!("Host: {}\r\n", server.host), 401),
        (good.replace(&server.token, "wrong"), 401),
        (good.replace("127.0.0.1", "example.com"), 403),
        (format!("{good}Origin: http://example.com\r\n"), 403),
    ] {
        for line in ["POST /v1/map_status", "GET /"] {
            assert_eq!(server.send(line, &headers, "").0, status, "{headers}");
        }
    }
    assert_eq!(server.send("POST /v1/resume", &good, &" ".repeat((2 << 20) + 1)).0, 413);
    let port = server.host.rsplit(':').next().unwrap();
    assert!(repo.error(&format!("serve --port {port}"), 1).contains(&format!("port {port}")));
}

#[test]
fn no_page_shows_a_file_that_is_ignored_or_outside() {
    let repo = Repo::with(&[(".gitignore", ".env\n"), ("a.py", "x = 1\n")]);
    repo.write(".env", "PRIVATE");
    repo.beside("home").write("secret", "PRIVATE");
    assert!(repo.program("ln").args(["-s", "../home/secret", "link"]).status().unwrap().success());
    repo.text("memory add --text Note --at .env");
    let server = Server::start(&repo.env("BROWSER", "true"), "view --open");
    for (path, status) in [
        ("a.py", 200),
        (".env", 404),
        ("link", 404),
        ("../home/secret", 404),
        (".git/config", 404),
        (".aictx/.gitignore", 404),
    ] {
        let (found, page) = server.send(&format!("GET /file?path={path}"), &server.headers(), "");
        assert!(found == status && !page.contains("PRIVATE"), "{path}");
    }
}

#[test]
fn a_jobs_events_stream_and_a_dropped_client_goes_on_from_its_cursor() {
    let repo = Repo::with(&[("a.txt", "a\n")]).with_providers(
        &[("one", "until [ -e ~/go ]; do sleep 0.05; done; printf Hello")],
        json!({}),
    );
    let server = Server::start(&repo, "serve --port 0 --allow-exec");
    let id = server.post("job_run", json!({"task": "Talk", "mode": "ask"})).1["job_id"].take();
    let events = |cursor: &Value| {
        let reply = server.open(
            &format!("GET /v1/jobs/{}/events?cursor={cursor}", id.as_str().unwrap()),
            &server.headers(),
            "",
        );
        reply.lines().filter_map(|line| serde_json::from_str::<Value>(&line.unwrap()).ok())
    };
    let last = events(&json!(0)).find(|event| event["type"] == "provider").unwrap();
    let rest = events(&last["cursor"]);
    repo.write("../home/go", "");
    let told =
        Vec::from_iter(rest.map(|event| event.get("text").unwrap_or(&event["status"]).clone()));
    assert_eq!(told, ["Hello", "completed"]);
}

#[test]
fn a_tasks_fix_is_whole_on_its_page_and_in_memory_show() {
    let repo = Repo::ledger();
    repo.text("resume --task 'Keep the sign'");
    repo.text("finalize --status failure --summary 'It is still lost' --task 'Keep the sign'");
    let steps = Vec::from_iter((1..=20).map(|step| format!("    step_{step} = len(text)")));
    repo.replace(MONEY, "    whole, _", &format!("{}\n    whole, _", steps.join("\n")));
    repo.replace(MONEY, "cents < 0", "0 > cents");
    repo.text("finalize --status success --summary Kept --task 'Keep the sign'");

    let failure = repo.records("--kind failure").remove(0);
    assert_eq!(failure["fix"]["excerpt"].as_str().unwrap().lines().count(), 12);
    let id = failure["id"].as_str().unwrap();
    let server = Server::start(&repo, "serve --port 0");
    let (_, page) = server.send(&format!("GET /record?id={id}"), &server.headers(), "");
    for shown in [repo.text(&format!("memory show {id}")), page] {
        assert!(steps.iter().all(|step| shown.contains(&format!("+ {step}\n"))), "{shown}");
        assert!(shown.contains(&format!("@@ {MONEY} format_amount")), "{shown}");
    }
}
