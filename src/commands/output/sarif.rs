//! Reports in SARIF, whichever analyser wrote them.

use serde_json::Value;

use super::{Class, Frame, Problem, Reading};

pub fn read(lines: &[&str]) -> Option<Reading> {
    let text = lines[lines.iter().position(|line| line.starts_with('{'))?..].join("\n");
    // A stream stops at the end of the first value, before whatever a wrapper adds.
    let log: Value = serde_json::Deserializer::from_str(&text).into_iter().next()?.ok()?;
    let runs = log["runs"].as_array().filter(|_| log["version"] == "2.1.0")?;
    let mut reading = Reading { succeeded: Some(true), ..Reading::default() };
    for run in runs.iter().filter(|run| has_scanned(run)) {
        let rules = run["tool"]["driver"]["rules"].as_array().into_iter().flatten();
        let rules = rules.filter(|rule| rule["defaultConfiguration"]["level"] == "error");
        let strict: rustc_hash::FxHashSet<_> = rules.map(|rule| rule["id"].as_str()).collect();
        for result in run["results"].as_array().into_iter().flatten() {
            let is_error = match result["level"].as_str() {
                Some(level) => level == "error",
                None => strict.contains(&result["ruleId"].as_str()),
            };
            if is_error && result["suppressions"][0].is_null() {
                reading.problems.push(problem(result));
            }
        }
    }
    reading.add_tally(reading.problems.len(), reading.problems.len());
    reading.has_unread = runs.is_empty() || !runs.iter().all(has_scanned);
    reading.interrupted = reading.has_unread && reading.problems.is_empty();
    Some(reading)
}

/// An empty list of results means that nothing was found, and no list that nothing was looked at.
fn has_scanned(run: &Value) -> bool {
    let mut invocations = run["invocations"].as_array().into_iter().flatten();
    run["results"].is_array() && invocations.all(|it| it["executionSuccessful"] != false)
}

fn problem(result: &Value) -> Problem {
    let text = result["message"]["text"].as_str().unwrap_or("");
    let message =
        result["ruleId"].as_str().map_or(text.to_owned(), |rule| format!("{rule}: {text}"));
    let place = &result["locations"][0]["physicalLocation"];
    let line = place["region"]["startLine"].as_u64().and_then(|it| it.try_into().ok()).unwrap_or(1);
    let frame =
        place["artifactLocation"]["uri"].as_str().map(|uri| Frame::new(&decoded(uri), line));
    Problem::new(Class::Lint, message, frame.into_iter().collect())
}

fn decoded(uri: &str) -> String {
    let mut parts = uri.split('%');
    let mut bytes = parts.next().unwrap_or("").as_bytes().to_vec();
    for part in parts {
        match part.get(..2).and_then(|hex| u8::from_str_radix(hex, 16).ok()) {
            Some(byte) => bytes.extend([byte].into_iter().chain(part[2..].bytes())),
            None => bytes.extend("%".bytes().chain(part.bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
