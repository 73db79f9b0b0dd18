//! `program` jobs, beside the same jobs under `vgpu run`.

use serde_json::{Value, json};
use vgpu_e2e::setting::{base_image, source, unit_memory_mib};
use vgpu_e2e::{Cmd, Scope, condition, container, kubectl, merged, pod, vgpu};

use crate::{FILL, program_job, refused_locally};

/// Each output's file name and SHA-256, from a job's status.
fn checksums(status: &Value) -> Vec<(&str, &str)> {
    let outputs = status["result"]["outputs"].as_array().expect("the status lists outputs");
    let pairs = outputs.iter().map(|output| {
        let checksum = output["checksum"].as_str().unwrap();
        (output["file"].as_str().unwrap(), checksum.strip_prefix("sha256:").unwrap())
    });
    pairs.collect()
}

#[test]
fn the_demo_gives_the_checksums_of_a_local_run() {
    let scope = Scope::shared();
    let manifest = source("manifests/examples/heat.yaml");
    scope.kubectl(&["apply", "-f"]).arg(&manifest).ok();
    let local = tempfile::tempdir().unwrap();
    vgpu(&["run", "--output-dir"]).arg(local.path()).arg(&manifest).ok();

    let status = scope.job_ends("heat");
    assert_eq!(condition(&status).0, "True");
    let checksums = checksums(&status);
    assert!(checksums.iter().any(|(file, _)| file.ends_with(".npy")), "{checksums:?}");
    assert_eq!(checksums.len(), local.path().read_dir().unwrap().count());
    for (file, checksum) in checksums {
        let here = Cmd::new("sha256sum", &[]).arg(local.path().join(file)).ok();
        assert_eq!(here.split(' ').next(), Some(checksum), "{file}");
    }

    let table = scope.kubectl(&["get", "vgpujobs"]).ok();
    let rows: Vec<Vec<_>> = table.lines().map(|row| row.split_whitespace().collect()).collect();
    assert_eq!(rows[0].join(" "), "NAME STATUS GPUS NODE PROGRESS RESTARTS DURATION REASON AGE");
    assert_eq!(rows[1][..4], ["heat", "Succeeded", "1", status["node"].as_str().unwrap()]);
    let node = kubectl(&["get", "node", rows[1][3]]).json();
    assert_eq!(node["metadata"]["labels"]["vgpu.spacewink.io/backend"], "cpu");
}

#[test]
fn outputs_outlive_their_job_in_a_claim() {
    let scope = Scope::shared();
    scope.claim("work");
    let outputs = json!([{"buffer": "a", "file": "a.npy"}]);
    let more = json!({"outputs": {"claimName": "work"}, "program": {"outputs": outputs}});
    let status = scope.run_job(&program_job("kept", FILL, more));
    scope.kubectl(&["delete", "vgpujob", "kept", "--cascade=foreground"]).ok();

    let read = "cd /work/kept; sha256sum a.npy; tail -c 4 a.npy | od -An -td4 | tr -d ' '";
    let mounts = json!({"volumeMounts": [{"name": "work", "mountPath": "/work"}]});
    let reader = json!({
        "containers": [merged(container("read", &base_image(), read), mounts)],
        "volumes": [{"name": "work", "persistentVolumeClaim": {"claimName": "work"}}],
    });
    let log = scope.run_pod(&pod("reader", reader));
    assert_eq!(log, format!("{}  a.npy\n7\n", checksums(&status)[0].1));
}

/// Runs a job that no retry could mend, and returns its status.
fn fails_at_once(job: &Value, reason: &str) -> Value {
    let scope = Scope::shared();
    let name = job["metadata"]["name"].as_str().unwrap();
    let status = scope.run_job(job);
    let (succeeded, said, _) = condition(&status);
    assert_eq!((succeeded, said), ("False", reason));
    assert_eq!(scope.pods_of(name).len(), 1);
    assert_eq!(scope.events_until(name, reason).pop().unwrap(), format!("Warning {reason}"));
    status
}

#[test]
fn a_compile_error_has_its_file_and_line_in_the_status_and_the_terminal() {
    let source = "__global__ void fill(int *a, int v) {\n  int i = threadIdx.x;\n  a[i] = oops;\n}";
    let job = program_job("typo", source, json!({}));
    let status = fails_at_once(&job, "CompileError");
    let error = &status["result"]["error"];
    assert_eq!((&error["file"], &error["line"]), (&json!("typo.cu"), &json!(3)));
    for text in [condition(&status).2, &refused_locally(&job)] {
        assert!(text.contains("typo.cu:3") && text.contains("oops"), "{text}");
    }
}

#[test]
fn unsupported_ptx_names_the_instruction_and_line() {
    let source = r#"__global__ void fill(int *a, int v) {
        asm volatile("tcgen05.fence::before_thread_sync;");
    }"#;
    let job = program_job("future", source, json!({}));
    let status = fails_at_once(&job, "CompileError");
    for text in [condition(&status).2, &refused_locally(&job)] {
        let numbered = |mark| text.split(mark).skip(1).any(|s| s.starts_with(char::is_numeric));
        assert!(text.contains("tcgen05") && (numbered("line ") || numbered(".cu:")), "{text}");
    }
}

#[test]
fn a_buffer_beyond_the_grant_is_an_error_and_not_a_kill() {
    let twice_the_unit = unit_memory_mib() << 19;
    let more = json!({"program": {"buffers": {"a": {"shape": [twice_the_unit]}}}});
    fails_at_once(&program_job("large", FILL, more), "OutOfMemory");
}

#[test]
fn a_failed_check_fails_the_job() {
    let more = json!({"program": {"checks": [{"expect": "a == 8"}]}});
    let status = fails_at_once(&program_job("wrong", FILL, more), "CheckFailed");
    assert!(condition(&status).2.contains("a == 8"), "{status}");
}
