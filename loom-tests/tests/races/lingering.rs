//! Loom threads that exit only when the model is over.
//!
//! A thread pins crossbeam once more as it drops its registration, and loom, unlike `std`, lets
//! `join` return before that. The arena would never be at rest.

use std::{cell::RefCell, sync::mpsc::RecvError};

use loom::{
    sync::mpsc,
    thread::{self, Thread},
};

std::thread_local!(static LINGERING: RefCell<Vec<Thread>> = RefCell::default());

pub struct JoinHandle<T>(mpsc::Receiver<T>);

impl<T> JoinHandle<T> {
    pub fn join(self) -> Result<T, RecvError> {
        self.0.recv()
    }
}

pub fn spawn<T: 'static>(body: impl FnOnce() -> T + 'static) -> JoinHandle<T> {
    let (sender, receiver) = mpsc::channel();
    let spawned = thread::spawn(move || {
        sender.send(body()).unwrap();
        thread::park();
    });
    LINGERING.with_borrow_mut(|threads| threads.push(spawned.thread().clone()));
    JoinHandle(receiver)
}

/// Lets every thread exit, in one order.
pub fn dismiss() {
    loom::stop_exploring();
    LINGERING.take().iter().for_each(Thread::unpark);
}
