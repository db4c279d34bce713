//! A plugin's own files, by which Fizz tells whether to reload it.

use std::io;
use std::path::{Path, PathBuf};

use plugplan_files::{Files, Kind, Meta};
use plugplan_text::paths;

/// The regular files below `folder`, each with its path from there. Links, dot files and `node_modules` are left out.
pub fn source_files(files: &Files, folder: &Path) -> io::Result<Vec<(String, Meta)>> {
    let (mut found, mut pending) = (Vec::new(), vec![PathBuf::new()]);
    while let Some(below) = pending.pop() {
        for (name, kind) in files.list(&folder.join(&below))? {
            let path = below.join(&name);
            match kind {
                _ if name.starts_with('.') || name == "node_modules" => {}
                Kind::Folder => pending.push(path),
                Kind::File => found.push((paths::text(&path), files.lstat(&folder.join(&path))?)),
                Kind::Link | Kind::Other => {}
            }
        }
    }
    found.sort_by(|left, right| left.0.encode_utf16().cmp(right.0.encode_utf16()));
    Ok(found)
}

/// The path, time and size of each source file. Contents play no part.
pub fn signature(files: &Files, folder: &Path) -> io::Result<String> {
    let describe = |(path, meta): (String, Meta)| {
        // The same arithmetic as Node's `mtimeMs`, so that the digits agree.
        let milliseconds = meta.modified.as_secs() as f64 * 1e3 + f64::from(meta.modified.subsec_nanos()) / 1e6;
        format!("{path}:{milliseconds}:{}", meta.size)
    };
    Ok(source_files(files, folder)?.into_iter().map(describe).collect::<Vec<_>>().join("|"))
}
