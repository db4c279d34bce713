//! Chooses among candidates that share an entry file or an id, and keeps the cause for each that loses.

use std::borrow::Cow;

use foldhash::HashSet;
use foldhash::fast::RandomState;
use indexmap::map::Entry;
use plugplan_codes::{Code, Diagnostic, Level};
use plugplan_index::{Scan, owned};
use plugplan_openclaw_release::Quirks;
use plugplan_options::Origin;
use plugplan_text::{paths, text};
use rkyv::{Archive, Serialize};

use super::folder::ArchivedEntry;
use super::{ArchivedFolder, Folder, MANIFEST_FILE};

type IndexMap<K, V> = indexmap::IndexMap<K, V, RandomState>;

/// One examined folder, and how discovery came to it.
#[derive(Clone, Copy)]
pub(super) struct FoundFolder {
    pub unit: u32,
    pub origin: Origin,
    /// Through `plugins.load.paths`.
    pub is_selected: bool,
    /// Through an install record of its own.
    pub is_recorded: bool,
    /// Built in the source checkout that is running.
    pub is_from_checkout: bool,
}

pub(super) struct FoundFolders {
    pub configured: Vec<FoundFolder>,
    /// One list for each agent's workspace.
    pub workspaces: Vec<Vec<FoundFolder>>,
    /// Bundled, then global.
    pub shared: Vec<FoundFolder>,
}

#[derive(Clone, Copy)]
pub(super) struct Candidate<'a> {
    pub found: FoundFolder,
    pub folder: &'a ArchivedFolder,
    pub entry: &'a ArchivedEntry,
}

/// A candidate that was found and is not loaded.
#[derive(Archive, Serialize)]
pub struct Rejected {
    pub unit: u32,
    pub origin: Origin,
    pub cause: Diagnostic,
}

impl ArchivedRejected {
    pub fn code(&self) -> Code {
        owned(&self.cause.code)
    }
}

pub(super) struct Admitted<'a> {
    /// In the order in which the gateway starts them.
    pub plugins: Vec<Candidate<'a>>,
    pub rejected: Vec<Rejected>,
    pub remarks: Vec<Diagnostic>,
}

/// Which copy of an id wins: the earliest here, then the one found first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Selected,
    Checkout,
    Recorded,
    Bundled,
    Workspace,
    Loose,
}

impl Rank {
    fn of(found: &FoundFolder) -> Self {
        match found.origin {
            _ if found.is_selected => Self::Selected,
            Origin::Bundled if found.is_from_checkout => Self::Checkout,
            Origin::Bundled => Self::Bundled,
            Origin::Workspace => Self::Workspace,
            _ if found.is_recorded => Self::Recorded,
            _ => Self::Loose,
        }
    }

    fn described(self) -> &'static str {
        match self {
            Self::Selected => "a copy in plugins.load.paths",
            Self::Checkout => "the source checkout's own copy",
            Self::Recorded => "an installed copy",
            Self::Bundled => "the bundled copy",
            Self::Workspace => "a workspace copy",
            Self::Loose => "a global copy with no install record",
        }
    }
}

pub(super) fn admit<'a>(folders: &FoundFolders, scan: &'a Scan<'_, Folder>, quirks: &Quirks) -> Admitted<'a> {
    let mut admitted = Admitted { plugins: Vec::new(), rejected: Vec::new(), remarks: Vec::new() };
    let all = folders.configured.iter().chain(folders.workspaces.iter().flatten()).chain(&folders.shared);
    for found in all {
        let folder = scan.unit(found.unit);
        admitted.remarks.extend(folder.remarks.iter().map(Diagnostic::from));
        admitted.rejected.extend(folder.refusals.iter().map(|cause| rejected(found, cause.into())));
    }
    // OpenClaw builds one registry for each workspace. All empty workspaces give the same one.
    let first_empty = folders.workspaces.iter().position(Vec::is_empty);
    let distinct =
        folders.workspaces.iter().enumerate().filter(|(at, found)| !found.is_empty() || Some(*at) == first_empty);
    let mut registries: Vec<_> = distinct
        .map(|(_, workspace)| {
            let candidates = one_per_source(folders.configured.iter().chain(workspace).chain(&folders.shared), scan);
            let winners = one_per_id(candidates, &mut admitted.rejected);
            if quirks.folds_ids { without_case_clashes(winners, &mut admitted.rejected) } else { winners }
        })
        .collect();
    admitted.plugins =
        if registries.len() == 1 { registries.remove(0) } else { merged(registries, &mut admitted.rejected) };
    let mut seen = HashSet::default();
    admitted.rejected.retain(|rejected| seen.insert(rejected.cause.clone()));
    admitted.remarks.retain(|remark| seen.insert(remark.clone()));
    admitted
}

fn rejected(found: &FoundFolder, cause: Diagnostic) -> Rejected {
    Rejected { unit: found.unit, origin: found.origin, cause }
}

impl Candidate<'_> {
    fn manifest_or_folder(&self) -> String {
        let manifest_file = self
            .folder
            .manifest_file
            .as_ref()
            .map(|file| paths::text(&paths::resolve(self.folder.path.as_str().as_ref(), file.as_str())));
        manifest_file.filter(|file| file.ends_with(MANIFEST_FILE)).unwrap_or_else(|| self.folder.path.to_string())
    }

    fn entry_as_discovered(&self) -> String {
        let below = self.entry.source.strip_prefix(self.folder.root.as_str()).unwrap_or_default();
        format!("{}{below}", self.folder.path)
    }
}

/// A file that is reached twice is one candidate, and is bundled if either way to it is.
fn one_per_source<'a, 's>(
    folders: impl Iterator<Item = &'s FoundFolder>,
    scan: &'a Scan<'_, Folder>,
) -> Vec<Candidate<'a>> {
    let mut by_source =
        IndexMap::<&str, Candidate<'a>>::with_capacity_and_hasher(folders.size_hint().0, RandomState::default());
    for &found in folders {
        let folder = scan.unit(found.unit);
        for entry in folder.entries.iter() {
            let candidate = Candidate { found, folder, entry };
            let kept = by_source.entry(&entry.source).or_insert(candidate);
            let earlier = kept.found;
            if found.origin == Origin::Bundled {
                *kept = candidate;
            }
            kept.found.is_selected = earlier.is_selected || found.is_selected;
        }
    }
    by_source.into_values().collect()
}

fn one_per_id<'a>(candidates: Vec<Candidate<'a>>, rejections: &mut Vec<Rejected>) -> Vec<Candidate<'a>> {
    let mut winners =
        IndexMap::<&str, Candidate<'a>>::with_capacity_and_hasher(candidates.len(), RandomState::default());
    let mut losers = Vec::new();
    for candidate in candidates {
        if let Some(cause) = candidate.entry.rejection.as_deref() {
            rejections.push(rejected(&candidate.found, cause.into()));
            continue;
        }
        match winners.entry(&candidate.entry.id) {
            Entry::Vacant(slot) => _ = slot.insert(candidate),
            Entry::Occupied(mut slot) if slot.get().folder.root == candidate.folder.root => {
                if candidate.found.origin < slot.get().found.origin {
                    slot.insert(candidate);
                }
            }
            Entry::Occupied(mut slot) if Rank::of(&candidate.found) < Rank::of(&slot.get().found) => {
                losers.push(slot.insert(candidate))
            }
            Entry::Occupied(_) => losers.push(candidate),
        }
    }
    rejections.extend(losers.iter().map(|loser| shadowed(loser, &winners[loser.entry.id.as_str()])));
    winners.into_values().collect()
}

fn shadowed(loser: &Candidate<'_>, winner: &Candidate<'_>) -> Rejected {
    let (losing, winning) = (Rank::of(&loser.found), Rank::of(&winner.found));
    let rule = match losing == winning {
        true => "of two copies of one kind, the first found wins".to_owned(),
        false => format!("{} outranks {}", winning.described(), losing.described()),
    };
    let message = format!("`{}` runs from {} instead: {rule}", loser.entry.id, winner.folder.path);
    let mut cause = Diagnostic::new(Code::Shadowed, loser.manifest_or_folder(), message);
    // Installing a plugin over its bundled copy is how users update it.
    if (winning, losing) == (Rank::Recorded, Rank::Bundled) {
        cause.level = Level::Note;
    }
    rejected(&loser.found, cause.about(loser.entry.id.as_str()))
}

fn by_folded_id<'a>(candidates: impl Iterator<Item = Candidate<'a>>) -> IndexMap<Cow<'a, str>, Vec<Candidate<'a>>> {
    let mut groups = IndexMap::<_, Vec<_>>::default();
    for candidate in candidates {
        let group = groups.entry(text::fold(&candidate.entry.id)).or_default();
        group.retain(|known: &Candidate<'_>| known.entry.source != candidate.entry.source);
        group.push(candidate);
    }
    groups
}

/// Keeps the ids that only one entry file claims.
fn uncontested<'a>(
    candidates: impl Iterator<Item = Candidate<'a>>,
    rejections: &mut Vec<Rejected>,
    code: Code,
    problem: &str,
) -> Vec<Candidate<'a>> {
    let mut kept = Vec::new();
    for group in by_folded_id(candidates).into_values() {
        if let [only] = group[..] {
            kept.push(only);
            continue;
        }
        for (at, candidate) in group.iter().enumerate() {
            let rival = &group[usize::from(at == 0)];
            let message =
                format!("OpenClaw loads neither this nor `{}` in {}: {problem}", rival.entry.id, rival.folder.path);
            let cause = Diagnostic::new(code, candidate.entry_as_discovered(), message);
            rejections.push(rejected(&candidate.found, cause.about(candidate.entry.id.as_str())));
        }
    }
    kept
}

fn without_case_clashes<'a>(winners: Vec<Candidate<'a>>, rejections: &mut Vec<Rejected>) -> Vec<Candidate<'a>> {
    let mut seen = HashSet::with_capacity_and_hasher(winners.len(), RandomState::default());
    if winners.iter().all(|winner| seen.insert(text::fold(&winner.entry.id))) {
        return winners;
    }
    uncontested(winners.into_iter(), rejections, Code::IdsDifferInCase, "their ids differ only in letter case")
}

fn merged<'a>(registries: Vec<Vec<Candidate<'a>>>, rejections: &mut Vec<Rejected>) -> Vec<Candidate<'a>> {
    uncontested(
        registries.into_iter().flatten(),
        rejections,
        Code::WorkspacesDisagree,
        "different agents would get different copies",
    )
}
