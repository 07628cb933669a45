//! The text of an enum's cases, and of sets of flags.

use crate::ffi::{Parsed, Parser, Printer};
use beaver_plan::__internal::dialect::{Item, Numbering, is_keyword};

/// The number that `text` stands for. That of a case of a plain enum is its position.
pub(in crate::declared) fn number_of(item: &Item, text: &str) -> Option<u64> {
    let one = |word: &str| {
        let position = item.cases.iter().position(|case| case == word)?;
        Some(
            item.numbering.as_ref().map_or(position as u64, |numbering| numbering.values[position]),
        )
    };
    match &item.numbering {
        Some(numbering) if numbering.is_flags && !text.is_empty() => {
            text.split(['|', ',']).try_fold(0, |all, word| Some(all | one(word.trim())?))
        }
        Some(numbering) if numbering.is_flags => Some(0),
        _ => one(text),
    }
}

fn is_in_name(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_$.".contains(byte)
}

/// Whether the token at the start of `text` is one of the enum's cases.
fn starts_case(item: &Item, text: impl Iterator<Item = u8> + Clone) -> bool {
    item.cases
        .iter()
        .any(|case| text.clone().take_while(is_in_name).eq(case.bytes()) && !case.is_empty())
}

/// Reads a case, or flags, if any is next. A string that names none is read, and gives `None` too.
pub(super) fn read_case(item: &Item, parser: &Parser<'_>) -> Parsed<Option<u64>> {
    if parser.peek() == Some(b'"') {
        return Ok(number_of(item, &parser.string()?.as_string().unwrap_or_default()));
    }
    let word = || {
        if starts_case(item, parser.upcoming()) { number_of(item, parser.keyword()?) } else { None }
    };
    let Some(mut number) = word() else { return Ok(None) };
    if let Some(numbering) = item.numbering.as_ref().filter(|numbering| numbering.is_flags) {
        let separator = numbering.separator.as_deref().map_or("|", str::trim);
        // A comma may also be the format's own.
        while starts_case(item, parser.upcoming().skip(1).skip_while(u8::is_ascii_whitespace))
            && parser.eat(separator)
        {
            number |= word().unwrap_or(0);
        }
    }
    Ok(Some(number))
}

fn flags_in<'i>(item: &'i Item, numbering: &Numbering, mut number: u64) -> Vec<&'i str> {
    let cases = || item.cases.iter().map(String::as_str).zip(numbering.values.iter().copied());
    if number == 0 {
        return cases().filter(|(_, value)| *value == 0).take(1).map(|(case, _)| case).collect();
    }
    let mut words = Vec::new();
    if numbering.prefers_groups {
        for (case, group) in cases().rev().filter(|(_, value)| value.count_ones() > 1) {
            if number & group == group {
                words.push(case);
                number &= !group;
            }
        }
    }
    words.extend(
        cases().filter(|(_, value)| *value != 0 && number & value == *value).map(|(case, _)| case),
    );
    words
}

/// ODS puts all but a single flag in quotes where it `is_in_op`, since a comma there could be the format's.
pub(super) fn write_case(item: &Item, number: u64, is_in_op: bool, printer: &Printer) {
    let Some(numbering) = &item.numbering else { return };
    if !numbering.is_flags {
        let position = numbering.values.iter().position(|value| *value == number);
        return write_word(position.map_or("", |position| &item.cases[position]), printer);
    }
    let words = flags_in(item, numbering, number);
    let text = words.join(numbering.separator.as_deref().unwrap_or("|"));
    let has_quotes = is_in_op
        && !number.is_power_of_two()
        && numbering.values.iter().any(|value| !value.is_power_of_two());
    if has_quotes || words.is_empty() || !words.into_iter().all(is_keyword) {
        printer.string(text.as_bytes());
    } else {
        printer.text(&text);
    }
}

pub(super) fn write_word(case: &str, printer: &Printer) {
    if is_keyword(case) { printer.text(case) } else { printer.string(case.as_bytes()) }
}
