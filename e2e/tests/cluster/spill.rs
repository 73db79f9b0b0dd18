//! A plain pod with more device memory than its memory limit.

use serde_json::json;
use vgpu_e2e::setting::image;
use vgpu_e2e::{Scope, container, merged, pod};

use crate::policies::overcommit;

const LIMIT_MIB: u64 = 192;

#[test]
fn a_pod_streams_four_times_its_memory_limit() {
    let scope = Scope::shared();
    overcommit(&scope);
    scope.sources();
    let mounts = json!({"volumeMounts": [
        {"name": "sources", "mountPath": "/src"},
        {"name": "work", "mountPath": "/work"},
    ]});
    let build = "HOME=/work TMPDIR=/work vgpu cc /src/stream.cu -o /work/stream";
    let run = container("run", &image(), &format!("exec /work/stream {} 2 1", 4 * LIMIT_MIB));
    let settings = json!({
        "env": [{"name": "VGPU_SPILL", "value": "1Gi"}, {"name": "VGPU_SPILL_DIR", "value": "/work"}],
        "resources": {"limits": {"vgpu.spacewink.io/gpu": 1, "memory": format!("{LIMIT_MIB}Mi")}},
    });
    // An OOM kill would fail the pod.
    let log = scope.run_pod(&pod(
        "stream",
        json!({
            "initContainers": [merged(container("build", &image(), build), mounts.clone())],
            "containers": [merged(merged(run, mounts), settings)],
            "volumes": [
                {"name": "sources", "configMap": {"name": "sources"}},
                {"name": "work", "emptyDir": {}},
            ],
        }),
    ));
    assert_eq!(log, format!("{} MiB are right\n", 4 * LIMIT_MIB));
}
