//! What a move asks for: the inputs of each step, and what its steps must add up to.

use std::fmt;

use serde_json::Value;

use super::step::Inputs;

/// An input that each step of a move must have.
#[derive(Clone, Copy)]
pub enum Required {
    /// Any value under this key.
    Key(&'static str),
    /// A list that is not empty.
    List(&'static str),
    /// Any value under one of two keys. The first is the one that help shows.
    Either(&'static str, &'static str),
}

impl Required {
    pub fn key(self) -> &'static str {
        let (Self::Key(key) | Self::List(key) | Self::Either(key, _)) = self;
        key
    }

    pub fn is_in(self, inputs: &Inputs) -> bool {
        match self {
            Self::Key(key) => inputs.contains_key(key),
            Self::List(key) => {
                inputs.get(key).and_then(Value::as_array).is_some_and(|items| !items.is_empty())
            }
            Self::Either(first, second) => {
                inputs.contains_key(first) || inputs.contains_key(second)
            }
        }
    }
}

impl fmt::Display for Required {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key(key) => write!(f, "{key}"),
            Self::List(key) => write!(f, "{key} (a list)"),
            Self::Either(first, second) => write!(f, "{first} or {second}"),
        }
    }
}

/// What the steps of one move must add up to. Until then the move is listed as unfinished.
#[derive(Clone, Copy)]
pub enum Completion {
    OneStep,
    /// At least so many steps, which together cite so many different verified references.
    Counts {
        steps: usize,
        references: usize,
    },
    /// A step for each of these values of `stage`.
    Stages(&'static [&'static str]),
    /// A step that has this input.
    Input(&'static str),
}

impl Completion {
    /// Describes what is still needed, given the inputs of the move's steps so far.
    pub fn still_needed(self, made: &[&Inputs], verified: usize) -> Option<String> {
        match self {
            Self::OneStep => None,
            Self::Counts { steps, references } => {
                let made = made.len();
                (made < steps || verified < references).then(|| {
                    format!("{steps} steps and {references} verified references, and has {made} and {verified}")
                })
            }
            Self::Stages(stages) => {
                let is_made = |stage: &str| made.iter().any(|inputs| is_at_stage(inputs, stage));
                let missing = stages.iter().find(|stage| !is_made(stage))?;
                Some(format!("the stage {missing}"))
            }
            Self::Input(key) => {
                let is_given = made.iter().any(|inputs| inputs.contains_key(key));
                (!is_given).then(|| format!("a step with `{key}`"))
            }
        }
    }
}

fn is_at_stage(inputs: &Inputs, stage: &str) -> bool {
    ["stage", "entry_type"].iter().any(|key| inputs.get(*key).is_some_and(|value| value == stage))
}
