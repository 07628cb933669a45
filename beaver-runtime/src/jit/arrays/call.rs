//! Passes arrays to a function, and takes its results as arrays.

use super::array::{Array, Bytes};
use crate::artifact::{BufferType, Element, Signature, ValueType};
use crate::jit::buffer::Returned;
use crate::jit::entry::Entry;
use crate::jit::frame::{RawView, row_major};
use crate::support::{Error, ErrorKind, Result};
use std::time::{Duration, Instant};

/// A parameter or a result that is one array, or one field of a struct whose fields differ.
pub(crate) struct Port<'s> {
    pub(crate) name: String,
    pub(crate) element: Element,
    pub(crate) buffer: Option<&'s BufferType>,
    /// The position of the parameter or the result.
    position: usize,
}

fn ports<'s>(noun: &str, types: &'s [ValueType], elements: &[Option<Element>]) -> Vec<Port<'s>> {
    let mut ports = Vec::new();
    for (position, (ty, element)) in types.iter().zip(elements).enumerate() {
        let name = format!("{noun} {}", position + 1);
        let buffer = if let ValueType::Buffer(buffer) = ty { Some(buffer) } else { None };
        match (element, ty) {
            (Some(element), _) => {
                ports.push(Port { name, element: element.clone(), buffer, position })
            }
            (None, ValueType::Composite(fields)) => {
                let leaves = fields.leaves();
                let element = |field: usize, lanes| Element {
                    number: leaves[field].into(),
                    is_complex: false,
                    lanes,
                };
                if leaves.iter().all(|leaf| *leaf == leaves[0]) {
                    ports.push(Port {
                        name,
                        element: element(0, vec![leaves.len()]),
                        buffer,
                        position,
                    });
                    continue;
                }
                for field in 0..leaves.len() {
                    let name = format!("field {} of {name}", field + 1);
                    ports.push(Port {
                        name,
                        element: element(field, Vec::new()),
                        buffer,
                        position,
                    });
                }
            }
            (None, _) => {}
        }
    }
    ports
}

impl Signature {
    pub(crate) fn parameter_ports(&self) -> Vec<Port<'_>> {
        ports("argument", &self.parameters, &self.elements)
    }

    pub(crate) fn result_ports(&self) -> Vec<Port<'_>> {
        ports("result", &self.results, &self.elements[self.parameters.len()..])
    }
}

impl Port<'_> {
    /// `sizes` are those of its buffer.
    pub(crate) fn zeroed(&self, sizes: &[usize]) -> Array {
        let Element { number, is_complex, lanes } = &self.element;
        Array::zeroed(self.name.clone(), *number, *is_complex, [sizes, lanes].concat())
    }
}

/// Where the elements of a buffer lie, counted in elements from the start of its memory.
struct Layout {
    sizes: Vec<usize>,
    strides: Vec<isize>,
    first: usize,
    span: usize,
}

impl Layout {
    /// Each stride that the type leaves open steps over all that the others span.
    fn of(ty: &BufferType, sizes: Vec<usize>) -> Self {
        let fixed = |axis: usize| ty.layout.as_ref().and_then(|(strides, _)| *strides.get(axis)?);
        let mut layout = Self { strides: row_major(&sizes), first: 0, span: 1, sizes };
        let mut axes = Vec::from_iter((0..layout.sizes.len()).rev());
        axes.sort_by_key(|axis| fixed(*axis).is_none());
        for axis in axes {
            let stride = fixed(axis).map_or(layout.span as isize, |stride| stride as isize);
            let reach = stride.unsigned_abs() * layout.sizes[axis].saturating_sub(1);
            layout.strides[axis] = stride;
            layout.span += reach;
            layout.first += if stride < 0 { reach } else { 0 };
        }
        layout
    }

    fn is_row_major(&self) -> bool {
        self.sizes.contains(&0) || self.strides == row_major(&self.sizes)
    }

    /// The place of each element, in row-major order.
    fn places(&self) -> impl Iterator<Item = usize> {
        (0..self.sizes.iter().product()).map(|mut rest: usize| {
            let mut place = self.first as isize;
            for (size, stride) in self.sizes.iter().zip(&self.strides).rev() {
                place += (rest % size) as isize * stride;
                rest /= size;
            }
            place as usize
        })
    }
}

#[expect(clippy::large_enum_variant, reason = "a call has only a few")]
enum Argument {
    Slots(Vec<u64>),
    /// The array's bytes are in the layout's order, which may have gaps.
    Buffer {
        array: Array,
        layout: Layout,
        element_size: usize,
        is_tensor: bool,
    },
}

pub(crate) struct Call<'a> {
    entry: &'a Entry,
    arguments: Vec<Argument>,
}

/// The slots of a scalar, lowest first.
fn slots(array: &Array) -> std::ops::Range<u32> {
    0..array.number.size().div_ceil(8) as u32
}

fn lay_out(port: &Port<'_>, ty: &BufferType, mut array: Array) -> Result<Argument> {
    let Some(sizes) = array.shape.strip_suffix(&port.element.lanes[..]) else {
        return Err(misshapen(port, &array));
    };
    let layout = Layout::of(ty, sizes.to_vec());
    let element_size = ty.element.size();
    if !layout.is_row_major() {
        let mut spread = Bytes::zeroed(layout.span * element_size);
        for (place, element) in layout.places().zip(array.bytes.as_ref().chunks(element_size)) {
            spread.as_mut()[place * element_size..][..element_size].copy_from_slice(element);
        }
        array.bytes = spread;
    }
    Ok(Argument::Buffer { array, layout, element_size, is_tensor: ty.is_tensor })
}

fn misshapen(port: &Port<'_>, array: &Array) -> Error {
    let lanes = &port.element.lanes;
    let message = format!(
        "{} has the shape {:?}, and each value of {} has {lanes:?}",
        array.name, array.shape, port.name
    );
    Error::new(ErrorKind::Signature, message).with_help("give those as the last axes")
}

impl<'a> Call<'a> {
    /// With one array for each of the parameters' ports, whose numbers must be of that port's type.
    pub(crate) fn new(entry: &'a Entry, arrays: Vec<Array>) -> Result<Self> {
        let mut arguments = Vec::new();
        for (port, array) in entry.signature.parameter_ports().iter().zip(arrays) {
            if let Some(ty) = port.buffer {
                let mut argument = lay_out(port, ty, array)?;
                if let Argument::Buffer { array, .. } = &mut argument {
                    array.name.clone_from(&port.name);
                }
                arguments.push(argument);
                continue;
            } else if array.shape.iter().product::<usize>()
                != port.element.lanes.iter().product::<usize>()
            {
                return Err(misshapen(port, &array));
            }
            if arguments.len() == port.position {
                arguments.push(Argument::Slots(Vec::new()));
            }
            if let Some(Argument::Slots(all)) = arguments.last_mut() {
                for position in 0..array.scalar_count() {
                    all.extend(
                        slots(&array).map(|slot| (array.bits(position) >> (64 * slot)) as u64),
                    );
                }
            }
        }
        Ok(Self { entry, arguments })
    }

    /// Calls once, and returns how long that took and, if `observes`, the results.
    fn run(&mut self, observes: bool) -> Result<(Duration, Vec<Array>)> {
        let mut frame = self.entry.frame();
        for argument in &mut self.arguments {
            match argument {
                Argument::Slots(slots) => frame.push_slots(slots),
                Argument::Buffer { array, layout, element_size, .. } => {
                    frame.push_buffer(RawView {
                        first: array.bytes.as_mut().as_mut_ptr().expose_provenance()
                            + layout.first * *element_size,
                        shape: &layout.sizes,
                        strides: Some(&layout.strides),
                    })?
                }
            }
        }
        let start = Instant::now();
        // SAFETY: the frame has every argument. The code may be wrong, which is why the tuner and the checker run
        // it in a worker process, and `beaver run` reports a crash.
        let mut returned = unsafe { self.entry.invoke(&frame) };
        let elapsed = start.elapsed();
        let ports = self.entry.signature.result_ports();
        // SAFETY: the ports are those of the results, in order, and the frame keeps the arguments alive.
        let results =
            ports.iter().filter_map(|port| unsafe { take(&mut returned, port, observes) });
        Ok((elapsed, results.collect()))
    }

    /// The results of one call, and then what it leaves in its memref arguments.
    pub(crate) fn into_observed(mut self) -> Result<Vec<Array>> {
        let (_, mut observed) = self.run(true)?;
        for argument in self.arguments {
            let Argument::Buffer { mut array, layout, element_size, is_tensor: false } = argument
            else {
                continue;
            };
            if !layout.is_row_major() {
                let mut packed =
                    Bytes::zeroed(layout.sizes.iter().product::<usize>() * element_size);
                for (place, element) in
                    layout.places().zip(packed.as_mut().chunks_mut(element_size))
                {
                    element.copy_from_slice(
                        &array.bytes.as_ref()[place * element_size..][..element_size],
                    );
                }
                array.bytes = packed;
            }
            observed.push(array);
        }
        Ok(observed)
    }

    /// How long one call takes.
    pub(crate) fn once(&mut self) -> Result<Duration> {
        Ok(self.run(false)?.0)
    }

    /// The fastest of several calls, in seconds: noise only ever adds time.
    pub(crate) fn time(&mut self) -> Result<f64> {
        const BUDGET: Duration = Duration::from_millis(150);
        let start = Instant::now();
        let mut fastest = Duration::MAX;
        for calls in 1.. {
            fastest = fastest.min(self.once()?);
            if start.elapsed() > BUDGET || calls == 100_000 {
                break;
            }
        }
        Ok(fastest.as_secs_f64())
    }
}

/// Takes the next result, which frees it unless it `is_kept`.
///
/// # Safety
///
/// The next result must be that of `port`, and the call's arguments must still be alive.
unsafe fn take(returned: &mut Returned, port: &Port<'_>, is_kept: bool) -> Option<Array> {
    let Some(ty) = port.buffer else {
        let mut array = port.zeroed(&[]);
        for position in 0..array.scalar_count() {
            let bits =
                slots(&array).map(|slot| u128::from(returned.next_slot()) << (64 * slot)).sum();
            array.set_bits(position, bits);
        }
        return is_kept.then_some(array);
    };
    // SAFETY: the caller vouches for the result's type.
    let buffer =
        unsafe { returned.next_buffer(ty.is_ranked.then_some(ty.shape.len()), ty.element.size()) };
    if !is_kept {
        return None;
    }
    let mut array = port.zeroed(&buffer.shape);
    if buffer.owned_bytes().is_some() {
        array.bytes = Bytes::Returned(buffer);
    } else {
        // SAFETY: the caller vouches for the arguments, of which it may be a view.
        let elements = unsafe { buffer.elements() };
        for (element, copy) in elements.zip(array.bytes.as_mut().chunks_mut(ty.element.size())) {
            copy.copy_from_slice(element);
        }
    }
    Some(array)
}
