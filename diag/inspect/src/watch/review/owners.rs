//! Holding a run's files against the package databases, which are read once.
//!
//! A directory is *hollow* if it is missing or empty although a package has files in it.

use super::{Suspect, Visit, failures, is_kernels, resolved};
use crate::collect::packages::{self, Listing};
use crate::collect::root::Root;
use crate::collect::shipped::Shipped;
use crate::watch::record::is_library;
use picocl_diag_model::run::{FileKind, FileTrouble, Problem};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

/// The largest file whose checksum is taken.
const LARGEST_CHECKED: u64 = 6 << 20;

/// The most bytes whose checksums are taken, starting from the end of the run.
const MOST_CHECKED: u64 = 8 << 20;

/// The suspects with their owners, and the further faults that only packages show.
pub fn consult(root: &Root, visits: &[Visit], suspects: Vec<Suspect>) -> Vec<FileTrouble> {
    let used = visits.iter().rev().filter(|it| it.contents.size.is_some());
    let used: Vec<_> = used.map(|visit| (resolved(root, &visit.path), visit)).collect();
    let vacant = vacant_directories(root, visits, &suspects);
    let mut files: BTreeSet<_> = used.iter().map(|(path, _)| path.clone()).collect();
    for suspect in &suspects {
        files.extend(suspect.tried.iter().cloned().chain([suspect.trouble.path.to_path()]));
    }
    files.retain(|path| path.is_absolute() && !is_kernels(path));

    let directories: Vec<_> = vacant.keys().cloned().collect();
    let mut listings = packages::listings(root, &Vec::from_iter(files), &directories);
    let shipped = Shipped::new(root);
    listings.retain(|listing| shipped.should_be_there(listing));
    let of = |path: &Path| {
        Vec::from_iter(listings.iter().filter(|it| it.path.as_os_str() == path.as_os_str()))
    };

    let likely = by_likelihood(&listings, &used);

    let mut troubles = Vec::new();
    for Suspect { mut trouble, tried, .. } in suspects {
        let own = of(&trouble.path.to_path());
        if !tried.is_empty() {
            if let Some(listing) = lost_file(&likely, &tried, &directories) {
                lay_on(root, &mut trouble, listing);
            }
        } else if let Some(listing) = own.first() {
            trouble.owner = Some(listing.owner.clone());
            if matches!(trouble.problem, Problem::Empty) {
                match shipped.is_intact(&own, true) {
                    Some(true) => continue,
                    Some(false) => trouble.problem = Problem::Damaged("it is empty".into()),
                    None => {}
                }
            }
        }
        troubles.push(trouble);
    }

    let mut room = MOST_CHECKED;
    for (path, visit) in used.iter().filter(|(_, visit)| visit.contents.problem.is_none()) {
        let (own, size) = (of(path), visit.contents.size.unwrap_or(0));
        let Some(listing) = own.first() else { continue };
        let is_cheap = size <= LARGEST_CHECKED.min(room);
        room -= if is_cheap { size } else { 0 };
        if shipped.is_intact(&own, is_cheap) == Some(false) {
            let problem =
                Problem::Damaged(format!("it differs from the copy in {}", listing.owner.name));
            let trouble = visit.trouble(path, failures::kind(visit), problem);
            troubles.push(FileTrouble { owner: Some(listing.owner.clone()), ..trouble });
        }
    }

    for (directory, mut trouble) in vacant {
        let is_told =
            |it: &FileTrouble| it.owner.is_some() && it.path.to_path().starts_with(&directory);
        let is_below = |it: &&&Listing| it.path != directory && it.path.starts_with(&directory);
        if !troubles.iter().any(is_told)
            && let Some(listing) = likely.iter().find(is_below)
        {
            lay_on(root, &mut trouble, listing);
            troubles.push(trouble);
        }
    }
    troubles
}

/// The missing and empty directories that the run met, each with a trouble that says when.
/// A missing path may have been meant as a directory, so it is among them.
fn vacant_directories(
    root: &Root,
    visits: &[Visit],
    suspects: &[Suspect],
) -> BTreeMap<PathBuf, FileTrouble> {
    let mut vacant = BTreeMap::new();
    for visit in visits.iter().filter(|visit| visit.contents.is_empty_directory) {
        let path = resolved(root, &visit.path);
        vacant.insert(path.clone(), visit.trouble(&path, FileKind::Data, failures::missing(&path)));
    }
    for suspect in suspects.iter().filter(|suspect| suspect.trouble.kind == FileKind::Data) {
        for path in &suspect.tried {
            let directory = match failures::missing(path) {
                Problem::Missing { gap: Some(gap), .. } => gap.to_path(),
                _ => path.clone(),
            };
            vacant.insert(directory, suspect.trouble.clone());
        }
    }
    vacant.retain(|directory, _| !is_kernels(directory));
    vacant
}

/// The packaged file that a search should have found: in a directory that it tried, or else in one
/// whose loss has kept the run from learning where to try.
fn lost_file<'l>(
    files: &[&'l Listing],
    tried: &[PathBuf],
    vacant: &[PathBuf],
) -> Option<&'l Listing> {
    let is_hidden = |listing: &&&Listing| {
        tried.iter().any(|path| path.file_name() == listing.path.file_name())
            && (is_code(&listing.path) || vacant.iter().any(|it| listing.path.starts_with(it)))
            && !listing.path.exists()
    };
    let exact = files.iter().find(|listing| tried.contains(&listing.path));
    exact.or_else(|| files.iter().find(is_hidden)).copied().filter(|listing| !listing.path.exists())
}

/// Whether it is a library or an object file. Their names are not shared by chance, as others are.
fn is_code(path: &Path) -> bool {
    is_library(path)
        || path.extension().is_some_and(|extension| extension == "a" || extension == "o")
}

/// The listings of files, the likeliest to have been wanted first. Copies for other targets lie
/// deeper, or in directories whose names are not on the way to anything that the run used.
fn by_likelihood<'l>(listings: &'l [Listing], used: &[(PathBuf, &Visit)]) -> Vec<&'l Listing> {
    let familiar: HashSet<_> = used.iter().flat_map(|(path, _)| path.iter()).collect();
    let mut files: Vec<_> = listings.iter().filter(|listing| !listing.is_directory).collect();
    files.sort_by_cached_key(|listing| {
        let known = listing.path.iter().filter(|name| familiar.contains(name)).count();
        (Reverse(known), listing.path.iter().count())
    });
    files
}

/// Makes a trouble that of a packaged file which is missing, or lies in a closed directory.
fn lay_on(root: &Root, trouble: &mut FileTrouble, listing: &Listing) {
    trouble.path = (&listing.path).into();
    trouble.owner = Some(listing.owner.clone());
    if listing.path.metadata().is_err_and(|error| error.kind() == ErrorKind::PermissionDenied) {
        trouble.problem = Problem::Denied(root.denial(&listing.path));
    } else if let (Problem::Missing { gap, .. }, Problem::Missing { gap: real, .. }) =
        (&mut trouble.problem, failures::missing(&listing.path))
    {
        *gap = real;
    }
}
