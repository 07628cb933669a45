//! A few layers as an importer writes them: channels first, each op by itself, and branches that meet again.

use super::parts::{Random, checksum, tensor};
use std::fmt::Write;

/// Whole numbers up to this are exact, with room to spare.
const EXACT: usize = 1 << 22;
/// A larger tensor grows no further.
const LARGE: usize = 60_000;

#[derive(Clone)]
struct Tensor {
    name: String,
    shape: [usize; 4],
    /// No element is further from zero.
    bound: usize,
}

struct Network<'r> {
    random: &'r mut Random,
    text: String,
    /// Whether the first axis of each tensor that is computed has its size only at run time.
    is_dynamic: bool,
}

fn fixed(shape: &[usize]) -> String {
    tensor(&Vec::from_iter(shape.iter().map(usize::to_string)), "f32")
}

fn with(mut shape: [usize; 4], axis: usize, size: usize) -> [usize; 4] {
    shape[axis] = size;
    shape
}

impl Network<'_> {
    fn sizes(&self, shape: &[usize], first: &str) -> Vec<String> {
        let size = |(axis, size): (usize, &usize)| {
            if axis == 0 && self.is_dynamic { first.to_owned() } else { size.to_string() }
        };
        shape.iter().enumerate().map(size).collect()
    }

    fn kind(&self, shape: &[usize]) -> String {
        tensor(&self.sizes(shape, "?"), "f32")
    }

    fn op(&mut self, text: String) -> String {
        let name = format!("%v{}", self.text.len());
        writeln!(self.text, "  {name} = {text}").unwrap();
        name
    }

    /// An operand, with its type.
    fn weights(&mut self, shape: &[usize]) -> (String, String) {
        let digits = (0..shape.iter().product())
            .map(|_| format!("{:08X}", (self.random.below(5) as f32 - 2.0).to_bits().swap_bytes()));
        let text =
            format!("arith.constant dense<\"0x{}\"> : {}", String::from_iter(digits), fixed(shape));
        (self.op(text), fixed(shape))
    }

    fn empty(&mut self, shape: &[usize]) -> String {
        self.op(format!(
            "tensor.empty({}) : {}",
            if self.is_dynamic { "%batch" } else { "" },
            self.kind(shape)
        ))
    }

    /// What a reduction starts from: one number, or a bias along `axis`.
    fn start(&mut self, shape: &[usize], axis: usize) -> String {
        if !self.is_dynamic && self.random.below(4) == 0 {
            return self.op(format!("arith.constant dense<-2.0> : {}", fixed(shape)));
        }
        let empty = self.empty(shape);
        let kind = self.kind(shape);
        if self.random.below(2) == 0 {
            return self
                .op(format!("linalg.fill ins(%one : f32) outs({empty} : {kind}) -> {kind}"));
        }
        let (bias, own) = self.weights(&[shape[axis]]);
        let others = Vec::from_iter((0..shape.len()).filter(|other| *other != axis));
        self.op(format!(
            "linalg.broadcast ins({bias} : {own}) outs({empty} : {kind}) dimensions = {others:?}"
        ))
    }

    /// `other` is a second operand, its type and its indices. `body` makes `%z` of `%x` and `%y`.
    fn map(&mut self, x: &Tensor, other: (&str, &str, &str), body: &str, bound: usize) -> Tensor {
        let empty = self.empty(&x.shape);
        let kind = self.kind(&x.shape);
        let all = "a, b, c, d";
        let maps = [all, other.2, all]
            .map(|indices| format!("affine_map<({all}) -> ({indices})>"))
            .join(", ");
        let name = self.op(format!(
            "linalg.generic {{indexing_maps = [{maps}], iterator_types = {:?}}} ins({}, {} : {kind}, {}) outs({empty} : {kind}) {{
  ^bb0(%x: f32, %y: f32, %old: f32):\n{body}\nlinalg.yield %z : f32\n}} -> {kind}",
            ["parallel"; 4], x.name, other.0, other.1
        ));
        Tensor { name, shape: x.shape, bound }
    }

    fn modulo_eight(&mut self, x: &Tensor) -> Tensor {
        let body = "%q = arith.divf %x, %y : f32\n%w = math.floor %q : f32\n%p = arith.mulf %w, %y : f32\n%z = arith.subf %x, %p : f32";
        self.map(x, ("%eight", "f32", ""), body, 8)
    }

    fn elementwise(&mut self, x: &Tensor, earlier: &[Tensor]) -> Tensor {
        let twin = earlier.iter().find(|other| other.shape == x.shape);
        match (self.random.below(5), twin) {
            (0 | 1, Some(twin)) => {
                let other = (&twin.name[..], &self.kind(&x.shape)[..], "a, b, c, d");
                self.map(x, other, "%z = arith.subf %x, %y : f32", x.bound + twin.bound)
            }
            (0 | 2, _) => {
                let axis = 1 + self.random.below(3);
                let (bias, kind) = self.weights(&[x.shape[axis]]);
                self.map(
                    x,
                    (&bias, &kind, ["a", "b", "c", "d"][axis]),
                    "%z = arith.addf %x, %y : f32",
                    x.bound + 2,
                )
            }
            (1, _) if !self.is_dynamic => {
                let kind = fixed(&x.shape);
                let twos = self.op(format!("arith.constant dense<2.0> : {kind}"));
                self.map(
                    x,
                    (&twos, &kind, "a, b, c, d"),
                    "%z = arith.subf %y, %x : f32",
                    x.bound + 2,
                )
            }
            (3, _) => self.modulo_eight(x),
            _ => self.map(x, ("%one", "f32", ""), "%z = arith.maximumf %x, %y : f32", x.bound),
        }
    }

    fn padded(&mut self, x: &Tensor, low: usize, high: usize) -> Tensor {
        let [batch, channels, height, width] = x.shape;
        let shape = [batch, channels, height + low + high, width + low + high];
        let name = self.op(format!(
            "tensor.pad {} low[0, 0, {low}, {low}] high[0, 0, {high}, {high}] {{\n^bb0(%a: index, %b: index, %c: index, %d: index):\ntensor.yield %one : f32\n}} : {} to {}",
            x.name, self.kind(&x.shape), self.kind(&shape)
        ));
        Tensor { name, shape, bound: x.bound }
    }

    /// A convolution, a depthwise one or a pooling.
    fn window(&mut self, x: &Tensor) -> Tensor {
        let size = self.random.pick(&[1, 2, 3, 3]);
        let stride = self.random.pick(&[1, 1, 2]);
        let is_padded = size > 1 && (x.shape[2].min(x.shape[3]) < size || self.random.below(4) > 0);
        let x = if is_padded { self.padded(x, (size - 1) / 2, size / 2) } else { x.clone() };
        let [batch, channels, height, width] = x.shape;
        let [height, width] = [height, width].map(|length| (length - size) / stride + 1);
        let filters = self
            .random
            .pick(&[channels, channels, 1, 7, 16, 40, 72])
            .min((LARGE / (batch * height * width)).max(1));
        let (op, operand, count) = match self.random.below(4) {
            0 => ("depthwise_conv_2d_nchw_chw", vec![channels, size, size], channels),
            1 => (
                self.random.pick(&["pooling_nchw_max", "pooling_nchw_sum"]),
                vec![size, size],
                channels,
            ),
            _ => ("conv_2d_nchw_fchw", vec![filters, channels, size, size], filters),
        };
        let shape = [batch, count, height, width];
        let (weights, own) = self.weights(&operand);
        let start = self.start(&shape, 1);
        let kind = self.kind(&shape);
        let name = self.op(format!(
            "linalg.{op} {{dilations = dense<1> : vector<2xi64>, strides = dense<{stride}> : vector<2xi64>}} ins({}, {weights} : {}, {own}) outs({start} : {kind}) -> {kind}",
            x.name, self.kind(&x.shape)
        ));
        Tensor { name, shape, bound: x.bound * 2 * channels * size * size + 2 }
    }

    /// Joins two neighbouring axes, and splits them elsewhere. In between, it may multiply matrices or reduce.
    fn reshaped(&mut self, x: &Tensor) -> Tensor {
        let first = 1 + self.random.below(2);
        let [batch, a, b, c] = x.shape;
        let (groups, mut joined) = if first == 1 {
            ("[[0], [1, 2], [3]]", [batch, a * b, c])
        } else {
            ("[[0], [1], [2, 3]]", [batch, a, b * c])
        };
        let mut name = self.op(format!(
            "tensor.collapse_shape {} {groups} : {} into {}",
            x.name,
            self.kind(&x.shape),
            self.kind(&joined)
        ));
        let mut shape = x.shape;
        let mut bound = x.bound;
        let apart = if first == 1 { 2 } else { 1 };
        if self.random.below(2) == 0 && joined[apart] * bound < EXACT / 2 {
            let old = joined;
            let count = self.random.pick(&[1, 5, 24, 33]).min(joined[apart] * 2);
            (joined[apart], shape[[0, 1, 3][apart]], bound) =
                (count, count, bound * 2 * old[apart] + 2);
            let (weights, own) = self.weights(&[old[apart], count]);
            let start = self.start(&joined, apart);
            let kind = self.kind(&joined);
            let [read, written] = ["k", "n"].map(|index| {
                if apart == 1 { format!("b, {index}, m") } else { format!("b, m, {index}") }
            });
            let maps = [&read, "k, n", &written]
                .map(|indices| format!("affine_map<(b, m, n, k) -> ({indices})>"))
                .join(", ");
            name = self.op(format!("linalg.contract indexing_maps = [{maps}] ins({name}, {weights} : {}, {own}) outs({start} : {kind}) -> {kind}", self.kind(&old)));
        }
        if self.random.below(2) == 0 {
            shape.swap(first, first + 1);
        }
        let sizes = self.sizes(&shape, "%batch").join(", ");
        let name = self.op(format!(
            "tensor.expand_shape {name} {groups} output_shape [{sizes}] : {} into {}",
            self.kind(&joined),
            self.kind(&shape)
        ));
        Tensor { name, shape, bound }
    }

    /// Takes from each element the largest along one axis, as a softmax does.
    fn centred(&mut self, x: &Tensor) -> Tensor {
        let axis = 1 + self.random.below(3);
        let mut rest = x.shape.to_vec();
        let mut indices = vec!["a", "b", "c", "d"];
        rest.remove(axis);
        indices.remove(axis);
        let start = self.start(&rest, 1);
        let kind = self.kind(&rest);
        let combine = self.random.pick(&["maximumf", "addf"]);
        let largest = self.op(format!("linalg.reduce {{ arith.{combine} }} ins({} : {}) outs({start} : {kind}) dimensions = [{axis}]", x.name, self.kind(&x.shape)));
        self.map(
            x,
            (&largest, &kind, &indices.join(", ")),
            "%z = arith.subf %x, %y : f32",
            x.bound * (x.shape[axis] + 1) + 2,
        )
    }

    fn transposed(&mut self, x: &Tensor) -> Tensor {
        let order = [vec![0], self.random.shuffled(vec![1, 2, 3])].concat();
        let shape = [0, 1, 2, 3].map(|axis| x.shape[order[axis]]);
        let empty = self.empty(&shape);
        let name = self.op(format!(
            "linalg.transpose ins({} : {}) outs({empty} : {}) permutation = {order:?}",
            x.name,
            self.kind(&x.shape),
            self.kind(&shape)
        ));
        Tensor { name, shape, bound: x.bound }
    }

    fn sliced(&mut self, x: &Tensor) -> Tensor {
        let (axis, stride) = (1 + self.random.below(3), 1 + self.random.below(2));
        let offset = self.random.below(x.shape[axis].div_ceil(2));
        let shape = with(x.shape, axis, (x.shape[axis] - offset).div_ceil(stride));
        let name = self.op(format!(
            "tensor.extract_slice {}{:?} [{}] {:?} : {} to {}",
            x.name,
            with([0; 4], axis, offset),
            self.sizes(&shape, "%batch").join(", "),
            with([1; 4], axis, stride),
            self.kind(&x.shape),
            self.kind(&shape)
        ));
        Tensor { name, shape, bound: x.bound }
    }

    fn concatenated(&mut self, parts: &[Tensor], axis: usize) -> Tensor {
        let shape = with(parts[0].shape, axis, parts.iter().map(|part| part.shape[axis]).sum());
        let name = self.op(format!(
            "tensor.concat dim({axis}) {} : ({}) -> {}",
            Vec::from_iter(parts.iter().map(|part| &part.name[..])).join(", "),
            Vec::from_iter(parts.iter().map(|part| self.kind(&part.shape))).join(", "),
            self.kind(&shape)
        ));
        Tensor { name, shape, bound: parts.iter().map(|part| part.bound).max().unwrap() }
    }

    /// Joins it to another tensor. Then it may compute a further part from the whole, and join all the parts anew.
    fn joined(&mut self, x: &Tensor, earlier: &[Tensor]) -> Tensor {
        let axis = self.random.pick(&[1, 1, 2, 3]);
        let other = earlier
            .iter()
            .find(|other| with(other.shape, axis, 0) == with(x.shape, axis, 0))
            .unwrap_or(x);
        let mut parts = vec![x.clone(), other.clone()];
        let mut whole = self.concatenated(&parts, axis);
        while whole.shape.iter().product::<usize>() < LARGE / 2 && self.random.below(2) == 0 {
            parts.push(self.elementwise(&whole, &[]));
            whole = self.concatenated(&parts, axis);
        }
        whole
    }

    fn layer(&mut self, x: &Tensor, earlier: &[Tensor]) -> Tensor {
        match self.random.below(14) {
            _ if x.bound * 18 * x.shape.iter().max().unwrap() > EXACT / 2 && x.bound > 8 => {
                self.modulo_eight(x)
            }
            0..4 => self.window(x),
            4 => self.reshaped(x),
            5 => self.centred(x),
            6 => self.transposed(x),
            7 => self.sliced(x),
            8 if x.shape.iter().product::<usize>() < LARGE => self.joined(x, earlier),
            _ => self.elementwise(x, earlier),
        }
    }
}

/// A network, and a function `caseN` that returns a checksum of its result.
pub(super) fn case(number: usize, random: &mut Random) -> String {
    // Some are deep enough for several blocks of a contraction, and some large enough for threads and for margins.
    let [channels, side] = random.pick(&[[1, 9], [3, 14], [16, 7], [20, 5], [330, 3], [36, 30]]);
    let shape = [random.pick(&[1, 1, 2]), channels, side, side + random.below(3)];
    let mut network = Network { is_dynamic: random.below(4) == 0, random, text: String::new() };
    let mut tensors = vec![Tensor { name: "%in".to_owned(), shape, bound: 6 }];
    for _ in 0..4 + network.random.below(10) {
        let (last, earlier) = tensors.split_last().unwrap();
        let earlier = network.random.shuffled(earlier.to_vec());
        tensors.push(network.layer(last, &earlier));
    }
    let last = tensors.pop().unwrap();
    let given = fixed(&shape);
    let taken = network.kind(&shape);
    let result = network.kind(&last.shape);
    format!(
        "func.func @network{number}(%in: {taken}) -> {result} {{
  %first = arith.constant 0 : index\n  %one = arith.constant 1.0 : f32\n  %eight = arith.constant 8.0 : f32
  %batch = tensor.dim %in, %first : {taken}
{}  return {} : {result}
}}
func.func @case{number}() -> i32 {{
  %given = tensor.generate {{
  ^bb0(%a: index, %b: index, %c: index, %d: index):
    %mixed = affine.apply affine_map<(a, b, c, d) -> ((a * 37 + b * 19 + c * 43 + d * 7) mod 101 mod 13 - 6)>(%a, %b, %c, %d)
    %whole = arith.index_cast %mixed : index to i32
    %element = arith.sitofp %whole : i32 to f32
    tensor.yield %element : f32
  }} : {given}
  %in = tensor.cast %given : {given} to {taken}
  %out = func.call @network{number}(%in) : ({taken}) -> {result}
{}
}}
",
        network.text, last.name, checksum(&result, 4, "f32")
    )
}
