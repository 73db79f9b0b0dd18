//! Sizing by the Node object, and labelling it.

use serde_json::json;

use crate::api_server::{self, State, WORKER};
use crate::fixture::{Node, until};

fn allocatable(cpu: &'static str, memory: &'static str) -> State {
    State { cpu, memory, ..State::default() }
}

#[tokio::test]
async fn offers_as_many_units_as_fit() {
    for (cpu, memory, units) in [
        ("3920m", "65536000Ki", 3),
        ("64", "10485759Ki", 4),
        ("64", "5261334937600m", 2),
        ("940m", "16Gi", 0),
    ] {
        let node = Node::new();
        api_server::start(&node, allocatable(cpu, memory)).await;
        let (mut kubelet, plugin) = (node.kubelet(), node.plugin(&[WORKER]));
        assert_eq!(kubelet.registration().await.list().await.len(), units, "{cpu} {memory}");
        assert_eq!(plugin.log().contains("no unit fits this node"), units == 0);
    }
}

/// An empty first list would fail the pods that a rebooted kubelet is about to admit.
#[tokio::test]
async fn does_not_register_before_it_knows_its_units() {
    let node = Node::new();
    let api = api_server::start(&node, State { down: true, ..allocatable("2", "8Gi") }).await;
    let (mut kubelet, plugin) = (node.kubelet(), node.plugin(&[WORKER]));
    plugin.logs("etcd is away").await;
    assert!(!kubelet.has_registration());
    api.lock().unwrap().down = false;
    assert_eq!(kubelet.registration().await.list().await.len(), 2);
}

#[tokio::test]
async fn a_fixed_count_is_served_while_the_label_waits() {
    let node = Node::new();
    let api = api_server::start(&node, State { down: true, ..allocatable("2", "8Gi") }).await;
    let (mut kubelet, plugin) = (node.kubelet(), node.plugin(&[WORKER, "--units=8"]));
    let mut connection = kubelet.registration().await;
    assert_eq!(connection.list().await.len(), 8);
    plugin.logs("etcd is away").await;
    api.lock().unwrap().down = false;
    plugin.logs("labelled the node").await;
    let label = json!({"metadata": {"labels": {"vgpu.spacewink.io/backend": "cpu"}}});
    assert_eq!(api.lock().unwrap().patches, [label]);
    drop(connection);
    assert_eq!(kubelet.registration().await.list().await.len(), 8);
}

#[tokio::test]
async fn a_changed_node_is_followed_and_nothing_is_sent_twice() {
    let node = Node::new();
    let api = api_server::start(&node, allocatable("4", "64Gi")).await;
    let (mut kubelet, mut plugin) = (node.kubelet(), node.plugin(&[WORKER]));
    let connection = kubelet.registration().await;
    plugin.logs("labelled the node").await;

    *api.lock().unwrap() = allocatable("2", "64Gi");
    drop(connection);
    let mut connection = kubelet.registration().await;
    assert_eq!(connection.list().await.len(), 4);
    assert_eq!(connection.list().await.len(), 2);
    until("the label to come back", || api.lock().unwrap().patches.len() == 1).await;

    drop(connection);
    let mut connection = kubelet.registration().await;
    assert_eq!(connection.list().await.len(), 2);
    until("another look at the node", || api.lock().unwrap().reads == 2).await;
    connection.allocate(&["cpu-3"]).await;
    plugin.terminate().await;
    assert_eq!(connection.stream.message().await.unwrap(), None);
    assert_eq!(api.lock().unwrap().patches.len(), 1);
}
