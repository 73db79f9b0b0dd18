//! Objects go in as the API server sends them, so these tests cover `facts` too.

use k8s_openapi::api::core::v1::{Pod, PodSpec};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use vgpu_crds::{EXIT_PERMANENT, VGPUJobStatus};

use super::*;
use crate::facts::{Cause, JobFacts, PodFacts, SUSPEND_ANNOTATION, Warning};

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
    let metadata = json!({"name": "heat", "uid": "vj", "generation": 1, "labels": labels});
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
    in_state(json!({"terminated": {
        "exitCode": code, "reason": reason, "message": log, "startedAt": at(1), "finishedAt": at(73),
    }}))
}

fn running() -> PodFacts {
    pod(in_state(json!({"running": {"startedAt": at(1)}})))
}

fn seen<const N: usize>(job: JobFacts, pods: [PodFacts; N]) -> Observed {
    Observed { job: Some(job), pods: pods.into(), warnings: Vec::new() }
}

fn step(job: &StoredJob, observed: &Observed, second: i64) -> Step {
    let settings = Settings {
        image: "vgpu:1".into(),
        image_pull_policy: "Never".into(),
        unit_cpu_millis: 1500,
        unit_memory_bytes: 2 << 30,
    };
    next(job, observed, &settings, at(second))
}

fn created(job: &StoredJob) -> (Job, PodSpec) {
    let Step::Create(batch) = step(job, &Observed::default(), 0) else { panic!("no Job") };
    let pod = batch.spec.clone().unwrap().template.spec.unwrap();
    (*batch, pod)
}

/// Plans a status, writes it to the job, and checks that planning again writes nothing.
fn settle(job: &mut StoredJob, observed: &Observed, second: i64) -> Update {
    let Step::Report(update) = step(job, observed, second) else { panic!("no status") };
    job.status = Some(update.status.clone());
    assert!(matches!(step(job, observed, second + 1), Step::Idle | Step::Sleep(_)));
    *update
}

fn says(status: &VGPUJobStatus) -> (Phase, &str, &str, &str) {
    let succeeded = &status.conditions[0];
    (status.phase, &succeeded.status, &succeeded.reason, &succeeded.message)
}

#[test]
fn a_pod_holds_its_units_and_the_extra() {
    let more = json!({"gpus": 3, "backend": "cpu", "extraResources": {"cpu": 1, "memory": "1Gi"}});
    let (batch, pod) = created(&container_job(more));
    let amounts = json!({"cpu": "5500m", "memory": "7424Mi", "vgpu.spacewink.io/gpu": "3"});
    assert_eq!(json!(pod.containers[0].resources), json!({"limits": amounts, "requests": amounts}));
    assert_eq!(json!(pod.node_selector), json!({"vgpu.spacewink.io/backend": "cpu"}));
    assert_eq!(pod.containers[0].image.as_deref(), Some("own:1"));
    assert_eq!(pod.automount_service_account_token, Some(false));
    assert_eq!(json!(batch.labels()), json!({"team": "a", "vgpu.spacewink.io/job": "heat"}));
    assert_eq!(JobFacts::from(&batch).owner.as_deref(), Some("vj"));
}

#[test]
fn a_pod_on_a_card_reserves_one_unit_of_the_host() {
    let (_, pod) = created(&container_job(json!({"gpus": 3, "backend": "gpu"})));
    let resources = json!(pod.containers[0].resources);
    let one = json!({"cpu": "1500m", "memory": "2304Mi", "vgpu.spacewink.io/gpu": "3"});
    assert_eq!((&resources["requests"], &resources["limits"]["cpu"]), (&one, &json!("4500m")));
}

#[test]
fn a_program_reaches_its_pod_unchanged() {
    let job = program_job();
    let (batch, pod) = created(&job);
    let annotations = batch.spec.unwrap().template.metadata.unwrap().annotations.unwrap();
    let sent: vgpu_crds::VGPUJob =
        serde_json::from_str(&annotations["vgpu.spacewink.io/manifest"]).unwrap();
    assert_eq!(sent.spec.program, job.spec.unwrap().program);
    assert_eq!(pod.containers[0].image.as_deref(), Some("vgpu:1"));
}

#[test]
fn only_a_program_fails_at_once_on_an_exit_code() {
    let actions = |job| {
        let rules = created(&job).0.spec.unwrap().pod_failure_policy.unwrap().rules;
        rules.into_iter().map(|rule| rule.action).collect::<Vec<_>>()
    };
    assert_eq!(actions(program_job()), ["Ignore", "FailJob"]);
    assert_eq!(actions(container_job(json!({}))), ["Ignore"]);
}

#[test]
fn a_claim_is_one_volume_however_often_it_is_mounted() {
    let (_, pod) = created(&container_job(json!({
        "outputs": {"claimName": "work"},
        "volumes": [
            {"mountPath": "/in", "claimName": "work", "readOnly": true},
            {"mountPath": "/data", "claimName": "data", "readOnly": true},
        ],
    })));
    let claims = pod.volumes.unwrap().into_iter().map(|v| v.persistent_volume_claim.unwrap());
    let claims: Vec<_> = claims.map(|claim| (claim.claim_name, claim.read_only)).collect();
    assert_eq!(claims, [("work".into(), Some(false)), ("data".into(), Some(true))]);
    let mounts = pod.containers[0].volume_mounts.as_ref().unwrap();
    assert_eq!(mounts[0].sub_path.as_deref(), Some("heat"));
    assert_eq!((&mounts[1].name, mounts[1].read_only), (&mounts[0].name, Some(true)));
}

#[test]
fn both_forms_of_job_get_their_checkpoints_and_spill() {
    let key = json!({"name": "keys", "key": "heat"});
    let checkpoint = json!({
        "claimName": "work", "every": "30s", "keep": 3, "secretKeyRef": key, "gracePeriodSeconds": 90,
    });
    let more = json!({"checkpoint": checkpoint, "outputs": {"claimName": "work"}, "spill": "1Gi"});
    let own = json!({"image": "own:1", "env": [{"name": "VGPU_CHECKPOINT_DIR", "value": "/tmp"}]});
    for form in [json!({"container": own}), json!({"program": {"source": "", "steps": []}})] {
        let pod = json!(created(&vgpu_job(form, more.clone())).1);
        let (container, volumes) = (&pod["containers"][0], &pod["volumes"]);
        let env = container["env"].as_array().unwrap().iter().filter(|var| var["name"] != "HOME");
        let env = env.map(|var| format!("{}={}", var["name"], var["value"]).replace('"', ""));
        let expected = [
            "VGPU_CHECKPOINT_DIR=/checkpoints",
            "VGPU_CHECKPOINT_EVERY=30s",
            "VGPU_CHECKPOINT_KEEP=3",
            "VGPU_CHECKPOINT_KEY_FILE=/etc/vgpu-key/key",
            "VGPU_SPILL=1073741824",
            "VGPU_SPILL_DIR=/var/lib/vgpu/spill",
        ];
        assert_eq!(env.collect::<Vec<_>>(), expected);
        let mount = &container["volumeMounts"][1];
        assert_eq!([&mount["name"], &mount["subPath"]], ["volume-0", "heat/checkpoints"]);
        assert_eq!(
            volumes[1]["secret"]["items"],
            json!([{"key": "heat", "path": "key", "mode": 288}])
        );
        assert_eq!(volumes[2]["emptyDir"]["sizeLimit"], "1088Mi");
        assert_eq!(container["resources"]["requests"]["ephemeral-storage"], "1088Mi");
        assert_eq!(pod["terminationGracePeriodSeconds"], 90);
    }
}

#[test]
fn a_program_runs_to_its_result_with_one_event_a_transition() {
    let job = &mut program_job();
    let first = settle(job, &seen(batch(json!({})), []), 0);
    assert_eq!(first.notice.unwrap().cause.reason, "Starting");
    let placed = settle(job, &seen(batch(json!({})), [pod(json!({}))]), 0);
    assert_eq!((placed.status.node.as_deref(), placed.notice), (Some("node-1"), None));
    let run = settle(job, &seen(batch(json!({})), [running()]), 2);
    assert_eq!(says(&run.status), (Phase::Running, "Unknown", "Running", "Pod heat-x on node-1."));
    let since: Vec<_> = run.status.conditions.iter().map(|c| c.last_transition_time.0).collect();
    assert_eq!(since, [at(0), at(2)]);

    let report = json!({"outputs": [{"name": "u", "file": "u.npy", "checksum": "sha256:ab"}]});
    let done = pod(exit(0, "Completed", &report.to_string()));
    assert_eq!(step(job, &seen(batch(json!({})), [done.clone()]), 74), Step::Idle);
    let end = settle(job, &seen(complete(), [done]), 75);
    assert!(matches!(says(&end.status), (Phase::Succeeded, "True", "Completed", _)));
    assert_eq!(json!(end.status.result), report);
    assert_eq!(end.status.duration.as_deref(), Some("1m 12s"));
    assert!(!end.notice.unwrap().is_warning);
    assert_eq!(step(job, &Observed::default(), 80), Step::Idle, "finished work never runs again");
}

#[test]
fn a_compile_error_is_in_the_status_whole_and_in_the_event_cut_short() {
    let message = format!("heat.cu:7: {}", "é".repeat(1000));
    let error = json!({"reason": "CompileError", "message": message, "file": "heat.cu", "line": 7});
    let broken = pod(exit(EXIT_PERMANENT, "Error", &json!({"error": error}).to_string()));
    let job = &mut program_job();
    let early = settle(job, &seen(batch(json!({})), [broken.clone()]), 74);
    assert_eq!(early.status.phase, Phase::Running, "no retry is promised");
    let end = settle(job, &seen(failed("PodFailurePolicy"), [broken]), 75);
    assert!(matches!(says(&end.status), (Phase::Failed, "False", "CompileError", _)));
    assert_eq!(json!(end.status.result.unwrap().error), error);
    let notice = end.notice.unwrap();
    assert!(notice.is_warning && notice.cause.message.starts_with("heat.cu:7: é"));
    assert!(notice.cause.message.len() <= 1024);
}

#[test]
fn a_failure_names_its_cause() {
    let limit = "BackoffLimitExceeded";
    let refused = json!({"phase": "Failed", "reason": "OutOfcpu", "message": "Node is full"});
    let long_log = format!("{}the end", "é".repeat(1000));
    for (verdict, status, reason, part) in [
        (limit, exit(3, "Error", "no input\n"), "ContainerFailed", "code 3: no input"),
        (limit, exit(3, "Error", &long_log), "ContainerFailed", "éthe end"),
        (limit, exit(3, "Error", r#"{"error":{"message":"m"}}"#), "ContainerFailed", "code 3"),
        (limit, exit(137, "OOMKilled", ""), "OOMKilled", "extraResources.memory"),
        (limit, exit(128, "StartError", "no /heat"), "StartError", "no /heat"),
        (limit, refused, "OutOfcpu", "Node is full"),
        ("DeadlineExceeded", exit(143, "Error", ""), "DeadlineExceeded", "So."),
    ] {
        let end = settle(&mut container_job(json!({})), &seen(failed(verdict), [pod(status)]), 75);
        let (phase, _, said, message) = says(&end.status);
        assert_eq!((phase, said), (Phase::Failed, reason));
        assert!(message.contains(part), "{message}");
    }
}

#[test]
fn a_job_that_is_being_ended_promises_no_retry() {
    let job = &mut container_job(json!({}));
    let ending = batch(json!({"conditions": [{"type": "FailureTarget", "status": "True"}]}));
    assert_eq!(step(job, &seen(ending, [pod(exit(143, "Error", ""))]), 0), Step::Idle);
    let end = settle(job, &seen(failed("BackoffLimitExceeded"), []), 1);
    assert!(matches!(says(&end.status), (Phase::Failed, _, "PodDeleted", _)));
}

#[test]
fn a_waiting_job_says_for_what() {
    let unplaced = json!({"type": "PodScheduled", "status": "False", "reason": "Unschedulable"});
    let waiting = |reason| pod(in_state(json!({"waiting": {"reason": reason}})));
    let mut evicted = exit(137, "Error", "");
    evicted["conditions"] = json!([{"type": "DisruptionTarget", "status": "True", "reason": "E"}]);
    let crashed = || pod(exit(1, "Error", ""));
    let warning = |about: &str, second, reason: &str| {
        vec![Warning { about: about.into(), at: Some(at(second)), cause: Cause::new(reason, "m") }]
    };
    for (pods, warnings, reason) in [
        (vec![pod(json!({"conditions": [unplaced]}))], vec![], "Unschedulable"),
        (vec![waiting("ImagePullBackOff")], vec![], "ImagePullBackOff"),
        (vec![waiting("ContainerCreating")], warning("pod", 1, "FailedMount"), "FailedMount"),
        (vec![waiting("ContainerCreating")], warning("job", -1, "FailedCreate"), "Starting"),
        (vec![], warning("job", 1, "FailedCreate"), "PodRefused"),
        (vec![], warning("an earlier job", 1, "FailedCreate"), "Starting"),
        (vec![PodFacts { owner: Some("an earlier job".into()), ..running() }], vec![], "Starting"),
        (vec![crashed()], vec![], "Retrying"),
        (vec![PodFacts { deleted: true, ..crashed() }], vec![], "Starting"),
        (vec![crashed()], warning("job", 80, "FailedCreate"), "PodRefused"),
        (vec![crashed(), pod(evicted)], vec![], "Retrying"),
        (vec![pod(json!({})), crashed()], vec![], "Starting"),
    ] {
        let observed = Observed { job: Some(batch(json!({}))), pods, warnings };
        let update = settle(&mut container_job(json!({"retries": 1})), &observed, 90);
        let (phase, succeeded, said, _) = says(&update.status);
        assert_eq!((phase, succeeded, said), (Phase::Pending, "Unknown", reason));
    }
}

#[test]
fn a_job_that_ended_before_its_pod_was_seen_to_needs_fresh_pods() {
    assert!(seen(complete(), []).pods_lag());
    assert!(seen(complete(), [running()]).pods_lag());
    assert!(!seen(complete(), [pod(exit(0, "Completed", ""))]).pods_lag());
    assert!(!seen(batch(json!({})), [running()]).pods_lag());
}

#[test]
fn suspend_is_passed_on_and_never_enforced() {
    let job = &mut container_job(json!({"suspend": true}));
    assert_eq!(created(job).0.annotations()[SUSPEND_ANNOTATION], "true");
    assert_eq!(step(job, &seen(batch(json!({})), [running()]), 0), Step::Suspend(true));
    let suspended = JobFacts::from(&created(job).0);
    assert_eq!(settle(job, &seen(suspended.clone(), []), 0).status.phase, Phase::Suspended);

    let job = &mut container_job(json!({}));
    assert_eq!(step(job, &seen(suspended.clone(), []), 0), Step::Suspend(false));
    let held_by_a_queue = JobFacts { asked_to_suspend: false, ..suspended };
    assert_eq!(settle(job, &seen(held_by_a_queue, []), 0).status.phase, Phase::Suspended);
}

#[test]
fn a_finished_job_is_deleted_after_its_ttl() {
    let job = &mut container_job(json!({"ttlSecondsAfterFinished": 60}));
    assert_eq!(created(job).0.spec.unwrap().ttl_seconds_after_finished, None);
    settle(job, &seen(complete(), [pod(exit(0, "Completed", ""))]), 100);
    assert_eq!(step(job, &Observed::default(), 110), Step::Sleep(Duration::from_secs(50)));
    assert_eq!(step(job, &Observed::default(), 160), Step::Delete);
}

#[test]
fn an_unreadable_spec_fails_its_own_job_only() {
    let end = settle(&mut container_job(json!({"gpus": "many"})), &Observed::default(), 0);
    let (phase, _, reason, message) = says(&end.status);
    assert_eq!((phase, reason), (Phase::Failed, "InvalidSpec"));
    assert!(message.contains("\"many\""), "{message}");
}

#[test]
fn a_refusal_is_reported_once() {
    let job = &mut container_job(json!({}));
    job.status = refused(job, Refusal::NameTaken, at(0)).map(|update| update.status);
    assert!(matches!(says(job.status.as_ref().unwrap()), (Phase::Pending, _, "NameTaken", _)));
    assert_eq!(refused(job, Refusal::NameTaken, at(5)), None);
    let invalid = refused(job, Refusal::Invalid("bad label".into()), at(9)).unwrap();
    assert_eq!(says(&invalid.status), (Phase::Failed, "False", "InvalidSpec", "bad label"));
}
