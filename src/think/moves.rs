//! The moves: what each needs, when it is complete, and what to do next.

use serde_json::{Map, Value, json};

use super::compute;
use crate::base::{Error, Result};
use crate::workspace::Context;

pub type Inputs = Map<String, Value>;

pub struct Move {
    pub name: &'static str,
    pub group: &'static str,
    /// `a|b` is either, and `a[]` a list that is not empty.
    pub required: &'static [&'static str],
    pub gate: Gate,
    pub advice: &'static str,
    compute: Option<fn(&Context, &Inputs) -> Result<Value>>,
}

/// What the steps of one move must add up to. Until then the move is listed as unfinished.
#[derive(Clone, Copy)]
pub enum Gate {
    OneStep,
    /// So many steps, and so many pieces of verified evidence.
    Steps(usize, usize),
    /// A step for each of these values of `stage`.
    Stages(&'static [&'static str]),
    /// A step that has this input.
    Input(&'static str),
}

const fn step(
    name: &'static str,
    group: &'static str,
    required: &'static [&'static str],
    advice: &'static str,
) -> Move {
    Move { name, group, required, gate: Gate::OneStep, advice, compute: None }
}

pub static MOVES: [Move; 22] = [
    step(
        "problem_decomposition",
        "frame",
        &["problem"],
        "Give sub_problems with depends_on, and begin on the critical path.",
    )
    .computing(compute::order),
    step(
        "domain_modeling",
        "frame",
        &["domain_name"],
        "Name the entities and their rules, and cite where each lives in the code.",
    ),
    step(
        "recursive_thinking",
        "frame",
        &["problem"],
        "State the base case, and show that each step gets closer to it.",
    ),
    step(
        "architecture_analysis",
        "explore",
        &["components[]"],
        "Change the unstable parts first; much depends on the stable ones.",
    )
    .computing(compute::coupling),
    step(
        "debugging_approach",
        "explore",
        &["issue"],
        "Propose one hypothesis, test it, then confirm or refute it.",
    )
    .gated(Gate::Steps(3, 2)),
    step(
        "literature_review",
        "explore",
        &["topic"],
        "A source stays unverified, so check its claim against this code.",
    ),
    step(
        "mental_model",
        "explore",
        &["model_name", "problem"],
        "Say what the model predicts here, and look whether it does.",
    ),
    step(
        "temporal_thinking",
        "explore",
        &["time_frame"],
        "List the states and events, and look for an order that breaks them.",
    ),
    step(
        "visual_reasoning",
        "explore",
        &["operation"],
        "Name the elements and their links, and check each link in the code.",
    ),
    step(
        "experimental_loop",
        "test",
        &["hypothesis"],
        "Run it with `aictx run`, cite the run, and give the result.",
    )
    .gated(Gate::Input("result")),
    step(
        "replication_analysis",
        "test",
        &["claim"],
        "Repeat the original method, and cite that run.",
    ),
    step(
        "scientific_method",
        "test",
        &["stage|entry_type"],
        "Make a prediction that could turn out wrong before the experiment.",
    )
    .gated(Gate::Stages(&[
        "observation",
        "hypothesis",
        "prediction",
        "experiment",
        "analysis",
    ])),
    step(
        "source_comparison",
        "test",
        &["topic", "sources[]"],
        "Where the sources disagree, let the code or a run decide.",
    )
    .computing(compute::two_sources),
    step(
        "critical_thinking",
        "evaluate",
        &["issue"],
        "List the assumptions, and the strongest case against them.",
    )
    .computing(compute::loaded_phrases),
    step(
        "decision_framework",
        "evaluate",
        &["decision"],
        "Give criteria with weights and options with scores; distrust a narrow lead.",
    )
    .computing(compute::ranking),
    step(
        "peer_review",
        "evaluate",
        &["artifact"],
        "Take each claim in turn, and cite what supports it.",
    ),
    step(
        "structured_argumentation",
        "evaluate",
        &["topic"],
        "Answer the best rebuttal, with evidence.",
    ),
    step(
        "collaborative_reasoning",
        "calibrate",
        &["topic"],
        "Add a view that disagrees with the last.",
    )
    .gated(Gate::Steps(2, 0)),
    step(
        "metacognitive_monitoring",
        "calibrate",
        &["task"],
        "Part what you have checked from what you assume.",
    ),
    step(
        "stochastic_algorithm",
        "calibrate",
        &["algorithm_type", "problem_definition"],
        "Give outcomes with a probability and a value, and see how much they spread.",
    )
    .computing(compute::expectation),
    step(
        "research_synthesis",
        "finalize",
        &["topic", "findings[]"],
        "Keep the findings that have evidence, and say what is still open.",
    ),
    step(
        "sequential_thinking",
        "finalize",
        &["thought"],
        "Go on until a thought needs no next one.",
    )
    .gated(Gate::Input("converged")),
];

/// `domainName` and `domain_name` are one key.
fn snake_case(key: &str) -> String {
    key.chars()
        .flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain(c.to_lowercase()))
        .collect()
}

impl Move {
    const fn gated(self, gate: Gate) -> Self {
        Self { gate, ..self }
    }

    const fn computing(self, compute: fn(&Context, &Inputs) -> Result<Value>) -> Self {
        Self { compute: Some(compute), ..self }
    }

    pub fn named(name: &str) -> Result<&'static Self> {
        let names = || Vec::from_iter(MOVES.iter().map(|known| known.name)).join(", ");
        MOVES.iter().find(|known| known.name == name).ok_or_else(|| {
            Error::usage(format!("there is no move `{name}`"), format!("there are {}", names()))
        })
    }

    pub fn inputs(&self) -> Vec<&'static str> {
        self.required
            .iter()
            .map(|name| name.trim_end_matches("[]").split('|').next().unwrap_or(name))
            .collect()
    }

    /// A work product is an object, or for a move that needs one text, that text.
    pub fn read(&self, product: Value) -> Result<Inputs> {
        let product = match product {
            Value::String(text) if text.trim_start().starts_with('{') => {
                crate::base::json::parse(text.as_bytes()).map_err(|cause| {
                    Error::usage(
                        format!("the work product is not valid JSON: {cause}"),
                        "correct it, or give plain text",
                    )
                })?
            }
            Value::String(text) if self.required.len() == 1 => json!({self.inputs()[0]: text}),
            other => other,
        };
        let mut inputs: Inputs = product
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, value)| (snake_case(key), value.clone()))
            .filter(|(key, value)| {
                key != "converged"
                    && !value.is_null()
                    && value.as_str().is_none_or(|text| !text.trim().is_empty())
            })
            .collect();
        let is_given = |names: &&str| match names.strip_suffix("[]") {
            Some(name) => {
                inputs.get(name).and_then(Value::as_array).is_some_and(|items| !items.is_empty())
            }
            None => names.split('|').any(|name| inputs.contains_key(name)),
        };
        if let Some(missing) = self.required.iter().find(|names| !is_given(names)) {
            let shown = |names: &str| names.replace('|', " or ").replace("[]", " (a list)");
            let all = Vec::from_iter(self.required.iter().map(|names| shown(names))).join(", ");
            return Err(Error::usage(
                format!("{} lacks its input {}", self.name, shown(missing)),
                format!("give a JSON object with {all}"),
            ));
        }
        // A thought has converged unless it says that another follows.
        let count = |key: &str| inputs.get(key).and_then(Value::as_u64);
        if self.name == "sequential_thinking"
            && inputs.get("next_thought_needed") != Some(&json!(true))
            && count("thought_number").unwrap_or(u64::MAX) >= count("total_thoughts").unwrap_or(0)
        {
            inputs.insert("converged".into(), true.into());
        }
        Ok(inputs)
    }

    pub fn compute(&self, context: &Context, inputs: &Inputs) -> Result<Value> {
        self.compute.map_or(Ok(Value::Null), |compute| compute(context, inputs))
    }

    /// What its steps still lack, if anything.
    pub fn lack(&self, steps: &[&Inputs], evidence: usize) -> Option<String> {
        let has_stage = |stage: &str| {
            steps.iter().any(|inputs| {
                ["stage", "entry_type"]
                    .iter()
                    .any(|key| inputs.get(*key).is_some_and(|value| value == stage))
            })
        };
        let lack = match self.gate {
            Gate::Steps(least, cited) if steps.len() < least || evidence < cited => format!(
                "{least} steps and {cited} verified references, and has {} and {evidence}",
                steps.len()
            ),
            Gate::Stages(stages) => {
                format!("the stage {}", stages.iter().find(|stage| !has_stage(stage))?)
            }
            Gate::Input(key) if !steps.iter().any(|inputs| inputs.contains_key(key)) => {
                format!("a step with `{key}`")
            }
            _ => return None,
        };
        Some(format!("{} needs {lack}", self.name))
    }

    pub fn to_json(&self) -> Value {
        json!({"name": self.name, "group": self.group, "required": self.inputs(), "gate": self.lack(&[], 0), "advice": self.advice, "computes": self.compute.is_some()})
    }
}
