//! Which cache line of a table to try first. A thread keeps to the last one that it found free, so
//! that threads drift apart and each finds its line in its own cache.

/// The tables in which callers borrow lines.
#[derive(Clone, Copy, Debug)]
pub enum Lines {
    /// The lanes of any arena.
    Lanes,
    /// Those in which C calls announce themselves.
    #[cfg(all(feature = "ffi", not(any(loom, shuttle))))]
    Calls,
}

core::cfg_select! {
    any(loom, shuttle) => {
        /// A model must repeat itself exactly, so it has no habits.
        #[derive(Clone, Copy, Debug)]
        pub struct Habit;

        impl Habit {
            pub fn of_caller(_: Lines) -> Self {
                Self
            }

            pub fn line(self) -> u32 {
                0
            }

            pub fn set_line(self, _: u32) {}
        }
    }
    feature = "interner-std" => {
        use core::cell::Cell;

        std::thread_local! {
            /// It has no destructor, so exit handlers have it too.
            static HABITS: [Cell<u32>; 2] = const { [const { Cell::new(0) }; _] };
        }

        /// The calling thread's habit in one table.
        #[derive(Clone, Copy, Debug)]
        pub struct Habit(Lines);

        impl Habit {
            pub fn of_caller(lines: Lines) -> Self {
                Self(lines)
            }

            #[inline]
            pub fn line(self) -> u32 {
                HABITS.with(|habits| habits[self.0 as usize].get())
            }

            pub fn set_line(self, line: u32) {
                HABITS.with(|habits| habits[self.0 as usize].set(line));
            }
        }
    }
    _ => {
        use portable_atomic::{AtomicU8, Ordering::Relaxed};

        /// Without `std`, threads are told apart by the kilobyte in which their stack stands. The
        /// number of habits is prime, because stacks often lie a power of two apart.
        #[derive(Clone, Copy, Debug)]
        pub struct Habit(&'static AtomicU8);

        // Relaxed, in both accesses: a habit is only advice.
        impl Habit {
            #[inline(always)]
            pub fn of_caller(lines: Lines) -> Self {
                const TABLES: usize = 1 + cfg!(feature = "ffi") as usize;
                static HABITS: [[AtomicU8; TABLES]; 31] =
                    [const { [const { AtomicU8::new(0) }; _] }; _];
                let on_stack = 0_u8;
                Self(&HABITS[((&raw const on_stack).addr() >> 10) % HABITS.len()][lines as usize])
            }

            #[inline(always)]
            pub fn line(self) -> u32 {
                self.0.load(Relaxed).into()
            }

            #[inline(always)]
            pub fn set_line(self, line: u32) {
                self.0.store(line as u8, Relaxed);
            }
        }
    }
}
