//! Writes a file by way of a draft beside it, so that a kill leaves the old contents or the new ones.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use plugplan_planner::Files;
use plugplan_planner::support::paths;

pub fn draft_of(file: &Path) -> PathBuf {
    file.with_file_name(format!(".{}.plugplan-draft", paths::name(file)))
}

/// Why `file` cannot be replaced, as words that follow its name.
pub fn obstacle(file: &Path) -> Option<&'static str> {
    let real = Files::default().real(file).ok()?;
    if fs::metadata(&real).ok()?.permissions().readonly() || is_read_only(paths::parent(&real)) || is_read_only(&real) {
        Some("is read-only")
    } else if Files::default().stat(&real).ok()?.links > 1 {
        Some("has another hard link, which would keep the old contents")
    } else {
        None
    }
}

#[cfg(unix)]
fn is_read_only(path: &Path) -> bool {
    rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_err()
}

/// On Windows the write itself tells.
#[cfg(not(unix))]
fn is_read_only(_path: &Path) -> bool {
    false
}

/// Puts `contents` in the draft of `file`, with the owner and permissions of `model`. Nobody else can read it before that.
pub fn write_draft(file: &Path, contents: &[u8], model: &Path) -> io::Result<()> {
    let (draft, mut options) = (draft_of(file), File::options());
    drop(fs::remove_file(&draft));
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    #[cfg(windows)]
    std::os::windows::fs::OpenOptionsExt::share_mode(&mut options, 0);
    let mut opened = options.write(true).create_new(true).open(&draft)?;
    let permitted = copy_permissions(model, &opened);
    #[cfg(windows)]
    let permitted = permitted.and_then(|()| copy_access_list(model, &draft));
    let written = permitted.and_then(|()| opened.write_all(contents)).and_then(|()| opened.sync_all());
    drop(opened);
    written.inspect_err(|_| drop(fs::remove_file(&draft)))
}

fn copy_permissions(model: &Path, file: &File) -> io::Result<()> {
    let meta = fs::metadata(model)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;

        use xattr::FileExt;
        std::os::unix::fs::fchown(file, Some(meta.uid()), Some(meta.gid()))?;
        // The folder may have given the new file an access list that the old one does not have.
        drop(file.remove_xattr("system.posix_acl_access"));
        for name in xattr::list_deref(model).into_iter().flatten() {
            let value = xattr::get_deref(model, &name)?;
            if value != file.get_xattr(&name)? {
                file.set_xattr(&name, &value.unwrap_or_default())?;
            }
        }
    }
    file.set_permissions(meta.permissions())
}

/// A new file has the access list of its folder, which may let in more users than that of `model` does.
#[cfg(windows)]
#[allow(unsafe_code)]
fn copy_access_list(model: &Path, file: &Path) -> io::Result<()> {
    use std::os::windows::ffi::OsStrExt;

    use windows_sys::Win32::Security::{DACL_SECURITY_INFORMATION as ACCESS_LIST, GetFileSecurityW, SetFileSecurityW};
    // An access list has at most 64 KiB.
    const CAPACITY: u32 = 128 << 10;

    let wide = |path: &Path| io::Result::Ok(Vec::from_iter(path.canonicalize()?.as_os_str().encode_wide().chain([0])));
    let (model, file) = (wide(model)?, wide(file)?);
    let (mut descriptor, mut needed) = (vec![0_u32; CAPACITY as usize / 4], 0);
    // SAFETY: the paths end in a zero, and `descriptor` has `CAPACITY` bytes.
    let is_copied = unsafe {
        GetFileSecurityW(model.as_ptr(), ACCESS_LIST, descriptor.as_mut_ptr().cast(), CAPACITY, &mut needed) != 0
            && SetFileSecurityW(file.as_ptr(), ACCESS_LIST, descriptor.as_mut_ptr().cast()) != 0
    };
    if is_copied { Ok(()) } else { Err(io::Error::last_os_error()) }
}

pub fn publish_draft(file: &Path) -> io::Result<()> {
    // Windows refuses while another program has either file open, as a virus scanner has for a moment after a write.
    let deadline = Instant::now() + Duration::from_secs(if cfg!(windows) { 3 } else { 0 });
    while let Err(error) = fs::rename(draft_of(file), file) {
        if Instant::now() >= deadline {
            return Err(error);
        }
        std::thread::sleep(Duration::from_millis(50));
    }
    // Windows cannot open a folder as a file.
    File::open(paths::parent(file)).map_or(Ok(()), |folder| folder.sync_all())
}

pub fn write(file: &Path, contents: &[u8], model: &Path) -> io::Result<()> {
    write_draft(file, contents, model).and_then(|()| publish_draft(file))
}
