//! Plain pods, which get their device from the plugin alone.

use serde_json::{Value, json};
use vgpu_e2e::setting::{base_image, image, unit_memory_mib};
use vgpu_e2e::{Scope, container, merged, pod, units};

use crate::policies::overcommit;

/// Builds one of e2e/programs with `vgpu cc`, runs it in another container, and returns its output.
fn run(scope: Scope, program: &str, run_image: &str, resources: Value) -> String {
    scope.sources();
    let mounts = json!({"volumeMounts": [
        {"name": "sources", "mountPath": "/src"},
        {"name": "built", "mountPath": "/built"},
    ]});
    let build = format!("HOME=/built TMPDIR=/built vgpu cc /src/{program}.cu -o /built/program");
    let run = container("run", run_image, r#"test "$(id -u)" != 0; exec /built/program"#);
    scope.run_pod(&pod(
        "plain",
        json!({
            "initContainers": [merged(container("build", &image(), &build), mounts.clone())],
            "containers": [merged(merged(run, mounts), json!({"resources": resources}))],
            "volumes": [
                {"name": "sources", "configMap": {"name": "sources"}},
                {"name": "built", "emptyDir": {}},
            ],
        }),
    ))
}

#[test]
fn a_pod_with_one_unit_runs_cuda_from_an_image_without_vgpu() {
    let log = run(Scope::shared(), "sum", &base_image(), units(1));
    assert_eq!(log, format!("1 device of {} MiB, sum 549756338176\n", unit_memory_mib()));
}

#[test]
fn a_pod_that_asks_for_none_gets_no_device() {
    for image in [base_image(), image()] {
        let log = run(Scope::shared(), "sum", &image, json!({}));
        assert!(log.lines().any(|line| line == "no device"), "{image}: {log}");
    }
}

#[test]
fn running_out_of_device_memory_is_an_error_code() {
    let unit = unit_memory_mib();
    let held = |limit_mib: u64| {
        let limits = json!({"vgpu.spacewink.io/gpu": 1, "memory": format!("{limit_mib}Mi")});
        let scope = Scope::shared();
        overcommit(&scope);
        let log = run(scope, "exhaust", &base_image(), json!({"limits": limits}));
        let held = log.lines().find_map(|l| l.strip_prefix("cudaErrorMemoryAllocation after "));
        held.expect(&log).trim_end_matches(" MiB").parse::<u64>().unwrap()
    };
    assert_eq!(held(unit * 4), unit, "the grant is the limit");
    assert!((16..unit / 2).contains(&held(unit / 2)), "the pod's own limit is");
}
