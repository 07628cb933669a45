//! Checks that the macro leaves to constant evaluation, because they concern another item or crate.
//!
//! Each returns a message, empty if all is well. The generated code panics with it, so that the
//! error lands on the user's tokens.

use crate::block::{Block, Section};
use crate::callback::{Callback, Kind, OperandKind};
use crate::option::{OptionSpec, Shape};
use crate::settings::{ANY, ROOT};
use std::cmp::Ordering;

/// A string built in a constant expression. What does not fit is dropped.
pub struct Message {
    bytes: [u8; 512],
    length: usize,
}

impl Message {
    const NONE: Self = Self { bytes: [0; 512], length: 0 };

    const fn of(parts: &[&str]) -> Self {
        Self::NONE.then(parts)
    }

    const fn then(mut self, mut parts: &[&str]) -> Self {
        while let [part, rest @ ..] = parts {
            if part.len() <= self.bytes.len() - self.length {
                let free = self.bytes.split_at_mut(self.length).1;
                free.split_at_mut(part.len()).0.copy_from_slice(part.as_bytes());
                self.length += part.len();
            }
            parts = rest;
        }
        self
    }

    const fn number(self, number: i128) -> Self {
        const DIGITS: [&str; 10] = ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"];
        if number < 0 {
            self.then(&["-"]).number(-number)
        } else if number < 10 {
            self.then(&[DIGITS[number as usize]])
        } else {
            self.number(number / 10).number(number % 10)
        }
    }

    pub const fn text(&self) -> &str {
        match std::str::from_utf8(self.bytes.split_at(self.length).0) {
            Ok(text) => text,
            Err(_) => "",
        }
    }
}

pub(crate) const fn compare(left: &str, right: &str) -> Ordering {
    let (mut left, mut right) = (left.as_bytes(), right.as_bytes());
    loop {
        match (left, right) {
            ([], []) => return Ordering::Equal,
            ([], _) => return Ordering::Less,
            (_, []) => return Ordering::Greater,
            ([a, ..], [b, ..]) if *a < *b => return Ordering::Less,
            ([a, ..], [b, ..]) if *a > *b => return Ordering::Greater,
            ([_, a @ ..], [_, b @ ..]) => (left, right) = (a, b),
        }
    }
}

const fn same(left: &str, right: &str) -> bool {
    compare(left, right).is_eq()
}

/// The type of a literal in `{ key: value }`, with an integer's value.
#[derive(Clone, Copy)]
pub enum Literal {
    Bool,
    Integer(i128),
    Float,
    Text,
    List(&'static [Literal]),
}

/// Checks that `pass` is a pass, can run in `scope`, and is given the options that it requires.
pub const fn check_step(pass: Callback, scope: &str, given: &[&str]) -> Message {
    let (name, anchor) = (pass.0.name, pass.0.anchor);
    if !matches!(pass.0.kind, Kind::Pass) {
        return Message::of(&[
            "the ",
            pass.0.kind.name(),
            " `",
            name,
            "` is not a pass\nhelp: write `uses` in place of `pass`",
        ]);
    }
    if !(scope.is_empty() || same(anchor, scope) || same(anchor, ANY) || same(scope, ANY)) {
        let message =
            Message::of(&["`", name, "` runs on `", anchor, "`, not on `", scope, "`\nhelp: "]);
        return if same(anchor, ROOT) {
            message.then(&["move it out of `nested \"", scope, "\"`, to the top level"])
        } else {
            message.then(&["put it in `nested \"", anchor, "\" { .. }`"])
        };
    }
    let mut specs = pass.0.options;
    while let [spec, rest @ ..] = specs {
        // After a misspelt key, which has its own error, a missing option is no news.
        if spec.required && !contains(given, spec.name) && all_known(pass, given) {
            return describe(
                Message::of(&["`", name, "` needs option `", spec.name, "`\nhelp: give "]),
                spec,
            );
        }
        specs = rest;
    }
    Message::NONE
}

const fn contains(mut names: &[&str], name: &str) -> bool {
    while let [first, rest @ ..] = names {
        if same(first, name) {
            return true;
        }
        names = rest;
    }
    false
}

const fn all_known(pass: Callback, given: &[&str]) -> bool {
    match given {
        [first, rest @ ..] => find_option(pass, first).is_some() && all_known(pass, rest),
        [] => true,
    }
}

const fn find_option(pass: Callback, key: &str) -> Option<&'static OptionSpec<'static>> {
    let mut specs = pass.0.options;
    while let [spec, rest @ ..] = specs {
        if same(spec.name, key) {
            return Some(spec);
        }
        specs = rest;
    }
    None
}

/// Checks that `pass` has an option `key`.
pub const fn check_option_key(pass: Callback, key: &str) -> Message {
    if find_option(pass, key).is_some() {
        return Message::NONE;
    }
    let mut message = Message::of(&["`", pass.0.name, "` has no option `", key, "`\nhelp: "]);
    let (mut specs, mut lead) = (pass.0.options, "choose from `");
    if specs.is_empty() {
        return message.then(&["there are none, so remove it"]);
    }
    while let [spec, rest @ ..] = specs {
        message = message.then(&[lead, spec.name, "`"]);
        (specs, lead) = (rest, ", `");
    }
    message
}

/// Checks the type of `value`. Nothing is converted, since the macro has already hashed it.
pub const fn check_option_value(pass: Callback, key: &str, value: Literal) -> Message {
    match find_option(pass, key) {
        Some(spec) if !fits(spec.shape, spec.list, value) => describe(
            Message::of(&[
                "option `",
                key,
                "` of `",
                pass.0.name,
                "` cannot have this value\nhelp: give ",
            ]),
            spec,
        ),
        _ => Message::NONE,
    }
}

const fn fits(shape: Shape<'_>, list: bool, value: Literal) -> bool {
    match (shape, list, value) {
        (_, true, Literal::List(mut items)) => {
            while let [item, rest @ ..] = items {
                if !fits(shape, false, *item) {
                    return false;
                }
                items = rest;
            }
            true
        }
        (Shape::Integer { min, max }, false, Literal::Integer(value)) => {
            min <= value && value <= max
        }
        (Shape::Bool, false, Literal::Bool)
        | (Shape::Float, false, Literal::Float)
        | (Shape::Text | Shape::Path, false, Literal::Text) => true,
        _ => false,
    }
}

const fn describe(message: Message, spec: &OptionSpec<'_>) -> Message {
    let message = message.then(&[if spec.list { "a list in `[..]`, each " } else { "" }]);
    match spec.shape {
        Shape::Bool => message.then(&["`true` or `false`"]),
        Shape::Integer { min, max } => {
            message.then(&["an integer from "]).number(min).then(&[" to "]).number(max)
        }
        Shape::Float => message.then(&["a number with a decimal point"]),
        _ => message.then(&["a string"]),
    }
}

/// Checks that `block` and what it includes agree on every dialect, choice and callback.
pub const fn check_conflicts(block: &Block) -> Message {
    let (what, name) = if let Some(entry) = block.conflict(Section::Choices) {
        ("choices for", entry.name())
    } else if let Some(entry) = block.conflict(Section::Dialects) {
        ("definitions of dialect", entry.name())
    } else if let Some(entry) = block.conflict(Section::Uses) {
        ("callbacks named", entry.name())
    } else {
        return Message::NONE;
    };
    Message::of(&[
        "`",
        block.name,
        "` has two different ",
        what,
        " `",
        name,
        "`\nhelp: keep one, or rename the other",
    ])
}

/// Checks a schedule's call of a Transform op written in Rust. An operand's kind is `None` where
/// the macro cannot know it.
pub const fn check_op_call(
    op: Callback,
    called: &str,
    operands: &[Option<OperandKind>],
    results: Option<usize>,
) -> Message {
    let name = op.0.name;
    if !matches!(op.0.kind, Kind::TransformOp) {
        return Message::of(&[
            "the ",
            op.0.kind.name(),
            " `",
            name,
            "` is not a Transform op\nhelp: a schedule calls functions that have `#[transform_op]`",
        ]);
    }
    if !same(name, called) {
        return Message::of(&[
            "this op is declared as `",
            name,
            "`\nhelp: call it by that name, which is part of the identity",
        ]);
    }
    if operands.len() != op.0.operands.len() {
        return Message::of(&["`", name, "` takes "])
            .number(op.0.operands.len() as i128)
            .then(&[" operand(s)\nhelp: pass one for each of its parameters after the context"]);
    }
    let mut index = 0;
    while index < operands.len() {
        let wanted = match (operands[index], op.0.operands[index].kind) {
            (Some(OperandKind::Parameter), OperandKind::Handle) => "a handle",
            (Some(OperandKind::Handle), OperandKind::Parameter) => "a parameter or an integer",
            _ => "",
        };
        index += 1;
        if !wanted.is_empty() {
            return Message::of(&["operand "]).number(index as i128).then(&[
                " of `",
                name,
                "` has the wrong kind\nhelp: pass ",
                wanted,
            ]);
        }
    }
    match results {
        Some(count) if count != op.0.results.len() => Message::of(&["`", name, "` has "])
            .number(op.0.results.len() as i128)
            .then(&[" result(s)\nhelp: bind exactly that many"]),
        _ => Message::NONE,
    }
}

/// Returns `message` if `op` consumes its operand `index`.
pub const fn check_not_consumed(op: Callback, index: usize, message: &str) -> Message {
    if index < op.0.operands.len() && op.0.operands[index].consumed {
        Message::of(&[message])
    } else {
        Message::NONE
    }
}

/// Checks that a member of an extension is a Transform op.
pub const fn check_member(op: Callback) -> Message {
    match op.0.kind {
        Kind::TransformOp => Message::NONE,
        kind => Message::of(&[
            "the ",
            kind.name(),
            " `",
            op.0.name,
            "` is not a Transform op\nhelp: list functions that have `#[transform_op]`",
        ]),
    }
}
