//! The socket's file: made for its owner alone, and removed again.

use std::fs::Permissions;
use std::io::{self, ErrorKind};
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use plugplan_planner::{Code, Error, Result};
use tokio::net::{UnixListener, UnixSocket};

const BACKLOG: u32 = 1024;

pub struct Socket {
    pub listener: UnixListener,
    path: PathBuf,
    inode: u64,
}

impl Socket {
    pub fn bind(path: &Path) -> Result<Self> {
        let refuse = |message: String| Error::new(Code::SocketRefused, message).in_file(path);
        if let Ok(meta) = path.symlink_metadata() {
            if !meta.file_type().is_socket() {
                return Err(refuse("this is not a socket, so it was left as it is".into()));
            }
            match std::os::unix::net::UnixStream::connect(path) {
                // A server that was killed left it behind.
                Err(error) if error.kind() == ErrorKind::ConnectionRefused => std::fs::remove_file(path),
                Err(error) => Err(error),
                Ok(_) => return Err(refuse("another server is listening here".into())),
            }
            .map_err(|error| refuse(format!("cannot replace the socket: {error}")))?;
        }
        Self::listen(path).map_err(|error| refuse(format!("cannot make the socket: {error}")))
    }

    fn listen(path: &Path) -> io::Result<Self> {
        let socket = UnixSocket::new_stream()?;
        socket.bind(path)?;
        // Nobody can connect before `listen`, so the mode that the umask gave is never of use to anyone.
        std::fs::set_permissions(path, Permissions::from_mode(0o600))?;
        Ok(Self { listener: socket.listen(BACKLOG)?, path: path.to_owned(), inode: path.symlink_metadata()?.ino() })
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        if self.path.symlink_metadata().is_ok_and(|meta| meta.ino() == self.inode) {
            // If it stays, the next server replaces it.
            let _ = std::fs::remove_file(&self.path);
        }
    }
}
