//! `--policy`: a profile by name, or a VGPUPolicy from a file, for a slice with no cluster.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use vgpu_crds::VGPUPolicy;
use vgpu_grant::policy::{BUILT_IN, POLICIES_VAR, POLICY_VAR, Policies, Profile};

use crate::manifest::yaml;
use crate::slice::in_pod;

/// The variables that give a process this policy.
pub fn variables(choice: &str) -> Result<Vec<(&'static str, OsString)>> {
    let is_file = [".yaml", ".yml", ".json"].iter().any(|end| choice.ends_with(end));
    if !is_file && !choice.contains('/') {
        Policies::load()?.choose(Some(choice))?;
        return Ok(vec![(POLICY_VAR, choice.into())]);
    }
    ensure!(!in_pod(), "a pod has only the policies that its namespace allows: name one of them");
    let (name, profile) = read(choice.as_ref()).with_context(|| format!("--policy {choice}"))?;
    let policies = Policies::of_namespace(&Default::default(), [(name.clone(), profile)]);
    Ok(vec![(POLICIES_VAR, policies.to_json().into()), (POLICY_VAR, name.into())])
}

/// Refuses the file where `kubectl apply` would.
fn read(path: &Path) -> Result<(String, Profile)> {
    let mut objects = yaml::documents(&fs::read_to_string(path)?)?;
    objects.retain(|object| object["kind"] == "VGPUPolicy");
    let Ok([object]) = <[Value; 1]>::try_from(objects) else {
        bail!("the file must hold one object with `kind: VGPUPolicy`");
    };
    let crd = serde_json::to_value(vgpu_crds::policy_crd())?;
    let schema = &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"];
    for (field, value) in object["spec"].as_object().into_iter().flatten() {
        let rule = schema["properties"].get(field);
        let rule = rule.with_context(|| format!("spec.{field}: unknown field"))?;
        if let (Some(least), Some(most)) = (rule["minimum"].as_f64(), rule["maximum"].as_f64()) {
            ensure!(
                value.as_u64().is_some_and(|n| (least..=most).contains(&(n as f64))),
                "spec.{field}: must be a whole number from {least} to {most}"
            );
        }
    }
    let policy: VGPUPolicy = serde_json::from_value(object)?;
    let name = policy.metadata.name.context("metadata.name is missing")?;
    let is_taken = name == vgpu_grant::policy::AUTO || BUILT_IN.iter().any(|(own, _)| *own == name);
    ensure!(!is_taken, "{name} is built in: give yours another name");
    Ok((name, policy.spec.profile))
}
