//! Tells apart the cases that only MLIR's English messages distinguish.
//!
//! Every such match is in this file, with a test against the linked MLIR, so that a new wording fails a test and
//! not a user's compile.

use crate::support::Diagnostic;

/// MLIR's words for an unknown dialect: in a generic op or a type, in a custom op, and in bytecode.
const UNKNOWN_DIALECT: [&str; 3] =
    ["unregistered dialect", "Dialect `", "is unknown. If this is intended"];

/// Whether parsing failed because the context lacks a dialect.
pub(crate) fn is_unknown_dialect(diagnostic: &Diagnostic) -> bool {
    UNKNOWN_DIALECT.iter().any(|words| diagnostic.message.contains(words))
}

/// Stands for a pattern that is a plain function, such as an op's `canonicalize` method, since MLIR names none of those.
pub(crate) const UNNAMED: &str = "unnamed";

/// A pattern's name without its namespaces and template arguments, which each C++ compiler spells in its own way.
pub(crate) fn plain_pattern_name(name: &str) -> String {
    let mut depth = 0usize;
    let mut outside = String::new();
    for character in name.chars() {
        match character {
            '<' | '(' | '{' => depth += 1,
            '>' | ')' | '}' => depth = depth.saturating_sub(1),
            _ if depth == 0 => outside.push(character),
            _ => {}
        }
    }
    let last = outside.rsplit("::").next().unwrap_or_default().trim();
    if last.is_empty() { UNNAMED } else { last }.to_owned()
}

#[cfg(test)]
mod tests {
    use super::{UNKNOWN_DIALECT, is_unknown_dialect};
    use crate::ffi::context::Context;

    #[test]
    fn the_linked_mlir_uses_each_phrase_and_only_for_an_unknown_dialect() {
        let refusal = |source: &[u8]| {
            let context = Context::new(None);
            assert!(context.handle().parse_unverified(source, "test").is_none());
            context.take_diagnostics().remove(0)
        };
        let generic = br#""mine.op"() : () -> ()"#;
        let lenient = Context::new(None);
        lenient.melior().set_allow_unregistered_dialects(true);
        let bytecode = lenient
            .handle()
            .parse_unverified(generic, "test")
            .unwrap()
            .op()
            .bytecode(None)
            .unwrap();
        for (source, words) in
            [generic, &b"mine.op"[..], &bytecode].into_iter().zip(UNKNOWN_DIALECT)
        {
            let diagnostic = refusal(source);
            assert!(diagnostic.message.contains(words), "{}", diagnostic.message);
        }
        assert!(is_unknown_dialect(&refusal(b"func.func private @f(!mine.type)")));
        assert!(!is_unknown_dialect(&refusal(b"arith.nothing")));
        assert!(!is_unknown_dialect(&refusal(&bytecode[..bytecode.len() / 2])));
    }

    #[test]
    fn clang_and_gcc_give_a_pattern_one_plain_name() {
        for (spelt, plain) in [
            ("(anonymous namespace)::WhileMoveIfDown", "WhileMoveIfDown"),
            ("{anonymous}::WhileMoveIfDown", "WhileMoveIfDown"),
            ("mlir::Folder<mlir::tensor::ExtractSliceOp, {anonymous}::Slice<int> >", "Folder"),
            (
                "mlir::RewritePatternSet::add<mlir::index::CmpOp>(bool (*)(int))::FnPattern",
                "FnPattern",
            ),
        ] {
            assert_eq!(super::plain_pattern_name(spelt), plain);
        }
    }
}
