//! The lock-free transposition table that all threads share.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use aireversi_games::reversi::{Board, Square};
use memmap2::MmapMut;
use zerocopy::FromBytes;

use crate::kernel::Kernel;

const NO_MOVE: u64 = 64;

/// Four entries in one cache line. The first word of an entry is its check XOR its data (lockless
/// hashing), so an entry that is torn by two writers matches no key.
type Bucket = [[AtomicU64; 2]; 4];

/// Two independent hashes of a board. A false match needs all 64 bits of `check` to agree.
#[derive(Clone, Copy)]
pub struct Key {
    pub place: u64,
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
            place: own ^ other,
            check: fold(own ^ board.opponent, 0xd6e8_feb8_6659_fd93).wrapping_add(other),
        }
    }
}

/// The stored bounds and best move of a position.
#[derive(Clone, Copy)]
pub struct Entry {
    pub lower: i32,
    pub upper: i32,
    /// The depth and confidence of the search. A search of equal or lower quality may use the
    /// bounds.
    pub quality: u32,
    pub best: Option<Square>,
}

/// The table's backing memory. The OS allocates only the pages that a search touches.
pub struct Memory {
    map: MmapMut,
    search: u16,
}

#[derive(Clone, Copy)]
pub struct Table<'a> {
    buckets: &'a [Bucket],
    search: u16,
}

impl Memory {
    pub const MAX_BITS: u32 = 21;

    pub fn new() -> Self {
        let map = MmapMut::map_anon(size_of::<Bucket>() << Self::MAX_BITS)
            .expect("there is room for the table");
        #[cfg(target_os = "linux")]
        // Huge pages only affect speed, so a failure is ignored.
        let _ = map.advise(memmap2::Advice::HugePage);
        Self { map, search: 0 }
    }

    /// Returns a table of `2^bits` buckets. A new generation number invalidates all old entries, so
    /// that no search depends on an earlier one.
    pub fn fresh_table(&mut self, bits: u32) -> Table<'_> {
        if self.search == u16::MAX {
            *self = Self::new();
        }
        self.search += 1;
        let buckets = <[Bucket]>::mut_from_bytes(&mut self.map[..size_of::<Bucket>() << bits]);
        Table { buckets: buckets.expect("a map begins on a page"), search: self.search }
    }
}

impl Table<'_> {
    #[inline(always)]
    fn bucket(&self, key: Key) -> &Bucket {
        &self.buckets[key.place as usize & (self.buckets.len() - 1)]
    }

    #[inline(always)]
    pub(crate) fn prefetch<K: Kernel>(&self, key: Key) {
        K::prefetch(self.bucket(key));
    }

    #[inline(always)]
    pub fn look_up(&self, key: Key) -> Option<Entry> {
        for [check, data] in self.bucket(key) {
            let data = data.load(Relaxed);
            if check.load(Relaxed) ^ data == key.check && data as u16 == self.search {
                return Some(unpack(data));
            }
        }
        None
    }

    #[inline(always)]
    pub fn store(&self, key: Key, mut entry: Entry) {
        let bucket = self.bucket(key);
        let mut slot = &bucket[0];
        let mut least_quality = u32::MAX;
        for candidate @ [check, data] in bucket {
            let data = data.load(Relaxed);
            let old = unpack(data);
            let is_current = data as u16 == self.search;
            if is_current && check.load(Relaxed) ^ data == key.check {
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
            let quality = if is_current { old.quality } else { 0 };
            if quality < least_quality {
                (slot, least_quality) = (candidate, quality);
            }
        }
        let best = entry.best.map_or(NO_MOVE, |square| square.index() as u64);
        let bounds = u64::from(entry.lower as u16) << 16 | u64::from(entry.upper as u16) << 32;
        let data = u64::from(self.search) | bounds | best << 48 | u64::from(entry.quality) << 55;
        slot[0].store(key.check ^ data, Relaxed);
        slot[1].store(data, Relaxed);
    }
}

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
