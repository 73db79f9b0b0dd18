//! A CPU node beside a node of fake cards. Only the bundled cluster has those.

use serde_json::{Value, json};
use vgpu_e2e::setting::{SYSTEM_NAMESPACE, unit_memory_mib};
use vgpu_e2e::{Node, Scope, condition, eventually, kubectl};

use crate::{FILL, program_job};

/// Starts `hold` on a node, and returns once its kernel has run.
pub fn hold(scope: &Scope, node: Node) -> String {
    let name = format!("hold-{}", node.name());
    scope.apply(&node.pod(&name, "hold"));
    scope.wait(&format!("pod/{name}"), "condition=Ready");
    assert_unharmed(scope, &name);
    name
}

/// Its one container is still running kernels, on memory that is intact.
pub fn assert_unharmed(scope: &Scope, pod: &str) {
    let rounds =
        || scope.kubectl(&["logs", "--tail=1", pod]).outcome().stdout.trim().parse::<u32>().ok();
    let first = eventually("a round", rounds);
    eventually("another round", || {
        let status = scope.kubectl(&["get", "pod", pod]).json()["status"].take();
        assert_eq!(status["phase"], "Running", "{status}");
        rounds().filter(|&round| round > first)
    });
}

/// The MiB that `exhaust` gets before it is told that there are no more.
pub fn exhaust(scope: &Scope, node: Node) -> u64 {
    let log = scope.run_pod(&node.pod(&format!("exhaust-{}", node.name()), "exhaust"));
    let held = log.lines().find_map(|line| line.strip_prefix("cudaErrorMemoryAllocation after "));
    held.expect(&log).trim_end_matches(" MiB").parse().unwrap()
}

fn a_slice_works_and_is_held_to_its_quota(node: Node, card: &str) {
    let (scope, unit) = (Scope::shared(), unit_memory_mib());
    let neighbour = hold(&scope, node);
    let log = scope.run_pod(&node.pod("sum", "sum"));
    assert_eq!(log, format!("1 device of {unit} MiB, sum 549756338176\n"));
    // On a card, the context is charged too, which costs the last 16 MiB.
    assert_eq!(exhaust(&scope, node), if node == Node::Cards { unit - 16 } else { unit });
    assert_unharmed(&scope, &neighbour);

    let namespace = scope.namespace();
    let labels =
        format!(r#"{{namespace="{namespace}",pod="{neighbour}",container="main",card="{card}"}}"#);
    let metric = |name| node.metric(&format!("vgpu_slice_{name}{labels}")).expect(name);
    assert!((32.0..48.0).contains(&(metric("memory_used_bytes") / f64::from(1 << 20))));
    assert!(metric("launches_total") >= 2.0 && metric("kernel_seconds_total") > 0.0);
}

#[test]
fn a_slice_of_the_cpu_works_and_is_held_to_its_quota() {
    a_slice_works_and_is_held_to_its_quota(Node::Cpu, "cpu");
}

/// The pool packs, so all three pods share the smaller card.
#[test]
fn a_slice_of_a_card_works_and_is_held_to_its_quota() {
    a_slice_works_and_is_held_to_its_quota(Node::Cards, "GPU-small");
}

#[test]
fn limits_hold_with_an_empty_environment() {
    let scope = Scope::shared();
    for node in Node::BOTH {
        let mut pod = node.pod(&node.name(), "");
        pod["spec"]["containers"][0]["command"] =
            json!(["env", "-i", "VGPU_MEMORY=1Ti", "/programs/sum"]);
        assert!(scope.run_pod(&pod).starts_with(&format!("1 device of {} MiB", unit_memory_mib())));
    }
}

#[test]
fn a_pod_sees_only_its_own_card() {
    let mut pod = Node::Cards.pod("look", "");
    pod["spec"]["containers"][0]["command"] = json!(["sh", "-c", "echo /dev/nvidia*"]);
    pod["spec"]["containers"][0]["env"] =
        json!([{"name": "NVIDIA_VISIBLE_DEVICES", "value": "all"}]);
    let scope = Scope::shared();
    assert_eq!(
        scope.run_pod(&pod),
        "/dev/nvidia-uvm /dev/nvidia-uvm-tools /dev/nvidia0 /dev/nvidiactl\n"
    );
    pod["metadata"]["name"] = "none".into();
    pod["spec"]["containers"][0]["resources"] = json!({});
    assert_eq!(scope.run_pod(&pod), "/dev/nvidia*\n");
}

#[test]
fn a_cards_fault_and_recovery_change_the_nodes_allocatable() {
    let _scope = Scope::shared();
    let node = Node::Cards;
    let (cards, offers) = (Node::edit_cards, |units| node.wait_for_units(units));
    let events = |reason: &str| {
        let selector =
            format!("--field-selector=involvedObject.name={},reason={reason}", node.name());
        kubectl(&["get", "events", &selector]).json()["items"].as_array().unwrap().clone()
    };
    let before = events("CardHealthy").len();

    offers(48);
    cards("/large/s/ecc=0/ecc=2/");
    offers(16);
    let cause =
        "GPU-large: Out of service: it has had 2 uncorrectable ECC errors since its last reset";
    eventually("the cause", || events("CardUnhealthy").into_iter().find(|e| e["message"] == cause));
    assert!(kubectl(&["describe", "node", &node.name()]).ok().contains(cause));
    cards("s/ecc=2/ecc=0/");
    offers(48);
    eventually("the recovery's Event", || (events("CardHealthy").len() > before).then_some(()));
}

#[test]
fn a_jobs_backend_picks_its_node_and_its_resources() {
    let scope = Scope::shared();
    let on_cards = json!({"vgpu.spacewink.io/card": "Fake-X-1"});
    let cases = [
        ("gpu", json!({}), Node::Cards, "450m"),
        ("cpu", json!({}), Node::Cpu, "900m"),
        ("any", on_cards, Node::Cards, "900m"),
    ];
    for (backend, selector, ..) in &cases {
        let tolerations = Node::tolerations();
        let more = json!({"backend": backend, "gpus": 2, "nodeSelector": selector, "tolerations": tolerations});
        scope.apply(&program_job(backend, FILL, more));
    }
    for (backend, _, node, cpu) in cases {
        assert_eq!(condition(&scope.job_ends(backend)).0, "True", "{backend}");
        let spec = &scope.pods_of(backend)[0]["spec"];
        let requests = &spec["containers"][0]["resources"]["requests"];
        let found = json!([spec["nodeName"], requests["vgpu.spacewink.io/gpu"], requests["cpu"]]);
        assert_eq!(found, json!([node.name(), "2", cpu]), "{backend}");
    }
}

#[test]
fn the_dashboard_is_installed() {
    let _scope = Scope::shared();
    let map =
        kubectl(&["get", "configmaps", "-n", SYSTEM_NAMESPACE, "-l=grafana_dashboard=1"]).json();
    let dashboard: Value = map["items"][0]["data"]["vgpu.json"].as_str().unwrap().parse().unwrap();
    assert_eq!(dashboard["title"], "vGPU");
}
