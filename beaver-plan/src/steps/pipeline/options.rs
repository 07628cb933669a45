//! MLIR's rules for the text between a pass's braces.

use crate::config::option_spec::{OptionSpec, Shape};
use crate::config::option_value::OptionValue;
use crate::steps::step::Given;

/// Splits `a=1 b c={x y}` into keys and values, with one layer of quoting removed.
pub(crate) fn split_options(mut text: &str) -> Vec<(String, Given)> {
    let mut options = Vec::new();
    loop {
        text = text.trim_start();
        if text.is_empty() {
            return options;
        }
        let key_end = text.find(|c: char| c == '=' || c.is_whitespace()).unwrap_or(text.len());
        let (key, rest) = text.split_at(key_end);
        let (value, rest) = match rest.strip_prefix('=') {
            Some(rest) => {
                let end = find_outside(rest, "{", char::is_whitespace).unwrap_or(rest.len());
                (Some(unquote(&rest[..end]).to_owned()), &rest[end..])
            }
            None => (None, rest),
        };
        options.push((key.to_owned(), Given::Text(value)));
        text = rest;
    }
}

/// The first `wanted` character outside quotes and outside the brackets that `openers` open.
fn find_outside(text: &str, openers: &str, wanted: impl Fn(char) -> bool) -> Option<usize> {
    let mut closers = Vec::new();
    let mut quote = None;
    for (index, c) in text.char_indices() {
        match c {
            _ if quote.is_some() => quote = quote.filter(|&open| open != c),
            _ if closers.is_empty() && wanted(c) => return Some(index),
            '"' | '\'' if text[index + 1..].contains(c) => quote = Some(c),
            '{' if openers.contains(c) => closers.push('}'),
            '(' if openers.contains(c) => closers.push(')'),
            '[' if openers.contains(c) => closers.push(']'),
            _ if closers.last() == Some(&c) => drop(closers.pop()),
            _ => {}
        }
    }
    None
}

fn unquote(text: &str) -> &str {
    let text = text.trim();
    let quoted = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
    let braced = || {
        let rest = text.strip_prefix('{')?;
        let end = find_outside(rest, "{([", |c| c == '}')?;
        (end + 1 == rest.len()).then(|| &rest[..end])
    };
    quoted('"').or_else(|| quoted('\'')).or_else(braced).map_or(text, str::trim)
}

/// Reads `text` as `spec`'s type where it can. What it cannot read stays text, for the type check
/// to refuse.
pub(crate) fn read_value(spec: &OptionSpec<'_>, mut text: &str) -> OptionValue {
    if !spec.list {
        return read_element(spec.shape, text);
    }
    let mut items = Vec::new();
    if !text.is_empty() {
        while let Some(comma) = find_outside(text, "{([", |c| c == ',') {
            items.push(read_element(spec.shape, unquote(&text[..comma])));
            text = &text[comma + 1..];
        }
        items.push(read_element(spec.shape, unquote(text)));
    }
    OptionValue::List(items)
}

fn read_element(shape: Shape<'_>, text: &str) -> OptionValue {
    let typed = match (shape, text) {
        (Shape::Bool, "" | "true" | "TRUE" | "True" | "1") => Some(true.into()),
        (Shape::Bool, "false" | "FALSE" | "False" | "0") => Some(false.into()),
        (Shape::Integer { .. }, _) => read_integer(text).map(OptionValue::Integer),
        (Shape::Float, _) => text.parse().ok().map(OptionValue::Float),
        _ => None,
    };
    typed.unwrap_or_else(|| text.into())
}

/// LLVM takes the radix from the prefix, so `011` is 9.
fn read_integer(text: &str) -> Option<i128> {
    let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
    let (radix, digits) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &digits[2..]),
        [b'0', b'b' | b'B', ..] => (2, &digits[2..]),
        [b'0', b'o', ..] => (8, &digits[2..]),
        [b'0', _, ..] => (8, &digits[1..]),
        _ => (10, digits),
    };
    if digits.starts_with('+') {
        return None;
    }
    let magnitude = u64::from_str_radix(digits, radix).ok()?;
    Some(sign * i128::from(magnitude))
}

/// `value` as text that MLIR reads back unchanged, or `None` if there is no such text.
pub(crate) fn write_value(value: &OptionValue) -> Option<String> {
    Some(match value {
        OptionValue::Bool(value) => value.to_string(),
        OptionValue::Integer(value) => value.to_string(),
        OptionValue::Float(value) => format!("{value:?}"),
        OptionValue::Text(text) => quote(text)?,
        OptionValue::List(items) => {
            let items: Vec<_> = items.iter().map(write_value).collect::<Option<_>>()?;
            format!("{{{}}}", items.join(","))
        }
    })
}

fn quote(text: &str) -> Option<String> {
    // MLIR trims every value and has no escapes, and it finds the end of the options by counting
    // braces alone.
    let depth = text.bytes().try_fold(0usize, |depth, byte| match byte {
        b'{' => Some(depth + 1),
        b'}' => depth.checked_sub(1),
        _ => Some(depth),
    });
    if depth != Some(0) || text.trim() != text || text.contains('\0') {
        return None;
    }
    if !text.is_empty() && !text.contains(|c: char| c.is_whitespace() || "\"'{}()[],".contains(c)) {
        return Some(text.to_owned());
    }
    if let Some(quote) = ['"', '\''].into_iter().find(|&quote| !text.contains(quote)) {
        return Some(format!("{quote}{text}{quote}"));
    }
    // A quote left open inside the braces would pair with one in the next option.
    let ends_outside = |openers| {
        let closed = format!("{text}}}\"'");
        find_outside(&closed, openers, |c| c == '}') == Some(text.len())
    };
    (ends_outside("{") && ends_outside("{([")).then(|| format!("{{{text}}}"))
}
