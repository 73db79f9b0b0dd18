//! Measures the plugin against the kubelet mock and eight fake cards. `bench/plugin/run` runs it.
#![expect(dead_code, reason = "the fixtures have more than this needs")]

#[path = "plugin/api_server.rs"]
mod api_server;
#[path = "plugin/fake_cards.rs"]
mod fake_cards;
#[path = "plugin/fixture.rs"]
mod fixture;
#[path = "plugin/mock_kubelet.rs"]
mod mock_kubelet;

use std::time::{Duration, Instant};

use tokio::time::sleep;
use vgpu_device_plugin::api::Empty;

const CALLS: usize = 1000;

fn summary(mut times: Vec<Duration>) -> String {
    times.sort();
    let at = |percent: usize| times[times.len() * percent / 100].as_secs_f64() * 1e3;
    format!("median {:.2} ms, 99th percentile {:.2} ms", at(50), at(99))
}

async fn measure(title: &str, node: fixture::Node) {
    api_server::start(&node, api_server::State::default()).await;
    let args = [api_server::WORKER, "--units=312", "--metrics-address=127.0.0.1:0"];
    let (mut kubelet, plugin) = (node.kubelet(), node.plugin(&args));
    let mut connection = kubelet.registration().await;
    let ids = connection.list().await;
    let ids: Vec<_> = ids.iter().map(|id| &**id).collect();
    node.list_pods(&[("holder", &ids)]);
    plugin.logs("labelled the node").await;
    let idle = plugin.resident_kib();

    let (mut allocations, mut empty_calls) = (Vec::new(), Vec::new());
    for call in 0..CALLS {
        // Slices of 1 to 16 units, all over the node, so that many grants are new.
        let slice = &ids[call * 37 % (ids.len() - 16)..][..1 + call % 16];
        let start = Instant::now();
        connection.allocate(slice).await;
        allocations.push(start.elapsed());
        let start = Instant::now();
        connection.client.options(Empty {}).await.unwrap();
        empty_calls.push(start.elapsed());
        sleep(Duration::from_millis(5)).await;
    }
    println!("{title}, {} units", ids.len());
    println!("  Allocate       {}", summary(allocations));
    println!("  an empty call  {}", summary(empty_calls));
    let [idle, after] = [idle, plugin.resident_kib()].map(|kib| kib as f64 / 1024.0);
    println!("  resident       {idle:.1} MiB idle, {after:.1} MiB after {CALLS} calls");
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    measure("CPU", fixture::Node::new()).await;
    measure("8 cards", fixture::Node::with_large_cards(8)).await;
}
