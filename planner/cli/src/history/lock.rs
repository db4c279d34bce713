//! A file lock that is waited for, but not for ever.

use std::fs::{File, TryLockError};
use std::io;
use std::time::{Duration, Instant};

const RETRY_AFTER: Duration = Duration::from_millis(2);

/// Locks `file` until it is closed. Fails with `WouldBlock` if another holds it for longer than `patience`.
pub fn acquire(file: &File, patience: Duration) -> io::Result<()> {
    let deadline = Instant::now() + patience;
    loop {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) if Instant::now() < deadline => std::thread::sleep(RETRY_AFTER),
            result => return Ok(result?),
        }
    }
}
