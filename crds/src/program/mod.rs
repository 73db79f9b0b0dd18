//! A job written as CUDA source, buffers and steps.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// CUDA source, buffers and steps, with no image to build.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Program {
    /// CUDA C++ source.
    pub source: String,
}
