//! The moves, which are the kinds of step: what each needs, what it computes, and what to do next.

use itertools::Itertools;
use serde::Serialize;
use serde_json::Value;
use strum::Display;

use self::Group::{Calibrate, Evaluate, Explore, Finalize, Frame, Test};
use super::compute::{Computation, Computed};
use super::requirements::Required::{Either, Key, List};
use super::requirements::{Completion, Required};
use super::step::Inputs;
use crate::base::{Error, Result, json};
use crate::workspace::Context;

/// The input that we add to the last step of `sequential_thinking`. A caller cannot set it.
const CONVERGED: &str = "converged";

/// A kind of step.
pub struct Move {
    pub name: &'static str,
    pub group: Group,
    /// What to do after a step of this move.
    pub advice: &'static str,
    required: &'static [Required],
    completion: Completion,
    computation: Option<Computation>,
}

/// The phase of reasoning that a move suits.
#[derive(Debug, Clone, Copy, Serialize, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Group {
    Frame,
    Explore,
    Test,
    Evaluate,
    Calibrate,
    Finalize,
}

pub static MOVES: [Move; 22] = [
    Move::new(
        "problem_decomposition",
        Frame,
        &[Key("problem")],
        "Give sub_problems with depends_on, and begin on the critical path.",
    )
    .computing(Computation::Order),
    Move::new(
        "domain_modeling",
        Frame,
        &[Key("domain_name")],
        "Name the entities and their rules, and cite where each lives in the code.",
    ),
    Move::new(
        "recursive_thinking",
        Frame,
        &[Key("problem")],
        "State the base case, and show that each step gets closer to it.",
    ),
    Move::new(
        "architecture_analysis",
        Explore,
        &[List("components")],
        "Change the unstable parts first; much depends on the stable ones.",
    )
    .computing(Computation::Coupling),
    Move::new(
        "debugging_approach",
        Explore,
        &[Key("issue")],
        "Propose one hypothesis, test it, then confirm or refute it.",
    )
    .completed_by(Completion::Counts { steps: 3, references: 2 }),
    Move::new(
        "literature_review",
        Explore,
        &[Key("topic")],
        "A source stays unverified, so check its claim against this code.",
    ),
    Move::new(
        "mental_model",
        Explore,
        &[Key("model_name"), Key("problem")],
        "Say what the model predicts here, and look whether it does.",
    ),
    Move::new(
        "temporal_thinking",
        Explore,
        &[Key("time_frame")],
        "List the states and events, and look for an order that breaks them.",
    ),
    Move::new(
        "visual_reasoning",
        Explore,
        &[Key("operation")],
        "Name the elements and their links, and check each link in the code.",
    ),
    Move::new(
        "experimental_loop",
        Test,
        &[Key("hypothesis")],
        "Run it with `aictx run`, cite the run, and give the result.",
    )
    .completed_by(Completion::Input("result")),
    Move::new(
        "replication_analysis",
        Test,
        &[Key("claim")],
        "Repeat the original method, and cite that run.",
    ),
    Move::new(
        "scientific_method",
        Test,
        &[Either("stage", "entry_type")],
        "Make a prediction that could turn out wrong before the experiment.",
    )
    .completed_by(Completion::Stages(&[
        "observation",
        "hypothesis",
        "prediction",
        "experiment",
        "analysis",
    ])),
    Move::new(
        "source_comparison",
        Test,
        &[Key("topic"), List("sources")],
        "Where the sources disagree, let the code or a run decide.",
    )
    .computing(Computation::SourceCount),
    Move::new(
        "critical_thinking",
        Evaluate,
        &[Key("issue")],
        "List the assumptions, and the strongest case against them.",
    )
    .computing(Computation::LoadedPhrases),
    Move::new(
        "decision_framework",
        Evaluate,
        &[Key("decision")],
        "Give criteria with weights and options with scores; distrust a narrow lead.",
    )
    .computing(Computation::Ranking),
    Move::new(
        "peer_review",
        Evaluate,
        &[Key("artifact")],
        "Take each claim in turn, and cite what supports it.",
    ),
    Move::new(
        "structured_argumentation",
        Evaluate,
        &[Key("topic")],
        "Answer the best rebuttal, with evidence.",
    ),
    Move::new(
        "collaborative_reasoning",
        Calibrate,
        &[Key("topic")],
        "Add a view that disagrees with the last.",
    )
    .completed_by(Completion::Counts { steps: 2, references: 0 }),
    Move::new(
        "metacognitive_monitoring",
        Calibrate,
        &[Key("task")],
        "Part what you have checked from what you assume.",
    ),
    Move::new(
        "stochastic_algorithm",
        Calibrate,
        &[Key("algorithm_type"), Key("problem_definition")],
        "Give outcomes with a probability and a value, and see how much they spread.",
    )
    .computing(Computation::Expectation),
    Move::new(
        "research_synthesis",
        Finalize,
        &[Key("topic"), List("findings")],
        "Keep the findings that have evidence, and say what is still open.",
    ),
    Move::new(
        "sequential_thinking",
        Finalize,
        &[Key("thought")],
        "Go on until a thought needs no next one.",
    )
    .completed_by(Completion::Input(CONVERGED)),
];

impl Move {
    const fn new(
        name: &'static str,
        group: Group,
        required: &'static [Required],
        advice: &'static str,
    ) -> Self {
        Self { name, group, advice, required, completion: Completion::OneStep, computation: None }
    }

    const fn completed_by(self, completion: Completion) -> Self {
        Self { completion, ..self }
    }

    const fn computing(self, computation: Computation) -> Self {
        Self { computation: Some(computation), ..self }
    }

    pub fn named(name: &str) -> Result<&'static Self> {
        MOVES.iter().find(|known| known.name == name).ok_or_else(|| {
            let names = MOVES.iter().map(|known| known.name).join(", ");
            Error::usage(format!("there is no move `{name}`"), format!("there are {names}"))
        })
    }

    /// The keys of its required inputs.
    pub fn inputs(&self) -> Vec<&'static str> {
        self.required.iter().map(|required| required.key()).collect()
    }

    /// Reads a work product, and checks that it has the required inputs. It is an object, the JSON
    /// text of one, or for a move with one input, the text of that input.
    pub fn parse_inputs(&self, work_product: Value) -> Result<Inputs> {
        let mut inputs: Inputs = self
            .fields_of(work_product)?
            .into_iter()
            .map(|(key, value)| (snake_case(&key), value))
            .filter(|(key, value)| key != CONVERGED && !is_blank(value))
            .collect();
        if let Some(missing) = self.required.iter().find(|required| !required.is_in(&inputs)) {
            return Err(Error::usage(
                format!("{} lacks its input {missing}", self.name),
                format!("give a JSON object with {}", self.required.iter().join(", ")),
            ));
        }
        if matches!(self.completion, Completion::Input(CONVERGED)) && is_last_thought(&inputs) {
            inputs.insert(CONVERGED.into(), true.into());
        }
        Ok(inputs)
    }

    /// A work product of any other form has no fields.
    fn fields_of(&self, work_product: Value) -> Result<Inputs> {
        let work_product = match (work_product, self.required) {
            (Value::String(text), _) if text.trim_start().starts_with('{') => {
                json::parse(text.as_bytes()).map_err(|cause| {
                    Error::usage(
                        format!("the work product is not valid JSON: {cause}"),
                        "correct it, or give plain text",
                    )
                })?
            }
            (text @ Value::String(_), [only]) => {
                return Ok(Inputs::from_iter([(only.key().to_owned(), text)]));
            }
            (other, _) => other,
        };
        match work_product {
            Value::Object(fields) => Ok(fields),
            _ => Ok(Inputs::new()),
        }
    }

    pub fn has_computation(&self) -> bool {
        self.computation.is_some()
    }

    /// `None` if the move has no computation, or the inputs give it nothing to compute.
    pub fn compute(&self, context: &Context, inputs: &Inputs) -> Result<Option<Computed>> {
        self.computation.map_or(Ok(None), |computation| computation.compute(context, inputs))
    }

    /// Says what the move still needs, given the inputs of its steps and how many different
    /// verified references they cite. `None` if it is complete.
    pub fn still_needed(&self, steps: &[&Inputs], verified: usize) -> Option<String> {
        let needed = self.completion.still_needed(steps, verified)?;
        Some(format!("{} needs {needed}", self.name))
    }
}

/// Turns `domainName` into `domain_name`, so that a caller may use either.
fn snake_case(key: &str) -> String {
    let mut snake = String::new();
    for c in key.chars() {
        if c.is_uppercase() {
            snake.push('_');
        }
        snake.extend(c.to_lowercase());
    }
    snake
}

fn is_blank(value: &Value) -> bool {
    value.is_null() || value.as_str().is_some_and(|text| text.trim().is_empty())
}

/// A thought is the last, unless it says that another follows or its number is below the total.
fn is_last_thought(inputs: &Inputs) -> bool {
    let count = |key: &str| inputs.get(key).and_then(Value::as_u64);
    let another_follows = inputs.get("next_thought_needed").and_then(Value::as_bool) == Some(true);
    let is_below_total =
        count("thought_number").zip(count("total_thoughts")).is_some_and(|(n, total)| n < total);
    !another_follows && !is_below_total
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn parse(name: &str, work_product: Value) -> Result<Inputs> {
        Move::named(name)?.parse_inputs(work_product)
    }

    #[test]
    fn a_work_product_is_an_object_or_the_only_input() {
        let expected = json!({"domain_name": "billing"});
        for given in [
            json!("billing"),
            json!(r#" {"domain_name": "billing"}"#),
            json!({"domainName": "billing", "notes": " ", "converged": true}),
        ] {
            assert_eq!(Value::from(parse("domain_modeling", given).unwrap()), expected);
        }
        let error = parse("source_comparison", json!({"topic": "t", "sources": []})).unwrap_err();
        assert_eq!(error.message, "source_comparison lacks its input sources (a list)");
    }

    #[test]
    fn sequential_thinking_is_unfinished_until_its_last_thought() {
        let needed = |given| {
            let inputs = parse("sequential_thinking", given).unwrap();
            Move::named("sequential_thinking").unwrap().still_needed(&[&inputs], 0)
        };
        assert_eq!(needed(json!("done")), None);
        assert_eq!(
            needed(json!({"thought": "t", "thoughtNumber": 1, "totalThoughts": 2})).as_deref(),
            Some("sequential_thinking needs a step with `converged`")
        );
    }
}
