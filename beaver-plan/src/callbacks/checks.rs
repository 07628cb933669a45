//! Checks how a block uses a callback. The macro sees only the callback's path, so it emits calls of these
//! functions as constants, and a problem fails the build.

use super::callback::{Callback, CallbackKind, Descriptor, OperandKind};
use super::version::VersionRef;
use crate::config::catalogue::placement::check_placement;
use crate::config::computed::ValueKind;
use crate::config::option_spec::{Literal, OptionSpec};
use crate::support::const_text::{ConstProblem, ConstText, contains, same};

const fn wrong_kind(callback: Callback, wanted: &str, help: &str) -> Option<ConstProblem> {
    let Descriptor { kind, name, .. } = callback.0;
    Some(ConstProblem::new(&["the ", kind.name(), " `", name, "` is not a ", wanted], &[help]))
}

/// Checks that `pass` is a pass, can run in `scope`, and is given the options that it requires.
#[doc(hidden)]
pub const fn check_step(pass: Callback, scope: &str, given: &[&str]) -> Option<ConstProblem> {
    if !matches!(pass.0.kind, CallbackKind::Pass) {
        return wrong_kind(pass, "pass", "write `uses` in place of `pass`");
    }
    if let Some(problem) = check_placement(pass.0.name, pass.0.anchor, scope) {
        return Some(problem);
    }
    let mut specs = pass.0.options;
    while let [spec, rest @ ..] = specs {
        // After a misspelt key, which has its own error, a missing option is no news.
        if spec.required && !contains(given, spec.name) && all_known(pass, given) {
            return Some(spec.missing(pass.0.name));
        }
        specs = rest;
    }
    None
}

const fn all_known(pass: Callback, given: &[&str]) -> bool {
    match given {
        [first, rest @ ..] => find_option(pass, first).is_some() && all_known(pass, rest),
        [] => true,
    }
}

pub(crate) const fn find_option(pass: Callback, key: &str) -> Option<&'static OptionSpec<'static>> {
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
#[doc(hidden)]
pub const fn check_option_key(pass: Callback, key: &str) -> Option<ConstProblem> {
    if find_option(pass, key).is_some() {
        return None;
    }
    let mut specs = pass.0.options;
    let mut lead = "choose from `";
    let mut help =
        ConstText::of(&[if specs.is_empty() { "there are none, so remove it" } else { "" }]);
    while let [spec, rest @ ..] = specs {
        (help, specs, lead) = (help.then(&[lead, spec.name, "`"]), rest, ", `");
    }
    Some(ConstProblem::new(&["`", pass.0.name, "` has no option `", key, "`"], &[help.as_str()]))
}

/// Checks that `value` fits the option `key`, if there is one.
#[doc(hidden)]
pub const fn check_option_value(
    pass: Callback,
    key: &str,
    value: Literal<'_>,
) -> Option<ConstProblem> {
    match find_option(pass, key) {
        Some(spec) if spec.fit(value).is_err() => Some(ConstProblem::new(
            &["option `", key, "` of `", pass.0.name, "` cannot have this value"],
            &["give ", spec.description().as_str()],
        )),
        _ => None,
    }
}

/// Checks a schedule's call of a Transform op written in Rust. An operand's kind is `None` where
/// the macro cannot know it.
#[doc(hidden)]
pub const fn check_op_call(
    op: Callback,
    called: &str,
    operands: &[Option<OperandKind>],
    results: Option<usize>,
) -> Option<ConstProblem> {
    const fn counted(
        before: &[&str],
        count: usize,
        after: &[&str],
        help: &[&str],
    ) -> Option<ConstProblem> {
        let message = ConstText::of(before).number(count as i128).then(after);
        Some(ConstProblem { message, help: ConstText::of(help) })
    }
    let name = op.0.name;
    if !matches!(op.0.kind, CallbackKind::TransformOp) {
        return wrong_kind(
            op,
            "Transform op",
            "a schedule calls functions that have `#[transform_op]`",
        );
    }
    if !same(name, called) {
        let help = "call it by that name, which is part of the identity";
        return Some(ConstProblem::new(&["this op is declared as `", name, "`"], &[help]));
    }
    if operands.len() != op.0.operands.len() {
        let help = "pass one for each of its parameters after the context";
        return counted(&["`", name, "` takes "], op.0.operands.len(), &[" operand(s)"], &[help]);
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
            return counted(
                &["operand "],
                index,
                &[" of `", name, "` has the wrong kind"],
                &["pass ", wanted],
            );
        }
    }
    match results {
        Some(count) if count != op.0.results.len() => counted(
            &["`", name, "` has "],
            op.0.results.len(),
            &[" result(s)"],
            &["bind exactly that many"],
        ),
        _ => None,
    }
}

/// Returns `message` with `help`, which may be empty, if `op` consumes its operand `index`.
#[doc(hidden)]
pub const fn check_not_consumed(
    op: Callback,
    index: usize,
    message: &str,
    help: &str,
) -> Option<ConstProblem> {
    if index < op.0.operands.len() && op.0.operands[index].consumed {
        Some(ConstProblem::new(&[message], &[help]))
    } else {
        None
    }
}

/// Checks that a member of an extension is a Transform op.
#[doc(hidden)]
pub const fn check_member(op: Callback) -> Option<ConstProblem> {
    match op.0.kind {
        CallbackKind::TransformOp => None,
        _ => wrong_kind(op, "Transform op", "list functions that have `#[transform_op]`"),
    }
}

/// The number of the kind of value that option `key` of `pass` takes. An unknown key has its own error.
#[doc(hidden)]
pub const fn option_kind(pass: Callback, key: &str) -> u8 {
    match find_option(pass, key) {
        Some(spec) => ValueKind::of(spec) as u8,
        None => ValueKind::Anything as u8,
    }
}

/// The version of a callback whose behaviour also depends on the `included` ones.
#[doc(hidden)]
pub const fn joined_version(own: VersionRef<'_>, mut included: &[Callback]) -> ConstText {
    let mut text = match own {
        VersionRef::Integer(number) => ConstText::EMPTY.number(number as i128),
        VersionRef::Text(text) => ConstText::of(&["'", text, "'"]),
    };
    while let [callback, rest @ ..] = included {
        text = match callback.0.version {
            VersionRef::Integer(number) => text.then(&["/"]).number(number as i128),
            VersionRef::Text(version) => text.then_whole(&["/", version]),
        };
        included = rest;
    }
    text
}

/// As [`joined_version`], for its fingerprint.
#[doc(hidden)]
pub const fn joined_fingerprint(own: &str, mut included: &[Callback]) -> ConstText {
    let mut text = ConstText::of(&[own]);
    while let [callback, rest @ ..] = included {
        text = text.then_whole(&["/", callback.0.fingerprint]);
        included = rest;
    }
    text
}

/// Checks that a dialect's `implements` names a module of implementations.
#[doc(hidden)]
pub const fn check_implementations(module: Callback) -> Option<ConstProblem> {
    match module.0.kind {
        CallbackKind::Implementations => None,
        _ => wrong_kind(
            module,
            "module of implementations",
            "name a module that has `#[implementations]`",
        ),
    }
}

/// One short fingerprint for `own` and any number of others.
#[doc(hidden)]
pub const fn mixed_fingerprint(own: &str, mut others: &[&str]) -> ConstText {
    // Each is a digest already, so the mixing only has to keep all of them.
    let mut sum = 0u128;
    while let [other, rest @ ..] = others {
        let mut bytes = other.as_bytes();
        while let [byte, rest @ ..] = bytes {
            sum = (sum ^ *byte as u128).wrapping_mul(1 << 88 | 0x13b);
            bytes = rest;
        }
        others = rest;
    }
    ConstText::of(&[own, "+"]).number((sum >> 1) as i128)
}
