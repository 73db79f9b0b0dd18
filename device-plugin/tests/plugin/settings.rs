//! Bad settings stop the plugin with a message that names them.

use std::fs;

use crate::fixture::Node;

async fn refusal(node: &Node, args: &[&str]) -> String {
    let mut plugin = node.plugin(args);
    assert!(!plugin.exit().await.success());
    plugin.log()
}

#[tokio::test]
async fn bad_flags_are_named() {
    let node = Node::new();
    for (args, message) in [
        (&[][..], "--node-name"),
        (&["--units=0"], "0 is not in 1..=10000"),
        (&["--units=10001"], "10001 is not in 1..=10000"),
        (&["--units=1", "--unit-cpu=0"], "\"0\" is not an amount of CPU"),
        (&["--units=1", "--unit-memory=big"], "\"big\" is not a size"),
        (&["--units=1", "--backend=tpu"], "possible values: auto, cpu, gpu"),
        (&["--units=1", "--probe-seconds=0"], "not a number of seconds"),
        (&["--units=1", "--recovery-seconds=NaN"], "not a number of seconds"),
        (&["--units=1", "--max-celsius=900"], "900 is not in 30..=150"),
    ] {
        let log = refusal(&node, args).await;
        assert!(log.contains(message), "{args:?}: {log}");
    }
}

#[tokio::test]
async fn an_image_with_no_compiler_offers_nothing() {
    let node = Node::new();
    let kubelet = node.kubelet();
    fs::remove_file(node.path("dist/libexec/vgpu-compile")).unwrap();
    let log = refusal(&node, &["--units=1"]).await;
    assert!(log.contains("cannot read dist/libexec/vgpu-compile"), "{log}");
    assert!(!kubelet.has_registration());
}
