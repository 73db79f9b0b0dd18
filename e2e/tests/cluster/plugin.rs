//! The device plugin, on a real kubelet and container runtime.

use serde_json::{Value, json};
use vgpu_e2e::setting::{SYSTEM_NAMESPACE, base_image, unit_memory_mib};
use vgpu_e2e::{Scope, container, eventually, kubectl, merged, pod, units};

const PLUGINS: &str = "--selector=app.kubernetes.io/component=device-plugin";

fn pod_with(name: &str, count: u64, script: &str) -> Value {
    let resources = json!({"resources": units(count)});
    let containers = [merged(container("main", &base_image(), script), resources)];
    pod(name, json!({"containers": containers, "terminationGracePeriodSeconds": 0}))
}

fn labelled_node() -> String {
    eventually("a node with the backend label", || {
        let nodes = kubectl(&["get", "nodes", "--selector=vgpu.spacewink.io/backend=cpu"]).json();
        Some(nodes["items"][0]["metadata"]["name"].as_str()?.to_owned())
    })
}

#[test]
fn two_units_make_one_read_only_grant_and_one_tmpfs() {
    let script = "grep -q ' /run/vgpu/grant.json [^ ]* ro,' /proc/mounts
        touch /run/vgpu/memory/writable
        stat -f -c '%T %b %S' /run/vgpu/memory
        cat /run/vgpu/grant.json";
    let log = Scope::shared().run_pod(&pod_with("two", 2, script));
    let (tmpfs, grant) = log.split_once('\n').unwrap();
    let (grant, bytes) = (grant.parse::<Value>().unwrap(), (2 * unit_memory_mib()) << 20);
    assert_eq!(tmpfs, format!("tmpfs {} 4096", (bytes + (2 << 20)) / 4096));
    assert_eq!((&grant["units"], &grant["memoryBytes"]), (&json!(2), &json!(bytes)));
}

#[test]
fn device_memory_dies_with_its_container() {
    let script = "ls /run/vgpu/memory; test -e /work/again && exit
        touch /work/again /run/vgpu/memory/left; exit 1";
    let mut pod = pod_with("twice", 1, script);
    pod["spec"]["restartPolicy"] = "OnFailure".into();
    pod["spec"]["volumes"] = json!([{"name": "work", "emptyDir": {}}]);
    pod["spec"]["containers"][0]["volumeMounts"] = json!([{"name": "work", "mountPath": "/work"}]);
    assert_eq!(Scope::shared().run_pod(&pod), "");
}

#[test]
fn a_running_pod_outlives_the_plugins_pod() {
    let scope = Scope::exclusive();
    scope.apply(&pod_with("running", 1, "echo kept >/run/vgpu/memory/data; exec sleep 3600"));
    let running = scope.wait("pod/running", "condition=Ready");
    let node = running["spec"]["nodeName"].as_str().unwrap();

    let system = |args: &[&str]| kubectl(args).arg("--namespace").arg(SYSTEM_NAMESPACE);
    let on_node = format!("--field-selector=spec.nodeName={node}");
    system(&["delete", "pods", PLUGINS, &on_node]).ok();
    eventually("the plugin to register", || {
        let name = system(&["get", "pods", PLUGINS, &on_node, "-o=name"]).ok();
        let log = system(&["logs", name.trim()]).outcome().stdout;
        log.contains("registered with the kubelet").then_some(())
    });

    let check = "test -s /usr/lib/libcuda.so.1 && test -x /run/vgpu/vgpu-compile";
    let later = pod_with("later", 1, &format!("{check} && test ! -e /run/vgpu/memory/data"));
    // The kubelet turns pods away until the plugin's list of units has followed its registration.
    let status = eventually("the kubelet to admit a pod", || {
        scope.kubectl(&["delete", "pod", "later", "--ignore-not-found"]).ok();
        Some(scope.pod_ends(&later)).filter(|status| status["reason"] != "UnexpectedAdmissionError")
    });
    assert_eq!(status["phase"], "Succeeded", "{status}");
    let script = format!("{check} && cat /run/vgpu/memory/data");
    assert_eq!(scope.kubectl(&["exec", "running", "--", "sh", "-c", &script]).ok(), "kept\n");
}

#[test]
fn the_plugin_can_change_only_its_own_labels_on_its_own_node() {
    let _scope = Scope::shared();
    let node = labelled_node();
    let dir = tempfile::tempdir().unwrap();
    let as_plugin_on = |home: &str, args: &[&str]| {
        let mut config = kubectl(&["config", "view", "--minify", "--flatten"]).json();
        let user = &mut config["users"][0]["user"];
        user["as"] = format!("system:serviceaccount:{SYSTEM_NAMESPACE}:vgpu-device-plugin").into();
        user["as-user-extra"] = json!({"authentication.kubernetes.io/node-name": [home]});
        let file = dir.path().join("kubeconfig");
        std::fs::write(&file, config.to_string()).unwrap();
        kubectl(args).arg("--dry-run=server").arg("--kubeconfig").arg(file)
    };

    let own_label = ["label", "node", &node, "vgpu.spacewink.io/example=1"];
    as_plugin_on(&node, &own_label).ok();
    let error = as_plugin_on("elsewhere", &own_label).refused();
    assert!(error.contains("only the node that it runs on"), "{error}");
    let error =
        as_plugin_on(&node, &["label", "node", &node, "vgpu.spacewink.io/pool=x"]).refused();
    assert!(error.contains("may not choose its own pool"), "{error}");
    for [verb, change] in [
        ["label", "example=1"],
        ["label", "kubernetes.io/hostname-"],
        ["annotate", "example=1"],
        ["patch", r#"--patch={"spec": {"unschedulable": true}}"#],
    ] {
        let error = as_plugin_on(&node, &[verb, "node", &node, change]).refused();
        assert!(error.contains("only vgpu.spacewink.io labels"), "{change}: {error}");
    }
}
