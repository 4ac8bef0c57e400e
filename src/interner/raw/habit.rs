//! The lane to try first. A thread keeps to the last one that it found free, so that threads drift
//! apart and each finds its lane in its own cache.

core::cfg_select! {
    any(loom, shuttle) => {
        /// A model must repeat itself exactly.
        pub fn lane() -> u32 {
            0
        }

        pub fn set_lane(_: u32) {}
    }
    feature = "interner-std" => {
        std::thread_local!(static LANE: core::cell::Cell<u32> = const { core::cell::Cell::new(0) });

        #[inline]
        pub fn lane() -> u32 {
            LANE.get()
        }

        pub fn set_lane(lane: u32) {
            LANE.set(lane);
        }
    }
    _ => {
        use portable_atomic::{AtomicU8, Ordering::Relaxed};

        /// Without `std`, threads are told apart by the kilobyte in which their stack stands. The
        /// length is prime, because stacks often lie a power of two apart.
        #[inline(always)]
        fn habit() -> &'static AtomicU8 {
            static LANES: [AtomicU8; 31] = [const { AtomicU8::new(0) }; _];
            let on_stack = 0_u8;
            &LANES[((&raw const on_stack).addr() >> 10) % LANES.len()]
        }

        // Relaxed, in both: a habit is only advice.

        #[inline(always)]
        pub fn lane() -> u32 {
            habit().load(Relaxed).into()
        }

        #[inline(always)]
        pub fn set_lane(lane: u32) {
            habit().store(lane as u8, Relaxed);
        }
    }
}
