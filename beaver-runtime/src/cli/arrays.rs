//! Reads and writes NumPy's `.npy` and `.npz` files.
//!
//! An array goes straight between its file and its buffer, so that a large one is in memory only once.

use crate::artifact::Number;
use crate::ffi::catch;
use crate::jit::Array;
use crate::support::{Error, ErrorKind, FloatFormat, Result, write_file_with};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, TypeStr};
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

/// A `.npy` file, or one array of a `.npz` file.
#[derive(Clone)]
pub(super) struct Stored {
    path: PathBuf,
    member: Option<usize>,
}

fn is_archive(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("npz"))
}

fn damaged(name: &str, cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Input, format!("{name} is not a whole NumPy file: {cause}")).with_help(
        "save one array with `numpy.save`, or several in a `.npz` file with `numpy.savez`",
    )
}

fn open(path: &Path) -> Result<File> {
    File::open(path).map_err(|cause| Error::io("read", path, cause))
}

fn open_archive(path: &Path) -> Result<ZipArchive<BufReader<File>>> {
    ZipArchive::new(BufReader::new(open(path)?))
        .map_err(|cause| damaged(&format!("`{}`", path.display()), cause))
}

/// A `.npz` file stands for all its arrays, in the order in which they were saved.
pub(super) fn list(paths: &[PathBuf]) -> Result<Vec<Stored>> {
    let mut all = Vec::new();
    for path in paths {
        if is_archive(path) {
            all.extend(
                (0..open_archive(path)?.len())
                    .map(|member| Stored { path: path.clone(), member: Some(member) }),
            );
        } else {
            all.push(Stored { path: path.clone(), member: None });
        }
    }
    Ok(all)
}

/// The letter of NumPy's type for these numbers. Those that it lacks are raw bytes, as the package `ml_dtypes` saves them.
fn letter(number: Number, is_complex: bool) -> char {
    match number {
        Number::Float(FloatFormat::F32 | FloatFormat::F64) if is_complex => 'c',
        Number::Float(FloatFormat::F16 | FloatFormat::F32 | FloatFormat::F64) => 'f',
        Number::Integer { bits: 65.., .. } | Number::Float(_) | Number::Pointer => 'V',
        Number::Integer { bits: 1, .. } => 'b',
        Number::Integer { is_unsigned: true, .. } => 'u',
        Number::Integer { .. } | Number::Index => 'i',
    }
}

/// How the scalars of a file are to be taken, if they may stand for `wanted`.
fn stored_number(found: &TypeStr, wanted: Number) -> Option<Number> {
    let bytes =
        found.size_field() as usize / if found.type_char() == TypeChar::Complex { 2 } else { 1 };
    let has_own_type = letter(wanted, false) != 'V';
    let bits = 8 * bytes as u32;
    match (found.type_char(), wanted) {
        (TypeChar::Bool, Number::Integer { bits: 1, .. }) => Some(wanted),
        (_, Number::Integer { bits: 1, .. }) => None,
        (TypeChar::RawData, _)
            if bytes == wanted.size() && (!has_own_type || wanted.is_padded()) =>
        {
            Some(wanted)
        }
        (TypeChar::Uint, Number::Float(_)) if bytes == wanted.size() && !has_own_type => {
            Some(wanted)
        }
        (TypeChar::Int | TypeChar::Uint, Number::Integer { .. } | Number::Index)
            if bytes == wanted.size() =>
        {
            Some(Number::Integer { bits, is_unsigned: found.type_char() == TypeChar::Uint })
        }
        (TypeChar::Float | TypeChar::Complex, Number::Float(_)) => {
            let formats = [FloatFormat::F16, FloatFormat::F32, FloatFormat::F64];
            let stored = Number::Float(formats.into_iter().find(|format| format.bits() == bits)?);
            (stored == wanted || !has_own_type).then_some(stored)
        }
        _ => None,
    }
}

fn rounded(floats: &Array, format: FloatFormat) -> Array {
    let mut rounded = Array::zeroed(
        floats.name.clone(),
        Number::Float(format),
        floats.is_complex,
        floats.shape.clone(),
    );
    for position in 0..floats.scalar_count() {
        rounded
            .set_bits(position, format.encode(floats.float(position).unwrap_or_default()).into());
    }
    rounded
}

/// Rounds floats to a type that NumPy lacks, and refuses integers that do not fit.
fn converted(mut array: Array, wanted: Number) -> Result<Array> {
    if let Number::Float(format) = wanted
        && array.number != wanted
    {
        return Ok(rounded(&array, format));
    }
    let is_unsigned = matches!(wanted, Number::Integer { is_unsigned: true, .. });
    // A signless integer has no sign of its own, so either reading of its bits will do.
    if wanted.bits() < 128 && (wanted.is_padded() || (is_unsigned && array.number != wanted)) {
        let range = if is_unsigned { 0 } else { -1 << (wanted.bits() - 1) }..1i128 << wanted.bits();
        let is_integer = array.number != wanted;
        if let Some(position) = (0..array.scalar_count())
            .find(|position| is_integer && !range.contains(&array.integer(*position)))
        {
            let message = format!(
                "{} is {}, which `{wanted}` cannot hold",
                array.place(position),
                array.show(position)
            );
            return Err(Error::new(ErrorKind::Signature, message)
                .with_help("save values that are within that type's range"));
        }
    }
    array.number = wanted;
    if wanted.is_padded() {
        for position in 0..array.scalar_count() {
            array.set_bits(position, array.bits(position));
        }
    }
    Ok(array)
}

fn from_fortran_order(array: &Array, size: usize) -> Array {
    let mut rows = array.clone();
    for (position, element) in rows.bytes.as_mut().chunks_mut(size).enumerate() {
        let mut place = 0;
        let mut rest = position;
        for length in array.shape.iter().rev() {
            place = place * length + rest % length;
            rest /= length;
        }
        element.copy_from_slice(&array.bytes.as_ref()[place * size..][..size]);
    }
    rows
}

/// `length` is that of all that `reader` has.
fn decode(
    name: String,
    mut reader: impl Read,
    length: u64,
    wanted: Number,
    is_complex: bool,
) -> Result<Array> {
    let header = catch(|| NpyHeader::from_reader(&mut reader))
        .map_err(|_| damaged(&name, "its sizes are too large"))?;
    let header = header.map_err(|cause| damaged(&name, cause))?;
    let plain = if let DType::Plain(plain) = header.dtype() { Some(plain) } else { None };
    let has_pairs = plain.as_ref().is_some_and(|plain| plain.type_char() == TypeChar::Complex);
    let number = plain.as_ref().and_then(|plain| stored_number(plain, wanted));
    let (Some(plain), Some(number), true) = (plain, number, is_complex || !has_pairs) else {
        let mut example = Array::zeroed(String::new(), wanted, is_complex, vec![0]);
        let type_name = example.type_name();
        if letter(wanted, false) == 'V' && matches!(wanted, Number::Float(_)) {
            example.number = Number::Float(FloatFormat::F32);
        }
        let message = format!(
            "{name} holds {}, and the function has `{type_name}` there",
            header.dtype().descr()
        );
        return Err(Error::new(ErrorKind::Signature, message)
            .with_help(format!("save it after `.astype('{}')`", &descriptor(&example)[1..])));
    };
    let size = plain.size_field();
    let needed =
        header.shape().iter().try_fold(size, |bytes, length| bytes.checked_mul((*length).max(1)));
    if needed.is_none_or(|needed| {
        needed > isize::MAX as u64 || (needed > length && !header.shape().contains(&0))
    }) {
        return Err(damaged(
            &name,
            format_args!("it is too short for the shape {:?}", header.shape()),
        ));
    }
    let mut array = Array::zeroed(
        name,
        number,
        has_pairs,
        header.shape().iter().map(|length| *length as usize).collect(),
    );
    reader.read_exact(array.bytes.as_mut()).map_err(|cause| damaged(&array.name, cause))?;
    if plain.endianness() == Endianness::Big {
        for element in array.bytes.as_mut().chunks_mut(number.size()) {
            element.reverse();
        }
    }
    if header.order() == Order::Fortran {
        array = from_fortran_order(&array, size as usize);
    }
    if is_complex && !has_pairs {
        if array.shape.pop() != Some(2) {
            let message = format!(
                "{} holds real numbers, and the function has complex ones there",
                array.name
            );
            return Err(Error::new(ErrorKind::Signature, message)
                .with_help("save complex numbers, or give the two parts as the last axis"));
        }
        array.is_complex = true;
    }
    converted(array, wanted)
}

impl Stored {
    pub(super) fn read(&self, wanted: Number, is_complex: bool) -> Result<Array> {
        let name = format!("`{}`", self.path.display());
        let Some(member) = self.member else {
            let mut file = open(&self.path)?;
            let unreadable = |cause| Error::io("read", &self.path, cause);
            let metadata = file.metadata().map_err(unreadable)?;
            if metadata.is_file() {
                return decode(name, BufReader::new(file), metadata.len(), wanted, is_complex);
            }
            // A pipe does not say how long it is.
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes).map_err(unreadable)?;
            return decode(name, &bytes[..], bytes.len() as u64, wanted, is_complex);
        };
        let mut archive = open_archive(&self.path)?;
        let mut file = archive.by_index(member).map_err(|cause| damaged(&name, cause))?;
        // No deflated data grows by more, so a larger size is a lie.
        let length = file.size().min(file.compressed_size().saturating_mul(1032));
        let label = format!("array {} of {name}", member + 1);
        let array = decode(label, &mut file, length, wanted, is_complex)?;
        // The checksum is tested at the end of the data.
        io::copy(&mut file, &mut io::sink()).map_err(|cause| damaged(&array.name, cause))?;
        Ok(array)
    }
}

fn descriptor(array: &Array) -> String {
    let letter = letter(array.number, array.is_complex);
    let size = array.number.size() * if letter == 'c' { 2 } else { 1 };
    format!("{}{letter}{size}", if size == 1 || letter == 'V' { '|' } else { '<' })
}

fn encode(array: &Array, writer: &mut dyn Write) -> io::Result<()> {
    // NumPy would load raw bytes, which it cannot compute with. An `f32` holds each such float exactly.
    if matches!(array.number, Number::Float(format) if format.bits() < 32 && format != FloatFormat::F16)
    {
        return encode(&rounded(array, FloatFormat::F32), writer);
    }
    let has_pairs = letter(array.number, array.is_complex) == 'c';
    let shape = array.shape.iter().copied().chain((array.is_complex && !has_pairs).then_some(2));
    let shape: String = shape.map(|length| format!("{length}, ")).collect();
    let header = format!(
        "{{'descr': '{}', 'fortran_order': False, 'shape': ({shape}), }}",
        descriptor(array)
    );
    let length = (header.len() + 11).next_multiple_of(64) - 10;
    writer.write_all(b"\x93NUMPY\x01\x00")?;
    writer.write_all(&u16::try_from(length).map_err(io::Error::other)?.to_le_bytes())?;
    writeln!(writer, "{header:<0$}", length - 1)?;
    if array.number.bits() as usize == 8 * array.number.size() {
        return writer.write_all(array.bytes.as_ref());
    }
    for position in 0..array.scalar_count() {
        let bits = if array.float(position).is_some() {
            array.bits(position) as i128
        } else {
            array.integer(position)
        };
        writer.write_all(&bits.to_le_bytes()[..array.number.size()])?;
    }
    Ok(())
}

fn encode_archive(arrays: &[Array], writer: impl Write + Seek) -> io::Result<()> {
    let mut archive = ZipWriter::new(writer);
    for (position, array) in arrays.iter().enumerate() {
        let is_large = array.bytes.as_ref().len() >= 1 << 31;
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Stored)
            .large_file(is_large);
        archive.start_file(format!("arr_{position}.npy"), options)?;
        encode(array, &mut archive)?;
    }
    archive.finish()?.flush()
}

/// The arrays that each path gets: one for a `.npy` file, and all that are left for a `.npz` file. It is none if there are too few.
pub(super) fn share_out<'a>(
    paths: &[PathBuf],
    mut arrays: &'a [Array],
) -> Option<Vec<&'a [Array]>> {
    paths
        .iter()
        .map(|path| arrays.split_off(..if is_archive(path) { arrays.len().max(1) } else { 1 }))
        .collect()
}

pub(super) fn write(path: &Path, arrays: &[Array]) -> Result<()> {
    write_file_with(path, |file| {
        let mut writer = io::BufWriter::new(file);
        if is_archive(path) {
            return encode_archive(arrays, writer);
        }
        encode(&arrays[0], &mut writer)?;
        writer.flush()
    })
}
