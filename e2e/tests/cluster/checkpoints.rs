//! Jobs that go on from their checkpoints in a new pod.

use serde_json::json;
use vgpu_e2e::setting::unit_memory_mib;
use vgpu_e2e::{Scope, condition, job, vgpu};

use crate::script_job;

/// The bundled cluster's claims are all one directory, which earlier runs have used.
pub fn new_folder() -> String {
    format!("checkpoints-{}", std::time::UNIX_EPOCH.elapsed().unwrap().as_nanos())
}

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
    let checkpoint = json!({"claimName": "work", "subPath": new_folder(), "every": "200ms", "secretKeyRef": key, "deleteOnSuccess": true});
    let job = job("resumes", json!({"program": program, "checkpoint": checkpoint}));
    scope.apply(&job);

    let first = scope.job_reaches("resumes", "Running")["pod"].take();
    let pod = first.as_str().unwrap();
    scope.job_until("resumes", "a checkpoint and some progress", |status| {
        status["lastCheckpoint"]["name"].is_string() && status["progress"].is_string()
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
    assert!(status["lastCheckpoint"]["name"].as_str().unwrap().starts_with("2-"), "{status}");
    assert_eq!(json!([status["progress"], status["failures"]]), json!(["100%", 0]));

    let kept = json!({"claimName": "work", "subPath": checkpoint["subPath"]});
    let look = script_job(
        "look",
        r#"test -z "$(ls /checkpoints)""#,
        json!({"checkpoint": kept, "retries": 0}),
    );
    assert_eq!(condition(&scope.run_job(&look)).0, "True");
}

mod cards {
    use vgpu_e2e::setting::image;
    use vgpu_e2e::{Node, merged};

    use super::*;

    #[test]
    fn a_container_goes_from_a_cpu_to_a_card_and_back() {
        let scope = Scope::shared();
        scope.claim("work");
        scope.sources();
        let checkpoint = json!({"claimName": "work", "subPath": new_folder()});
        let run = |name: &str, script: &str, more| {
            let script = format!("cd /checkpoints; {script}");
            let more = merged(json!({"checkpoint": checkpoint, "retries": 0}), more);
            let status = scope.run_job(&script_job(name, &script, more));
            assert_eq!(condition(&status).0, "True", "{status}");
            let log = scope.kubectl(&["logs", status["pod"].as_str().unwrap()]).ok();
            log.lines().filter(|line| !line.starts_with("vgpu: ")).collect::<Vec<_>>().join("\n")
        };
        // The program signals itself at the step that its second argument gives. Only the first
        // job's image has libvgpu.so.1, so the others get it from their nodes.
        let build = "vgpu cc /src/resume.cu -lvgpu -o resume; VGPU_CHECKPOINT_DIR= ./resume 300
            ./resume 300 100 2>/dev/null || test $? = 143";
        let volumes = json!([{"mountPath": "/src", "configMapName": "sources"}]);
        let first = json!({"backend": "cpu", "container": {"image": image()}, "volumes": volumes});
        let unbroken = run("first", build, first);

        let card = json!({"backend": "gpu", "gpus": 3, "tolerations": Node::tolerations()});
        let log = run("second", "./resume 0; ./resume 300 200 || test $? = 143", card);
        assert!(log.contains("from step 100: "), "{log}");
        let resumed = run("third", "./resume 300", json!({"backend": "cpu", "gpus": 2}));
        assert_eq!(resumed, unbroken.replace("step 0", "step 200"));
    }
}
