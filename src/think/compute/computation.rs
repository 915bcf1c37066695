//! The list of calculations, and of their results.

use serde::Serialize;

use super::coupling::ComponentCoupling;
use super::order::Schedule;
use super::scores::{Expectation, Ranking};
use super::{arguments, coupling, order, scores};
use crate::base::Result;
use crate::think::step::Inputs;
use crate::workspace::Context;

/// A calculation that a move does on the inputs of each of its steps.
#[derive(Clone, Copy)]
pub enum Computation {
    Order,
    Coupling,
    Ranking,
    Expectation,
    SourceCount,
    LoadedPhrases,
}

/// The result of a [`Computation`].
#[derive(Serialize)]
#[serde(untagged)]
pub enum Computed {
    Order(Schedule),
    Coupling { components: Vec<ComponentCoupling> },
    Ranking(Ranking),
    Expectation(Expectation),
    SourceCount { sources: usize },
    LoadedPhrases { loaded_phrases: Vec<&'static str> },
}

impl Computation {
    /// `None` if the optional inputs that it works on are missing.
    pub fn compute(self, context: &Context, inputs: &Inputs) -> Result<Option<Computed>> {
        Ok(match self {
            Self::Order => Some(Computed::Order(order::schedule(inputs)?)),
            Self::Coupling => {
                Some(Computed::Coupling { components: coupling::measure(context, inputs)? })
            }
            Self::Ranking => scores::rank_options(inputs)?.map(Computed::Ranking),
            Self::Expectation => scores::expectation(inputs)?.map(Computed::Expectation),
            Self::SourceCount => {
                Some(Computed::SourceCount { sources: arguments::count_sources(inputs)? })
            }
            Self::LoadedPhrases => {
                Some(Computed::LoadedPhrases { loaded_phrases: arguments::loaded_phrases(inputs) })
            }
        })
    }
}
