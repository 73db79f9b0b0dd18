//! Kubelets restart and plugins are killed while pods come and go. Only the bundled cluster can.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use vgpu_e2e::setting::{SYSTEM_NAMESPACE, is_long};
use vgpu_e2e::{Cmd, Node, Scope, eventually, kubectl};

use crate::cards::{assert_unharmed, hold};

const PLUGIN_PID: &str = "$(pidof vgpu-device-plugin)";

fn number(node: Node, script: &str) -> f64 {
    node.shell(script).ok().trim().parse().unwrap()
}

/// Seconds from the new kubelet's socket until it takes the plugin's units.
fn restart_kubelet(node: Node) -> f64 {
    let registrations = || node.metric("vgpu_node_registrations_total ");
    let before = registrations().unwrap();
    node.control("restart-kubelet").ok();
    eventually("a registration", || registrations().filter(|&count| count > before));
    let socket = number(node, "stat -c %.3Y /var/lib/kubelet/device-plugins/kubelet.sock");
    let time = eventually("the plugin's log", || {
        let log = kubectl(&["logs", "-n", SYSTEM_NAMESPACE, &node.plugin()]).outcome().stdout;
        let line = log.lines().rfind(|line| line.contains(" registered with the kubelet"))?;
        let time = Cmd::new("date", &["+%s.%N", "-d", line.split(' ').next()?]).ok();
        time.trim().parse::<f64>().ok().filter(|&time| time >= socket)
    });
    time - socket
}

fn kill_plugin(node: Node) {
    let pid = node.shell(&format!("pid={PLUGIN_PID}; kill -9 $pid; echo $pid")).ok();
    eventually("a new plugin", || {
        let now = node.shell(&format!("echo {PLUGIN_PID}")).ok();
        (now != pid && !now.trim().is_empty()).then_some(())
    });
    node.wait_for_plugin();
}

/// Runs one pod after another. Returns how many succeeded, and how many the kubelet turned away for
/// want of a plugin; nothing else may happen to one.
fn churn(scope: &Scope, node: Node, stop: &AtomicBool) -> (u32, u32) {
    let (mut succeeded, mut turned_away) = (0, 0);
    while !stop.load(Relaxed) || succeeded == 0 {
        let name = format!("churn-{}-{}", node.name(), succeeded + turned_away);
        let status = scope.pod_ends(&node.pod(&name, "sum"));
        if status["reason"] == "UnexpectedAdmissionError" {
            turned_away += 1;
        } else {
            assert_eq!(status["phase"], "Succeeded", "{status}");
            succeeded += 1;
        }
        scope.kubectl(&["delete", "pod", &name, "--wait=false"]).ok();
    }
    (succeeded, turned_away)
}

/// Ends the churn even when the test fails.
struct Stop<'a>(&'a AtomicBool);

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

/// The plugin's memory in MiB, and its open files.
fn footprint(node: Node) -> (f64, f64) {
    let kib = number(node, &format!("grep VmRSS /proc/{PLUGIN_PID}/status | tr -dc 0-9"));
    (kib / 1024.0, number(node, &format!("ls /proc/{PLUGIN_PID}/fd | wc -l")))
}

/// Every file of the plugin's, but those that it keeps for each unit.
fn files(node: Node) -> String {
    let dirs = "/var/lib/vgpu /var/run/cdi /dev/shm/vgpu /var/lib/kubelet/device-plugins/vgpu*";
    let for_a_unit = "/(leases|slices|policies)/(cpu|GPU-small)-[0-7](@[a-z0-9-]*|/.*)?$";
    node.shell(&format!("find {dirs} | grep -vE '{for_a_unit}' | sort")).ok()
}

#[test]
fn running_pods_are_unharmed_and_nothing_leaks() {
    let scope = Scope::exclusive();
    let nodes = || Node::BOTH.into_iter().cycle().take(if is_long() { 20 } else { 2 });
    let held = Node::BOTH.map(|node| hold(&scope, node));
    let before = Node::BOTH.map(|node| (files(node), node.allocatable(), footprint(node)));

    let stop = AtomicBool::new(false);
    thread::scope(|threads| {
        let (scope, stop) = (&scope, &stop);
        let churners = Node::BOTH.map(|node| threads.spawn(move || churn(scope, node, stop)));
        let stop = Stop(stop);

        let slowest = nodes().map(restart_kubelet).fold(0.0, f64::max);
        eprintln!("units were back at most {slowest:.2} s after the kubelet's socket");
        // Only the long run, which is started by hand on a quiet machine, is held to a time.
        assert!(slowest < 2.0 || !is_long());
        for (node, (.., then)) in Node::BOTH.into_iter().zip(&before) {
            // A call that is being served holds a file for a moment.
            let now = eventually("the plugin to close its files", || {
                Some(footprint(node)).filter(|now| now.1 < then.1 + 5.0)
            });
            eprintln!(
                "{node:?}: the plugin's MiB and open files went from {then:.1?} to {now:.1?}"
            );
            assert!(now.0 < 15.0);
        }
        nodes().for_each(kill_plugin);
        drop(stop);
        eprintln!(
            "pods that succeeded and were turned away: {:?}",
            churners.map(|c| c.join().unwrap())
        );
    });

    held.iter().for_each(|pod| assert_unharmed(&scope, pod));
    scope.kubectl(&["delete", "pods", "--all"]).ok();
    for (node, (files_before, units, _)) in Node::BOTH.into_iter().zip(before) {
        eventually("all units to be offered", || (node.allocatable() == units).then_some(()));
        // The files of sizes that earlier tests used may have gone meanwhile.
        let now = files(node);
        let new: Vec<_> = now.lines().filter(|file| !files_before.contains(file)).collect();
        assert_eq!(new, [""; 0]);
        let shared = "grep total_shmem /sys/fs/cgroup/memory/kubepods/memory.stat | tr -dc 0-9";
        eventually("device memory to be freed", || (number(node, shared) < 4e6).then_some(()));
    }
}
