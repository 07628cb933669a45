//! Puts the elements of a constant in another order, at compile time.

/// The offset of each iteration of nested loops, in order, given the size and the step of each.
pub(super) fn offsets(loops: impl IntoIterator<Item = [i64; 2]>) -> Vec<i64> {
    loops.into_iter().fold(vec![0], |outer, [size, step]| {
        outer
            .iter()
            .flat_map(|start| (0..size).map(move |position| start + position * step))
            .collect()
    })
}

/// Adds to `output` the element at each of `columns` from each of `rows`. It is none if `bytes` lacks one.
pub(super) fn gather(
    (bytes, element_size): (&[u8], i64),
    rows: impl Iterator<Item = i64>,
    columns: &[i64],
    output: &mut Vec<u8>,
) -> Option<()> {
    /// Copying arrays is far quicker than copying slices of any length.
    fn of_size<const SIZE: usize>(
        bytes: &[u8],
        rows: impl Iterator<Item = i64>,
        columns: &[i64],
        output: &mut Vec<u8>,
    ) -> Option<()> {
        let elements = bytes.as_chunks::<SIZE>().0;
        for row in rows {
            for column in columns {
                output.extend_from_slice(elements.get(usize::try_from(row + column).ok()?)?);
            }
        }
        Some(())
    }
    match element_size {
        1 => of_size::<1>(bytes, rows, columns, output),
        2 => of_size::<2>(bytes, rows, columns, output),
        4 => of_size::<4>(bytes, rows, columns, output),
        8 => of_size::<8>(bytes, rows, columns, output),
        _ => None,
    }
}
