//! The life of a `container` job.

use serde_json::json;
use vgpu_e2e::setting::{image, unit_memory_mib};
use vgpu_e2e::{Scope, condition, eventually};

use crate::script_job;

const IDLE: &str = "sleep 600 & wait";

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
fn an_eviction_uses_up_no_retry() {
    let scope = Scope::shared();
    scope.apply(&script_job("evicted", IDLE, json!({"retries": 0})));
    let first = scope.job_reaches("evicted", "Running")["pod"].take();
    scope.evict(first.as_str().unwrap());
    let status = eventually("a second pod", || {
        Some(scope.job_reaches("evicted", "Running")).filter(|status| status["pod"] != first)
    });
    assert_eq!(status["failures"], 0);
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
    // A pod that starts quickly is never seen starting.
    events.retain(|event| event != "Normal Starting");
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
    let ttl = r#"{"spec": {"ttlSecondsAfterFinished": 2}}"#;
    scope.kubectl(&["patch", "vgpujob", "late", "--type=merge", "--patch", ttl]).ok();
    scope.kubectl(&["wait", "vgpujob/late", "--for=delete"]).ok();
}
