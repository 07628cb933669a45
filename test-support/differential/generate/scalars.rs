//! Integers, indices and narrow floats.

use super::builder::Builder;
use super::values::{BOOL, Class, Data, I32, INDEX, ValueType, Variable};

pub(super) type Operator = (&'static str, fn(u64, u64) -> u64);

/// None of these depends on the width, once its result is truncated.
pub(super) const OPERATORS: [Operator; 5] = [
    ("arith.addi", u64::wrapping_add),
    ("arith.subi", u64::wrapping_sub),
    ("arith.muli", u64::wrapping_mul),
    ("arith.xori", |a, b| a ^ b),
    ("arith.maxui", u64::max),
];
pub(super) const ADD: Operator = OPERATORS[0];
pub(super) const SUBTRACT: Operator = OPERATORS[1];
pub(super) const MINIMUM: Operator = ("arith.minui", u64::min);
pub(super) const DIVIDE_UP: Operator = ("arith.ceildivui", u64::div_ceil);
const REMAINDER: Operator = ("arith.remui", |a, b| a % b);

impl Builder<'_> {
    pub(super) fn constant(&mut self, kind: ValueType, value: usize) -> Variable {
        let variable =
            self.op(kind, format!("arith.constant {value} : {kind}"), move |_| value as u64);
        Variable { known: Some(value), ..variable }
    }

    /// The same op on scalars, or on each element of two values of one shape.
    pub(super) fn binary(
        &mut self,
        (name, apply): Operator,
        left: Variable,
        right: Variable,
    ) -> Variable {
        self.op(left.kind, format!("{name} {left}, {right} : {}", left.kind), move |m| {
            let (left, right) = (m.data(left), m.data(right));
            left.changed(|index| Some(apply(left.at(index), right.at(index))))
        })
    }

    /// Extends with zeros, or truncates.
    pub(super) fn convert(&mut self, value: Variable, kind: ValueType) -> Variable {
        let name = match value.kind {
            from if from == kind => return value,
            from if from == INDEX || kind == INDEX => "index_castui",
            from if from.bits < kind.bits => "extui",
            _ => "trunci",
        };
        self.op(
            kind,
            format!("arith.{name} {value} : {} to {kind}", value.kind),
            move |m| -> Data { m.data(value) },
        )
    }

    /// An integer that may be a constant, or one that no pass can know.
    pub(super) fn integer(&mut self, kind: ValueType) -> Variable {
        let value = self.apart(|b| {
            let number = b.below(100);
            match (b.below(3), b.find(|kind| kind == I32)) {
                (0, _) => b.constant(I32, number),
                (1, Some(known)) => known,
                _ => {
                    let global = format!("%global{}", b.number());
                    b.emit(format!("{global} = memref.get_global @zero : memref<i32>"), |_| {});
                    let zero = b.op(I32, format!("memref.load {global}[] : memref<i32>"), |_| 0);
                    let offset = b.constant(I32, number);
                    b.binary(ADD, zero, offset)
                }
            }
        });
        self.convert(value, kind)
    }

    pub(super) fn condition(&mut self) -> Variable {
        self.integer(BOOL)
    }

    pub(super) fn less(&mut self, left: Variable, right: Variable) -> Variable {
        self.op(BOOL, format!("arith.cmpi ult, {left}, {right} : index"), move |m| {
            u64::from(m.scalar(left) < m.scalar(right))
        })
    }

    pub(super) fn index_below(&mut self, bound: Variable) -> Variable {
        self.apart(|b| match bound.known {
            Some(bound) if b.one_in(2) => {
                let index = b.below(bound);
                b.constant(INDEX, index)
            }
            _ => {
                let any = b.integer(INDEX);
                b.binary(REMAINDER, any, bound)
            }
        })
    }

    /// An index from `least` up to, but without, `least + choices`.
    pub(super) fn small(&mut self, least: usize, choices: usize) -> Variable {
        let choices = self.constant(INDEX, choices);
        let extra = self.index_below(choices);
        self.plus(extra, least)
    }

    pub(super) fn plus(&mut self, index: Variable, amount: usize) -> Variable {
        let constant = self.constant(INDEX, index.known.unwrap_or(0) + amount);
        if index.known.is_some() { constant } else { self.binary(ADD, index, constant) }
    }

    pub(super) fn observe(&mut self, value: Variable) {
        let value = self.convert(value, I32);
        self.emit(format!("func.call @observe({value}) : (i32) -> ()"), move |m| {
            m.observe(m.scalar(value))
        });
        self.scope.push(value);
    }
}

pub(super) fn arithmetic(b: &mut Builder<'_>) {
    let kind = ValueType::shaped(Class::Integer, b.one_of(&[32, 32, 4, 13]), &[]);
    let operator = b.one_of(&OPERATORS);
    let left = b.integer(kind);
    let right = b.integer(kind);
    let result = b.binary(operator, left, right);
    b.observe(result);
}

/// Each type, with the bits of its mantissa and the exponent of its smallest normal number.
const FLOATS: [(&str, i32, i32); 10] = [
    ("f16", 10, -14),
    ("bf16", 7, -126),
    ("f8E5M2", 2, -14),
    ("f8E5M2FNUZ", 2, -15),
    ("f8E4M3FN", 3, -6),
    ("f8E4M3FNUZ", 3, -7),
    ("f8E3M4", 4, -2),
    ("f6E3M2FN", 2, -2),
    ("f6E2M3FN", 3, 0),
    ("f4E2M1FN", 1, 0),
];

/// Rounds two numbers between -2 and 2, and adds or multiplies them. Every type holds the result.
pub(super) fn narrow_floats(b: &mut Builder<'_>) {
    let (kind, mantissa, lowest) = b.one_of(&FLOATS);
    let multiplies = b.one_in(2);
    let [left, right] = [(); 2].map(|()| b.integer(I32));
    let n = b.number();
    let mut text = format!(
        "%unit{n} = arith.constant 0.015625 : f32\n%scale{n} = arith.constant 4096.0 : f32\n%stir{n} = arith.constant 77 : i32\n"
    );
    for (side, value) in [("left", left), ("right", right)] {
        text += &format!(
            "%{side}{n}.stirred = arith.muli {value}, %stir{n} : i32\n%{side}{n}.byte = arith.trunci %{side}{n}.stirred : i32 to i8\n\
            %{side}{n}.whole = arith.sitofp %{side}{n}.byte : i8 to f32\n%{side}{n}.wide = arith.mulf %{side}{n}.whole, %unit{n} : f32\n\
            %{side}{n} = arith.truncf %{side}{n}.wide : f32 to {kind}\n"
        );
    }
    text += &format!(
        "%narrow{n} = arith.{} %left{n}, %right{n} : {kind}\n%wide{n} = arith.extf %narrow{n} : {kind} to f32\n%scaled{n} = arith.mulf %wide{n}, %scale{n} : f32",
        if multiplies { "mulf" } else { "addf" }
    );
    b.emit(text, |_| {});
    let round = move |exact: f64| {
        let unit = 2f64.powi((exact.abs().log2().floor() as i32).max(lowest) - mantissa);
        (exact / unit).round_ties_even() * unit
    };
    let result = b.op(I32, format!("arith.fptosi %scaled{n} : f32 to i32"), move |m| {
        let [left, right] =
            [left, right].map(|value| round(f64::from((m.scalar(value) * 77) as i8) / 64.0));
        (round(if multiplies { left * right } else { left + right }) * 4096.0) as i64 as u64
    });
    b.observe(result);
}
