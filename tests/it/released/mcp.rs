//! The MCP server's lists, resources, prompts and calls.

use serde_json::{Value, json};

use super::scenario::{Scenario, TASK, snapshot};
use crate::support::{MONEY, Session, strings};

fn ask(s: &mut Scenario, session: &mut Session, method: &str, parameters: Value) -> Value {
    let mut reply = session.ask(method, parameters.clone());
    s.record_json(&format!("{method} {parameters}"), &reply);
    reply["result"].take()
}

#[test]
fn lists() {
    snapshot("mcp_lists", |s| {
        let mut known = Vec::new();
        for profile in ["core", "readonly", "standard", "full"] {
            let mut session = Session::start(&s.tick(), profile);
            let mut listed = String::new();
            for (method, key) in [
                ("tools/list", "tools"),
                ("resources/list", "resources"),
                ("resources/templates/list", "resourceTemplates"),
                ("prompts/list", "prompts"),
            ] {
                // An item that an earlier profile listed in the same form is only named.
                for item in session.ask(method, json!({}))["result"][key].as_array().unwrap() {
                    let text = item.to_string();
                    if known.contains(&text) {
                        listed += &format!("{key}: {}\n", item["name"]);
                    } else {
                        listed += &format!("{text}\n");
                        known.push(text);
                    }
                }
            }
            s.record(&format!("mcp-server --profile {profile}"), &listed);
        }
    });
}

#[test]
fn resources_prompts_and_calls() {
    snapshot("mcp_calls", |s| {
        s.populate();
        let mut session = Session::start(&s.tick(), "full");
        for uri in strings(&session.ask("resources/list", json!({}))["result"]["resources"], "uri")
        {
            ask(s, &mut session, "resources/read", json!({"uri": uri}));
        }
        for name in strings(&session.ask("prompts/list", json!({}))["result"]["prompts"], "name") {
            ask(s, &mut session, "prompts/get", json!({"name": name, "arguments": {"task": TASK}}));
        }
        ask(s, &mut session, "resources/read", json!({"uri": "aictx://none"}));
        for (tool, arguments) in [
            ("resume", json!({"task": TASK, "mode": "brief"})),
            ("map_query", json!({"query": "to_csv", "limit": 1})),
            ("map_query", json!({})),
            ("why", json!({"at": format!("{MONEY}:5"), "limit": 1})),
            ("task_update", json!({"verification": "It is no float", "hypothesis": "The sign"})),
            (
                "record_decision",
                json!({"title": "Money", "decision": "Use cents", "rationale": "exact", "files": [MONEY]}),
            ),
            (
                "record_failure",
                json!({"error": "Off by one", "command": "make", "resolution": "Rounded"}),
            ),
            ("record_handoff", json!({"summary": "Paused", "next_action": "Go on"})),
            ("think", json!({"action": "start", "task": "Why?"})),
            ("critical_thinking", json!({"work_product": {"issue": "Clearly"}, "confidence": 0.5})),
            ("finalize", json!({"status": "success", "summary": "Done"})),
            ("messages_set", json!({"mode": "muted"})),
            ("nothing", json!({})),
        ] {
            // A server's clock stands still, so each call gets a server of its own.
            let mut session = Session::start(&s.tick(), "full");
            let call = json!({"name": format!("aictx_{tool}"), "arguments": arguments});
            ask(s, &mut session, "tools/call", call);
        }
    });
}
