//! Objects go in as the API server sends them, so these tests cover `facts` too.

mod failover;
mod life;
mod pods;
mod queue;

use k8s_openapi::api::batch::v1::Job;
use k8s_openapi::api::core::v1::{Pod, PodSpec};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use vgpu_crds::VGPUJobStatus;

use super::*;
use crate::facts::PodFacts;

fn parse<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

fn at(second: i64) -> Timestamp {
    Timestamp::from_second(1_800_000_000 + second).unwrap()
}

fn owned_by(uid: &str) -> Value {
    json!([{"apiVersion": "v1", "kind": "Owner", "name": "heat", "uid": uid, "controller": true}])
}

fn vgpu_job(mut spec: Value, more: Value) -> StoredJob {
    spec.as_object_mut().unwrap().extend(parse::<serde_json::Map<_, _>>(more));
    let labels = json!({"team": "a", "job-name": "other"});
    let metadata =
        json!({"name": "heat", "namespace": "n", "uid": "vj", "generation": 1, "labels": labels});
    parse(json!({"metadata": metadata, "spec": spec}))
}

fn container_job(more: Value) -> StoredJob {
    vgpu_job(json!({"container": {"image": "own:1", "command": ["/heat"]}}), more)
}

fn program_job() -> StoredJob {
    vgpu_job(json!({"program": {"source": "// $(HOME) \"{{", "steps": []}}), json!({}))
}

fn batch(status: Value) -> JobFacts {
    let metadata = json!({"uid": "job", "ownerReferences": owned_by("vj")});
    JobFacts::from(&parse::<Job>(json!({"metadata": metadata, "status": status})))
}

fn complete() -> JobFacts {
    batch(json!({"succeeded": 1, "conditions": [{"type": "Complete", "status": "True"}]}))
}

fn failed(reason: &str) -> JobFacts {
    let condition = json!({"type": "Failed", "status": "True", "reason": reason, "message": "So."});
    batch(json!({"failed": 1, "conditions": [condition]}))
}

fn pod(status: Value) -> PodFacts {
    let metadata = json!({
        "name": "heat-x", "uid": "pod", "creationTimestamp": at(0), "ownerReferences": owned_by("job"),
    });
    let spec = json!({"nodeName": "node-1", "containers": []});
    PodFacts::from(&parse::<Pod>(json!({"metadata": metadata, "spec": spec, "status": status})))
}

fn in_state(state: Value) -> Value {
    json!({"containerStatuses": [{"name": "job", "state": state}]})
}

fn exit(code: u8, reason: &str, log: &str) -> Value {
    let mut status = in_state(json!({"terminated": {
        "exitCode": code, "reason": reason, "message": log, "startedAt": at(1), "finishedAt": at(73),
    }}));
    status["phase"] = if code == 0 { "Succeeded" } else { "Failed" }.into();
    status
}

fn running() -> PodFacts {
    pod(in_state(json!({"running": {"startedAt": at(1)}})))
}

fn seen<const N: usize>(job: JobFacts, pods: [PodFacts; N]) -> Observed {
    Observed { job: Some(job), pods: pods.into(), is_isolated: true, ..Observed::default() }
}

fn settings() -> Settings {
    Settings {
        image: "vgpu:1".into(),
        image_pull_policy: "Never".into(),
        unit_cpu_millis: 1500,
        unit_memory_bytes: 2 << 30,
        node_loss_seconds: 60,
        progress_period: Duration::from_secs(10),
    }
}

fn with_case<T>(job: &StoredJob, observed: &Observed, second: i64, ask: impl Fn(&Case) -> T) -> T {
    let policy = &Ok(Resolved { name: "balanced".into(), ..Resolved::default() });
    ask(&Case { job, spec: job.spec.as_ref().unwrap(), observed, policy, now: at(second) })
}

/// The next step in a namespace with no quota.
fn step(job: &StoredJob, observed: &Observed, second: i64) -> Step {
    with_case(job, observed, second, |case| case.next(Some(&Admission::Run(case.bounds().1))))
}

fn created(job: &StoredJob) -> (Job, PodSpec) {
    let Step::Create(workers) = step(job, &Observed::default(), 0) else { panic!("no Job") };
    let build = |case: &Case| case.build(&settings(), case.policy.as_ref().unwrap(), workers);
    let batch = with_case(job, &Observed::default(), 0, build).unwrap();
    let pod = batch.spec.clone().unwrap().template.spec.unwrap();
    (batch, pod)
}

/// Plans a status, writes it to the job, and checks that planning again writes nothing.
#[track_caller]
fn settle(job: &mut StoredJob, observed: &Observed, second: i64) -> Update {
    let update = match step(job, observed, second) {
        Step::Report(update) => update,
        other => panic!("no status, but {other:?}"),
    };
    job.status = Some(parse(json!(update.status)));
    job.slim();
    assert!(matches!(step(job, observed, second + 1), Step::Idle | Step::Sleep(_)));
    *update
}

fn says(status: &VGPUJobStatus) -> (Phase, &str, &str, &str) {
    let succeeded = &status.conditions[0];
    (status.phase, &succeeded.status, &succeeded.reason, &succeeded.message)
}
