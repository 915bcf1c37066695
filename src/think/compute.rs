//! What some moves work out from their inputs.

use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::moves::Inputs;
use crate::base::{Error, RepoPath, Result, distinct, fs, words};
use crate::map::Role;
use crate::workspace::Context;

const MOST_NODES: usize = 200;
const MOST_FILES_OF_A_COMPONENT: usize = 300;

fn list<'a>(inputs: &'a Inputs, keys: &[&str]) -> Result<&'a [Value]> {
    let items =
        keys.iter().find_map(|key| inputs.get(*key)?.as_array()).map_or(&[][..], Vec::as_slice);
    (items.len() <= MOST_NODES).then_some(items).ok_or_else(|| {
        Error::usage(format!("`{}` has more than {MOST_NODES} items", keys[0]), "group them")
    })
}

/// An item is a name, or an object with some, any of which another item may call it by.
fn names(item: &Value) -> impl Iterator<Item = String> {
    [item, &item["name"], &item["id"], &item["path"]].into_iter().filter_map(|value| match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    })
}

fn name(item: &Value) -> String {
    names(item).next().unwrap_or_default()
}

/// The name of the item that a reference means.
fn meant(items: &[Value], reference: &Value) -> String {
    let given = name(reference);
    items.iter().find(|item| names(item).any(|name| name == given)).map_or(given, name)
}

fn needs(items: &[Value], item: &Value) -> Vec<String> {
    let given =
        ["depends_on", "dependsOn", "dependencies"].into_iter().filter_map(|key| item.get(key));
    let each =
        given.flat_map(|needs| needs.as_array().map_or(std::slice::from_ref(needs), Vec::as_slice));
    each.map(|need| meant(items, need)).filter(|need| !need.is_empty()).take(MOST_NODES).collect()
}

fn round(number: f64) -> f64 {
    (number * 1e4).round() / 1e4
}

/// An order in which each part follows those that it needs, and the longest chain by `duration`.
pub fn order(_: &Context, inputs: &Inputs) -> Result<Value> {
    let parts = list(inputs, &["sub_problems", "subproblems"])?;
    let own_names = Vec::from_iter(parts.iter().map(name));
    if own_names.iter().any(String::is_empty) {
        return Err(Error::usage("a sub-problem has no name", "give each a `name` or an `id`"));
    }
    let mut pairs = Vec::from_iter(
        parts
            .iter()
            .flat_map(|part| needs(parts, part).into_iter().map(move |need| [name(part), need])),
    );
    for edge in list(inputs, &["dependencies"])? {
        let pair = [("from", 0), ("to", 1)]
            .map(|(key, index)| meant(parts, edge.get(key).unwrap_or(&edge[index])));
        if pair.iter().any(String::is_empty) {
            return Err(Error::usage(
                "a dependency is not {\"from\": A, \"to\": B}",
                "write it so, where A depends on B",
            ));
        }
        pairs.push(pair);
    }
    let edges = Vec::from_iter(pairs.iter().map(|[from, to]| (from.as_str(), to.as_str())));
    let mut waiting = distinct(own_names.iter().chain(pairs.iter().flatten()).map(String::as_str));
    let needed = |part| edges.iter().filter(move |(from, _)| *from == part).map(|(_, to)| *to);
    // Each part that is done, with the length and the parts of the longest chain that ends in it.
    let mut done: Vec<(&str, f64, Vec<&str>)> = Vec::new();
    while let Some(index) =
        waiting.iter().position(|part| needed(*part).all(|need| !waiting.contains(&need)))
    {
        let part = waiting.remove(index);
        let before = done
            .iter()
            .filter(|(other, ..)| needed(part).any(|need| need == *other))
            .max_by(|a, b| a.1.total_cmp(&b.1));
        let own = parts
            .iter()
            .find(|item| name(item) == part)
            .and_then(|item| item["duration"].as_f64())
            .unwrap_or(1.0);
        let (length, chain) =
            before.map_or((0.0, Vec::new()), |(_, length, chain)| (*length, chain.clone()));
        done.push((part, length + own, [chain, vec![part]].concat()));
    }
    if let Some(first) = waiting.first() {
        let walk = Vec::from_iter(
            std::iter::successors(Some(*first), |part| {
                needed(*part).find(|need| waiting.contains(need))
            })
            .take(2 * waiting.len() + 1),
        );
        let earlier =
            |end: usize| Some((walk[..end].iter().position(|part| *part == walk[end])?, end));
        let (start, end) = (1..walk.len()).find_map(earlier).unwrap_or((0, 0));
        return Err(Error::invalid(
            format!("the dependencies have a cycle: {}", walk[start..=end].join(" → ")),
            "drop one of them, or make those parts one",
        ));
    }
    let longest = done.iter().rev().max_by(|a, b| a.1.total_cmp(&b.1));
    Ok(
        json!({"order": Vec::from_iter(done.iter().map(|(part, ..)| part)), "critical_path": longest.map(|(.., chain)| chain), "critical_length": longest.map(|(_, length, _)| length)}),
    )
}

/// The names that some files define, each with a name by which its file is imported, and all that they mention.
#[derive(Default)]
struct Vocabulary {
    defined: Vec<(String, [String; 2])>,
    mentioned: Vec<FxHashSet<String>>,
}

fn vocabulary(context: &Context, item: &Value) -> Result<Vocabulary> {
    let (mut found, map) = (Vocabulary::default(), context.code.map()?);
    let component = item["path"].as_str().map_or(name(item), Into::into);
    let Some(path) = RepoPath::new(&component).filter(|path| !path.is_empty()) else {
        return Ok(found);
    };
    let files = map.files.iter().filter(|file| {
        (file.path == path || file.path.is_in(&path)) && Role::of(&file.path).is_code()
    });
    for file in files.take(MOST_FILES_OF_A_COMPONENT) {
        let homes = [file.path.name().split('.').next(), file.path.folder().rsplit('/').next()]
            .map(|home| home.unwrap_or_default().to_owned());
        let symbols = map
            .outline(file)
            .unwrap_or_default()
            .symbols
            .into_iter()
            .filter(|symbol| symbol.parent.is_none());
        found.defined.extend(symbols.map(|symbol| (symbol.name().to_owned(), homes.clone())));
        let text =
            context.on_disk(&file.path).and_then(|file| fs::read_text(&file)).unwrap_or_default();
        found.mentioned.push(words::names(&text).map(Into::into).collect());
    }
    if found.mentioned.is_empty()
        && (item.get("path").is_some() || (item.is_string() && path.contains('/')))
    {
        return Err(Error::not_found(
            format!("the map has no code at {path}"),
            "name a file or folder from the root, or give the component as {name, dependencies}",
        ));
    }
    Ok(found)
}

/// Coupling in and out, and instability, which is the share of it that goes out. A path depends on
/// another if one of its files names both a symbol of the other and that symbol's file or folder.
pub fn coupling(context: &Context, inputs: &Inputs) -> Result<Value> {
    let components = list(inputs, &["components"])?;
    let known =
        components.iter().map(|item| vocabulary(context, item)).collect::<Result<Vec<_>>>()?;
    let uses = |user: &Vocabulary, used: &Vocabulary| {
        let mut foreign = used
            .defined
            .iter()
            .filter(|(symbol, _)| user.defined.iter().all(|(own, _)| own != symbol));
        foreign.any(|(symbol, homes)| {
            user.mentioned
                .iter()
                .any(|file| file.contains(symbol) && homes.iter().any(|home| file.contains(home)))
        })
    };
    let outgoing = |(item, own)| {
        let by_map = components
            .iter()
            .zip(&known)
            .filter(|(_, other)| uses(own, other))
            .map(|(other, _)| name(other));
        distinct(
            needs(components, item).into_iter().chain(by_map).filter(|other| *other != name(item)),
        )
    };
    let edges: Vec<Vec<String>> = components.iter().zip(&known).map(outgoing).collect();
    let row = |(item, out): (&Value, &Vec<String>)| {
        let incoming = edges.iter().filter(|others| others.contains(&name(item))).count();
        json!({"name": name(item), "depends_on": out, "afferent": incoming, "efferent": out.len(), "instability": round(out.len() as f64 / (incoming + out.len()).max(1) as f64)})
    };
    Ok(json!({"components": components.iter().zip(&edges).map(row).collect::<Value>()}))
}

/// The options by the weighted mean of their scores, the best first.
pub fn ranking(_: &Context, inputs: &Inputs) -> Result<Value> {
    let (criteria, options) = (list(inputs, &["criteria"])?, list(inputs, &["options"])?);
    if criteria.is_empty() || options.is_empty() {
        return Ok(Value::Null);
    }
    let weights = Vec::from_iter(criteria.iter().map(|criterion| {
        criterion.get("weight").map_or(1.0, |weight| weight.as_f64().unwrap_or(-1.0))
    }));
    let whole: f64 = weights.iter().sum();
    if whole <= 0.0 || weights.iter().any(|weight| *weight < 0.0) {
        return Err(Error::usage(
            "the weights must be numbers, none negative and not all zero",
            "correct `criteria`",
        ));
    }
    let mut ranked = Vec::new();
    for option in options {
        let score = |(index, criterion): (usize, &Value)| {
            let given =
                option["scores"][name(criterion)].as_f64().or(option["scores"][index].as_f64());
            given.map(|score| score * weights[index] / whole).ok_or_else(|| {
                Error::usage(
                    format!("the option `{}` has no score for `{}`", name(option), name(criterion)),
                    "give each option `scores`, with a number for each criterion",
                )
            })
        };
        ranked.push((name(option), criteria.iter().enumerate().map(score).sum::<Result<f64>>()?));
    }
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    let lead = ranked.get(1).map(|second| round(ranked[0].1 - second.1));
    Ok(
        json!({"ranking": ranked.iter().map(|(name, score)| json!({"name": name, "score": round(*score)})).collect::<Value>(), "lead": lead}),
    )
}

pub fn expectation(_: &Context, inputs: &Inputs) -> Result<Value> {
    let kinds = ["mdp", "mcts", "bandit", "bayesian", "hmm"];
    if !kinds.iter().any(|kind| inputs.get("algorithm_type").is_some_and(|given| given == kind)) {
        return Err(Error::usage(
            "there is no such `algorithm_type`",
            format!("there are {}", kinds.join(", ")),
        ));
    }
    let pair = |outcome: &Value| {
        outcome["probability"].as_f64().filter(|p| *p >= 0.0).zip(outcome["value"].as_f64())
    };
    let outcomes: Vec<(f64, f64)> =
        match list(inputs, &["outcomes"])?.iter().map(pair).collect::<Option<Vec<_>>>() {
            Some(none) if none.is_empty() => return Ok(Value::Null),
            Some(all) if (all.iter().map(|(p, _)| p).sum::<f64>() - 1.0).abs() < 0.01 => all,
            _ => {
                return Err(Error::usage(
                    "each outcome needs a `value`, and a `probability` such that all add up to 1",
                    "correct `outcomes`",
                ));
            }
        };
    let mean: f64 = outcomes.iter().map(|(p, value)| p * value).sum();
    Ok(
        json!({"expected_value": round(mean), "variance": round(outcomes.iter().map(|(p, value)| p * (value - mean).powi(2)).sum())}),
    )
}

pub fn two_sources(_: &Context, inputs: &Inputs) -> Result<Value> {
    let count = list(inputs, &["sources"])?.len();
    (count >= 2)
        .then(|| json!({"sources": count}))
        .ok_or_else(|| Error::usage("source_comparison needs two or more `sources`", "add one"))
}

/// Wording that takes for granted what should be shown.
pub fn loaded_phrases(_: &Context, inputs: &Inputs) -> Result<Value> {
    let phrases = [
        "obviously",
        "clearly",
        "everyone knows",
        "always",
        "never",
        "must be",
        "can't be",
        "already invested",
        "works on my machine",
        "as expected",
    ];
    let issue = inputs
        .get("issue")
        .and_then(Value::as_str)
        .unwrap_or_default()
        .to_lowercase()
        .replace('’', "'");
    let words =
        issue.split(|c: char| !c.is_alphanumeric() && c != '\'').filter(|word| !word.is_empty());
    let text = format!(" {} ", Vec::from_iter(words).join(" "));
    Ok(
        json!({"loaded_phrases": Vec::from_iter(phrases.into_iter().filter(|phrase| text.contains(&format!(" {phrase} "))))}),
    )
}
