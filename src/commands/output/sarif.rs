//! Reports in SARIF, whichever analyser wrote them.

use percent_encoding::percent_decode_str;
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::{Class, Frame, Problem, Reading};

pub fn read(lines: &[&str]) -> Option<Reading> {
    let text = lines[lines.iter().position(|line| line.starts_with('{'))?..].join("\n");
    // A stream stops at the end of the first value, before whatever a wrapper adds.
    let log: Value = serde_json::Deserializer::from_str(&text).into_iter().next()?.ok()?;
    let runs = log["runs"].as_array().filter(|_| log["version"] == "2.1.0")?;
    let mut reading = Reading { succeeded: Some(true), ..Reading::default() };
    for run in runs.iter().filter(|run| has_scanned(run)) {
        let tool = &run["tool"];
        reading.analyser = tool["driver"]["name"].as_str().map(str::to_lowercase);
        // An analyser's plugins have rules of their own.
        let components = [&tool["driver"]].into_iter().chain(items(&tool["extensions"]));
        let rules = components.flat_map(|component| items(&component["rules"]));
        let mut levels: FxHashMap<_, _> = rules
            .map(|rule| (rule["id"].as_str(), &rule["defaultConfiguration"]["level"]))
            .collect();
        let changes =
            items(&run["invocations"]).flat_map(|it| items(&it["ruleConfigurationOverrides"]));
        let changes =
            changes.map(|it| (it["descriptor"]["id"].as_str(), &it["configuration"]["level"]));
        levels.extend(changes.filter(|(_, level)| level.is_string()));
        for result in items(&run["results"]) {
            let rule = rule_id(tool, result);
            let level =
                Some(&result["level"]).filter(|it| it.is_string()).or(levels.get(&rule).copied());
            let is_failure = result["kind"].as_str().is_none_or(|kind| kind == "fail");
            if level.is_some_and(|level| level == "error") && is_failure && !is_set_aside(result) {
                reading.problems.push(problem(rule, result));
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

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

/// A result may name its rule only by its place in a list.
fn rule_id<'a>(tool: &'a Value, result: &'a Value) -> Option<&'a str> {
    let index = |value: &Value| value.as_u64().map(|index| index as usize);
    let listed = || {
        let extension = index(&result["rule"]["toolComponent"]["index"]);
        let component = extension.map_or(&tool["driver"], |at| &tool["extensions"][at]);
        let at = index(&result["ruleIndex"]).or(index(&result["rule"]["index"]))?;
        component["rules"][at]["id"].as_str()
    };
    result["ruleId"].as_str().or(result["rule"]["id"].as_str()).or_else(listed)
}

/// Whether it is gone since the baseline, or is suppressed with nobody's objection.
fn is_set_aside(result: &Value) -> bool {
    let statuses = || items(&result["suppressions"]).map(|it| it["status"].as_str());
    let is_suppressed = statuses().next().is_some()
        && statuses().all(|status| status.is_none_or(|status| status == "accepted"));
    is_suppressed || result["baselineState"] == "absent"
}

fn problem(rule: Option<&str>, result: &Value) -> Problem {
    let text = result["message"]["text"].as_str().unwrap_or("");
    let message = rule.map_or(text.to_owned(), |rule| format!("{rule}: {text}"));
    let place = &result["locations"][0]["physicalLocation"];
    let line = place["region"]["startLine"].as_u64().and_then(|it| it.try_into().ok()).unwrap_or(1);
    let frame = place["artifactLocation"]["uri"]
        .as_str()
        .map(|uri| Frame::new(&percent_decode_str(uri).decode_utf8_lossy(), line));
    Problem::new(Class::Lint, message, frame.into_iter().collect())
}
