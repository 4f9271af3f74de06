//! Shares the pieces of a change among parts, so that a file stays with its tests and its neighbours.

use std::collections::BTreeMap;

use super::hunks::RESUMING_BYTES;
use crate::base::paths;
use crate::dialogue::rules::definition::coverage::{Piece, header_length};

/// How much of a change one prompt quotes.
pub const PART_BYTES: usize = 100_000;
/// How many parts may hold nothing but lock, generated and vendored files.
const MOST_EXTRA_PARTS: usize = 8;

const TEST_WORDS: [&str; 6] = ["__tests__", "spec", "specs", "test", "testing", "tests"];
/// A file of this name is known by its folder.
const FOLDER_STEMS: [&str; 5] = ["index", "init", "lib", "main", "mod"];

pub struct File<'a> {
    pub path: &'a str,
    pub is_source: bool,
    pub diff: &'a [u8],
    pub pieces: Vec<Piece>,
}

pub struct Packed<'a> {
    pub parts: Vec<Vec<Piece>>,
    /// How many of those, from the first, every seat gets. There is always one.
    pub shared: usize,
    /// The paths that found no room. None is source.
    pub left_out: Vec<&'a str>,
}

#[derive(Clone, Default)]
struct Bin {
    pieces: Vec<Piece>,
    bytes: usize,
}

impl File<'_> {
    fn cost(&self, piece: &Piece) -> usize {
        let headers = if piece.from == 0 { 0 } else { header_length(self.diff) + RESUMING_BYTES };
        piece.to - piece.from + headers
    }

    fn total(&self) -> usize {
        self.pieces.iter().map(|piece| self.cost(piece)).sum()
    }
}

fn words(name: &str) -> Vec<String> {
    let name = name.replace("Test", "_test").replace("Spec", "_spec").to_lowercase();
    name.split(['.', '_', '-']).filter(|word| !word.is_empty()).map(String::from).collect()
}

pub fn is_test(path: &str) -> bool {
    path.split('/').flat_map(words).any(|word| TEST_WORDS.contains(&word.as_str()))
}

/// What `src/pay.py`, `tests/test_pay.py`, `pay.spec.ts` and `pay/index.js` have in common.
fn family(path: &str) -> String {
    let name = paths::name(path);
    let mut stem = words(name.rsplit_once('.').map_or(name, |(stem, _)| stem));
    stem.retain(|word| !TEST_WORDS.contains(&word.as_str()) && word != "d");
    let stem = stem.join("-");
    match paths::folders(path).last() {
        Some(folder) if stem.is_empty() || FOLDER_STEMS.contains(&stem.as_str()) => {
            words(paths::name(folder)).join("-")
        }
        _ => stem,
    }
}

/// Puts pieces that belong together into the first bin that has room for them all, or else into a new one.
fn put(bins: &mut Vec<Bin>, pieces: &[Piece], bytes: usize) {
    if !bins.iter().any(|bin| bin.bytes + bytes <= PART_BYTES) {
        bins.push(Bin::default());
    }
    if let Some(bin) = bins.iter_mut().find(|bin| bin.bytes == 0 || bin.bytes + bytes <= PART_BYTES) {
        bin.pieces.extend_from_slice(pieces);
        bin.bytes += bytes;
    }
}

fn put_file(bins: &mut Vec<Bin>, file: &File<'_>) {
    if file.total() <= PART_BYTES {
        return put(bins, &file.pieces, file.total());
    }
    for piece in &file.pieces {
        put(bins, std::slice::from_ref(piece), file.cost(piece));
    }
}

pub fn pack(mut files: Vec<File<'_>>) -> Packed<'_> {
    files.retain(|file| !file.pieces.is_empty());
    let (source, mut others): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| file.is_source);
    let mut families = BTreeMap::<String, Vec<File<'_>>>::new();
    for file in source {
        families.entry(family(file.path)).or_default().push(file);
    }
    // In the order of the files that they test, so that a folder's files come one after another.
    let mut families = Vec::from_iter(families.into_values());
    families.sort_by_cached_key(|files| files.iter().map(|file| (is_test(file.path), file.path)).min());

    let mut bins = vec![Bin::default()];
    for files in &families {
        let total = files.iter().map(File::total).sum();
        if total <= PART_BYTES {
            put(&mut bins, &Vec::from_iter(files.iter().flat_map(|file| file.pieces.clone())), total);
            continue;
        }
        for file in files {
            put_file(&mut bins, file);
        }
    }

    let shared = bins.len();
    let mut left_out = Vec::new();
    others.sort_by_cached_key(File::total);
    for file in &others {
        let before = Vec::from_iter(bins.iter().map(|bin| (bin.pieces.len(), bin.bytes)));
        put_file(&mut bins, file);
        if bins.len() > shared + MOST_EXTRA_PARTS {
            bins.truncate(before.len());
            for (bin, (count, bytes)) in bins.iter_mut().zip(before) {
                bin.pieces.truncate(count);
                bin.bytes = bytes;
            }
            left_out.push(file.path);
        }
    }
    let mut parts = Vec::from_iter(bins.into_iter().map(|bin| bin.pieces));
    for pieces in &mut parts {
        pieces.sort_by_key(|piece| (piece.file, piece.from));
    }
    Packed { parts, shared, left_out }
}
