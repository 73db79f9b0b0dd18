//! `kubectl vgpu doctor`: checks each part of an install, and says how to mend one that fails.

use std::process::ExitCode;

use anyhow::{Result, ensure};
use serde_json::json;
use vgpu_grant::RESOURCE;

use crate::follow::state;
use crate::kubectl::{JOBS, Kubectl, job_resource, name, text};
use crate::top::component;

type Check = fn(&Kubectl) -> Result<String>;

const STAGES: [(&str, Check, &str); 5] = [
    ("definitions", definitions, "check kubectl's context, and install the chart"),
    ("operator", operator, "read `kubectl describe` and the log of the operator's pod"),
    (
        "device plugin",
        plugin,
        "read `kubectl describe` and the log of a plugin pod that is not ready",
    ),
    (
        "nodes",
        nodes,
        "lower the chart's unit.cpu and unit.memory to fit a node, and read the nodes' Events",
    ),
    ("job", job, "remove the cause above, or try another namespace with -n"),
];

pub fn main(kubectl: &Kubectl) -> ExitCode {
    for (stage, check, remedy) in STAGES {
        match check(kubectl) {
            Ok(detail) => println!("ok      {stage}: {detail}"),
            Err(error) if stage != "job" && error.to_string().contains("(Forbidden)") => {
                println!("skipped {stage}: this needs an administrator's rights");
            }
            Err(error) => {
                println!("FAILED  {stage}: {error:#}\n        To mend it, {remedy}.");
                return ExitCode::FAILURE;
            }
        }
    }
    ExitCode::SUCCESS
}

fn definitions(kubectl: &Kubectl) -> Result<String> {
    let served =
        kubectl.text(&["api-resources", "--api-group=vgpu.spacewink.io", "--output=name"])?;
    for kind in [JOBS, "vgpupolicies.vgpu.spacewink.io"] {
        ensure!(served.lines().any(|line| line == kind), "the cluster has no {kind}");
    }
    Ok("VGPUJob and VGPUPolicy are served".into())
}

fn operator(kubectl: &Kubectl) -> Result<String> {
    let found =
        kubectl.items(&["get", "deployments", "--all-namespaces", &component("operator")])?;
    ensure!(found.len() == 1, "there must be one operator, and there are {}", found.len());
    let namespace = text(&found[0]["metadata"]["namespace"]);
    ensure!(
        found[0]["status"]["readyReplicas"].as_u64() > Some(0),
        "none of its pods in {namespace} is ready"
    );
    Ok(format!("ready in {namespace}"))
}

fn plugin(kubectl: &Kubectl) -> Result<String> {
    let sets =
        kubectl.items(&["get", "daemonsets", "--all-namespaces", &component("device-plugin")])?;
    let [ready, wanted] = ["numberReady", "desiredNumberScheduled"]
        .map(|field| sets.iter().filter_map(|set| set["status"][field].as_u64()).sum::<u64>());
    ensure!(wanted > 0, "it is meant for no node: see devicePlugin.nodeSelector");
    let detail = format!("ready on {ready} of {wanted} nodes");
    ensure!(ready >= wanted, detail);
    Ok(detail)
}

fn nodes(kubectl: &Kubectl) -> Result<String> {
    let nodes = kubectl.items(&["get", "nodes"])?;
    let offers = nodes.iter().map(|node| text(&node["status"]["allocatable"][RESOURCE]));
    let count = offers.filter(|units| !["", "0"].contains(units)).count();
    ensure!(count > 0, "no node offers {RESOURCE}");
    Ok(format!("{count} of {} offer {RESOURCE}", nodes.len()))
}

fn job(kubectl: &Kubectl) -> Result<String> {
    let job = kubectl.create(&json!({
        "apiVersion": "vgpu.spacewink.io/v1alpha1",
        "kind": "VGPUJob",
        "metadata": {"generateName": "vgpu-doctor-"},
        "spec": {
            "retries": 0,
            "ttlSecondsAfterFinished": 600,
            "program": {
                "source": "__global__ void square(int *a) { a[threadIdx.x] *= a[threadIdx.x]; }",
                "buffers": {"a": {"dtype": "i32", "values": [1, 2, 3]}},
                "steps": [{"launch": "square(a)", "grid": [1], "block": [3]}],
                "checks": [{"expect": "sum(a) == 14"}],
            },
        },
    }))?;
    let resource = job_resource(name(&job));
    // On a timeout, the job's own state says more than kubectl does.
    let _ = kubectl.text(&[
        "wait",
        &resource,
        "--for=jsonpath={.status.completionTime}",
        "--timeout=3m",
    ]);
    let job = kubectl.json(&["get", &resource]);
    kubectl.discard(&resource);
    let job = job?;
    ensure!(!job["status"].is_null(), "the operator has not taken up the job");
    ensure!(job["status"]["phase"] == "Succeeded", state(&job));
    Ok(format!("a kernel gave the right result on {}", text(&job["status"]["node"])))
}
