//! A `program` job: CUDA source, buffers and steps, with no image to build.
//!
//! The doc comments on the types are what `kubectl explain` shows.

mod buffer;
mod input;
mod output;
mod rules;
mod step;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use buffer::{Buffer, DType};
pub use input::{Decimal, Format, Input, Missing, TimeUnit};
pub use output::{Check, Colormap, Column, NamedResult, Output};
pub use rules::{NOT_A_BUFFER, UNDEFINED};
pub use step::{Combine, CopyStep, Count, Gather, Step};

/// CUDA source, buffers and steps, run with no image of your own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = rules::program()))]
pub struct Program {
    /// Named numbers, for use in any expression. `vgpu run --set NAME=VALUE` overrides one.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("maxProperties" = 64, "x-kubernetes-validations" = rules::names()))]
    pub params: BTreeMap<String, serde_json::Number>,

    /// Named expressions of params, of sizes such as `shape(prices, 0)`, and of each other.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("maxProperties" = 64, "x-kubernetes-validations" = rules::names()))]
    pub derived: BTreeMap<String, Count>,

    /// Files that buffers load from, by name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("maxProperties" = 16, "x-kubernetes-validations" = rules::names()))]
    pub inputs: BTreeMap<String, Input>,

    /// Sets of names, whose places are the codes for a table's text. Other spellings may follow `|`.
    /// An empty set takes each new name that it meets.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("maxProperties" = 16, "x-kubernetes-validations" = rules::names()))]
    pub labels: BTreeMap<String, Vec<String>>,

    /// CUDA C++ that defines the kernels. It sees a param as the constant `param::NAME`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[schemars(length(min = 1, max = 200_000))]
    pub source: String,

    /// Arrays in device memory, by name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("maxProperties" = 64, "x-kubernetes-validations" = rules::names()))]
    pub buffers: BTreeMap<String, Buffer>,

    /// What to do, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(schema_with = "step::list_schema")]
    pub steps: Vec<Step>,

    /// Files to write after the last step.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 12))]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["file"]))]
    pub outputs: Vec<Output>,

    /// Values to print and to put in the status after the last step.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 16))]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    pub results: Vec<NamedResult>,

    /// What must be true after the last step for the job to succeed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 32))]
    pub checks: Vec<Check>,
}

impl Program {
    /// Whether the shards combine their buffers, which takes an output folder that they share.
    pub fn gathers(&self) -> bool {
        self.steps.iter().any(|step| step.gather.is_some())
    }
}
