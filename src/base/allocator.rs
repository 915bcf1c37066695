//! Returning freed memory to the system.

/// Gives freed memory back to the system, which the allocator would otherwise keep while idle.
pub fn release_memory() {
    rayon::broadcast(|_| mimalloc::collect(true));
    mimalloc::collect(true);
}
