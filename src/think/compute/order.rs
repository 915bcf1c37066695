//! Sorts sub-problems so that each follows those that it depends on, and finds the critical path.

use itertools::Itertools;
use serde::Serialize;
use serde_json::Value;

use super::items;
use crate::base::{Error, Result};
use crate::think::step::Inputs;

/// The result of `problem_decomposition`.
#[derive(Serialize)]
pub struct Schedule {
    order: Vec<String>,
    /// The chain of dependencies with the longest total `duration`. `None` with no sub-problems.
    critical_path: Option<Vec<String>>,
    critical_length: Option<f64>,
}

/// Says that `from` depends on `to`.
struct Dependency {
    from: String,
    to: String,
}

/// A sub-problem that has its place in the order.
struct Scheduled<'a> {
    name: &'a str,
    /// The longest chain of dependencies that ends with it, and that chain's total duration.
    chain: Vec<&'a str>,
    length: f64,
}

pub fn schedule(inputs: &Inputs) -> Result<Schedule> {
    let parts = items::list(inputs, &["sub_problems", "subproblems"])?;
    let names = parts.iter().map(items::name).collect_vec();
    if names.iter().any(String::is_empty) {
        return Err(Error::usage("a sub-problem has no name", "give each a `name` or an `id`"));
    }
    let dependencies = read_dependencies(inputs, parts)?;
    // A name that only a dependency mentions is a sub-problem too.
    let mentioned = dependencies.iter().flat_map(|dependency| [&dependency.from, &dependency.to]);
    let mut waiting = names.iter().chain(mentioned).map(String::as_str).unique().collect_vec();
    let mut done: Vec<Scheduled> = Vec::new();
    while let Some(index) =
        waiting.iter().position(|name| first_unmet(&dependencies, name, &waiting).is_none())
    {
        let name = waiting.remove(index);
        let longest_before = done
            .iter()
            .filter(|other| needed_by(&dependencies, name).contains(&other.name))
            .max_by(|a, b| a.length.total_cmp(&b.length));
        let mut chain = longest_before.map_or(Vec::new(), |before| before.chain.clone());
        chain.push(name);
        let length = longest_before.map_or(0.0, |before| before.length) + duration(parts, name);
        done.push(Scheduled { name, chain, length });
    }
    if !waiting.is_empty() {
        let cycle = find_cycle(&dependencies, &waiting).join(" → ");
        return Err(Error::invalid(
            format!("the dependencies have a cycle: {cycle}"),
            "drop one of them, or make those parts one",
        ));
    }
    // Of equally long chains, the one that ends first in the order wins.
    let longest = done.iter().rev().max_by(|a, b| a.length.total_cmp(&b.length));
    Ok(Schedule {
        order: done.iter().map(|part| part.name.to_owned()).collect(),
        critical_path: longest.map(|last| last.chain.iter().map(ToString::to_string).collect()),
        critical_length: longest.map(|last| last.length),
    })
}

/// Those that the sub-problems list, and then those of the input `dependencies`, each of which is
/// `{"from": A, "to": B}` or `[A, B]`.
fn read_dependencies(inputs: &Inputs, parts: &[Value]) -> Result<Vec<Dependency>> {
    let mut dependencies = Vec::new();
    for part in parts {
        for to in items::dependencies(parts, part) {
            dependencies.push(Dependency { from: items::name(part), to });
        }
    }
    for given in items::list(inputs, &["dependencies"])? {
        let from = items::resolve(parts, given.get("from").unwrap_or(&given[0]));
        let to = items::resolve(parts, given.get("to").unwrap_or(&given[1]));
        if from.is_empty() || to.is_empty() {
            return Err(Error::usage(
                "a dependency is not {\"from\": A, \"to\": B}",
                "write it so, where A depends on B",
            ));
        }
        dependencies.push(Dependency { from, to });
    }
    Ok(dependencies)
}

fn duration(parts: &[Value], name: &str) -> f64 {
    let part = parts.iter().find(|part| items::name(part) == name);
    part.and_then(|part| part["duration"].as_f64()).unwrap_or(1.0)
}

fn needed_by<'a>(dependencies: &'a [Dependency], name: &str) -> impl Iterator<Item = &'a str> {
    let own = dependencies.iter().filter(move |dependency| dependency.from == name);
    own.map(|dependency| dependency.to.as_str())
}

/// The first sub-problem that `name` depends on and that is still waiting.
fn first_unmet<'a>(
    dependencies: &'a [Dependency],
    name: &str,
    waiting: &[&str],
) -> Option<&'a str> {
    needed_by(dependencies, name).find(|needed| waiting.contains(needed))
}

/// Each waiting sub-problem depends on a waiting one, so following them leads to a repeat.
fn find_cycle<'a>(dependencies: &'a [Dependency], waiting: &[&'a str]) -> Vec<&'a str> {
    let mut walk = Vec::new();
    let mut next = waiting.first().copied();
    while let Some(name) = next {
        let earlier = walk.iter().position(|visited| *visited == name);
        walk.push(name);
        if let Some(start) = earlier {
            return walk.split_off(start);
        }
        next = first_unmet(dependencies, name, waiting);
    }
    walk
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn schedule_of(inputs: Value) -> Result<Schedule> {
        schedule(inputs.as_object().unwrap())
    }

    #[test]
    fn the_critical_path_is_the_longest_by_duration() {
        let parts = json!([{"name": "c", "depends_on": ["a", 2]}, "a", {"name": "b", "id": 2, "duration": 3}]);
        let schedule = schedule_of(json!({"sub_problems": parts})).unwrap();
        assert_eq!(schedule.order, ["a", "b", "c"]);
        assert_eq!(schedule.critical_path.unwrap(), ["b", "c"]);
        assert_eq!(schedule.critical_length, Some(4.0));
    }

    #[test]
    fn a_cycle_is_named_without_what_leads_into_it() {
        let error =
            schedule_of(json!({"dependencies": [["a", "b"], ["b", "c"], ["c", "b"]]})).err();
        assert_eq!(error.unwrap().message, "the dependencies have a cycle: b → c → b");
    }
}
