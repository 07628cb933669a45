//! Reads and writes NumPy's `.npy` files.

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::files::write_file;
use crate::lowered::signature::data::ScalarKind;
use crate::tools::jit::scalar::Scalar;
use crate::tools::tune::measure::Observed;
use npyz::{AutoSerialize, DType, NpyFile, Order, TypeChar, WriteOptions, WriterBuilder};
use std::path::Path;

fn slots<T: Scalar + npyz::Deserialize>(file: NpyFile<&[u8]>) -> std::io::Result<Vec<u64>> {
    // A result's slot has zeros above a narrow integer, whatever its sign.
    let (mut slots, mask) = (Vec::new(), u64::MAX >> (64 - 8 * size_of::<T>()));
    file.data::<T>().map_err(std::io::Error::other)?.try_for_each(|value| {
        value.map(|value| value.to_slots(&mut |slot| slots.push(slot & mask)))
    })?;
    Ok(slots)
}

fn bytes<T: Scalar + AutoSerialize>(array: &Observed) -> std::io::Result<Vec<u8>> {
    let (mut bytes, shape) =
        (Vec::new(), Vec::from_iter(array.shape.iter().map(|size| *size as u64)));
    let mut writer =
        WriteOptions::<T>::new().default_dtype().shape(&shape).writer(&mut bytes).begin_nd()?;
    writer.extend(array.slots.iter().map(|slot| T::from_slots(&mut || *slot)))?;
    writer.finish().map(|()| bytes)
}

/// NumPy's name for the type.
fn numpy_name(kind: ScalarKind) -> Result<&'static str> {
    Ok(match kind {
        ScalarKind::I1 => "bool",
        ScalarKind::I8 => "int8",
        ScalarKind::I16 => "int16",
        ScalarKind::I32 => "int32",
        ScalarKind::I64 | ScalarKind::Index => "int64",
        ScalarKind::F16 => "float16",
        ScalarKind::F32 => "float32",
        ScalarKind::F64 => "float64",
        ScalarKind::I128 | ScalarKind::Bf16 | ScalarKind::Pointer => {
            return Err(Error::new(
                ErrorKind::Signature,
                format!("NumPy has no `{}`", kind.rust()),
            )
            .with_help("wrap the function in one that converts it"));
        }
    })
}

/// The array at `path`, which must have scalars of this kind.
pub(super) fn read(path: &Path, kind: ScalarKind) -> Result<Observed> {
    let (name, wanted) = (format!("`{}`", path.display()), numpy_name(kind)?);
    let contents = std::fs::read(path).map_err(|cause| Error::io("read", path, cause))?;
    let damaged = |cause: std::io::Error| {
        Error::new(ErrorKind::Input, format!("{name} is not a whole `.npy` file: {cause}"))
            .with_help("save one array with `numpy.save`")
            .caused_by(cause)
    };
    let file = NpyFile::new(&contents[..]).map_err(damaged)?;
    let (shape, order, found) = (
        Vec::from_iter(file.shape().iter().map(|size| *size as usize)),
        file.order(),
        file.dtype(),
    );
    let code = if let DType::Plain(plain) = &found {
        Some((plain.type_char(), plain.size_field()))
    } else {
        None
    };
    let stored = match (wanted, code) {
        ("bool", Some((TypeChar::Bool, 1))) => slots::<bool>(file),
        ("int8", Some((TypeChar::Int, 1))) => slots::<i8>(file),
        ("int8", Some((TypeChar::Uint, 1))) => slots::<u8>(file),
        ("int16", Some((TypeChar::Int, 2))) => slots::<i16>(file),
        ("int16", Some((TypeChar::Uint, 2))) => slots::<u16>(file),
        ("int32", Some((TypeChar::Int, 4))) => slots::<i32>(file),
        ("int32", Some((TypeChar::Uint, 4))) => slots::<u32>(file),
        ("int64", Some((TypeChar::Int, 8))) => slots::<i64>(file),
        ("int64", Some((TypeChar::Uint, 8))) => slots::<u64>(file),
        ("float16", Some((TypeChar::Float, 2))) => slots::<half::f16>(file),
        ("float32", Some((TypeChar::Float, 4))) => slots::<f32>(file),
        ("float64", Some((TypeChar::Float, 8))) => slots::<f64>(file),
        _ => {
            let message = format!(
                "{name} holds {}, and the function has `{}` there",
                found.descr(),
                kind.rust()
            );
            return Err(Error::new(ErrorKind::Signature, message)
                .with_help(format!("save it after `.astype(numpy.{wanted})`")));
        }
    };
    let stored = stored.map_err(damaged)?;
    // In Fortran's order the first axis is the innermost.
    let by_columns = |position: usize| {
        stored[shape
            .iter()
            .rev()
            .fold((0, position), |(place, rest), size| (place * size + rest % size, rest / size))
            .0]
    };
    let slots =
        if order == Order::Fortran { (0..stored.len()).map(by_columns).collect() } else { stored };
    Ok(Observed { name, kind, shape, slots })
}

pub(super) fn write(path: &Path, array: &Observed) -> Result<()> {
    let written = match numpy_name(array.kind)? {
        "bool" => bytes::<bool>(array),
        "int8" => bytes::<i8>(array),
        "int16" => bytes::<i16>(array),
        "int32" => bytes::<i32>(array),
        "int64" => bytes::<i64>(array),
        "float16" => bytes::<half::f16>(array),
        "float32" => bytes::<f32>(array),
        _ => bytes::<f64>(array),
    };
    write_file(path, written.map_err(|cause| Error::io("write", path, cause))?)
}
