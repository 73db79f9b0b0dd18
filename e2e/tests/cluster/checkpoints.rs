//! Jobs that go on from their checkpoints in a new pod.

use serde_json::json;
use vgpu_e2e::setting::{image, unit_memory_mib};
use vgpu_e2e::{Scope, condition, eventually, job, vgpu};

use crate::script_job;

#[test]
fn a_program_whose_pod_is_deleted_resumes_to_the_same_checksum() {
    let scope = Scope::shared();
    scope.claim("work");
    let key = "--from-literal=word=more than sixteen bytes";
    scope.kubectl(&["create", "secret", "generic", "keys", key]).ok();
    // A checkpoint leaves out a variable that starts as an address. So only the pod that runs step
    // 0 is slow, and it cannot finish before it is deleted.
    let source = r#"__device__ int anchor, *quick = &anchor;
    __device__ long long now() {
        long long nanos;
        asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanos));
        return nanos;
    }
    __global__ void seed(unsigned *noise) {
        unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
        noise[i] = i * 2654435761u;
    }
    __global__ void mix(unsigned *a, const unsigned *noise, int step, int nanos) {
        if (step == 0) quick = nullptr;
        for (long long start = now(); !quick && now() - start < nanos;) {}
        *a = *a * 69069 + noise[step * 1000];
    }"#;
    // Three quarters of the unit, which leaves no room for a whole copy.
    let count = (unit_memory_mib() << 18) / 4 * 3;
    let mix = json!({"launch": "mix(a, noise, i, nanos)", "grid": [1], "block": [1]});
    let program = json!({
        "params": {"nanos": 50_000_000},
        "source": source,
        "buffers": {"a": {"dtype": "u32", "shape": [1]}, "noise": {"dtype": "u32", "shape": [count]}},
        "steps": [
            {"launch": "seed(noise)", "threads": [count]},
            {"repeat": count / 1000, "index": "i", "steps": [mix]},
        ],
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
    let unbroken = vgpu(&["run", "--set=nanos=0", "--output-dir"]).arg(local.path()).arg(file).ok();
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
