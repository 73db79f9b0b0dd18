//! Jobs that go on from their checkpoints in a new pod.

use serde_json::json;
use vgpu_e2e::setting::image;
use vgpu_e2e::{Scope, condition, eventually, job, vgpu};

use crate::script_job;

#[test]
fn a_program_whose_pod_is_deleted_resumes_to_the_same_checksum() {
    let scope = Scope::shared();
    scope.claim("work");
    let key = "--from-literal=word=more than sixteen bytes";
    scope.kubectl(&["create", "secret", "generic", "keys", key]).ok();
    // Each step sleeps, so that the pod is still at work when it is deleted, at no cost in CPU.
    let source = "__global__ void mix(unsigned *a, int step, int naps) {
        for (int i = 0; i < naps && threadIdx.x == 0; i++) __nanosleep(1000000);
        a[threadIdx.x] = a[threadIdx.x] * 69069 + step + threadIdx.x;
    }";
    let launch = json!({"launch": "mix(a, i, naps)", "grid": [1], "block": [32]});
    let program = json!({
        "params": {"naps": 20},
        "source": source,
        "buffers": {"a": {"dtype": "u32", "shape": [32]}},
        "steps": [{"repeat": 600, "index": "i", "steps": [launch]}],
        "outputs": [{"buffer": "a", "file": "a.npy"}],
    });
    let key = json!({"name": "keys", "key": "word"});
    let checkpoint = json!({"claimName": "work", "every": "200ms", "secretKeyRef": key});
    let job = job("resumes", json!({"program": program, "checkpoint": checkpoint}));
    scope.apply(&job);

    let first = scope.job_reaches("resumes", "Running")["pod"].take();
    let pod = first.as_str().unwrap();
    eventually("a checkpoint", || {
        let list = ["exec", pod, "--", "vgpu", "checkpoint", "list", "/checkpoints"];
        scope.kubectl(&list).outcome().stdout.contains("\n1-").then_some(())
    });
    scope.kubectl(&["delete", "pod", pod]).ok();

    let local = tempfile::tempdir().unwrap();
    let file = local.path().join("job.yaml");
    std::fs::write(&file, vgpu_e2e::job("unbroken", json!({"program": program})).to_string())
        .unwrap();
    let unbroken = vgpu(&["run", "--set=naps=0", "--output-dir"]).arg(local.path()).arg(file).ok();
    let status = scope.job_ends("resumes");
    assert!(condition(&status).0 == "True" && status["pod"] != first, "{status}");
    assert!(status["result"]["resumedFrom"].as_str().unwrap().starts_with("1-"));
    assert!(unbroken.contains(status["result"]["outputs"][0]["checksum"].as_str().unwrap()));
}

#[test]
fn a_container_resumes_through_the_node_s_library() {
    let scope = Scope::shared();
    scope.claim("work");
    scope.sources();
    let more = json!({
        "checkpoint": {"claimName": "work"},
        "container": {"image": image()},
        "volumes": [{"mountPath": "/src", "configMapName": "sources"}],
    });
    // The program stops itself at step 100, which fails the first pod.
    let script = "cd /outputs; vgpu cc /src/resume.cu -lvgpu -o resume
        ldd resume | grep -q ' /usr/lib[0-9]*/libvgpu.so.1'
        ./resume 300 100; VGPU_CHECKPOINT_DIR= ./resume 300";
    let status = scope.run_job(&script_job("own-resumes", script, more));
    assert_eq!((condition(&status).0, &status["failures"]), ("True", &json!(1)));
    let log = scope.kubectl(&["logs", status["pod"].as_str().unwrap()]).ok();
    let (resumed, unbroken) = log.trim().split_once('\n').unwrap();
    assert_eq!(resumed, unbroken.replace("step 0", "step 100"));
}
