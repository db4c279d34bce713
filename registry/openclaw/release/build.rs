//! Compiles the releases in `releases/` into the archive that the crate embeds.

#[allow(dead_code, unused_imports)]
#[path = "src/tables/mod.rs"]
mod tables;

use std::path::Path;
use std::{env, fs};

use serde_json::{Map, Value};

fn main() {
    println!("cargo::rerun-if-changed=releases");
    let files = fs::read_dir("releases").expect("cannot list the releases").flatten();
    let mut versions: Vec<_> =
        files.filter_map(|file| file.file_name().to_str()?.strip_suffix(".json").map(str::to_owned)).collect();
    versions.sort_by_key(|version| Vec::from_iter(version.split(['.', '-']).map(|number| number.parse::<u32>().ok())));

    let (mut whole, mut releases, mut sources) = (Map::new(), Vec::new(), Map::new());
    for version in versions {
        let text = fs::read_to_string(format!("releases/{version}.json")).expect("cannot read a release");
        // A file holds only what differs from the release before it, with null for what is gone.
        for (name, table) in serde_json::from_str::<Map<_, _>>(&text).expect("a release is not JSON") {
            match (whole.get_mut(&name), table) {
                (Some(Value::Object(rows)), Value::Object(changed)) => {
                    rows.extend(changed);
                    rows.retain(|_, row| !row.is_null());
                }
                (_, table) => _ = whole.insert(name, table),
            }
        }
        whole.insert("release".to_owned(), version.clone().into());
        releases.push(Value::Object(whole.clone()));
        sources.insert(version, text.into());
    }
    let archive = tables::compile(&releases).unwrap_or_else(|problem| panic!("{problem}"));
    let folder = env::var_os("OUT_DIR").expect("cargo sets OUT_DIR");
    fs::write(Path::new(&folder).join("releases.rkyv"), archive).expect("cannot write the archive");
    fs::write(Path::new(&folder).join("releases.json"), Value::Object(sources).to_string())
        .expect("cannot write the sources");
}
