//! Each thread's last failure.
//!
//! It has a fixed size and no destructor, so it is still there in an exit handler, and costs a
//! thread that exits no leak.

use core::{
    cell::Cell,
    ffi::c_char,
    fmt::{self, Display, Write},
};

use crate::ffi::status::{ST_OK, st_status};

const CAPACITY: usize = 1024;

std::thread_local! {
    static STATUS: Cell<st_status> = const { Cell::new(ST_OK) };
    /// The last byte is always a NUL.
    static TEXT: [Cell<u8>; CAPACITY] = const { [const { Cell::new(0) }; CAPACITY] };
}

/// The room that is left. Writing stops at the last character that fits.
struct Room<'a>(&'a [Cell<u8>]);

impl Write for Room<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let fitting = text.floor_char_boundary(self.0.len() - 1);
        let (filled, rest) = self.0.split_at(fitting);
        filled.iter().zip(text.bytes()).for_each(|(cell, byte)| cell.set(byte));
        self.0 = rest;
        if fitting == text.len() { Ok(()) } else { Err(fmt::Error) }
    }
}

#[cold]
pub fn record(status: st_status, message: &dyn Display) {
    STATUS.set(status);
    TEXT.with(|text| {
        let mut room = Room(text);
        // An error says that the message was cut short.
        let _ = write!(room, "{message}");
        room.0[0].set(0);
    });
}

/// Runs `body`, and forgets any failure in it.
pub fn preserving(body: impl FnOnce()) {
    let (status, text) = (STATUS.get(), TEXT.with(Clone::clone));
    body();
    STATUS.set(status);
    TEXT.with(|cells| cells.iter().zip(&text).for_each(|(cell, byte)| cell.set(byte.get())));
}

pub fn status() -> st_status {
    STATUS.get()
}

pub fn text() -> *const c_char {
    TEXT.with(|text| text.as_ptr().cast())
}
