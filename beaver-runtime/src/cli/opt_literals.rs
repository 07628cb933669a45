//! Spells the large constants of the output, such as a model's weights, on which MLIR's printer is slow.
//!
//! MLIR prints a module in which each holds only a mark and a number. Its digits then take the place of those.

use crate::artifact::held_elements;
use crate::ffi::{Attr, Constant, MlirOpt, Op, room_for, verify};
use memchr::memmem;
use std::hash::{BuildHasher, RandomState};

/// Below so many bytes, MLIR takes no time to speak of.
const LARGE: usize = 16 << 10;
/// MLIR prints a list for up to so many elements, however wide they are.
const LONGEST_LIST: i64 = 100;

/// The text of `root` as MLIR prints it by default, in parts that follow each other. `root` is of no use afterwards.
pub(super) fn print_quickly(opt: &MlirOpt, root: Op<'_>) -> Option<Vec<Vec<u8>>> {
    let holds_large = |op: &Op<'_>| held_elements(*op).and_then(|(_, held)| large(held)).is_some();
    let holders = Vec::from_iter(root.walk().filter(holds_large));
    // Hexadecimal text is in little-endian order, and an invalid module is printed in another form.
    if holders.is_empty() || cfg!(target_endian = "big") || verify(root).is_err() {
        return None;
    }
    // No text of the user's can have a mark that is drawn only now.
    let mark = RandomState::new().hash_one(()).to_be_bytes();
    let mut spelt = Vec::new();
    for op in holders {
        let stand_in = [mark, spelt.len().to_be_bytes()].concat();
        spelt.extend(exchange(op, &stand_in));
    }
    let text = opt.print_verified(root);
    let mut parts = Vec::new();
    let mut copied = 0;
    for at in memmem::find_iter(&text, &const_hex::encode_upper(mark)) {
        let end = at + 4 * mark.len();
        let number = const_hex::decode_to_array(&text[at + 2 * mark.len()..end]);
        let digits = &mut spelt[usize::from_be_bytes(number.expect("a number follows each mark"))];
        parts.extend([text[copied..at].to_vec(), std::mem::take(digits)]);
        copied = end;
    }
    parts.push(text[copied..].to_vec());
    Some(parts)
}

/// The elements of `value`, if they are many and MLIR would print them in hexadecimal.
fn large(value: Attr<'_>) -> Option<Constant<'_>> {
    let constant = value.constant().filter(|constant| constant.bytes.len() >= LARGE)?;
    let is_list =
        constant.resource.is_none() && value.ty()?.shape()?.iter().product::<i64>() <= LONGEST_LIST;
    (!is_list).then_some(constant)
}

/// Has `op` hold `stand_in` in place of its elements, and returns their digits. A resource that several ops share is
/// exchanged for the first of them.
fn exchange(op: Op<'_>, stand_in: &[u8]) -> Option<Vec<u8>> {
    let (name, value) = held_elements(op)?;
    let Constant { bytes, resource } = large(value)?;
    let mut digits = room_for(2 * bytes.len());
    digits.resize(2 * bytes.len(), 0);
    const_hex::encode_to_slice_upper(bytes, &mut digits).ok()?;
    if resource.is_some() {
        value.refill(stand_in.len(), |room| {
            room.copy_from_slice(stand_in);
            Some(())
        })?;
    } else {
        let text = const_hex::encode_upper_prefixed(stand_in);
        op.set_attribute(name, value.ty()?.stand_in(text.as_bytes())?);
    }
    Some(digits)
}
