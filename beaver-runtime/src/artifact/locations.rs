//! A piece is stored with a number for each line and column of its source, so that it outlives a moved line.

use crate::ffi::{Op, Shape};
use crate::support::Location;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

/// The file of a location whose line is its number. No real file has this name.
const NUMBERED: &str = "\0numbered";

/// A file, and the line and column of a start and of an end.
pub(crate) type Place<'f> = (&'f [u8], [u32; 4]);

/// Where the numbers of one piece are today.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct LocationTable {
    files: Vec<ByteBuf>,
    /// The position of a file, and the line and column of the start and of the end.
    ranges: Vec<(usize, [u32; 4])>,
}

impl LocationTable {
    pub(crate) fn of(places: &[Place<'_>]) -> Self {
        let mut table = Self::default();
        for &(file, range) in places {
            let position =
                table.files.iter().position(|known| known[..] == *file).unwrap_or_else(|| {
                    table.files.push(file.to_vec().into());
                    table.files.len() - 1
                });
            table.ranges.push((position, range));
        }
        table
    }

    pub(crate) fn places(&self) -> impl Iterator<Item = Place<'_>> {
        self.ranges.iter().map(|(file, range)| (&self.files[*file][..], *range))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.ranges.is_empty()
    }

    /// Whether `bytes` name one of the files, as they do if a step has written a location into a message.
    pub(crate) fn show_in(&self, bytes: &[u8]) -> bool {
        self.files.iter().any(|file| memchr::memmem::find(bytes, file).is_some())
    }

    pub(crate) fn number(&self, piece: Op<'_>) {
        let context = piece.context();
        let locations = self.places().map(|(file, range)| context.file_range(file, range));
        let numbers: FxHashMap<_, _> = locations.zip(0..).collect();
        piece.map_locations(|location| {
            numbers.get(&location).map_or(location, |number| context.location(NUMBERED, *number, 0))
        });
    }

    /// Undoes [`number`](Self::number).
    pub(crate) fn restore(&self, piece: Op<'_>) {
        if self.is_empty() {
            return;
        }
        piece.map_locations(|location| match location.shape() {
            Shape::FileRange(file, [number, ..]) if file == NUMBERED.as_bytes() => self
                .get(number)
                .map_or(location, |(file, range)| piece.context().file_range(file, range)),
            _ => location,
        });
    }

    fn get(&self, number: u32) -> Option<Place<'_>> {
        let (file, range) = self.ranges.get(number as usize)?;
        Some((self.files.get(*file)?, *range))
    }

    pub(crate) fn number_location(&self, location: &mut Location) {
        let is_it = |(file, range): &(usize, [u32; 4])| {
            range[..2] == [location.line, location.column]
                && self.files[*file][..] == *location.file.as_bytes()
        };
        if let Some(number) = self.ranges.iter().position(is_it) {
            *location = Location::new(NUMBERED, number as u32, 0);
        }
    }

    pub(crate) fn restore_location(&self, location: &mut Location) {
        if location.file == NUMBERED
            && let Some((file, [line, column, ..])) = self.get(location.line)
        {
            *location = Location::new(String::from_utf8_lossy(file), line, column);
        }
    }
}
