//! Buffers and their element types.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Number;

use super::{Count, rules};

/// An array in device memory, in row-major order. It starts as zeros unless `fill`, `values` or
/// `file` says otherwise.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-validations" = rules::buffer()))]
pub struct Buffer {
    /// The type of each element.
    pub dtype: DType,

    /// The length of each axis, slowest first. With `values` or `file` it may be left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 8))]
    pub shape: Option<Vec<Count>>,

    /// The value of every element at the start.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fill: Option<Number>,

    /// All the elements, in row-major order.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 65_536))]
    pub values: Option<Vec<Number>>,

    /// A NumPy .npy file to load. A relative path starts at the input directory.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 1024))]
    pub file: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum DType {
    #[default]
    F32,
    F64,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
}
