//! What an editor is sent: lenses, hovers, diagnostics, code actions and stories.

use serde_json::{Value, json};

use super::scenario::{Scenario, TESTS, snapshot};
use crate::support::{Client, FAILED, MONEY, PASSED, REPORT};

fn request(s: &mut Scenario, client: &mut Client, method: &str, parameters: Value) -> Value {
    let id = client.begin(method, parameters.clone());
    let mut response = client.response(id);
    s.record_json(
        &format!("{method} {parameters}"),
        response.get("result").unwrap_or(&response["error"]),
    );
    response["result"].take()
}

#[test]
fn annotations() {
    snapshot("lsp", |s| {
        s.populate();
        s.repo.replace(REPORT, "{name},", "{name!s},");
        s.prepare("finalize --status success --task 'Convert names' --summary Done");
        s.repo.write(
            "../failed",
            FAILED
                .replace("test_negative", "test_format")
                .replace("line 8", "line 14")
                .replace("150", "5"),
        );
        s.repo.write("../passed", PASSED);
        for output in ["failed", "passed", "failed", "passed"] {
            s.prepare(&format!("observe --command '{TESTS}' --output ../{output}"));
        }
        let mut client = Client::spawn(&s.tick());
        let options = json!({"diagnostics": {"mode": "on"}});
        let hello = json!({"rootUri": client.uri(""), "capabilities": Client::capabilities(), "initializationOptions": options});
        s.record_json("initialize", &client.initialize(hello));
        s.record_json("aictx/status", &client.status(|status| status["state"] == "idle"));
        for path in [MONEY, REPORT] {
            let uri = client.uri(path);
            client.open(path);
            let published = client.notification("textDocument/publishDiagnostics", |published| {
                published["uri"] == uri && published["diagnostics"][0].is_object()
            });
            s.record_json("textDocument/publishDiagnostics", &published);
        }
        // The history of a file is read in the background.
        while !client.lenses(MONEY).iter().any(|lens| lens.contains("reverted")) {
            client.wait_for(|message| message["method"] == "workspace/codeLens/refresh");
        }
        for path in [MONEY, REPORT, "tests/test_money.py"] {
            let document = json!({"uri": client.uri(path)});
            let lenses =
                request(s, &mut client, "textDocument/codeLens", json!({"textDocument": document}));
            let mut ranges = Vec::new();
            for lens in lenses.as_array().unwrap() {
                request(s, &mut client, "aictx/show", lens["command"]["arguments"][0].clone());
                ranges.push(&lens["range"]);
            }
            ranges.dedup();
            for range in ranges {
                let at = json!({"textDocument": document, "position": range["start"]});
                request(s, &mut client, "textDocument/hover", at);
                let at = json!({"textDocument": document, "range": range, "context": {"diagnostics": []}});
                request(s, &mut client, "textDocument/codeAction", at);
            }
        }
        request(
            s,
            &mut client,
            "aictx/mapQuery",
            json!({"query": "to_csv", "limit": 1, "as_text": true}),
        );
        request(s, &mut client, "aictx/resume", json!({}));
        request(s, &mut client, "aictx/taskShow", json!({"id": "none"}));
    });
}
