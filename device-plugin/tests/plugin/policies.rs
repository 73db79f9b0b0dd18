//! How a container learns its namespace's policies.

use std::fs;
use std::path::PathBuf;

use serde_json::json;
use vgpu_device_plugin::api::Allocation;
use vgpu_grant::policy::Policies;

use crate::api_server::{self, State, WORKER};
use crate::fixture::{Container, Node, until};

fn strict_namespace() -> State {
    let annotations = json!({
        "vgpu.spacewink.io/default-policy": "strict",
        "vgpu.spacewink.io/allowed-policies": "power-saver",
    });
    let policies = json!([{"metadata": {"name": "strict"}, "spec": {"wipe": true}}]);
    State { annotations, policies, ..State::default() }
}

/// The file on the node that the container's grant names.
fn file(allocation: &Allocation) -> PathBuf {
    let container = Container::without_cdi(allocation);
    let path = container.grant().policies.unwrap();
    let folder = container.at(path.parent().unwrap());
    assert!(folder.has("ro"));
    folder.source.join(path.file_name().unwrap())
}

async fn policies(allocation: &Allocation) -> Policies {
    until("the policies", || file(allocation).exists()).await;
    serde_json::from_slice(&fs::read(file(allocation)).unwrap()).unwrap()
}

#[tokio::test]
async fn a_container_and_its_init_container_get_their_namespaces_and_the_next_pod_does_not() {
    let node = Node::new();
    let api = api_server::start(&node, strict_namespace()).await;
    node.list_pods(&[("train", &["cpu-0", "cpu-1", "cpu-2"])]);
    let (mut kubelet, plugin) = (node.kubelet(), node.plugin(&[WORKER]));
    let mut connection = kubelet.registration().await;
    let init = connection.allocate(&["cpu-1"]).await;
    let main = connection.allocate(&["cpu-0", "cpu-1", "cpu-2"]).await;
    for allocation in [&init, &main] {
        let policies = policies(allocation).await;
        assert_eq!(Vec::from_iter(policies.allowed.keys()), ["power-saver", "strict"]);
        assert!(policies.choose(None).unwrap().profile.wipe);
    }

    *api.lock().unwrap() = State { down: true, ..State::default() };
    let next = connection.allocate(&["cpu-1"]).await;
    plugin.logs("wait for its policies").await;
    assert!(!file(&next).exists());

    // The request outlives the plugin.
    drop(plugin);
    api.lock().unwrap().down = false;
    let plugin = node.plugin(&[WORKER]);
    assert_eq!(policies(&next).await, Policies::default());

    // A reboot empties the tmpfs.
    drop(plugin);
    fs::remove_dir_all(node.path("shm")).unwrap();
    let _plugin = node.plugin(&[WORKER]);
    assert_eq!(policies(&next).await, Policies::default());
}

#[tokio::test]
async fn units_that_nobody_is_listed_for_get_every_policy_until_somebody_is() {
    let node = Node::new();
    api_server::start(&node, strict_namespace()).await;
    let pods = node.list_pods(&[("late", &["cpu-0"])]);
    let listed = std::mem::take(&mut *pods.lock().unwrap());
    let (mut kubelet, plugin) = (node.kubelet(), node.plugin(&[WORKER]));
    let allocation = kubelet.registration().await.allocate(&["cpu-0"]).await;
    assert_eq!(policies(&allocation).await.allowed.len(), 5);
    *pods.lock().unwrap() = listed;
    plugin.logs("gave a slice its policies").await;
    assert_eq!(policies(&allocation).await.default, "strict");
}
