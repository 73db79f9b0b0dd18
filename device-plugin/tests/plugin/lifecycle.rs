//! Registering, and staying registered.

use std::fs;

use prost::Message;
use vgpu_device_plugin::api::Options;

use crate::fixture::{Node, within};
use crate::mock_kubelet::Kubelet;

#[tokio::test]
async fn registers_and_lists_its_units() {
    let node = Node::new();
    let (_plugin, _kubelet, mut connection) = node.boot().await;
    assert_eq!(connection.request.version, "v1beta1");
    assert_eq!(connection.request.resource, "vgpu.spacewink.io/gpu");
    assert_eq!(connection.options, Options { pre_start_required: false, has_preference: true });
    assert_eq!(connection.request.options, Some(connection.options));
    assert_eq!(connection.list().await, ["cpu-0", "cpu-1", "cpu-2", "cpu-3"]);
}

#[tokio::test]
async fn the_longest_list_is_within_the_kubelets_limits() {
    let node = Node::new();
    let (mut kubelet, _plugin) = (node.kubelet(), node.plugin(&["--units=10000"]));
    let list = kubelet.registration().await.stream.message().await.unwrap().unwrap();
    assert_eq!(list.devices.len(), 10_000);
    assert!(list.encoded_len() < 4 << 20 && list.devices.iter().all(|d| d.id.len() <= 63));
}

#[tokio::test]
async fn waits_for_a_kubelet_that_is_late_and_then_unwilling() {
    let node = Node::new();
    let plugin = node.plugin(&["--units=1"]);
    plugin.logs("cannot reach the kubelet at kubelet/device-plugins/kubelet.sock").await;
    assert!(!node.socket().exists(), "the start-up probe must not pass yet");
    let mut kubelet = Kubelet::start(&node.path("kubelet/device-plugins"), 2);
    assert_eq!(kubelet.registration().await.list().await, ["cpu-0"]);
    assert_eq!(plugin.log().matches("refused the registration: not just now").count(), 1);
}

#[tokio::test]
async fn follows_the_kubelet_through_restarts() {
    let node = Node::new();
    let (_plugin, mut kubelet, mut connection) = node.boot().await;
    let first = connection.allocate(&["cpu-1"]).await;
    for _ in 0..3 {
        drop((kubelet, connection));
        kubelet = node.kubelet();
        connection = kubelet.registration().await;
        assert_eq!(connection.list().await.len(), 4);
        assert_eq!(connection.allocate(&["cpu-1"]).await, first);
    }
}

#[tokio::test]
async fn registers_again_when_only_the_stream_is_lost() {
    let node = Node::new();
    let (_plugin, mut kubelet, connection) = node.boot().await;
    drop(connection.stream);
    assert_eq!(kubelet.registration().await.list().await.len(), 4);
}

#[tokio::test]
async fn registers_again_when_only_its_socket_is_lost() {
    let node = Node::new();
    let (_plugin, mut kubelet, mut old) = node.boot().await;
    old.list().await;
    fs::remove_file(node.socket()).unwrap();
    assert_eq!(kubelet.registration().await.list().await.len(), 4);
    assert_eq!(within("the old stream to end", old.stream.message()).await.unwrap(), None);
}

#[tokio::test]
async fn a_second_plugin_waits_until_the_first_is_dead() {
    let node = Node::new();
    let (old, mut kubelet, mut connection) = node.boot().await;
    let new = node.plugin(&["--units=2"]);
    new.logs("waiting for the other plugin").await;
    connection.allocate(&["cpu-0"]).await;
    assert!(!kubelet.has_registration());

    drop(old);
    assert_eq!(kubelet.registration().await.list().await.len(), 2);
}

#[tokio::test]
async fn sigterm_removes_the_socket_and_keeps_the_allocations() {
    let node = Node::new();
    let (mut serving, _kubelet, mut connection) = node.boot().await;
    let allocation = connection.allocate(&["cpu-0"]).await;
    let mut waiting = node.plugin(&["--units=4"]);
    waiting.logs("waiting for the other plugin").await;

    assert!(waiting.terminate().await.success());
    assert!(node.socket().exists());
    assert!(serving.terminate().await.success());
    assert!(!node.socket().exists());
    assert_eq!(node.start_container(&allocation).unwrap().grant().units, 1);
}
