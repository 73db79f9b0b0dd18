//! Jobs that wait for quota, and shards that follow it.

use std::collections::BTreeMap;
use std::thread;

use serde_json::{Value, json};
use vgpu_e2e::setting::is_long;
use vgpu_e2e::{Scope, condition, eventually, kubectl, merged};

use crate::checkpoints::new_folder;
use crate::script_job;

const QUOTA: u32 = 2;

/// Runs `count` jobs through a small quota, and replays what happened to their pods.
fn drain_a_queue(scope: &Scope, count: u32, urgent: &str) {
    // Every third job is urgent, and every fourth needs the whole quota.
    let (is_urgent, units) = (|n: u32| n % 3 == 2, |n: u32| if n % 4 == 1 { QUOTA } else { 1 });
    let jobs = (0..count).map(|n| {
        let more = json!({"gpus": units(n), "priorityClassName": is_urgent(n).then_some(urgent)});
        script_job(&format!("job-{n:02}"), "true", more)
    });
    scope.quota(0);
    let version =
        scope.kubectl(&["get", "quota", "units", "-o=jsonpath={.metadata.resourceVersion}"]).ok();
    let path =
        format!("/api/v1/namespaces/{}/pods?watch=1&resourceVersion={version}", scope.namespace());
    let watch = kubectl(&["get", "--raw", &path]).record();
    scope.apply(&json!({"apiVersion": "v1", "kind": "List", "items": jobs.collect::<Vec<_>>()}));
    let status = scope.job_reaches(&format!("job-{:02}", count - 1), "NeverFits");
    assert!(
        condition(&status).2.ends_with("vgpu.spacewink.io/gpu, and quota units allows 0."),
        "{status}"
    );
    scope.quota(QUOTA);

    let mut order: Vec<_> = (0..count).collect();
    order.sort_by_key(|&n| !is_urgent(n));
    for n in &order {
        let status = scope.job_ends(&format!("job-{n:02}"));
        assert_eq!(condition(&status).0, "True", "{status}");
    }
    let has_ended = |event: &Value| event["object"]["status"]["phase"] == "Succeeded";
    let number = |event: &Value| {
        event["object"]["metadata"]["name"].as_str().unwrap()[4..6].parse().unwrap()
    };
    let events = eventually("every pod's end", || {
        let events = watch.so_far();
        order
            .iter()
            .all(|&n| events.iter().any(|e| has_ended(e) && n == number(e)))
            .then_some(events)
    });
    let (mut ended, mut peak) = (BTreeMap::<u32, bool>::new(), 0);
    for event in &events {
        let n = number(event);
        if ended.insert(n, has_ended(event)).is_none() {
            // Pods of jobs that are admitted together may come in any order, but there must be
            // room for every job that is ahead and has not had its turn.
            let ahead = order.iter().take_while(|&&other| other != n);
            let owed = ahead.filter(|other| !ended.contains_key(other));
            let live = ended.iter().filter(|(_, ended)| !**ended).map(|(n, _)| n);
            peak = peak.max(live.chain(owed).map(|&n| units(n)).sum());
            assert!(peak <= QUOTA, "job {n} started out of turn or over the quota: {ended:?}");
        }
    }
    let refused = scope.list(&["get", "events", "--field-selector=reason=FailedCreate"]).len();
    println!("{count} jobs in order, at most {peak} of {QUOTA} units, {refused} pods refused");
}

#[test]
fn jobs_of_two_namespaces_finish_in_order_within_their_quotas() {
    let first = Scope::shared();
    let (second, urgent) = (first.sibling(), first.namespace());
    // It must not preempt other tests' pods.
    kubectl(&["create", "priorityclass", urgent, "--value=1", "--preemption-policy=Never"]).ok();
    thread::scope(|threads| {
        for scope in [&first, &second] {
            threads.spawn(|| drain_a_queue(scope, if is_long() { 25 } else { 3 }, urgent));
        }
    });
    kubectl(&["delete", "priorityclass", urgent]).ok();
}

#[test]
fn workers_follow_free_quota_and_make_way_for_a_waiting_job() {
    let scope = Scope::shared();
    scope.claim("work");
    scope.quota(1);
    let script =
        "cd /checkpoints; until [ -e go ]; do sleep 0.2; done; echo $VGPU_SHARD/$VGPU_SHARDS";
    let checkpoint = json!({"claimName": "work", "subPath": new_folder()});
    let more = json!({"shards": 3, "workers": {"max": 2}, "checkpoint": checkpoint, "retries": 0});
    scope.apply(&script_job("wide", script, more));
    let has = |workers: u32| {
        scope.job_until("wide", "its workers to change", |status| status["workers"] == workers)
    };
    has(1);
    scope.quota(9);
    has(2);
    scope.quota(2);
    eventually("both pods", || (scope.pods_of("wide").len() == 2).then_some(()));

    // Only a worker's quota can let this one run, and only this one lets the workers end.
    scope.apply(&script_job("narrow", "touch /checkpoints/go", json!({"checkpoint": checkpoint})));
    let status = scope.job_ends("wide");
    let summary =
        json!([status["phase"], status["shardsDone"], status["failures"], crate::causes(&status)]);
    assert_eq!(summary, json!(["Succeeded", 3, 0, ["ScaledDown"]]));
    let log = scope.kubectl(&["logs", "--selector=vgpu.spacewink.io/job=wide"]).ok();
    let mut lines: Vec<_> = log.lines().collect();
    lines.sort_unstable();
    assert_eq!(lines, ["0/3", "1/3", "2/3"]);
}

/// Kueue is not installed. The test writes to the Job what Kueue would.
#[test]
fn a_job_with_kueues_label_waits_for_kueue_and_keeps_what_it_writes() {
    let scope = Scope::shared();
    let labels = json!({"kueue.x-k8s.io/queue-name": "team"});
    let job = script_job("theirs", "true", json!({}));
    scope.apply(&merged(job, json!({"metadata": {"labels": labels}})));
    assert!(condition(&scope.job_reaches("theirs", "Queued")).2.ends_with("to queue team."));
    scope.patch("vgpujob/theirs", json!({"suspend": true}));
    scope.job_reaches("theirs", "Suspended");
    scope.patch("vgpujob/theirs", json!({"suspend": false}));
    scope.job_reaches("theirs", "Queued");

    let flavour = json!({"kubernetes.io/os": "linux"});
    scope.patch(
        "job/theirs",
        json!({"suspend": false, "template": {"spec": {"nodeSelector": flavour}}}),
    );
    assert_eq!(condition(&scope.job_ends("theirs")).0, "True");
    assert_eq!(scope.pods_of("theirs")[0]["spec"]["nodeSelector"], flavour);
}
