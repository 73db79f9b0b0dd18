//! What a program writes and checks after its last step.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::rules;

/// A file made from a buffer.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-validations" = rules::output()))]
pub struct Output {
    /// The buffer to write.
    #[schemars(length(max = 63))]
    pub buffer: String,

    /// The file's name in the output directory. NAME.npy is a NumPy array. NAME.png is a picture
    /// of a buffer of shape [height, width], or [height, width, 3] for RGB.
    #[schemars(length(max = 63))]
    pub file: String,

    /// The colours of a picture of shape [height, width]. The default is viridis.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Colormap")]
    pub colormap: Option<Colormap>,

    /// The values at the two ends of a picture's scale. The default is the least and the greatest
    /// in the buffer, or for RGB, [0, 1] for floats and [0, 255] for integers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range: Option<[f64; 2]>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Colormap {
    #[default]
    Viridis,
    Inferno,
    Magma,
    Turbo,
    Diverging,
    Gray,
}

/// Something that must be true of the buffers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Check {
    /// What is being checked, in words.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 128))]
    pub name: Option<String>,

    /// A comparison, such as `max(abs(u - exact)) < 1e-4`. Between arrays it must hold for every
    /// element.
    #[schemars(length(min = 1, max = 256))]
    pub expect: String,
}
