//! MLIR's solver of data flow, on states that Rust keeps.

use super::boundary::catch;
use super::handles::{Op, Value};
use mlir_sys::{MlirOperation, MlirValue};
use std::ffi::c_void;

type Data = *mut c_void;

#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) enum Direction {
    SparseForward,
    SparseBackward,
    DenseForward,
    DenseBackward,
}

/// The states of one run, each of which has a number. Zero is that of a place which nothing has reached. Each method that
/// is given the number of a place's state may set it, and returns whether the state has changed.
pub(crate) trait States {
    fn join(&mut self, into: &mut usize, from: usize) -> bool;
    /// A dense analysis has no `value`.
    fn unknown(&mut self, into: &mut usize, value: Option<Value<'static>>) -> bool;
    /// `position` is that of the result or of the operand whose state is wanted.
    fn transfer(
        &mut self,
        into: &mut usize,
        op: Op<'static>,
        given: &[usize],
        position: usize,
    ) -> bool;
    /// Says at the end which state a value has, or which there are before and after an op. `key` is the handle's.
    fn report(&mut self, key: usize, numbers: [usize; 2]);
    fn panicked(&mut self, message: String);
}

#[repr(C)]
struct Lattices {
    data: Data,
    join: unsafe extern "C" fn(Data, &mut usize, usize) -> bool,
    unknown: unsafe extern "C" fn(Data, &mut usize, MlirValue) -> bool,
    transfer:
        unsafe extern "C" fn(Data, &mut usize, MlirOperation, *const usize, usize, usize) -> bool,
    report: unsafe extern "C" fn(Data, *const c_void, usize, usize),
}

unsafe extern "C" {
    fn beaverSolve(
        root: MlirOperation,
        direction: Direction,
        follows_calls: bool,
        lattices: *const Lattices,
    ) -> bool;
}

/// # Safety
///
/// `data` must point to the states that `solve` was given.
unsafe fn with<S: States>(data: Data, work: impl FnOnce(&mut S) -> bool) -> bool {
    // SAFETY: the caller vouches for the pointer, and the solver makes one call at a time.
    let states = unsafe { &mut *data.cast::<S>() };
    catch(|| work(states)).map_err(|message| states.panicked(message)).unwrap_or(false)
}

/// Runs until no state changes, and returns whether MLIR could. The IR must be valid, and must not change meanwhile.
pub(crate) fn solve<S: States>(
    root: Op<'_>,
    direction: Direction,
    follows_calls: bool,
    states: &mut S,
) -> bool {
    unsafe extern "C" fn join<S: States>(data: Data, into: &mut usize, from: usize) -> bool {
        // SAFETY: the shim passes its own data.
        unsafe { with(data, |states: &mut S| states.join(into, from)) }
    }
    unsafe extern "C" fn unknown<S: States>(
        data: Data,
        into: &mut usize,
        value: MlirValue,
    ) -> bool {
        // SAFETY: as above.
        unsafe { with(data, |states: &mut S| states.unknown(into, Value::optional(value))) }
    }
    unsafe extern "C" fn transfer<S: States>(
        data: Data,
        into: &mut usize,
        op: MlirOperation,
        given: *const usize,
        count: usize,
        position: usize,
    ) -> bool {
        // SAFETY: as above, and `given` is a list of its own, whose pointer is never null.
        unsafe {
            let given = std::slice::from_raw_parts(given, count);
            with(data, |states: &mut S| states.transfer(into, Op::new(op), given, position))
        }
    }
    unsafe extern "C" fn report<S: States>(
        data: Data,
        key: *const c_void,
        first: usize,
        second: usize,
    ) {
        // SAFETY: the shim passes its own data.
        unsafe { (*data.cast::<S>()).report(key.addr(), [first, second]) }
    }
    let lattices = Lattices {
        data: std::ptr::from_mut(states).cast(),
        join: join::<S>,
        unknown: unknown::<S>,
        transfer: transfer::<S>,
        report: report::<S>,
    };
    // SAFETY: the op is live, and the states outlive the call.
    unsafe { beaverSolve(root.0, direction, follows_calls, &lattices) }
}
