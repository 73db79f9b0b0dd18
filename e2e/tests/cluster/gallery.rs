//! The examples of manifests/examples, applied as their headers say.

use serde_json::{Value, json};
use vgpu_e2e::setting::{image, source};
use vgpu_e2e::{Scope, condition, eventually, kubectl, units, vgpu};

/// The objects in an example, as kubectl reads them.
fn example<const N: usize>(name: &str) -> [Value; N] {
    let read = kubectl(&["create", "--dry-run=client", "--output=json", "--filename"]);
    let text = read.arg(source(&format!("manifests/examples/{name}.yaml"))).ok();
    let objects = serde_json::Deserializer::from_str(&text).into_iter::<Value>();
    let objects = objects.map(|object| {
        let mut object = object.unwrap();
        object["metadata"].as_object_mut().unwrap().remove("namespace");
        object
    });
    objects.collect::<Vec<_>>().try_into().unwrap()
}

/// Gives a pod's container this cluster's image and size of unit.
fn fit(pod: &mut Value) {
    let container = &mut pod["spec"]["containers"][0];
    container["image"] = image().into();
    container["resources"] = units(1);
}

/// Each output's file name and checksum, from a result record.
fn outputs(result: &Value) -> Vec<[&str; 2]> {
    let outputs = result["outputs"].as_array().filter(|outputs| !outputs.is_empty()).unwrap();
    outputs.iter().map(|output| ["file", "checksum"].map(|f| output[f].as_str().unwrap())).collect()
}

/// The result record of a job that must succeed.
fn result_of(scope: &Scope, job: &Value) -> Value {
    let mut status = scope.run_job(job);
    assert_eq!(condition(&status).0, "True", "{status}");
    status["result"].take()
}

#[test]
fn the_plain_pod_counts_letters() {
    let scope = Scope::shared();
    let [config, mut pod] = example("pod");
    scope.apply(&config);
    fit(&mut pod);
    let text = config["data"]["text.txt"].as_str().unwrap().to_lowercase();
    let counts = ('a'..='z').map(|letter| format!("{letter} {}\n", text.matches(letter).count()));
    assert_eq!(scope.run_pod(&pod), counts.collect::<String>());
}

#[test]
fn the_deployment_serves_a_picture() {
    let scope = Scope::shared();
    let [config, mut deployment, service] = example("deployment");
    fit(&mut deployment["spec"]["template"]);
    for object in [config, deployment, service] {
        scope.apply(&object);
    }
    scope.wait("deployment/mandelbrot", "jsonpath={.status.readyReplicas}=1");

    // So far from the set, every orbit escapes at its first step, which has one colour.
    let namespace = format!("/api/v1/namespaces/{}", scope.namespace());
    let path = format!("{namespace}/services/mandelbrot:80/proxy/9,9,1");
    let picture = eventually("the service to answer", || {
        Some(kubectl(&["get", "--raw", &path]).outcome()).filter(|answer| answer.succeeded)
    });
    assert!(picture.stdout.starts_with("BM"));
    assert!(picture.stdout.ends_with(&"\x4e\x03\x34".repeat(512 * 512)));
}

#[test]
fn the_merkle_trees_are_those_of_a_local_run() {
    let scope = Scope::shared();
    let [job] = example("merkle");
    let local = tempfile::tempdir().unwrap();
    let report = local.path().join("report.json");
    let run = vgpu(&["run", "--output-dir"]).arg(local.path()).arg("--report").arg(&report);
    run.arg(source("manifests/examples/merkle.yaml")).ok();
    let here: Value = serde_json::from_slice(&std::fs::read(report).unwrap()).unwrap();
    assert_eq!(outputs(&result_of(&scope, &job)), outputs(&here));
}

mod long {
    use std::collections::BTreeSet;

    use vgpu_e2e::{Node, merged};

    use super::*;

    #[test]
    fn value_at_risk_is_the_same_over_three_nodes_as_on_one() {
        let scope = Scope::exclusive();
        scope.claim("work");
        let [job] = example("value-at-risk");
        let one = result_of(&scope, &job);

        // A pod that takes over half of a node's memory cannot share the node with another.
        let memory = Node::Cpu.object()["status"]["allocatable"]["memory"].take();
        let kib: u64 = memory.as_str().unwrap().strip_suffix("Ki").unwrap().parse().unwrap();
        let spread = json!({
            "shards": 3,
            "outputs": {"claimName": "work"},
            "tolerations": Node::all_tolerations(),
            "extraResources": {"memory": format!("{}Mi", kib / 2048)},
        });
        let three =
            result_of(&scope, &merged(job, json!({"metadata": {"name": "three"}, "spec": spread})));

        let pods = scope.pods_of("three");
        let nodes: BTreeSet<_> = pods.iter().map(|pod| pod["spec"]["nodeName"].as_str()).collect();
        assert_eq!(nodes.len(), 3, "{nodes:?}");
        assert_eq!(outputs(&three), outputs(&one));
        assert_eq!(three["results"], one["results"]);
        assert!(three["results"][0]["value"].as_str().unwrap().parse::<f64>().unwrap() > 0.0);
    }
}
