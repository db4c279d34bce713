//! A failure to read is never kept as a result. This test has a process to itself, as it uses up the descriptors.
#![cfg(unix)]

use std::fs;
use std::time::Duration;

use plugplan_files::Files;
use plugplan_index::{ArchivedStamps, Outdated, Probe};
use rkyv::rancor::Panic;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

fn without_descriptors<T>(work: impl FnOnce() -> T) -> T {
    let usual = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: Some(0), ..usual }).unwrap();
    let result = work();
    setrlimit(Resource::Nofile, usual).unwrap();
    result
}

#[test]
fn a_failed_read_or_listing_stands_only_while_it_still_fails() {
    let (folder, files) = (tempfile::tempdir().unwrap(), Files::default());
    let file = folder.path().join("manifest.json");
    fs::write(&file, "{}").unwrap();
    // Until then the stamps would be doubted for their age alone.
    std::thread::sleep(Duration::from_millis(50));

    for path in [file.as_path(), folder.path()] {
        let mut probe = Probe::new(&files, folder.path());
        let has_failed =
            without_descriptors(
                || if path == file { probe.read(path, 100).is_err() } else { probe.list(path).is_err() },
            );
        assert!(has_failed);
        let bytes = rkyv::to_bytes::<Panic>(&probe.finish()).unwrap();
        let stamps = rkyv::access::<ArchivedStamps, Panic>(&bytes).unwrap();
        assert_eq!(without_descriptors(|| stamps.outdated()), None);
        assert_eq!(stamps.outdated(), Some(Outdated::Changed(path.to_owned())));
    }
}
