//! What stands behind a pool's addresses, and the plain case: pages of a tmpfs.

use std::collections::HashMap;
use std::io;
use std::ops::Range;
use std::path::Path;

use super::map::{CHUNK, PAGE, advise, chunk_of, close, pieces, size};
use super::store::{MADV_POPULATE_WRITE, Store, collapse};

pub(super) trait Backing: Send {
    /// The ranges below are whole numbers of these.
    fn grain(&self) -> u64;

    /// Makes an empty range usable, all of it or none.
    fn fill(&mut self, range: &Range<u64>) -> io::Result<()>;

    /// Gives back a filled range that nothing uses.
    fn empty(&mut self, range: &Range<u64>);

    /// Keeps a filled range in one file of the tmpfs, until it is emptied.
    fn share(&mut self, range: &Range<u64>) -> io::Result<&Store>;
}

/// Whole chunks are huge pages. A chunk that is partly empty has small ones.
pub(super) struct Pages {
    store: Store,
    /// How many bytes each mapped chunk holds.
    filled: HashMap<u64, u64>,
}

impl Pages {
    pub fn new(base: u64, folder: Option<&Path>) -> io::Result<Self> {
        Ok(Self { store: Store::new(base, folder)?, filled: HashMap::new() })
    }

    /// The piece counts as filled even if this fails.
    fn fill_piece(&mut self, piece: &Range<u64>) -> io::Result<()> {
        let chunk = chunk_of(piece.start);
        let filled = self.filled.entry(chunk.start).or_default();
        *filled += size(piece);
        if *filled == size(piece) {
            self.store.reach(chunk.end)?;
            // SAFETY: the chunk is the pool's, and holds nothing.
            unsafe { self.store.map(&chunk, chunk.start)? };
        }
        if *piece == chunk {
            self.store.allocate_huge(&chunk, chunk.start)?;
        } else {
            // On a tmpfs that is mounted for huge pages, allocating first would overshoot.
            advise(&chunk, libc::MADV_NOHUGEPAGE);
            advise(piece, MADV_POPULATE_WRITE);
            self.store.allocate(piece)?;
            if *filled == CHUNK && size(piece) >= CHUNK / 4 {
                collapse(&chunk);
            }
        }
        advise(piece, MADV_POPULATE_WRITE);
        Ok(())
    }
}

impl Backing for Pages {
    fn grain(&self) -> u64 {
        PAGE
    }

    fn fill(&mut self, range: &Range<u64>) -> io::Result<()> {
        pieces(range).try_for_each(|piece| {
            self.fill_piece(&piece).inspect_err(|_| self.empty(&(range.start..piece.end)))
        })
    }

    fn share(&mut self, _: &Range<u64>) -> io::Result<&Store> {
        Ok(&self.store)
    }

    fn empty(&mut self, range: &Range<u64>) {
        for piece in pieces(range) {
            let chunk = chunk_of(piece.start);
            let left = self.filled.remove(&chunk.start).unwrap_or(0).saturating_sub(size(&piece));
            if left == 0 {
                // SAFETY: no allocation lies in the chunk.
                unsafe { close(&chunk) };
                self.store.punch(&chunk);
            } else {
                self.filled.insert(chunk.start, left);
                // Or the system would fill the hole again, to make a huge page.
                advise(&chunk, libc::MADV_NOHUGEPAGE);
                self.store.punch(&piece);
            }
        }
    }
}
