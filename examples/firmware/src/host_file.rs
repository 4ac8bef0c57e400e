//! The host's files. The `semihosting` crate's own `File` has paths to a panic.

#![expect(unsafe_code)]

use core::ffi::CStr;

use semihosting::{
    fd::RawFd,
    sys::arm_compat::{
        OpenMode, sys_open,
        syscall::{OperationNumber, ParamRegW, syscall},
    },
};

/// It stays open until QEMU exits.
pub struct HostFile(RawFd);

impl HostFile {
    pub fn open(path: &CStr) -> Option<Self> {
        sys_open(path, OpenMode::RDONLY_BINARY).ok().map(|file| Self(file.into_raw_fd()))
    }

    pub fn create(path: &CStr) -> Option<Self> {
        sys_open(path, OpenMode::WRONLY_TRUNC_BINARY).ok().map(|file| Self(file.into_raw_fd()))
    }

    pub fn stdout() -> Option<Self> {
        Self::create(c":tt")
    }

    /// Fills all of `bytes`.
    pub fn read(&self, bytes: &mut [u8]) -> Option<()> {
        // SAFETY: the bytes are ours to write.
        unsafe { self.transfer(OperationNumber::SYS_READ, bytes.as_mut_ptr(), bytes.len()) }
    }

    /// Writes all of `bytes`.
    pub fn write(&self, bytes: &[u8]) -> Option<()> {
        // SAFETY: the host only reads them.
        unsafe { self.transfer(OperationNumber::SYS_WRITE, bytes.as_ptr().cast_mut(), bytes.len()) }
    }

    /// # Safety
    /// The operation may be done on the `len` bytes at `start`.
    #[inline(never)]
    unsafe fn transfer(
        &self,
        operation: OperationNumber,
        start: *mut u8,
        len: usize,
    ) -> Option<()> {
        let file = ParamRegW::raw_fd(self.0);
        let mut block = [file, ParamRegW::ptr(start), ParamRegW::usize(len)];
        // SAFETY: SYS_READ and SYS_WRITE take this block, and give the count of bytes that are left.
        let left = unsafe { syscall(operation, ParamRegW::block(&mut block)) }.usize();
        (left == 0).then_some(())
    }
}
