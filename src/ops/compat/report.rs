//! `reflect`, `report lifecycle` and `report real-usage`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::usage_figures::{RealUsageReport, Reflection};
use crate::base::Result;
use crate::ops::Request;
use crate::ops::block::Block;
use crate::ops::reply::{Json, Output, Reply};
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

/// Give figures on how aictx has been used here; prints JSON, except on a terminal
#[derive(Deserialize, JsonSchema)]
pub struct RealUsage {
    /// Print the table that a terminal gets, and not JSON
    #[serde(default)]
    text: bool,
}

impl Request for RealUsage {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let report = RealUsageReport::load(context)?;
        let table = report.evaluated.table(&report.json());
        if self.text {
            return Ok(Output::table(report, table, ""));
        }
        Ok(Output { blocks: vec![Block::Table(table)], ..Output::as_json(report) })
    }
}
