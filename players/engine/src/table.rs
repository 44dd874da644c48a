//! The transposition table, which caches search results by position. All threads of a search share
//! it without locks.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use aireversi_games::reversi::{Board, Square};
use memmap2::MmapMut;
use zerocopy::FromBytes;

use crate::kernel::Kernel;
use crate::memory;

/// The value that is stored in place of a square if an entry has no best move.
const NO_MOVE: u64 = 64;

/// Four entries, which fill one cache line. An entry has two words: `Key::check` XOR the data, and
/// the data itself. If two threads write an entry at once and each leaves one word, the XOR no
/// longer gives a valid `check`, so the mixed entry is ignored. This is known as lockless hashing.
type Bucket = [[AtomicU64; 2]; 4];

/// Two independent hashes of a board.
#[derive(Clone, Copy)]
pub struct Key {
    /// The hash that selects where the board is stored.
    pub index: u64,
    /// The hash that is stored with the entry, to tell apart boards that are stored in the same
    /// place.
    pub check: u64,
}

impl Key {
    #[inline(always)]
    pub fn of(board: Board) -> Self {
        let fold = |value: u64, factor: u64| {
            let product = u128::from(value) * u128::from(factor);
            (product >> 64) as u64 ^ product as u64
        };
        let own = fold(board.mover ^ 0x243f_6a88_85a3_08d3, 0x9e37_79b9_7f4a_7c15);
        let other = fold(board.opponent ^ 0x1319_8a2e_0370_7344, 0xc2b2_ae3d_27d4_eb4f);
        Self {
            index: own ^ other,
            check: fold(own ^ board.opponent, 0xd6e8_feb8_6659_fd93).wrapping_add(other),
        }
    }
}

/// A stored search result: a lower and an upper bound on the position's score, and its best move.
#[derive(Clone, Copy)]
pub struct Entry {
    pub lower: i32,
    pub upper: i32,
    /// The `SearchDepth::quality` of the search that found the bounds, which is higher for a search
    /// that is deeper or prunes less. Only a search of equal or lower quality may use them.
    pub quality: u32,
    pub best: Option<Square>,
}

/// The table's backing memory. The OS allocates only the pages that a search touches.
pub struct TableMemory {
    map: MmapMut,
    /// Log2 of the number of buckets in use.
    bits: u32,
    /// The number of the current search, which is stored in each entry that it writes.
    generation: u16,
    /// Entries of searches before this one are treated as empty.
    oldest_generation: u16,
}

/// The part of the table memory that one search uses.
#[derive(Clone, Copy)]
pub struct Table<'a> {
    buckets: &'a [Bucket],
    generation: u16,
    oldest_generation: u16,
}

impl TableMemory {
    /// Log2 of the maximum number of buckets. A table of that size takes 128 MiB.
    pub const MAX_BITS: u32 = 21;

    pub fn new() -> Self {
        let map = memory::allocate(size_of::<Bucket>() << Self::MAX_BITS);
        Self { map, bits: 0, generation: 0, oldest_generation: 1 }
    }

    /// Makes later searches ignore all entries so far.
    pub fn clear(&mut self) {
        self.bits = 0;
        self.oldest_generation = self.generation.saturating_add(1);
    }

    /// Returns a table of at least `2^bits` buckets for a new search. Unless `keeps_entries` is
    /// set, it has exactly that size and is empty, so that the search depends on no earlier one.
    pub fn next_table(&mut self, bits: u32, keeps_entries: bool) -> Table<'_> {
        if self.generation == u16::MAX {
            *self = Self::new();
        }
        self.generation += 1;
        // In a table of another size, the old entries would be in the wrong buckets.
        if !keeps_entries || bits > self.bits {
            self.bits = bits;
            self.oldest_generation = self.generation;
        }
        let bytes = &mut self.map[..size_of::<Bucket>() << self.bits];
        Table {
            buckets: <[Bucket]>::mut_from_bytes(bytes).expect("a map begins on a page"),
            generation: self.generation,
            oldest_generation: self.oldest_generation,
        }
    }
}

impl Table<'_> {
    #[inline(always)]
    fn bucket(&self, key: Key) -> &Bucket {
        &self.buckets[key.index as usize & (self.buckets.len() - 1)]
    }

    #[inline(always)]
    pub(crate) fn prefetch<K: Kernel>(&self, key: Key) {
        K::prefetch(self.bucket(key));
    }

    #[inline(always)]
    pub fn look_up(&self, key: Key) -> Option<Entry> {
        for [check, data] in self.bucket(key) {
            let data = data.load(Relaxed);
            if check.load(Relaxed) ^ data == key.check && data as u16 >= self.oldest_generation {
                return Some(unpack(data));
            }
        }
        None
    }

    /// Stores a result, unless the table has a result of higher quality for the same position.
    /// Results of equal quality are merged if their bounds are consistent. A new position replaces an
    /// entry of an earlier search, or else the entry with the lowest quality in its bucket.
    #[inline(always)]
    pub fn store(&self, key: Key, mut entry: Entry) {
        let bucket = self.bucket(key);
        let mut slot = &bucket[0];
        let mut least_quality = u32::MAX;
        for candidate @ [check, data] in bucket {
            let data = data.load(Relaxed);
            let old = unpack(data);
            if data as u16 >= self.oldest_generation && check.load(Relaxed) ^ data == key.check {
                if old.quality > entry.quality {
                    return;
                }
                if old.quality == entry.quality
                    && old.lower <= entry.upper
                    && entry.lower <= old.upper
                {
                    entry.best = if old.lower > entry.lower { old.best } else { entry.best };
                    (entry.lower, entry.upper) =
                        (entry.lower.max(old.lower), entry.upper.min(old.upper));
                }
                (slot, entry.best) = (candidate, entry.best.or(old.best));
                break;
            }
            let quality = if data as u16 == self.generation { old.quality } else { 0 };
            if quality < least_quality {
                (slot, least_quality) = (candidate, quality);
            }
        }
        let best = entry.best.map_or(NO_MOVE, |square| square.index() as u64);
        let bounds = u64::from(entry.lower as u16) << 16 | u64::from(entry.upper as u16) << 32;
        let data =
            u64::from(self.generation) | bounds | best << 48 | u64::from(entry.quality) << 55;
        slot[0].store(key.check ^ data, Relaxed);
        slot[1].store(data, Relaxed);
    }
}

/// Decodes an entry's data word. From the lowest bit, it holds the generation (16 bits), the lower
/// bound (16), the upper bound (16), the best move (7) and the quality (9).
#[inline(always)]
fn unpack(data: u64) -> Entry {
    let best = data >> 48 & 127;
    Entry {
        lower: ((data >> 16) as i16).into(),
        upper: ((data >> 32) as i16).into(),
        quality: (data >> 55) as u32,
        best: (best != NO_MOVE).then(|| Square::new(best as usize)),
    }
}
