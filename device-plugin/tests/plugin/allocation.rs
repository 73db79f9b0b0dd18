//! What a container gets.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use tonic::Code;
use vgpu_device_plugin::api::{Choice, PreferRequest};
use vgpu_grant::Backend;

use crate::fixture::{Container, LIBRARY, Node, until};
use crate::mock_kubelet::strings;

#[tokio::test]
async fn units_fuse_into_one_slice() {
    let node = Node::new();
    let mut kubelet = node.kubelet();
    let _plugin = node.plugin(&["--units=4", "--unit-cpu=500m", "--unit-memory=128Mi"]);
    let allocation = kubelet.registration().await.allocate(&["cpu-3", "cpu-0", "cpu-1"]).await;
    let container = node.start_container(&allocation).unwrap();

    let grant = container.grant();
    assert_eq!(
        (grant.backend, grant.units, grant.cpu_millis, grant.memory_bytes),
        (Backend::Cpu, 3, 1500, 384 << 20)
    );
    assert_eq!(container.read(LIBRARY), "library 1");
    assert_eq!(container.read("/usr/lib64/libcuda.so.1"), "library 1");
    let compiler = grant.compiler.unwrap();
    assert_eq!(container.read(&compiler), "compiler 1");
    let mode = |mounted: &std::path::Path| fs::metadata(mounted).unwrap().permissions().mode();
    assert_eq!(mode(&container.at(&compiler).source) & 0o777, 0o755);

    // A tmpfs of its own, not a directory of the node: nothing passes from one pod to the next.
    let memory = container.at(grant.memory_dir.unwrap());
    assert_eq!(memory.source.as_os_str(), "tmpfs");
    assert!(memory.has(&format!("size={}", 386 << 20)) && memory.has("mode=1777"));
    assert_eq!(container.writable(), ["/run/vgpu/ledger", "/run/vgpu/memory"]);
    for file in container.0.values().filter(|mounted| mounted.has("ro")) {
        assert!(file.has("bind") && file.source.is_absolute());
        assert_eq!(mode(&file.source) & 0o6, 0o4, "any user can read it, and not write it");
    }
}

#[tokio::test]
async fn a_runtime_that_ignores_cdi_still_gives_the_library_and_its_limits() {
    let node = Node::new();
    let (_plugin, _kubelet, mut connection) = node.boot().await;
    let container = Container::without_cdi(&connection.allocate(&["cpu-2"]).await);
    assert_eq!(container.read(LIBRARY), "library 1");
    assert_eq!(container.read(container.grant().compiler.unwrap()), "compiler 1");
    assert_eq!(container.grant().memory_bytes, 2 << 30);
    assert_eq!(container.writable(), ["/run/vgpu/ledger"]);
}

#[tokio::test]
async fn an_init_containers_units_can_be_allocated_again() {
    let node = Node::new();
    let (_plugin, _kubelet, mut connection) = node.boot().await;
    let init = connection.allocate(&["cpu-0", "cpu-1"]).await;
    let rest = connection.try_allocate(&[&["cpu-0"], &["cpu-1", "cpu-2", "cpu-3"]]).await.unwrap();
    let units = [&init, &rest[0], &rest[1]].map(|a| node.start_container(a).unwrap().grant().units);
    assert_eq!(units, [2, 1, 3]);
}

#[tokio::test]
async fn no_units_or_foreign_units_get_no_device() {
    let node = Node::new();
    let (_plugin, _kubelet, mut connection) = node.boot().await;
    for (ids, message) in [(&[][..], "at least one unit"), (&["cpu-0", "all"], "\"all\" is not")] {
        let refusal = connection.try_allocate(&[ids]).await.unwrap_err();
        assert_eq!(refusal.code(), Code::InvalidArgument);
        assert!(refusal.message().contains(message), "{refusal}");
    }
}

#[tokio::test]
async fn a_failed_write_delays_the_container_and_does_not_fail_the_pod() {
    let node = Node::new();
    let (plugin, _kubelet, mut connection) = node.boot().await;
    fs::remove_dir(node.path("cdi")).unwrap();
    fs::write(node.path("cdi"), "in the way").unwrap();
    let allocation = connection.allocate(&["cpu-0"]).await;
    plugin.logs("cannot create cdi").await;

    fs::remove_file(node.path("cdi")).unwrap();
    until("the files", || node.path("cdi").is_dir() && node.start_container(&allocation).is_some())
        .await;
    assert_eq!(node.start_container(&allocation).unwrap().grant().units, 1);
}

#[tokio::test]
async fn a_preference_is_never_an_error() {
    let node = Node::new();
    let (_plugin, _kubelet, mut connection) = node.boot().await;
    let free = ["cpu-10", "stray", "cpu-2", "cpu-7"];
    type Ids<'a> = &'a [&'a str];
    let cases: [(Ids, Ids, i32, Ids); 6] = [
        (&free, &[], 2, &["cpu-2", "cpu-7"]),
        (&free, &["cpu-7"], 3, &["cpu-7", "cpu-2", "cpu-10"]),
        (&free, &["cpu-7", "cpu-10"], 1, &["cpu-7", "cpu-10"]),
        (&free, &[], 9, &["cpu-2", "cpu-7", "cpu-10", "stray"]),
        (&free, &[], -1, &[]),
        (&[], &[], 1, &[]),
    ];
    let containers = cases.iter().map(|&(available, required, size, _)| Choice {
        available: strings(available),
        required: strings(required),
        size,
    });
    let request = PreferRequest { containers: containers.collect() };
    let answers = connection.client.prefer(request).await.unwrap().into_inner().containers;
    let chosen: Vec<_> = answers.into_iter().map(|answer| answer.ids).collect();
    assert_eq!(chosen, cases.map(|case| strings(case.3)));
}
