//! An invalid job is refused at `kubectl apply`, and in the same words by `vgpu run`.

use serde_json::json;
use vgpu_e2e::{Scope, job};

use crate::{FILL, program_job, refused_locally, script_job};

#[test]
fn kubectl_and_vgpu_run_refuse_in_the_same_words() {
    let scope = Scope::shared();
    let bad = |more| program_job("bad", FILL, more);
    let program = |more| bad(json!({"program": more}));
    for (job, words) in [
        (job("bad", json!({})), "set exactly one of container and program"),
        (bad(json!({"container": {"image": "a"}})), "set exactly one of container and program"),
        (bad(json!({"gpus": 0})), "must be from 1 to 1024"),
        (bad(json!({"activeDeadlineSeconds": 1_i64 << 40})), "must be from 1 to 2147483647"),
        (bad(json!({"gpus": "two"})), "must be of type integer"),
        (bad(json!({"backend": "tpu"})), r#"supported values: "any", "cpu", "gpu""#),
        (bad(json!({"gpu": 1})), r#"unknown field "spec.gpu""#),
        (bad(json!({"extraResources": {"memory": "2GB"}})), "such as 512Mi"),
        (bad(json!({"outputs": {}})), "spec.outputs.claimName: Required value"),
        (bad(json!({"outputs": {"claimName": "a", "subPath": "../b"}})), "must be a relative path"),
        (bad(json!({"volumes": [{"mountPath": "/in"}]})), "set exactly one of claimName"),
        (job("bad", json!({"container": {"image": "a", "runAsUser": 0}})), "never run as root"),
        (program_job(&"n".repeat(64), FILL, json!({})), "at most 63 characters"),
        (program(json!({"steps": [{"launch": "fill(a, 7)"}]})), "a launch needs"),
        (program(json!({"outputs": [{"buffer": "b", "file": "b.npy"}]})), "one of the buffers"),
    ] {
        let server = scope.kubectl(&["apply", "-f", "-"]).stdin(&job).refused();
        let local = refused_locally(&job);
        let line = server.lines().find(|line| line.contains(words)).expect(&server);
        // kubectl puts its own words before the API server's.
        let marks = ["is invalid: ", "strict decoding error: ", "* "];
        let fault = marks.iter().find_map(|mark| Some(line.split_once(mark)?.1)).expect(line);
        assert!(local.contains(fault), "kubectl: {server}\nvgpu run: {local}");
    }
}

#[test]
fn a_job_cannot_be_changed_under_its_pod() {
    let scope = Scope::shared();
    let fixed = |script, gpus| script_job("fixed", script, json!({"suspend": true, "gpus": gpus}));
    scope.apply(&fixed("true", 1));
    for (changed, field) in [(fixed("false", 1), "container"), (fixed("true", 2), "gpus")] {
        let error = scope.kubectl(&["apply", "-f", "-"]).stdin(&changed).refused();
        assert!(error.contains(&format!("{field} cannot be changed")), "{error}");
    }
}
