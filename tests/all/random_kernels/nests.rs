//! A nest of `scf.for` with any loads, stores and carried values, whose memrefs may overlap. Its numbers are integers,
//! which wrap around alike in any order, so each dependence that is broken changes the result.

use super::kernel::{Kernel, Tensor, fixed};
use super::parts::Random;

/// The side of each square array. No index reaches it.
const SIDE: usize = 48;
const ARRAY: &str = "memref<48x48xi32, strided<[48, 1], offset: ?>>";
const FLAT: &str = "memref<2304xi32, strided<[1], offset: ?>>";

struct Nest<'k, 'r> {
    kernel: &'k mut Kernel<'r>,
    counters: Vec<String>,
    /// Whether each array is indexed as in a product of matrices, where there are the loops for that.
    is_like_a_product: bool,
    /// The numbers that have been loaded, carried or computed.
    numbers: Vec<String>,
    /// The last access of each array, which the next is likely to repeat.
    last: Vec<Option<(usize, String)>>,
}

impl Nest<'_, '_> {
    fn index(&mut self, number: usize) -> String {
        self.kernel.scalar(number, "index", false)
    }

    fn subscript(&mut self) -> String {
        if self.counters.is_empty() {
            return self.index(3);
        }
        let [first, second] = [(); 2].map(|()| self.kernel.random.pick(&self.counters));
        let [one, last] = [1, SIDE - 1].map(|number| self.index(number));
        match self.kernel.random.below(14) {
            0 => one,
            1 => self.kernel.op(format!("arith.addi {first}, {one} : index")),
            2 => self.kernel.op(format!("arith.addi {first}, {second} : index")),
            3 => self.kernel.op(format!("arith.subi {last}, {first} : index")),
            _ => first,
        }
    }

    fn access(&mut self, array: usize) -> String {
        if let Some((_, last)) = self.last[array].clone().filter(|_| !self.kernel.chance(8)) {
            return last;
        }
        let [row, column] =
            [[0, 1], [0, 1], [0, 2], [2, 1], [1, 2]][array].map(|wanted| {
                match self.counters.get(wanted) {
                    Some(counter) if self.is_like_a_product => counter.clone(),
                    _ => self.subscript(),
                }
            });
        let mut text = format!("%m{array}[{row}, {column}] : {ARRAY}");
        // This array has one axis. With too short a stride, two iterations may store to one element.
        if array == 1 {
            let (stride, is_open) =
                (self.kernel.random.pick(&[SIDE, SIDE, 5]), self.kernel.chance(2));
            let stride = self.kernel.scalar(stride, "index", is_open);
            let start = self.kernel.op(format!("arith.muli {row}, {stride} : index"));
            text = format!(
                "%m1[{}] : {FLAT}",
                self.kernel.op(format!("arith.addi {start}, {column} : index"))
            );
        }
        self.last[array] = Some((self.counters.len(), text.clone()));
        text
    }

    fn load(&mut self, array: usize) -> String {
        let access = self.access(array);
        let loaded = self.kernel.op(format!("memref.load {access}"));
        self.numbers.push(loaded.clone());
        loaded
    }

    fn number(&mut self) -> String {
        match self.kernel.random.below(8) {
            0 | 1 if !self.numbers.is_empty() => self.kernel.random.pick(&self.numbers),
            2 => {
                let index = self.subscript();
                self.kernel.op(format!("arith.index_cast {index} : index to i32"))
            }
            _ => {
                let array = self.kernel.random.pick(&[0, 1, 2, 2, 2, 3, 3, 3, 4, 4]);
                self.load(array)
            }
        }
    }

    /// `so_far`, with a product added to it or mixed into it.
    fn update(&mut self, so_far: &str) -> String {
        let is_plain = self.is_like_a_product && !self.kernel.chance(4);
        let mut product = if is_plain { self.load(2) } else { self.number() };
        for array in if self.kernel.chance(3) { &[2, 3][..] } else { &[3] } {
            let factor = if is_plain { self.load(*array) } else { self.number() };
            product = self.kernel.op(format!("arith.muli {product}, {factor} : i32"));
        }
        let op = self.kernel.random.pick(&["addi", "addi", "subi"]);
        self.kernel.op(format!("arith.{op} {product}, {so_far} : i32"))
    }

    fn store(&mut self, value: Option<String>) {
        let array = self.kernel.random.below(2);
        let old = if self.kernel.chance(4) { self.number() } else { self.load(array) };
        let (value, access) = (value.unwrap_or_else(|| self.update(&old)), self.access(array));
        self.kernel.line(format!("memref.store {value}, {access}"));
    }

    /// Writes a loop, and returns what has become of `carried`.
    fn each(&mut self, carried: Option<String>) -> Option<String> {
        let depth = self.counters.len();
        let (start, step) =
            (self.kernel.random.pick(&[0, 0, 0, 1]), self.kernel.random.pick(&[1, 1, 1, 1, 2]));
        let (end, is_open) = (
            if self.kernel.chance(30) { 0 } else { 17 + self.kernel.random.below(7) },
            self.kernel.chance(2),
        );
        let [start, step] = [start, step].map(|number| self.index(number));
        let end = match self.counters.last() {
            Some(outer) if self.kernel.chance(12) => outer.clone(),
            _ => self.kernel.scalar(end, "index", is_open),
        };
        let (name, known) = (self.index(0), self.numbers.len());
        let (result, arguments) = carried
            .as_ref()
            .map(|first| (format!("{name}r = "), format!("iter_args({name}a = {first}) -> i32")))
            .unwrap_or_default();
        self.kernel
            .line(format!("{result}scf.for {name}i = {start} to {end} step {step} {arguments} {{"));
        self.counters.push(format!("{name}i"));
        for last in &mut self.last {
            last.take_if(|_| self.is_like_a_product || self.kernel.random.below(4) != 0);
        }
        if self.kernel.chance(4) {
            self.number();
        }
        let is_deeper = depth < 2 && !self.kernel.chance(5);
        if carried.is_some() {
            let held = format!("{name}a");
            let next = if is_deeper && self.kernel.chance(2) {
                self.each(Some(held)).unwrap()
            } else {
                self.update(&held)
            };
            if self.kernel.chance(6) {
                let kept = self.kernel.random.pick(&[next.clone(), format!("{name}a")]);
                self.store(Some(kept));
            }
            self.kernel.line(format!("scf.yield {next} : i32"));
        } else {
            for _ in 0..self.kernel.random.pick(&[1, 1, 2, 2, 3]) {
                self.statement(is_deeper);
            }
        }
        self.kernel.line("}".to_owned());
        self.counters.pop();
        self.numbers.truncate(known);
        for last in &mut self.last {
            last.take_if(|(own, _)| *own > depth);
        }
        carried.map(|_| format!("{name}r"))
    }

    fn statement(&mut self, may_loop: bool) {
        match self.kernel.random.below(6) {
            0 | 1 if may_loop => {
                let first = self.number();
                let last = self.each(Some(first));
                self.store(last);
            }
            2.. if may_loop => drop(self.each(None)),
            _ => self.store(None),
        }
    }
}

pub(super) fn case(number: usize, random: &mut Random) -> String {
    let kernel = &mut Kernel::new(random);
    let length = fixed(5 * SIDE * SIDE);
    let (blank, seed) =
        (kernel.empty(&[length], "i32"), kernel.numbers(&[], "i32", false, [3, 1 << 20]));
    let hashed = "%i = linalg.index 0 : index\n%w = arith.index_cast %i : index to i32\n%s = arith.addi %w, %x0 : i32\n%z0 = arith.muli %s, %s : i32";
    let first = kernel.generic("a", &[(&seed, "")], &[(&blank, "a")], hashed).remove(0);
    let whole = first.kind().replace("tensor", "memref");
    let memory = kernel.op(format!("memref.alloc() : {whole}"));
    kernel.line(format!(
        "bufferization.materialize_in_destination {} in writable {memory} : ({}, {whole}) -> ()",
        first.name,
        first.kind()
    ));
    let mut views = Vec::new();
    for array in 0..5 {
        let start =
            if kernel.chance(25) { kernel.random.below(3) * 50 } else { array * SIDE * SIDE };
        let start = kernel.scalar(start, "index", false);
        let sizes = if array == 1 {
            format!("sizes: [2304], strides: [1] : {whole} to {FLAT}")
        } else {
            format!("sizes: [48, 48], strides: [48, 1] : {whole} to {ARRAY}")
        };
        views.push(
            kernel.op(format!("memref.reinterpret_cast {memory} to offset: [{start}], {sizes}")),
        );
    }
    // The loops are in a function of their own, which cannot tell where its memrefs are.
    let kinds = [ARRAY, FLAT, ARRAY, ARRAY, ARRAY];
    let mut inner = Kernel::new(kernel.random);
    let is_like_a_product = inner.chance(3);
    Nest {
        kernel: &mut inner,
        is_like_a_product,
        counters: Vec::new(),
        numbers: Vec::new(),
        last: vec![None; 5],
    }
    .statement(true);
    let (function, call) =
        inner.procedure(&format!("loops{number}"), &Vec::from_iter(views.into_iter().zip(kinds)));
    kernel.line(call);
    let name = kernel
        .op(format!("bufferization.to_tensor {memory} restrict : {whole} to {}", first.kind()));
    function + &kernel.finish(number, &[Tensor { name, ..first }])
}
