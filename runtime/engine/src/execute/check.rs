//! Judges one access of a kernel that runs under `vgpu exec --check`.

use std::ops::Range;

use vgpu_abi::probe::Address;

use super::host::Visit;
use crate::Fault;
use crate::memory::Nearest;

/// An address further than this from an allocation probably has nothing to do with it.
const NEAR: u64 = 1 << 34;

impl Visit<'_> {
    /// What is wrong with the access, if anything.
    pub(super) fn check(&self, address: u64, site: usize, thread: u32) -> Option<(Fault, String)> {
        let (program, seat) = (&self.launch.program, self.seat);
        let site = &program.checks.sites[site];
        let bytes = u64::from(site.bytes);
        let shared = program.checks.static_shared_bytes + self.frame.dynamic_shared_bytes;
        let within = |offset: u64, size: u64, space: &str| {
            let offset = offset as i32;
            (offset < 0 || offset as u64 + bytes > size)
                .then(|| format!("at offset {offset} of {size} bytes of {space} memory"))
        };
        let near = |window: &Range<u64>| address.abs_diff(window.start) <= i32::MAX as u64;
        let offset = |window: &Range<u64>| address.wrapping_sub(window.start);
        let problem = match site.address {
            Address::SharedOffset => within(address, shared.into(), "shared"),
            Address::LocalOffset => within(address, program.checks.local_bytes.into(), "local"),
            _ if seat.params.contains(&address) => None,
            _ if near(&seat.shared) => within(offset(&seat.shared), shared.into(), "shared"),
            _ if near(&seat.local) => within(offset(&seat.local), program.local_bytes, "local"),
            Address::Generic => self.check_global(address, bytes),
        };
        let (fault, problem) = match problem {
            Some(problem) => (Fault::ILLEGAL_ADDRESS, problem),
            None if address.is_multiple_of(bytes) => return None,
            None => (Fault::MISALIGNED, format!("at {address:#x}, which is misaligned")),
        };
        let [x, y, z] = self.launch.shape.thread_id(thread);
        let (action, place) = (&site.action, &site.place);
        Some((
            fault,
            format!("thread ({x}, {y}, {z}): {place}: an invalid {bytes}-byte {action} {problem}"),
        ))
    }

    fn check_global(&self, address: u64, bytes: u64) -> Option<String> {
        let nearest = self.launch.context.device.heap.check(address, bytes).err()?;
        let describe = |Nearest { address: start, bytes: size, freed }| {
            let (end, freed) = (start + size, if freed { "freed " } else { "" });
            let relation = match address {
                _ if address < start => format!("{} bytes before", start - address),
                _ if address >= end => format!("{} bytes past the end of", address - end),
                _ if address + bytes > end => "across the end of".into(),
                _ => "in".into(),
            };
            let near = address.abs_diff(start) < size + NEAR;
            near.then(|| format!("{relation} a {freed}{size}-byte allocation"))
        };
        let place = nearest.and_then(describe).unwrap_or("which is not device memory".into());
        Some(format!("at {address:#x}, {place}"))
    }
}
