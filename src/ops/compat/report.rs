//! `reflect`, `report lifecycle` and `report real-usage`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::usage_figures::{RealUsageReport, Reflection};
use crate::base::Result;
use crate::ops::Request;
use crate::ops::reply::{Output, Reply};
use crate::work::lifecycle::Lifecycle;
use crate::workspace::Context;

/// Say whether the latest execution went in circles
#[derive(Deserialize, JsonSchema)]
pub struct Reflect {}

impl Request for Reflect {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        Ok(Output::as_json(Reflection::load(context)))
    }
}

/// List the work that was begun and never ended
#[derive(Deserialize, JsonSchema)]
pub struct ReportLifecycle {}

impl Request for ReportLifecycle {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        Ok(Output::as_json(Lifecycle::load(context)))
    }
}

/// Give figures on how aictx has been used here
#[derive(Deserialize, JsonSchema)]
pub struct RealUsage {}

impl Request for RealUsage {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        Ok(Output::as_json(RealUsageReport::load(context)?))
    }
}
