//! A job that cannot start says why.

use serde_json::json;
use vgpu_e2e::{Scope, condition};

use crate::script_job;

#[test]
fn what_is_missing_is_named() {
    let scope = Scope::shared();
    let volumes = json!([{"mountPath": "/in", "configMapName": "absent"}]);
    let image = json!({"image": "localhost/absent:1", "imagePullPolicy": "Never"});
    for (more, reason, part) in [
        (json!({"gpus": 1000}), "NeverFits", "needs 1000 units"),
        (json!({"outputs": {"claimName": "absent"}}), "Unschedulable", r#""absent" not found"#),
        (json!({"volumes": volumes}), "FailedMount", r#""absent" not found"#),
        (json!({"container": image}), "ErrImageNeverPull", "localhost/absent:1"),
        (json!({"priorityClassName": "absent"}), "PodRefused", "no PriorityClass with name absent"),
        (json!({"nodeSelector": {"not a label": "x"}}), "InvalidSpec", "not a label"),
    ] {
        // One name for all: a job must not take its forerunner's pods or warnings for its own.
        scope.apply(&script_job("stuck", "true", more));
        // A busy kubelet first says only that its cache is not ready.
        scope.job_until("stuck", reason, |status| {
            let said = status["conditions"].is_array().then(|| condition(status));
            said.is_some_and(|said| said.1 == reason && said.2.contains(part))
        });
        scope.kubectl(&["delete", "vgpujob", "stuck"]).ok();
    }
}

#[test]
fn a_job_of_the_same_name_is_left_alone() {
    let scope = Scope::shared();
    let theirs = scope.kubectl(&["create", "job", "taken", "--image=localhost/absent:1"]).json();
    scope.apply(&script_job("taken", "true", json!({})));
    scope.job_reaches("taken", "NameTaken");
    let still = scope.kubectl(&["get", "job", "taken"]).json();
    assert_eq!(
        (&still["spec"], &still["metadata"]["uid"]),
        (&theirs["spec"], &theirs["metadata"]["uid"])
    );
    scope.kubectl(&["delete", "job", "taken"]).ok();
    assert_eq!(condition(&scope.job_ends("taken")).0, "True");
}
