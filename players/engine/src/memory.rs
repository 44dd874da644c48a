//! Allocates the engine's large tables.

use memmap2::MmapMut;

/// The size of a huge page on the common processors.
const HUGE_PAGE_BYTES: usize = 2 << 20;

/// Returns zeroed memory of at least this size, in huge pages where the OS offers them. The engine
/// reads its tables at random, so with small pages it would often wait for an address translation.
/// The OS allocates only the pages that are touched.
pub fn allocate(bytes: usize) -> MmapMut {
    let map = MmapMut::map_anon(bytes.next_multiple_of(HUGE_PAGE_BYTES))
        .expect("there is enough memory for the engine");
    #[cfg(target_os = "linux")]
    // Huge pages only affect speed, so a failure is ignored.
    let _ = map.advise(memmap2::Advice::HugePage);
    map
}
