//! A function that is being written, and the choices that every kind of op has to make.

use super::types::{BOOL, Element, Kind, Size, Type, Value, list};
use fastrand::Rng;

/// Writes an op that uses the value, and returns its result. It is none if the op does not suit the value.
pub(super) type Link = fn(&mut Function, &Value) -> Option<Value>;

/// Makes a link give up unless `holds`.
pub(super) fn require(holds: bool) -> Option<()> {
    holds.then_some(())
}

/// All that a link which gives up must leave as it was.
#[derive(Clone, Default)]
struct Text {
    arguments: Vec<Value>,
    body: String,
    helpers: String,
    in_scope: Vec<Value>,
    last_indices: Option<Vec<usize>>,
}

pub(super) struct Function {
    name: String,
    random: Rng,
    names: usize,
    /// How many regions are open.
    depth: usize,
    links: Vec<Link>,
    text: Text,
}

impl Function {
    pub(super) fn new(name: String, random: Rng, links: Vec<Link>) -> Self {
        Self { name, random, names: 0, depth: 0, links, text: Text::default() }
    }

    pub(super) fn below(&mut self, end: usize) -> usize {
        self.random.usize(..end.max(1))
    }

    pub(super) fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub(super) fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    pub(super) fn word(&mut self, words: &'static str) -> &'static str {
        self.pick(&Vec::from_iter(words.split(' ')))
    }

    pub(super) fn either_order<T>(&mut self, first: T, second: T) -> [T; 2] {
        if self.one_in(3) { [second, first] } else { [first, second] }
    }

    pub(super) fn permutation(&mut self, rank: usize) -> Vec<usize> {
        let mut axes = Vec::from_iter(0..rank);
        self.random.shuffle(&mut axes);
        axes
    }

    pub(super) fn some_axes(&mut self, rank: usize) -> Vec<usize> {
        (0..rank).filter(|_| self.one_in(2)).collect()
    }

    pub(super) fn size(&mut self, kind: Kind) -> usize {
        if kind != Kind::Vector && self.one_in(30) {
            0
        } else {
            self.pick(&[1, 1, 1, 2, 2, 2, 3, 4, 4])
        }
    }

    pub(super) fn sizes(&mut self, kind: Kind, rank: usize) -> Vec<usize> {
        (0..rank).map(|_| self.size(kind)).collect()
    }

    pub(super) fn maybe_dynamic(&mut self, value: usize) -> Size {
        Size { value, is_dynamic: self.one_in(4) }
    }

    /// Up to three sizes whose product is `count`.
    pub(super) fn factors(&mut self, mut count: usize) -> Vec<usize> {
        let mut factors = Vec::new();
        for _ in 0..self.below(3) {
            let factor = self.pick(&Vec::from_iter(
                (1..=count.max(2)).filter(|factor| count.is_multiple_of(*factor)),
            ));
            factors.push(factor);
            count /= factor;
        }
        let position = self.below(factors.len() + 1);
        factors.insert(position, count);
        factors
    }

    pub(super) fn line(&mut self, line: impl AsRef<str>) {
        self.text.body += &format!("  {}\n", line.as_ref());
    }

    pub(super) fn is_outermost(&self) -> bool {
        self.depth == 0
    }

    pub(super) fn label(&mut self) -> String {
        self.names += 1;
        format!("^b{}", self.names)
    }

    /// A value that the caller defines.
    pub(super) fn fresh(&mut self, ty: &Type) -> Value {
        self.names += 1;
        Value { name: format!("%v{}", self.names), ty: ty.clone() }
    }

    pub(super) fn op(&mut self, ty: &Type, text: impl AsRef<str>) -> Value {
        let result = self.fresh(ty);
        self.line(format!("{result} = {}", text.as_ref()));
        self.text.in_scope.push(result.clone());
        result
    }

    pub(super) fn cast(&mut self, op: &str, value: &Value, ty: &Type) -> Value {
        self.op(ty, format!("{op} {} to {ty}", value.typed()))
    }

    /// The ops that `write` makes, as text for a region that has these arguments.
    pub(super) fn region(
        &mut self,
        arguments: &[&Value],
        write: impl FnOnce(&mut Self) -> String,
    ) -> String {
        let outer = std::mem::take(&mut self.text.body);
        let known = self.text.in_scope.len();
        self.text.in_scope.extend(arguments.iter().copied().cloned());
        self.depth += 1;
        let terminator = write(self);
        self.depth -= 1;
        self.line(terminator);
        self.text.in_scope.truncate(known);
        std::mem::replace(&mut self.text.body, outer)
    }

    pub(super) fn argument(&mut self, ty: &Type) -> Value {
        let argument = self.fresh(ty);
        self.text.arguments.push(argument.clone());
        argument
    }

    /// The name of a new function that returns its argument.
    pub(super) fn identity(&mut self, ty: &Type) -> String {
        self.names += 1;
        let name = format!("{}_{}", self.name, self.names);
        self.text.helpers +=
            &format!("func.func private @{name}(%x: {ty}) -> {ty} {{ return %x : {ty} }}\n");
        name
    }

    /// The same value, which no rewrite can see through.
    pub(super) fn opaque(&mut self, value: &Value) -> Value {
        let name = self.identity(&value.ty);
        let ty = &value.ty;
        self.op(ty, format!("func.call @{name}({value}) : ({ty}) -> {ty}"))
    }

    pub(super) fn literal(&mut self, element: Element) -> String {
        let bits = element.bits();
        match element {
            BOOL => self.word("true false").to_owned(),
            Element::Complex(part) => list([(); 2].map(|()| self.literal(Element::Float(part)))),
            Element::Float(name) if self.one_in(6) => self.word(match name {
                "f16" => "0x7C00 0xFC00 0x7E00 0x7BFF 0x0001",
                "bf16" => "0x7F80 0xFF80 0x7FC0 0x7F7F 0x0001",
                "f32" => "0x7F800000 0xFF800000 0x7FC00000 0x7F7FFFFF 0x00000001",
                _ => "0x7FF0000000000000 0xFFF0000000000000 0x7FF8000000000000 0x7FEFFFFFFFFFFFFF 0x0000000000000001",
            }).to_owned(),
            Element::Float(_) => self.word("0.0 0.0 -0.0 1.0 1.0 -1.0 2.0 0.5 -0.5 0.1 2.5 -3.0 127.0 255.5").to_owned(),
            _ => {
                let highest = i64::MAX >> (64 - bits);
                let far = [highest, -highest - 1, highest / 2 + 1, (bits - 1).into(), (bits / 2).into(), 100, -7];
                if self.one_in(3) { self.pick(&far) } else { self.pick(&[0, 0, 1, 1, -1, -1, 2, 3, 4]) }.to_string()
            }
        }
    }

    fn nested_literals(&mut self, element: Element, sizes: &[usize]) -> String {
        match sizes.split_first() {
            None => self.literal(element),
            Some((size, rest)) => {
                format!("[{}]", list((0..*size).map(|_| self.nested_literals(element, rest))))
            }
        }
    }

    pub(super) fn dense(&mut self, ty: &Type) -> String {
        let is_splat = ty.count() == 0 || self.one_in(2);
        format!(
            "dense<{}>",
            self.nested_literals(ty.element, &if is_splat { Vec::new() } else { ty.sizes() })
        )
    }

    pub(super) fn constant(&mut self, ty: &Type) -> Value {
        let text = match (ty.kind, ty.element) {
            (Kind::Scalar, BOOL) => format!("arith.constant {}", self.literal(BOOL)),
            (Kind::Scalar, Element::Complex(part)) => {
                let parts =
                    [(); 2].map(|()| format!("{} : {part}", self.literal(Element::Float(part))));
                format!("complex.constant [{}] : {ty}", list(parts))
            }
            (Kind::Scalar, element) => format!("arith.constant {} : {ty}", self.literal(element)),
            _ => format!("arith.constant {} : {ty}", self.dense(ty)),
        };
        self.op(ty, text)
    }

    /// An `index` with this value, which may or may not be a constant.
    pub(super) fn index(&mut self, value: impl std::fmt::Display) -> Value {
        let constant = self.op(&Element::Index.scalar(), format!("arith.constant {value} : index"));
        if self.one_in(3) { self.opaque(&constant) } else { constant }
    }

    /// A number in an op's mixed list.
    pub(super) fn mixed(&mut self, size: Size) -> String {
        if size.is_dynamic { self.index(size.value).name } else { size.value.to_string() }
    }

    pub(super) fn mixed_list(&mut self, sizes: &[Size]) -> String {
        format!("[{}]", list(sizes.iter().map(|size| self.mixed(*size))))
    }

    pub(super) fn dynamic_sizes(&mut self, ty: &Type) -> String {
        list(ty.shape.iter().filter(|size| size.is_dynamic).map(|size| self.index(size.value)))
    }

    /// A position with `room` choices along each axis. It is often the one before, so that a read meets a write.
    pub(super) fn position(&mut self, room: &[usize]) -> Option<String> {
        require(!room.contains(&0))?;
        let fits = |last: &Vec<usize>| {
            last.len() == room.len() && last.iter().zip(room).all(|(index, room)| index < room)
        };
        let last = self.text.last_indices.clone().filter(fits);
        let last = if last.is_some() && self.one_in(4) { None } else { last };
        let position = last.unwrap_or_else(|| {
            room.iter().map(|room| if self.one_in(2) { 0 } else { self.below(*room) }).collect()
        });
        self.text.last_indices = Some(position.clone());
        Some(list(position.iter().map(|index| self.index(index))))
    }

    pub(super) fn mask(&mut self, sizes: &[usize]) -> Value {
        let ty = Type::new(Kind::Vector, BOOL, sizes);
        match self.below(4) {
            _ if sizes.is_empty() => self.argument(&ty),
            0 => {
                let is_empty = self.one_in(5);
                let bounds =
                    list(sizes.iter().map(|size| if is_empty { 0 } else { 1 + self.below(*size) }));
                self.op(&ty, format!("vector.constant_mask [{bounds}] : {ty}"))
            }
            1 => {
                let bounds = list(sizes.iter().map(|size| {
                    let bound = self.below(size + 3) as i64 - 1;
                    self.index(bound)
                }));
                self.op(&ty, format!("vector.create_mask {bounds} : {ty}"))
            }
            2 => self.constant(&ty),
            _ => self.argument(&ty),
        }
    }

    pub(super) fn earlier(&mut self, suits: impl Fn(&Type) -> bool) -> Option<Value> {
        let known = self.text.in_scope.iter().chain(&self.text.arguments);
        let known = Vec::from_iter(known.filter(|value| suits(&value.ty)).cloned());
        (!known.is_empty()).then(|| self.pick(&known))
    }

    /// An argument, a constant, a splat, a mask or a value that is already there.
    pub(super) fn operand(&mut self, ty: &Type) -> Value {
        if let Some(earlier) = self.earlier(|other| other == ty)
            && ty.kind != Kind::Memref
            && self.one_in(3)
        {
            return earlier;
        }
        let scalar = ty.element.scalar();
        match (ty.kind, self.below(8)) {
            (Kind::Vector, 0..=3) if ty.element == BOOL => self.mask(&ty.sizes()),
            (Kind::Vector, 0) => {
                let lane = self.operand(&scalar);
                self.cast("vector.broadcast", &lane, ty)
            }
            (Kind::Tensor, 0) => {
                let element = self.operand(&scalar);
                let sizes = self.dynamic_sizes(ty);
                let sizes = if sizes.is_empty() { sizes } else { format!("[{sizes}]") };
                self.op(ty, format!("tensor.splat {element}{sizes} : {ty}"))
            }
            (Kind::Tensor, 1) => {
                let element = self.operand(&scalar);
                let empty = self.empty(ty);
                self.op(
                    ty,
                    format!("linalg.fill ins({}) outs({}) -> {ty}", element.typed(), empty.typed()),
                )
            }
            _ if !ty.is_plain() => {
                let plain = self.operand(&ty.plain());
                let cast = self.cast(
                    if ty.kind == Kind::Tensor { "tensor.cast" } else { "memref.cast" },
                    &plain,
                    ty,
                );
                if self.one_in(2) { self.opaque(&cast) } else { cast }
            }
            (Kind::Memref, _) | (_, 5..) => self.argument(ty),
            _ => self.constant(ty),
        }
    }

    /// No other op gets it as an operand, since its elements are not defined.
    pub(super) fn empty(&mut self, ty: &Type) -> Value {
        let sizes = self.dynamic_sizes(ty);
        let empty = self.fresh(ty);
        self.line(format!("{empty} = tensor.empty({sizes}) : {ty}"));
        empty
    }

    /// An output that an op writes all over.
    pub(super) fn output(&mut self, ty: &Type) -> Value {
        if ty.kind == Kind::Tensor && self.one_in(2) { self.empty(ty) } else { self.operand(ty) }
    }

    /// Adds an op that uses `value`, and whose result `suits`.
    pub(super) fn extend(&mut self, value: &Value, suits: impl Fn(&Type) -> bool) -> Value {
        const MOST_ELEMENTS: usize = 64;
        for _ in 0..40 {
            let before = self.text.clone();
            let link = self.links[self.random.usize(..self.links.len())];
            match link(self, value) {
                Some(result)
                    if suits(&result.ty)
                        && result.ty.count() <= MOST_ELEMENTS
                        && result.ty.rank() <= 4 =>
                {
                    return result;
                }
                _ => self.text = before,
            }
        }
        value.clone()
    }

    /// A value of the same type, for the body of a region.
    pub(super) fn vary(&mut self, value: &Value) -> Value {
        match self.below(5) {
            0 => value.clone(),
            choice if choice == 1 || self.depth > 1 => self.operand(&value.ty),
            _ => self.extend(value, |ty| *ty == value.ty),
        }
    }

    pub(super) fn finish(self, results: &[Value]) -> String {
        let Text { arguments, body, helpers, .. } = self.text;
        let arguments = list(arguments.iter().map(Value::typed));
        let types = list(results.iter().map(|result| &result.ty));
        let returned = if results.is_empty() {
            String::new()
        } else {
            format!(" {} : {types}", list(results))
        };
        format!(
            "func.func @{}({arguments}) -> ({types}) {{\n{body}  return{returned}\n}}\n{helpers}",
            self.name
        )
    }
}
