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

/// What the verifier has found wrong with one op.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum VerifierFault {
    /// An operand, attribute, region or successor is missing or of the wrong kind.
    Structure,
    ResultCount,
    Other,
}

const STRUCTURAL: [&str; 6] = [
    "operand #",
    "operand group",
    "operand count",
    "requires attribute",
    "' failed to satisfy constraint",
    "SegmentSizes",
];

pub(crate) fn verifier_fault(Diagnostic { message, .. }: &Diagnostic) -> VerifierFault {
    let fault = message.split_once("' op ").map_or(message.as_str(), |(_, fault)| fault);
    let has = |words: &&str| fault.contains(words);
    let is_count =
        ["expected ", "requires "].iter().any(|verb| fault.starts_with(verb)) && !has(&" type");
    if STRUCTURAL.iter().any(has)
        || (is_count && [" operand", " region", " successor"].iter().any(has))
    {
        VerifierFault::Structure
    } else if is_count && has(&"result") {
        VerifierFault::ResultCount
    } else {
        VerifierFault::Other
    }
}

#[cfg(test)]
mod tests {
    use super::{UNKNOWN_DIALECT, VerifierFault, is_unknown_dialect, verifier_fault};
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

    #[test]
    fn the_linked_verifier_words_each_fault_as_expected() {
        use VerifierFault::{Other, ResultCount, Structure};
        let cases = [
            (r#"%r = "arith.addf"(%i, %i) : (i32, i32) -> i32"#, Structure),
            (r#"%r = "arith.addi"(%i) : (i32) -> i32"#, Structure),
            (r#"%r = "arith.cmpi"(%i, %i) : (i32, i32) -> i1"#, Structure),
            (r#"%r = "memref.alloc"() <{alignment = -1}> : () -> memref<f32>"#, Structure),
            (r#"%r = "memref.alloc"(%i) : (i32) -> memref<f32>"#, Structure),
            (r#""cf.assert"(%i) <{msg = ""}> ({}) : (i32) -> ()"#, Structure),
            (r#""cf.br"() : () -> ()"#, Structure),
            (r#""arith.addi"(%i, %i) : (i32, i32) -> ()"#, ResultCount),
            (r#"%r = "arith.addui_extended"(%i, %i) : (i32, i32) -> i32"#, ResultCount),
            (r#"%r = "arith.addi"(%i, %i) : (i32, i32) -> i64"#, Other),
        ];
        for (op, wanted) in cases {
            let context = Context::new(None);
            let source = format!("%i = arith.constant 1 : i32\n{op}");
            let module = context.handle().parse_unverified(source.as_bytes(), "test").unwrap();
            assert!(!module.op().children().last().unwrap().verify(), "{op}");
            let diagnostic = context.take_diagnostics().remove(0);
            assert_eq!(verifier_fault(&diagnostic), wanted, "{}", diagnostic.message);
        }
    }
}
