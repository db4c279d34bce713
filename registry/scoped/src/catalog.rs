//! The index of a host whose plugins hide each other by id.

use std::path::{Path, PathBuf};

use plugplan_codes::{Diagnostic, Result};
use plugplan_files::Environment;
use plugplan_index::{Index, Opening, Postings, PostingsBuilder, Source, Stored};
use plugplan_options::Options;
use rkyv::{Archive, Archived, Serialize};

/// The kind of posting that leads from an id to every candidate that has it. Hosts number their own kinds from 1.
const ID: u8 = 0;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Archive, Serialize, rkyv::Deserialize)]
pub enum Scope {
    Builtin,
    Workspace,
    User,
    /// From `--root`.
    Root,
}

impl Scope {
    pub fn label(self) -> &'static str {
        match self {
            Self::Builtin => "builtin",
            Self::Workspace => "workspace",
            Self::User => "user",
            Self::Root => "root",
        }
    }
}

/// What examining one folder yields.
#[derive(Archive, Serialize)]
pub struct Folder<M> {
    /// As discovered.
    pub path: String,
    /// Links resolved.
    pub real: String,
    /// For a rejected folder, the id that it was meant to have.
    pub id: String,
    /// `None` if the host rejects the folder.
    pub manifest: Option<M>,
    /// Why it does.
    pub faults: Vec<Diagnostic>,
}

#[derive(Clone, Copy, Archive, Serialize)]
pub struct Place {
    pub unit: u32,
    pub scope: Scope,
    /// Which of the host's roots holds the folder.
    pub root: u32,
    /// The candidate that has the id instead.
    pub hidden_by: Option<u32>,
}

#[derive(Archive, Serialize)]
pub struct Tables {
    /// In the host's order.
    places: Vec<Place>,
    postings: Postings,
    /// Faults of a root as a whole, each with the root's number.
    root_faults: Vec<(u32, Diagnostic)>,
}

impl Tables {
    pub fn is_coherent(tables: &ArchivedTables, units: usize) -> bool {
        let count = tables.places.len();
        let fits = |place: &ArchivedPlace| {
            (place.unit.to_native() as usize) < units
                && place.hidden_by.as_ref().is_none_or(|other| (other.to_native() as usize) < count)
        };
        tables.places.iter().all(fits) && tables.postings.fits(count)
    }
}

#[derive(Default)]
pub struct TablesBuilder {
    places: Vec<Place>,
    pub postings: PostingsBuilder,
    pub root_faults: Vec<(u32, Diagnostic)>,
}

impl TablesBuilder {
    /// Returns the candidate's number.
    pub fn add(&mut self, id: &str, place: Place) -> u32 {
        let number = self.next_number();
        self.postings.add(ID, id, number, 0);
        self.places.push(place);
        number
    }

    pub fn next_number(&self) -> u32 {
        self.places.len() as u32
    }

    pub fn finish(self) -> Tables {
        Tables { places: self.places, postings: self.postings.finish(), root_faults: self.root_faults }
    }
}

pub struct Catalog<M> {
    index: Index<Folder<M>, Tables>,
}

/// A folder that discovery found, whether or not the host uses it.
pub struct Candidate<'a, M: Archive> {
    pub number: u32,
    place: &'a ArchivedPlace,
    folder: &'a ArchivedFolder<M>,
}

impl<M: Archive> Clone for Candidate<'_, M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<M: Archive> Copy for Candidate<'_, M> {}

impl<M: Stored> Catalog<M> {
    pub fn open<S: Source<Error = plugplan_codes::Error, Unit = Folder<M>, Tables = Tables>>(
        source: &S,
        options: &Options,
        environment: &Environment,
    ) -> Result<Self> {
        Index::open(source, options.for_index(environment)).map(|index| Self { index })
    }

    pub fn candidate(&self, number: u32) -> Candidate<'_, M> {
        let place = &self.index.tables().places[number as usize];
        Candidate { number, place, folder: self.index.unit(place.unit.to_native()) }
    }

    /// In the host's order.
    pub fn candidates(&self) -> impl ExactSizeIterator<Item = Candidate<'_, M>> {
        (0..self.index.tables().places.len() as u32).map(|number| self.candidate(number))
    }

    /// The valid candidates that no other hides.
    pub fn plugins(&self) -> impl Iterator<Item = Candidate<'_, M>> {
        self.candidates().filter(|candidate| candidate.is_admitted())
    }

    /// Every candidate with the id, rejected and hidden ones too.
    pub fn copies<'a>(&'a self, id: &str) -> impl Iterator<Item = Candidate<'a, M>> + use<'a, M> {
        self.declaring(ID, id).map(|(candidate, _)| candidate)
    }

    pub fn plugin(&self, id: &str) -> Option<Candidate<'_, M>> {
        self.copies(id).find(|candidate| candidate.is_admitted())
    }

    /// The candidates that declare `key`, each with the bits that say how.
    pub fn declaring<'a>(&'a self, kind: u8, key: &str) -> impl Iterator<Item = (Candidate<'a, M>, u64)> + use<'a, M> {
        let postings = self.index.tables().postings.get(kind, key);
        postings.iter().map(|posting| (self.candidate(posting.plugin.to_native()), posting.reasons.to_native()))
    }

    pub fn root_faults(&self) -> impl Iterator<Item = (usize, Diagnostic)> {
        self.index.tables().root_faults.iter().map(|fault| (fault.0.to_native() as usize, (&fault.1).into()))
    }

    pub fn opening(&self) -> &Opening {
        self.index.opening()
    }

    pub fn inputs(&self) -> impl Iterator<Item = PathBuf> {
        self.index.inputs()
    }
}

impl<'a, M: Archive> Candidate<'a, M> {
    pub fn id(self) -> &'a str {
        &self.folder.id
    }

    pub fn scope(self) -> Scope {
        plugplan_index::owned(&self.place.scope)
    }

    pub fn root(self) -> usize {
        self.place.root.to_native() as usize
    }

    /// As discovered.
    pub fn path(self) -> &'a Path {
        Path::new(self.folder.path.as_str())
    }

    /// Links resolved.
    pub fn real(self) -> &'a Path {
        Path::new(self.folder.real.as_str())
    }

    pub fn manifest(self) -> Option<&'a Archived<M>> {
        self.folder.manifest.as_ref()
    }

    pub fn faults(self) -> impl Iterator<Item = Diagnostic> {
        self.folder.faults.iter().map(Diagnostic::from)
    }

    pub fn hidden_by(self) -> Option<u32> {
        self.place.hidden_by.as_ref().map(|number| number.to_native())
    }

    pub fn is_admitted(self) -> bool {
        self.folder.manifest.is_some() && self.place.hidden_by.is_none()
    }
}
