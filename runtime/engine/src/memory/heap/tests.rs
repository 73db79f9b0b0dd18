use std::os::unix::fs::MetadataExt;
use std::time::Duration;

use vgpu_ledger::Ledger;

use super::*;
use crate::memory::CHUNK;

const MIB: u64 = 1 << 20;

/// A heap, and a way to ask the system how much its file holds.
struct Fixture {
    heap: Heap,
    folder: tempfile::TempDir,
}

impl Fixture {
    fn new(memory_bytes: u64) -> Self {
        let folder = tempfile::tempdir_in("/dev/shm").unwrap();
        let memory_dir = Some(folder.path().into());
        let grant = Grant { memory_bytes, memory_dir, ..Grant::load().unwrap() };
        let account = Ledger::join(None).unwrap().account(0);
        Self { heap: Heap::new(Arena::reserve().unwrap(), &grant, account).unwrap(), folder }
    }

    fn held(&self) -> u64 {
        let links = std::fs::read_dir("/proc/self/fd").unwrap().flatten().map(|entry| entry.path());
        let ours = |link: &PathBuf| link.read_link().is_ok_and(|to| to.starts_with(&self.folder));
        links.filter(ours).map(|link| link.metadata().unwrap().blocks() * 512).sum()
    }

    fn allocate(&self, bytes: u64) -> u64 {
        self.heap.allocate(bytes, 1, Kind::Device, 1).unwrap()
    }

    fn free(&self, address: u64) {
        self.heap.free(address, |_| true).unwrap();
    }

    fn settles_to(&self, bytes: u64) {
        let start = Instant::now();
        while self.held() > bytes {
            assert!(start.elapsed().as_secs() < 30, "{} bytes are held, not {bytes}", self.held());
            thread::sleep(Duration::from_millis(10));
        }
    }
}

/// One word in each page of an allocation.
fn words(address: u64, bytes: u64) -> impl Iterator<Item = *mut u64> {
    (address..address + bytes).step_by(PAGE as usize).map(|at| at as *mut u64)
}

#[test]
fn random_allocations_keep_their_data_and_all_come_back() {
    let fixture = Fixture::new(32 * MIB);
    let heap = &fixture.heap;
    let mut seed = 0x9e37_79b9_7f4a_7c15_u64;
    let mut random = move |below: u64| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) % below
    };
    let mut live = Vec::new();
    for step in 1..3000 {
        if random(5) < 2 && !live.is_empty() {
            let (address, bytes, mark) = live.swap_remove(random(live.len() as u64) as usize);
            // SAFETY: the allocation is live.
            assert!(words(address, bytes).all(|word| unsafe { word.read() } == mark));
            fixture.free(address);
            continue;
        }
        let scale = 1 << random(22);
        let bytes = 8 + random(scale);
        match heap.allocate(bytes, 1, Kind::Device, 1) {
            Ok(address) => {
                assert_eq!(address % ALIGNMENT, 0);
                assert!(live.iter().all(|&(a, n, _)| a + n <= address || address + bytes <= a));
                // SAFETY: the allocation is live.
                words(address, bytes).for_each(|word| unsafe { word.write(step) });
                live.push((address, bytes, step));
            }
            Err(_) => assert!(heap.available() < bytes + MIB),
        }
        assert!(step % 16 != 0 || fixture.held() <= 32 * MIB + vgpu_grant::EDGE_BYTES);
    }
    assert!(live.len() > 100);
    heap.free_all(1);
    assert_eq!((heap.available(), fixture.held()), (32 * MIB, 0));
    fixture.allocate(32 * MIB);
}

#[test]
fn scattered_survivors_do_not_block_a_large_allocation() {
    let fixture = Fixture::new(32 * MIB);
    let pairs: Vec<_> = (0..30).map(|_| [MIB, 256].map(|bytes| fixture.allocate(bytes))).collect();
    pairs.iter().for_each(|[large, _]| fixture.free(*large));
    fixture.allocate(31 * MIB);
}

#[test]
fn the_pool_serves_the_next_allocation_and_then_gives_its_pages_back() {
    let fixture = Fixture::new(256 * MIB);
    fixture.free(fixture.allocate(MIB));
    assert_eq!(fixture.held(), 2 * MIB);
    let buffers: Vec<_> = (0..64).map(|_| fixture.allocate(MIB)).collect();
    buffers.iter().step_by(2).for_each(|buffer| fixture.free(*buffer));
    fixture.settles_to(37 * MIB);
    buffers.iter().skip(1).step_by(2).for_each(|buffer| fixture.free(*buffer));
    fixture.settles_to(5 * MIB);
}

#[test]
fn a_burst_of_frees_is_given_back_at_once() {
    let fixture = Fixture::new(1024 * MIB);
    let buffers: Vec<_> = (0..12).map(|i| fixture.allocate(8 * MIB + i * PAGE)).collect();
    buffers.iter().for_each(|buffer| fixture.free(*buffer));
    assert!(fixture.held() <= 42 * MIB);
}

#[test]
fn memory_held_elsewhere_counts_against_the_quota() {
    let fixture = Fixture::new(32 * MIB);
    fixture.free(fixture.allocate(12 * MIB));
    fixture.heap.charge(24 * MIB).unwrap();
    assert!(fixture.held() <= 8 * MIB);
    assert!(fixture.heap.allocate(9 * MIB, 1, Kind::Device, 1).is_err());
    assert!(fixture.heap.charge(9 * MIB).is_err());
    fixture.heap.refund(24 * MIB);
    assert_eq!(fixture.heap.available(), 32 * MIB);
}

#[test]
fn a_range_may_span_mappings_but_not_allocations() {
    let fixture = Fixture::new(MIB);
    let (heap, first) = (&fixture.heap, fixture.allocate(256));
    assert_eq!(fixture.allocate(256), first + 256);
    assert_eq!(heap.kind_of(first..first + 257), None);
    let start = heap.arena.mappable().start;
    [0, 1, 3].iter().for_each(|index| heap.adopt(start + index * CHUNK, CHUNK, 1));
    assert_eq!(heap.kind_of(start + 5..start + 2 * CHUNK), Some(Kind::Mapped));
    assert_eq!(heap.kind_of(start..start + 4 * CHUNK), None);
}

#[test]
fn a_guarded_heap_names_the_allocation_that_an_access_missed() {
    let fixture = Fixture::new(8 * MIB);
    let heap = &fixture.heap;
    heap.guard();
    assert_eq!(heap.check(heap.arena.heap().start, 4), Err(None));
    let (a, b) = (fixture.allocate(100), fixture.allocate(100));
    let near = |address, freed| Err(Some(Nearest { address, bytes: 100, freed }));
    assert_eq!((heap.check(a, 100), heap.check(a + 96, 4)), (Ok(()), Ok(())));
    assert_eq!(heap.check(a + 97, 4), near(a, false));
    assert_eq!(heap.check(a + 4000, 4), near(a, false));
    assert_eq!(heap.check(b - 4000, 4), near(b, false));
    fixture.free(a);
    for _ in 0..20 {
        fixture.free(fixture.allocate(7 * MIB));
    }
    assert!(fixture.allocate(100) > b);
    assert_eq!(heap.check(a, 4), near(a, true));
}
