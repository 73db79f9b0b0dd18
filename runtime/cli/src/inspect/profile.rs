//! Sums workers' records into a line for each kernel, and says what holds it back.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;
use std::time::Duration;

use vgpu_abi::probe::{Counts, Share};

/// Below this, a launch costs about as much as its work.
const SHORT_LAUNCH_NANOS: u64 = 5_000;
/// A core that waits for nothing runs a vector instruction in less.
const STALLED_NANOS: f64 = 0.6;
/// Global bytes for each instruction of a thread, below which memory cannot be the limit.
const STREAMING_BYTES: f64 = 0.1;

#[derive(Default)]
struct Kernel {
    /// The start and end of each launch.
    launches: HashMap<(u32, u64), (u64, u64)>,
    worker_nanos: u64,
    vector_lanes: u32,
    most_blocks: u64,
    counts: Counts,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Bound {
    Compute,
    Memory,
    Launches,
}

fn share_of(part: u64, whole: u64) -> f64 {
    part as f64 / whole.max(1) as f64
}

impl Kernel {
    fn add(&mut self, share: &Share) {
        let (start, end) = (share.start, share.start + share.duration);
        let span = self.launches.entry((share.process, share.launch)).or_insert((start, end));
        *span = (span.0.min(start), span.1.max(end));
        self.worker_nanos += share.duration;
        self.vector_lanes = share.vector_lanes;
        self.most_blocks = self.most_blocks.max(share.grid.map(u64::from).iter().product());
        self.counts.lanes += share.counts.lanes;
        self.counts.active_lanes += share.counts.active_lanes;
        self.counts.accesses += share.counts.accesses;
        self.counts.gathered += share.counts.gathered;
        self.counts.bytes += share.counts.bytes;
    }

    fn nanos(&self) -> u64 {
        self.launches.values().map(|(start, end)| end - start).sum()
    }

    fn active(&self) -> f64 {
        share_of(self.counts.active_lanes, self.counts.lanes)
    }

    fn gathered(&self) -> f64 {
        share_of(self.counts.gathered, self.counts.accesses)
    }

    fn bound(&self) -> Bound {
        let mut times: Vec<u64> = self.launches.values().map(|(start, end)| end - start).collect();
        times.sort_unstable();
        let instructions = self.counts.lanes / u64::from(self.vector_lanes);
        let stalled = share_of(self.worker_nanos, instructions) > STALLED_NANOS;
        let streams = share_of(self.counts.bytes, self.counts.active_lanes) > STREAMING_BYTES;
        match times[times.len() / 2] < SHORT_LAUNCH_NANOS {
            true => Bound::Launches,
            false if streams && (stalled || self.gathered() > 0.5) => Bound::Memory,
            false => Bound::Compute,
        }
    }

    fn advice(&self) -> &'static str {
        match self.bound() {
            Bound::Launches => {
                "Each launch does little. Give it more work, or fuse it with its neighbours."
            }
            _ if self.gathered() > 0.25 => "Make neighbouring threads use neighbouring addresses.",
            _ if self.active() < 0.6 => {
                "Many lanes idle. Let neighbouring threads take the same branches."
            }
            _ if self.most_blocks == 1 => "One block runs on one core. Use more blocks.",
            Bound::Memory => {
                "Move fewer bytes: use smaller types, or fuse it with the kernel before."
            }
            Bound::Compute => {
                "Its vectors are well used. Only less arithmetic or more cores will help."
            }
        }
    }
}

pub fn table(shares: &[Share]) -> String {
    let mut kernels: BTreeMap<&str, Kernel> = BTreeMap::new();
    shares.iter().for_each(|share| kernels.entry(&share.kernel).or_default().add(share));
    let mut kernels = Vec::from_iter(kernels);
    kernels.sort_by_cached_key(|(_, kernel)| std::cmp::Reverse(kernel.nanos()));
    if kernels.is_empty() {
        return "No kernel ran.\n".into();
    }
    let mut text = String::from("      time  launches  active lanes  gathered  bound by  kernel\n");
    for (name, kernel) in &kernels {
        _ = writeln!(
            text,
            "{:>10.2?}{:>10}{:>13.0}%{:>9.0}%  {:<10}{name}\n{:12}{}",
            Duration::from_nanos(kernel.nanos()),
            kernel.launches.len(),
            100.0 * kernel.active(),
            100.0 * kernel.gathered(),
            format!("{:?}", kernel.bound()).to_lowercase(),
            "",
            kernel.advice(),
        );
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bound_follows_time_and_traffic() {
        let bound = |nanos: u64, lanes: u64, bytes| {
            let counts = Counts { lanes, active_lanes: lanes, accesses: 1, gathered: 0, bytes };
            let launches = [((1, 1), (0, nanos))].into();
            Kernel { launches, worker_nanos: nanos, vector_lanes: 8, most_blocks: 9, counts }
                .bound()
        };
        assert_eq!(bound(900, 800, 100), Bound::Launches);
        assert_eq!(bound(2_000_000, 8_000_000, 12_000_000), Bound::Memory);
        // The same traffic from a cache, and slow arithmetic with no traffic.
        assert_eq!(bound(300_000, 8_000_000, 12_000_000), Bound::Compute);
        assert_eq!(bound(2_000_000, 8_000_000, 1_000), Bound::Compute);
    }
}
