//! The one lock of the `alloc` layers.

/// Mutual exclusion that is safe between tasks of different priorities.
///
/// On bare metal the closure runs in a critical section. It must therefore be short, and must
/// neither allocate nor free: an allocator may wait for another task, which cannot run then.
#[derive(Debug, Default)]
pub(crate) struct Lock<T>(Mutex<T>);

impl<T> Lock<T> {
    pub const fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    #[inline]
    pub fn with<R>(&self, body: impl FnOnce(&mut T) -> R) -> R {
        exclusively(&self.0, body)
    }
}

core::cfg_select! {
    feature = "std" => {
        use std::sync::{Mutex, PoisonError};

        fn exclusively<T, R>(mutex: &Mutex<T>, body: impl FnOnce(&mut T) -> R) -> R {
            body(&mut mutex.lock().unwrap_or_else(PoisonError::into_inner))
        }
    }
    _ => {
        use spin::mutex::SpinMutex as Mutex;

        /// The flag is found taken only where the critical section does not exclude the holder:
        /// on another core, or under an operating system.
        fn exclusively<T, R>(mutex: &Mutex<T>, body: impl FnOnce(&mut T) -> R) -> R {
            let locked = || loop {
                match mutex.try_lock() {
                    Some(mut value) => return body(&mut value),
                    None => let_the_holder_run(),
                }
            };
            core::cfg_select! {
                any(target_os = "none", all(feature = "ffi-panic", not(test))) => {
                    critical_section::with(|_| locked())
                }
                // Under an operating system, a program cannot be expected to have a critical section.
                _ => locked(),
            }
        }

        /// Yielding would not do, as it never gives way to a thread of lower priority.
        #[cfg(unix)]
        #[expect(unsafe_code)]
        fn let_the_holder_run() {
            unsafe extern "C" {
                safe fn usleep(microseconds: u32) -> core::ffi::c_int;
            }
            usleep(50);
        }

        #[cfg(not(unix))]
        use core::hint::spin_loop as let_the_holder_run;
    }
}
