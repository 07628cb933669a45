//! Writes a kernel op by op, with a function that calls it and hashes its results.

use super::parts::{Random, tensor};
use std::fmt::Write;

/// The kernel is given a size that `is_open` as an argument.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Size {
    pub(super) count: usize,
    pub(super) is_open: bool,
}

pub(super) fn fixed(count: usize) -> Size {
    Size { count, is_open: false }
}

#[derive(Clone)]
pub(super) struct Tensor {
    pub(super) name: String,
    pub(super) sizes: Vec<Size>,
    pub(super) element: &'static str,
}

impl Tensor {
    pub(super) fn kind(&self) -> String {
        let size = |size: &Size| if size.is_open { "?".to_owned() } else { size.count.to_string() };
        tensor(&Vec::from_iter(self.sizes.iter().map(size)), self.element)
    }

    fn closed(&self) -> Self {
        Self { sizes: self.sizes.iter().map(|size| fixed(size.count)).collect(), ..self.clone() }
    }
}

/// An operand of a `linalg.generic`, with its indices. The loops are named by single letters.
pub(super) type Indexed<'t> = (&'t Tensor, &'t str);

pub(super) struct Kernel<'r> {
    pub(super) random: &'r mut Random,
    text: String,
    /// Each parameter with its type, and the lines that make its argument.
    parameters: Vec<(String, String, String)>,
}

/// The sizes that tiles and vectors have, and those around them.
const EDGES: [usize; 16] = [1, 2, 3, 5, 8, 15, 16, 17, 31, 32, 33, 48, 64, 65, 100, 130];

fn bytes(number: f64, element: &str) -> Vec<u8> {
    let single = (number as f32).to_bits();
    let half = || match (single >> 23) as u8 {
        0 => single >> 16,
        255 => single >> 16 & 0xfe00,
        exponent => {
            single >> 16 & 0x8000 | (u32::from(exponent) - 112) << 10 | single >> 13 & 0x3ff
        }
    };
    match element {
        "f64" => number.to_le_bytes().into(),
        "f32" => single.to_le_bytes().into(),
        "bf16" => single.to_le_bytes()[2..].into(),
        "f16" => half().to_le_bytes()[..2].into(),
        integer => (number as i64).to_le_bytes()
            [..integer[1..].parse::<usize>().unwrap().div_ceil(8)]
            .into(),
    }
}

impl<'r> Kernel<'r> {
    pub(super) fn new(random: &'r mut Random) -> Self {
        Self { random, text: String::new(), parameters: Vec::new() }
    }

    pub(super) fn chance(&mut self, one_in: usize) -> bool {
        self.random.below(one_in) == 0
    }

    /// One of at most `most`, which is now and then open or zero.
    pub(super) fn size(&mut self, most: usize) -> Size {
        let count =
            self.random.pick(&Vec::from_iter(EDGES.into_iter().filter(|size| *size <= most)));
        Size { count: if self.chance(40) { 0 } else { count }, is_open: self.chance(4) }
    }

    pub(super) fn op(&mut self, text: String) -> String {
        let name = format!("%v{}", self.text.len());
        self.line(format!("{name} = {text}"));
        name
    }

    pub(super) fn line(&mut self, text: String) {
        writeln!(self.text, "{text}").unwrap();
    }

    pub(super) fn scalar(
        &mut self,
        text: impl std::fmt::Display,
        kind: &str,
        is_open: bool,
    ) -> String {
        let constant = format!("arith.constant {text} : {kind}");
        if !is_open {
            return self.op(constant);
        }
        let name = format!("%p{}", self.parameters.len());
        self.parameters.push((name.clone(), kind.to_owned(), format!("{name} = {constant}")));
        name
    }

    /// A size as an operand of a slice or a reshape.
    pub(super) fn mixed(&mut self, size: Size) -> String {
        if size.is_open { self.scalar(size.count, "index", true) } else { size.count.to_string() }
    }

    /// A constant, or else an argument. `next` gives each of its elements in turn.
    pub(super) fn data(
        &mut self,
        sizes: &[Size],
        element: &'static str,
        is_constant: bool,
        mut next: impl FnMut(&mut Random) -> f64,
    ) -> Tensor {
        let mut made =
            Tensor { name: format!("%p{}", self.parameters.len()), sizes: sizes.into(), element };
        let count = sizes.iter().map(|size| size.count).product::<usize>();
        let memory = (0..count).flat_map(|_| bytes(next(self.random), element));
        let digits = String::from_iter(memory.map(|byte| format!("{byte:02X}")));
        let closed = made.closed().kind();
        let literal = if count == 0 {
            format!("arith.constant dense<> : {closed}")
        } else {
            format!("arith.constant dense<\"0x{digits}\"> : {closed}")
        };
        let name = &made.name;
        if is_constant && sizes.iter().all(|size| !size.is_open) {
            made.name = self.op(literal);
        } else {
            let lines = format!(
                "{name}c = {literal}\n{name} = tensor.cast {name}c : {closed} to {}",
                made.kind()
            );
            self.parameters.push((name.clone(), made.kind(), lines));
        }
        made
    }

    /// Whole numbers from `least` to `most`, among which both of those are frequent.
    pub(super) fn numbers(
        &mut self,
        sizes: &[Size],
        element: &'static str,
        is_constant: bool,
        [least, most]: [i64; 2],
    ) -> Tensor {
        self.data(sizes, element, is_constant, |random| {
            let any = least + random.below((most - least + 1) as usize) as i64;
            random.pick(&[least, most, any, any]) as f64
        })
    }

    pub(super) fn empty(&mut self, sizes: &[Size], element: &'static str) -> Tensor {
        let open =
            Vec::from_iter(sizes.iter().filter(|size| size.is_open).map(|size| self.mixed(*size)));
        let made = Tensor { name: String::new(), sizes: sizes.into(), element };
        Tensor {
            name: self.op(format!("tensor.empty({}) : {}", open.join(", "), made.kind())),
            ..made
        }
    }

    pub(super) fn filled(&mut self, sizes: &[Size], element: &'static str, number: &str) -> Tensor {
        let (blank, number) = (self.empty(sizes, element), self.scalar(number, element, false));
        let text = format!(
            "linalg.fill ins({number} : {element}) outs({} : {1}) -> {1}",
            blank.name,
            blank.kind()
        );
        Tensor { name: self.op(text), ..blank }
    }

    /// In `body`, the inputs' elements are `%x0` and so on, and the outputs' are `%y0`. It must make a `%z0` for each of those.
    pub(super) fn generic(
        &mut self,
        loops: &str,
        inputs: &[Indexed<'_>],
        outputs: &[Indexed<'_>],
        body: &str,
    ) -> Vec<Tensor> {
        let list = |items: Vec<String>| items.join(", ");
        let each = |operands: &[Indexed<'_>], text: &dyn Fn(usize, &Tensor) -> String| {
            list(operands.iter().enumerate().map(|(at, (tensor, _))| text(at, tensor)).collect())
        };
        let operands = |operands| {
            format!(
                "{} : {}",
                each(operands, &|_, tensor| tensor.name.clone()),
                each(operands, &|_, tensor| tensor.kind())
            )
        };
        let names = list(loops.chars().map(String::from).collect());
        let maps = list(
            inputs
                .iter()
                .chain(outputs)
                .map(|(_, indices)| format!("affine_map<({names}) -> ({indices})>"))
                .collect(),
        );
        let kinds = Vec::from_iter(
            loops
                .chars()
                .map(|name| if outputs[0].1.contains(name) { "parallel" } else { "reduction" }),
        );
        let arguments = [("x", inputs), ("y", outputs)].map(|(letter, all)| {
            each(all, &|at, tensor| format!("%{letter}{at}: {}", tensor.element))
        });
        let name = format!("%v{}", self.text.len());
        self.line(format!(
            "{name}:{} = linalg.generic {{indexing_maps = [{maps}], iterator_types = {kinds:?}}} ins({}) outs({}) {{\n^bb0({}):\n{body}\nlinalg.yield {} : {}\n}} -> ({})",
            outputs.len(),
            operands(inputs),
            operands(outputs),
            arguments.join(", "),
            each(outputs, &|at, _| format!("%z{at}")),
            each(outputs, &|_, tensor| tensor.element.to_owned()),
            each(outputs, &|_, tensor| tensor.kind()),
        ));
        outputs
            .iter()
            .enumerate()
            .map(|(at, (tensor, _))| Tensor { name: format!("{name}#{at}"), ..(*tensor).clone() })
            .collect()
    }

    /// An elementwise op, whose result has the shape of `first`. Its loops are `a`, `b` and so on.
    pub(super) fn map(
        &mut self,
        first: &Tensor,
        others: &[Indexed<'_>],
        element: &'static str,
        body: &str,
    ) -> Tensor {
        let loops = &"abcdef"[..first.sizes.len()];
        let (indices, blank) = (&indices(loops), self.empty(&first.sizes, element));
        self.generic(loops, &[&[(first, &**indices)], others].concat(), &[(&blank, indices)], body)
            .remove(0)
    }

    /// Joins the axis `first` with the next, or with `sizes` makes the axis `first` into those.
    pub(super) fn reshape(&mut self, old: &Tensor, first: usize, sizes: &[Size]) -> Tensor {
        let count = sizes.len().max(2);
        let joined = || Size {
            count: old.sizes[first].count * old.sizes[first + 1].count,
            is_open: old.sizes[first].is_open || old.sizes[first + 1].is_open,
        };
        let mut new = old.clone();
        match sizes {
            [] => drop(new.sizes.splice(first..first + 2, [joined()])),
            _ => drop(new.sizes.splice(first..=first, sizes.iter().copied())),
        }
        let group = |axis: usize| match axis {
            _ if axis < first => vec![axis],
            _ if axis == first => (first..first + count).collect(),
            _ => vec![axis + count - 1],
        };
        let groups = Vec::from_iter((0..old.sizes.len().min(new.sizes.len())).map(group));
        let (name, types) = (&old.name, format!("{} into {}", old.kind(), new.kind()));
        let text = match sizes {
            [] => format!("tensor.collapse_shape {name} {groups:?} : {types}"),
            _ => format!(
                "tensor.expand_shape {name} {groups:?} output_shape [{}] : {types}",
                Vec::from_iter(new.sizes.iter().map(|size| self.mixed(*size))).join(", ")
            ),
        };
        Tensor { name: self.op(text), ..new }
    }

    /// A function of no results whose first parameters are `%m0` and so on, and the lines that call it with `memrefs`.
    pub(super) fn procedure(self, name: &str, memrefs: &[(String, &str)]) -> (String, String) {
        let given = memrefs.iter().enumerate().map(|(at, (argument, kind))| {
            [format!("%m{at}: {kind}"), argument.clone(), (*kind).to_owned()]
        });
        let own = self.parameters.iter().map(|(name, kind, _)| {
            [format!("{name}: {kind}"), name.replace("%p", "%q"), kind.clone()]
        });
        let all = Vec::from_iter(given.chain(own));
        let [parameters, arguments, kinds] =
            [0, 1, 2].map(|at| Vec::from_iter(all.iter().map(|each| each[at].as_str())).join(", "));
        let lines = String::from_iter(
            self.parameters.iter().map(|(.., lines)| lines.replace("%p", "%q") + "\n"),
        );
        (
            format!("func.func @{name}({parameters}) {{\n{}return\n}}\n", self.text),
            format!("{lines}func.call @{name}({arguments}) : ({kinds}) -> ()"),
        )
    }

    /// The kernel, and a function `caseN` that returns a hash of the bits of `results`. All NaNs count as one.
    pub(super) fn finish(&mut self, number: usize, results: &[Tensor]) -> String {
        let list = |items: &mut dyn Iterator<Item = String>| Vec::from_iter(items).join(", ");
        let kinds = list(&mut results.iter().map(Tensor::kind));
        let mut caller = Kernel::new(self.random);
        let mut hash = caller.filled(&[], "i32", "1");
        for (at, result) in results.iter().enumerate() {
            let element = result.element;
            let whole = match element {
                "i64" => "%whole = arith.addi %x0, %none : i64".to_owned(),
                _ if element.starts_with('i') => {
                    format!("%whole = arith.extsi %x0 : {element} to i64")
                }
                _ => {
                    let cast = if element == "f64" { "bitcast" } else { "extf" };
                    format!(
                        "%wide = arith.{cast} %x0 : {element} to f64\n%bits = arith.bitcast %wide : f64 to i64\n%is_nan = arith.cmpf uno, %x0, %x0 : {element}\n%whole = arith.select %is_nan, %large, %bits : i64"
                    )
                }
            };
            let body = format!(
                "{whole}\n%rest = arith.remui %whole, %large : i64\n%low = arith.trunci %rest : i64 to i32\n%scaled = arith.muli %y0, %prime : i32\n%z0 = arith.addi %scaled, %low : i32"
            );
            let loops = &"abcdef"[..result.sizes.len()];
            hash = caller
                .generic(
                    loops,
                    &[(&Tensor { name: format!("%out#{at}"), ..result.clone() }, &indices(loops))],
                    &[(&hash, "")],
                    &body,
                )
                .remove(0);
        }
        format!(
            "func.func @kernel{number}({}) -> ({kinds}) {{\n{}return {} : {kinds}\n}}
func.func @case{number}() -> i32 {{\n{}
%prime = arith.constant 31 : i32\n%large = arith.constant 2147483659 : i64\n%none = arith.constant 0 : i64
%out:{} = func.call @kernel{number}({}) : ({}) -> ({kinds})\n{}%hash = tensor.extract {}[] : tensor<i32>\nreturn %hash : i32\n}}\n",
            list(&mut self.parameters.iter().map(|(name, kind, _)| format!("{name}: {kind}"))),
            self.text,
            list(&mut results.iter().map(|result| result.name.clone())),
            Vec::from_iter(self.parameters.iter().map(|(.., lines)| lines.as_str())).join("\n"),
            results.len(),
            list(&mut self.parameters.iter().map(|(name, ..)| name.clone())),
            list(&mut self.parameters.iter().map(|(_, kind, _)| kind.clone())),
            caller.text,
            hash.name,
        )
    }
}

/// `"a, b"` for `"ab"`.
pub(super) fn indices(loops: &str) -> String {
    Vec::from_iter(loops.chars().map(String::from)).join(", ")
}
