//! The life of a `container` job.

use serde_json::{Value, json};
use vgpu_e2e::setting::{image, unit_memory_mib};
use vgpu_e2e::{Scope, condition, eventually, job};

use crate::{IDLE, causes, script_job};

#[test]
fn a_container_gets_its_units_as_one_device() {
    let scope = Scope::shared();
    scope.sources();
    scope.kubectl(&["create", "secret", "generic", "words", "--from-literal=word=hello"]).ok();
    let word = json!({"secretKeyRef": {"name": "words", "key": "word"}});
    let more = json!({
        "gpus": 2,
        "backend": "cpu",
        "container": {"image": image(), "env": [{"name": "WORD", "valueFrom": word}]},
        "volumes": [{"mountPath": "/src", "configMapName": "sources"}],
    });
    let script = r#"test ! -e /var/run/secrets; echo "$WORD"
        vgpu cc /src/sum.cu -o /outputs/sum; /outputs/sum"#;
    let status = scope.run_job(&script_job("own", script, more));
    assert_eq!(condition(&status).0, "True");
    let log = scope.kubectl(&["logs", "--selector=vgpu.spacewink.io/job=own"]).ok();
    let mib = 2 * unit_memory_mib();
    assert_eq!(log, format!("hello\n1 device of {mib} MiB, sum 549756338176\n"));
}

#[test]
fn a_failure_is_retried_and_then_reported_with_its_output() {
    let scope = Scope::shared();
    let job = script_job("fails", "echo no input file >&2; exit 3", json!({"retries": 1}));
    let status = scope.run_job(&job);
    let message = "The container exited with code 3: no input file";
    assert_eq!(condition(&status), ("False", "ContainerFailed", message));
    assert_eq!((&status["failures"], &status["exitCode"]), (&json!(2), &json!(3)));
    assert!(scope.events_until("fails", "ContainerFailed").contains(&"Warning Retrying".into()));
}

#[test]
fn a_compile_error_fails_a_container_at_once() {
    let script =
        "cd /tmp; echo '__global__ void k() { x = 1; }' >k.cu; vgpu cc --ptx k.cu -o k.ptx";
    let scope = Scope::shared();
    let container = json!({"command": ["sh", "-euc", script]});
    let status = scope.run_job(&job("broken", json!({"container": container, "retries": 9})));
    let (_, reason, message) = condition(&status);
    assert_eq!((reason, &status["failures"]), ("CompileError", &json!(1)), "{status}");
    assert!(message.contains("k.cu:1:23: error: use of undeclared identifier 'x'"), "{message}");
}

#[test]
fn neither_eviction_nor_deletion_uses_up_a_retry() {
    let scope = Scope::shared();
    scope.apply(&script_job("moved", IDLE, json!({"retries": 0})));
    let pod = |status: Value| status["pod"].as_str().unwrap().to_owned();
    scope.evict(&pod(scope.job_reaches("moved", "Running")));
    let second = scope
        .job_until("moved", "a second pod", |s| s["restartCount"] == 1 && s["phase"] == "Running");
    scope.kubectl(&["delete", "pod", &pod(second)]).ok();
    let status = scope.job_until("moved", "a second restart", |status| status["restartCount"] == 2);
    assert_eq!(causes(&status), ["Evicted", "PodDeleted"]);
    assert!(status["failures"] == 0 && status["phase"] != "Failed", "{status}");
}

#[test]
fn the_network_is_closed_unless_the_job_opens_it() {
    let scope = Scope::shared();
    let selected = |direction: &str| {
        let name = format!("networkpolicy/vgpu-jobs-deny-{}", direction.to_lowercase());
        let spec = scope.wait(&name, "create")["spec"].take();
        let labels = &spec["podSelector"]["matchLabels"];
        assert_eq!(
            spec,
            json!({"podSelector": {"matchLabels": labels}, "policyTypes": [direction]})
        );
        let (key, value) = labels.as_object().unwrap().iter().next().unwrap();
        let selector = format!("--selector={key}={}", value.as_str().unwrap());
        let pods = scope.list(&["get", "pods", &selector]);
        json!(pods.iter().map(|pod| &pod["metadata"]["labels"]["job-name"]).collect::<Vec<_>>())
    };
    for (name, network) in [("closed", json!({})), ("fetches", json!({"egress": true}))] {
        scope.apply(&script_job(
            name,
            "true",
            json!({"network": network, "nodeSelector": {"no": "node"}}),
        ));
        scope.job_reaches(name, "Unschedulable");
    }
    scope.kubectl(&["delete", "networkpolicy", "vgpu-jobs-deny-egress", "--wait=false"]).ok();
    assert_eq!(
        [selected("Ingress"), selected("Egress")],
        [json!(["closed", "fetches"]), json!(["closed"])]
    );
}

#[test]
fn a_job_is_suspended_resumed_and_deleted_with_its_pods() {
    let scope = Scope::shared();
    let job = |suspend| script_job("paused", IDLE, json!({"suspend": suspend, "retries": 0}));
    for suspend in [true, false, true, false] {
        scope.apply(&job(suspend));
        let status = scope.job_reaches("paused", if suspend { "Suspended" } else { "Running" });
        assert_eq!(status["failures"], 0);
    }
    let mut events = scope.events_until("paused", "Running");
    // A pod that starts quickly is never seen starting, and one may wait for other tests' pods.
    events.retain(|event| event != "Normal Starting" && event != "Warning Unschedulable");
    assert_eq!(events, ["Normal Suspended", "Normal Running"].repeat(2));
    scope.kubectl(&["delete", "vgpujob", "paused"]).ok();
    eventually("the pods to go", || scope.pods_of("paused").is_empty().then_some(()));
}

#[test]
fn a_deadline_fails_a_job_and_a_ttl_deletes_it() {
    let scope = Scope::shared();
    let status = scope.run_job(&script_job("late", IDLE, json!({"activeDeadlineSeconds": 3})));
    assert_eq!(condition(&status).1, "DeadlineExceeded");
    assert!(!scope.events_until("late", "DeadlineExceeded").contains(&"Warning Retrying".into()));
    scope.patch("vgpujob/late", json!({"ttlSecondsAfterFinished": 2}));
    eventually("the job to go", || scope.list(&["get", "vgpujobs"]).is_empty().then_some(()));
}
