//! What is too slow for every run. `VGPU_E2E_LONG=1` adds these, on the bundled cluster.

use serde_json::json;
use vgpu_e2e::setting::unit_memory_mib;
use vgpu_e2e::{Node, Scope, eventually, kubectl};

use crate::cards::{assert_unharmed, exhaust, hold};
use crate::script_job;

/// Gives the node of cards the plugin of one of the pools in `e2e/values.yaml`.
fn move_to(pool: &str) {
    let label = format!("vgpu.spacewink.io/pool={pool}");
    kubectl(&["label", "--overwrite", "node", &Node::Cards.name(), &label]).ok();
    let is_new = || Node::Cards.plugin().contains(&format!("-{pool}-"));
    eventually("the pool's plugin", || is_new().then_some(()));
}

fn wait_for_backend(backend: &str) {
    let node = Node::Cards;
    node.wait_for_plugin();
    eventually("the node's label and units", || {
        let labelled = node.object()["metadata"]["labels"]["vgpu.spacewink.io/backend"] == backend;
        (labelled && node.allocatable() > 0).then_some(())
    });
}

#[test]
fn a_deployment_and_a_job_are_back_after_their_node_reboots() {
    let (scope, node) = (Scope::exclusive(), Node::Cards);
    let mut spec = node.pod("", "hold")["spec"].take();
    spec["restartPolicy"] = "Always".into();
    let labels = json!({"app": "hold"});
    scope.apply(&json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": "hold"},
        "spec": {
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": spec},
        },
    }));
    let more = json!({"backend": "gpu", "retries": 0, "tolerations": Node::tolerations()});
    scope.apply(&script_job("retried", "exec /programs/hold", more));
    let namespace = scope.namespace();
    let launches = |pod: &str| {
        let sample = format!(r#"vgpu_slice_launches_total{{namespace="{namespace}",pod="{pod}-"#);
        eventually("kernels to run", || node.metric(&sample).filter(|&count| count > 1.0));
    };
    ["hold", "retried"].into_iter().for_each(launches);
    node.control("stop-node").ok();
    node.control("start-node").ok();
    // Ledgers do not outlast the power, so these launches are new.
    launches("hold");
    wait_for_backend("gpu");
    launches("retried");
    scope.kubectl(&["delete", "deployments,vgpujobs", "--all", "--cascade=foreground"]).ok();
}

#[test]
fn a_cpu_slice_is_held_to_its_quota_without_cdi() {
    let scope = Scope::exclusive();
    move_to("plain");
    wait_for_backend("cpu");
    let neighbour = hold(&scope, Node::Cards);
    scope.kubectl(&["exec", &neighbour, "--", "test", "!", "-e", "/run/vgpu/memory"]).ok();
    assert_eq!(exhaust(&scope, Node::Cards), unit_memory_mib());
    move_to("cards");
    wait_for_backend("gpu");
    assert_unharmed(&scope, &neighbour);
    scope.kubectl(&["delete", "pods", "--all"]).ok();
}

#[test]
fn cleaning_up_spares_a_running_pod_and_then_leaves_nothing() {
    let (scope, node) = (Scope::exclusive(), Node::Cards);
    let pod = hold(&scope, node);
    move_to("leaving");
    assert_unharmed(&scope, &pod);
    let left = || node.shell("find /var/lib/vgpu /var/run/cdi /dev/shm/vgpu -mindepth 1").outcome();
    assert!(left().stdout.contains("libcuda.so.1"));

    scope.kubectl(&["delete", "pod", &pod]).ok();
    eventually("the files to go", || Some(left()).filter(|l| l.succeeded && l.stdout.is_empty()));
    let labels = node.object()["metadata"]["labels"].take();
    let ours = labels.as_object().unwrap().keys().filter(|key| key.starts_with("vgpu."));
    assert_eq!(ours.collect::<Vec<_>>(), ["vgpu.spacewink.io/pool"]);
    move_to("cards");
    wait_for_backend("gpu");
}
