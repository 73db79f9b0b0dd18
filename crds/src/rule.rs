//! Validation rules, as the API server evaluates them.

use serde_json::{Value, json};

/// The value of `x-kubernetes-validations` for pairs of a CEL rule and its message.
pub(crate) fn rules(pairs: &[(&str, &str)]) -> Value {
    pairs.iter().map(|(rule, message)| json!({"rule": rule, "message": message})).collect()
}

/// The rule for an integer. The API server does not hold one to its `int32` format by itself.
pub(crate) fn range(least: i32, most: i32) -> Value {
    let rule = format!("self >= {least} && self <= {most}");
    rules(&[(&rule, &format!("must be from {least} to {most}"))])
}

/// The rule for the name of a claim, ConfigMap, Secret or other object.
pub(crate) fn object_name() -> Value {
    rules(&[(
        "self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')",
        "must be an object's name: lower-case letters, digits, '-' and '.'",
    )])
}

/// The rule for a directory inside a volume.
pub(crate) fn sub_path() -> Value {
    rules(&[(
        "!self.matches('^/|(^|/)[.][.](/|$)')",
        "must be a relative path that does not contain '..'",
    )])
}
