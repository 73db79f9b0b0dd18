//! A `program` job: CUDA source, buffers and steps, with no image to build.
//!
//! The doc comments on the types are what `kubectl explain` shows.

mod buffer;
mod output;
mod rules;
mod step;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use buffer::{Buffer, DType};
pub use output::{Check, Colormap, Output};
pub use rules::{NOT_A_BUFFER, UNDEFINED};
pub use step::{CopyStep, Count, Step};

/// CUDA source, buffers and steps, run with no image of your own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = rules::program()))]
pub struct Program {
    /// Named numbers, for use in any expression. `vgpu run --set NAME=VALUE` overrides one.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("maxProperties" = 64, "x-kubernetes-validations" = rules::names()))]
    pub params: BTreeMap<String, serde_json::Number>,

    /// CUDA C++ that defines the kernels.
    #[schemars(length(min = 1, max = 200_000))]
    pub source: String,

    /// Arrays in device memory, by name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("maxProperties" = 64, "x-kubernetes-validations" = rules::names()))]
    pub buffers: BTreeMap<String, Buffer>,

    /// What to do, in order.
    #[schemars(schema_with = "step::list_schema")]
    pub steps: Vec<Step>,

    /// Files to write after the last step.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 12))]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["file"]))]
    pub outputs: Vec<Output>,

    /// What must be true after the last step for the job to succeed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 32))]
    pub checks: Vec<Check>,
}
