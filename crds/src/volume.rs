//! Files that a job reads and keeps.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::rule::{object_name, rules, sub_path};

/// Where a job's pod writes its results.
pub const OUTPUT_DIR: &str = "/outputs";

/// A claim that keeps a job's results.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Outputs {
    /// A PersistentVolumeClaim in the job's namespace.
    #[schemars(length(max = 253), extend("x-kubernetes-validations" = object_name()))]
    pub claim_name: String,

    /// The directory in the claim. The default is the job's name, so jobs can share a claim.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 1024), extend("x-kubernetes-validations" = sub_path()))]
    pub sub_path: Option<String>,
}

/// A claim, ConfigMap or Secret in the job's namespace, and where it appears.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = rules(&[(
    "(has(self.claimName) ? 1 : 0) + (has(self.configMapName) ? 1 : 0) \
     + (has(self.secretName) ? 1 : 0) == 1",
    "set exactly one of claimName, configMapName and secretName",
)])))]
pub struct Volume {
    /// The path in the container.
    #[schemars(length(max = 1024), extend("x-kubernetes-validations" = rules(&[
        ("self.matches('^/[^/]')", "must be an absolute path below /"),
        (
            "!self.matches('^/(tmp|outputs|checkpoints|etc/vgpu-(job|key)|var/lib/vgpu/spill)/*$')",
            "must not be /tmp, /outputs, /checkpoints, /etc/vgpu-job, /etc/vgpu-key or \
             /var/lib/vgpu/spill, which the operator mounts",
        ),
    ])))]
    pub mount_path: String,

    /// A PersistentVolumeClaim.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253), extend("x-kubernetes-validations" = object_name()))]
    pub claim_name: Option<String>,

    /// A ConfigMap, with a file for each key.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253), extend("x-kubernetes-validations" = object_name()))]
    pub config_map_name: Option<String>,

    /// A Secret, with a file for each key.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 253), extend("x-kubernetes-validations" = object_name()))]
    pub secret_name: Option<String>,

    /// A path inside the volume to mount in place of its root.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 1024), extend("x-kubernetes-validations" = sub_path()))]
    pub sub_path: Option<String>,

    /// Mounts a claim read-only. ConfigMaps and Secrets always are.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub read_only: bool,
}
