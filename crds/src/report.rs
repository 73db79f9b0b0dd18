//! What the runner tells the operator, through its container's termination log.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The runner's exit code for a failure that another try would repeat, such as a compile error.
pub const EXIT_PERMANENT: u8 = 2;

/// The kubelet keeps no more than this of a termination log.
const LOG_BYTES: usize = 4096;

/// The result of one run of a `program`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// The device that ran the program.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device: Option<String>,
    /// The time that the steps took, in the last pod.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
    /// The checkpoint that the last pod started from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resumed_from: Option<String>,
    /// How many of the program's checks held.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checks_passed: Option<u32>,
    /// The files that were written.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outputs: Vec<OutputRecord>,
    /// Why the run failed, if it did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<RunError>,
}

impl Report {
    /// JSON that fits a termination log, with the end of a long error message cut off. The schema's
    /// limits on outputs leave room for the rest.
    pub fn to_log(&self) -> String {
        let mut report = self.clone();
        loop {
            let json = serde_json::to_string(&report).expect("a report has only string keys");
            match &mut report.error {
                Some(RunError { message, .. }) if json.len() > LOG_BYTES && message.len() > 32 => {
                    message.truncate(message.floor_char_boundary(message.len() * 3 / 4));
                    message.push('…');
                }
                _ => return json,
            }
        }
    }
}

/// A file that a `program` wrote.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OutputRecord {
    /// The buffer's name.
    pub name: String,
    /// The file's name in the output directory.
    pub file: String,
    /// `sha256:` and the SHA-256 of the file.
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
