//! What the runner tells the operator, through its container's termination log.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The runner's exit code for a failure that another try would repeat, such as a compile error.
pub const EXIT_PERMANENT: u8 = 2;

/// The result of one run of a `program`. The kubelet keeps at most 4096 bytes of its JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outputs: Vec<OutputRecord>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<RunError>,
}

/// A file that a `program` wrote.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OutputRecord {
    /// The buffer's name.
    pub name: String,
    /// The file's name in the output directory.
    pub file: String,
    /// The checksum, as `vgpu run` prints it.
    pub checksum: String,
}

/// Why a `program` failed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RunError {
    /// The kind of error in one CamelCase word, such as `CompileError`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The whole error, as `vgpu run` prints it.
    pub message: String,
    /// The source file at fault.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The line in that file, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
}
