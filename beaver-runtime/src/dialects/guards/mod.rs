//! Keeps MLIR's patterns and folds from changing what a program computes.
//!
//! Every context for a plan asks [`Guards`] before it tries a pattern, whichever pass or driver wants to. A rewrite that
//! has a row in `table` is skipped where the row's condition holds, and runs as upstream's everywhere else. The
//! conditions are in the files that are named for their dialects, and read the IR through views. Their session is opened
//! only where a guard applies, since most patterns have none.
//!
//! In a stock plan, a canonicalisation runs only if `tested.txt` lists it. A test holds that list to the patterns that
//! fire on programs whose results are compared.

mod affine;
mod arith;
mod bufferization;
mod complex;
mod dead_values;
mod declared;
mod guard;
mod linalg;
mod memref;
mod ranges;
mod scf;
mod site;
mod table;
mod tensor;
mod tosa;
mod vector;

pub(crate) use declared::check_followable;

use crate::dialects::tensor::{CastOp, DimOp};
use crate::dialects::vector::{ExtractStridedSliceOp, TransferWriteOp};
use crate::ffi::{
    Action, Ctx, FOLD, Op, PATTERN, Policy, Ruling, Simplifications, plain_pattern_name,
};
use crate::support::{Error, ErrorKind, Result, Unpoisoned};
use beaver_plan::__internal::catalogue;
use guard::{Guard, Rewrite};
use rustc_hash::FxHashMap;
use site::Site;
use smallvec::SmallVec;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{LazyLock, Mutex, RwLock};
use table::GUARDS;

/// Each line has an op, and the name of a pattern that has fired on it.
static TESTED: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| {
    include_str!("tested.txt").lines().filter_map(|line| line.split_once(' ')).collect()
});

/// The guards whose pattern or op the linked MLIR has been found to lack.
static UNMATCHED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// One of MLIR's canonicalisation patterns.
struct Canonicalisation {
    /// It is empty if the pattern may start from any op.
    root: String,
    /// As the C++ compiler spelt it.
    name: String,
    guards: Vec<&'static Guard>,
    is_tested: bool,
}

impl Canonicalisation {
    fn new([root, name]: [String; 2]) -> Self {
        let plain = plain_pattern_name(&name);
        let op = if root.is_empty() { "any" } else { &root };
        let is_guard = |guard: &&Guard| {
            guard.ops.contains(&op)
                && matches!(guard.rewrite, Rewrite::Patterns(names) if names.contains(&&*plain))
        };
        let is_tested = TESTED
            .iter()
            .any(|(tested, name)| *name == plain && (root.is_empty() || *tested == op));
        Self { guards: GUARDS.iter().filter(is_guard).collect(), is_tested, root, name }
    }
}

/// The patterns that the guards of `dialect` name, and that are not among `found`.
fn unmatched(guards: &[Guard], dialect: &str, found: &[Canonicalisation]) -> Vec<String> {
    let mut missing = Vec::new();
    for guard in guards.iter().filter(|guard| guard.dialect == dialect) {
        let Rewrite::Patterns(names) = guard.rewrite else { continue };
        let guarded = || {
            found
                .iter()
                .filter(|pattern| pattern.guards.iter().any(|own| std::ptr::eq(*own, guard)))
        };
        for name in names {
            if !guarded().any(|pattern| plain_pattern_name(&pattern.name) == *name) {
                missing.push(format!("the pattern `{name}`"));
            }
        }
    }
    missing
}

/// They are the same in every context, so MLIR is asked once.
fn canonicalisations(context: Ctx<'_>, dialect: &str) -> &'static [Canonicalisation] {
    static KNOWN: Mutex<BTreeMap<String, &[Canonicalisation]>> = Mutex::new(BTreeMap::new());
    if let Some(known) = KNOWN.lock().unpoisoned().get(dialect) {
        return known;
    }
    let found =
        Vec::from_iter(context.canonicalisations(dialect).into_iter().map(Canonicalisation::new));
    UNMATCHED.lock().unpoisoned().extend(unmatched(GUARDS, dialect, &found));
    KNOWN.lock().unpoisoned().entry(dialect.to_owned()).or_insert_with(|| found.leak())
}

/// Refuses to go on if a guard of a dialect that has been loaded guards nothing.
pub(crate) fn check() -> Result<()> {
    let unmatched = UNMATCHED.lock().unpoisoned();
    let Some(first) = unmatched.first() else { return Ok(()) };
    let message =
        format!("the linked MLIR lacks {first}, which Beaver must keep from changing results");
    Err(Error::new(ErrorKind::Plan, message).with_help(
        "build Beaver with MLIR 22.1.8, where each guarded rewrite has the name that it knows",
    ))
}

/// The policy of one context.
#[derive(Default)]
pub(crate) struct Guards {
    /// The canonicalisations of the loaded dialects, by name.
    patterns: RwLock<FxHashMap<&'static [u8], SmallVec<[&'static Canonicalisation; 1]>>>,
}

impl Policy for Guards {
    fn loaded(&self, context: Ctx<'_>, dialect: &str) {
        // A user's own patterns are the user's to test.
        if !catalogue().dialects.contains(&dialect) {
            return;
        }
        let found = canonicalisations(context, dialect);
        let mut patterns = self.patterns.write().unpoisoned();
        for pattern in found {
            patterns.entry(pattern.name.as_bytes()).or_default().push(pattern);
        }
        for guard in
            GUARDS.iter().filter(|guard| guard.dialect == dialect && guard.rewrite == Rewrite::Fold)
        {
            for op in guard.ops {
                if !context.intercept_folds(op) {
                    UNMATCHED.lock().unpoisoned().insert(format!("the op `{op}`"));
                }
            }
        }
    }

    fn prepare<'a>(&self, pass: &'a Action) -> Option<Box<dyn FnOnce() + 'a>> {
        // Which code can run depends on which functions are public.
        let steps = [
            declared::pin_signatures(pass),
            dead_values::prepare(pass),
            ranges::keep_blocks_apart(pass),
        ];
        Some(Box::new(move || steps.into_iter().flatten().for_each(|undo| undo())))
    }

    fn rule(&self, action: &Action, simplifications: Simplifications) -> Ruling {
        let Some(op) = action.op() else { return Ruling::Allowed };
        if declared::misreads_an_exit(action, op)
            || bufferization::meets_an_unanalysed_call(action, op)
        {
            return Ruling::Refused;
        }
        let is_wrong = |guards: &[&Guard]| {
            !guards.is_empty()
                && Site::ask(op, action, |site| guards.iter().any(|guard| (guard.is_wrong)(site)))
        };
        let is_refused = if action.is(PATTERN) {
            let patterns = self.patterns.read().unpoisoned();
            let mut namesakes = patterns.get(action.name()).into_iter().flatten().copied();
            let Some(pattern) =
                namesakes.find(|pattern| pattern.root.is_empty() || op.is(&pattern.root))
            else {
                return Ruling::Allowed;
            };
            drop(patterns);
            match simplifications {
                Simplifications::None => true,
                Simplifications::Tested if !pattern.is_tested => true,
                _ => is_wrong(&pattern.guards),
            }
        } else if action.is(FOLD) {
            (simplifications == Simplifications::None && !must_fold(op))
                || FOLDS.get(op.name_bytes()).is_some_and(|guards| is_wrong(guards))
        } else {
            return Ruling::Allowed;
        };
        if is_refused { Ruling::Refused } else { Ruling::Optional }
    }
}

static FOLDS: LazyLock<FxHashMap<&[u8], Vec<&Guard>>> = LazyLock::new(|| {
    let mut folds = FxHashMap::<_, Vec<_>>::default();
    for guard in GUARDS.iter().filter(|guard| guard.rewrite == Rewrite::Fold) {
        for op in guard.ops {
            folds.entry(op.as_bytes()).or_default().push(guard);
        }
    }
    folds
});

/// MLIR's lowerings count on the folding of sizes, addresses and casts, so even the literal one has that.
fn must_fold(op: Op<'_>) -> bool {
    match op.dialect() {
        b"arith" => op.results().all(|result| result.ty().is_index()),
        b"math" | b"complex" | b"index" | b"tosa" | b"linalg" => false,
        b"tensor" => op.is_any(&[DimOp::NAME, CastOp::NAME]),
        b"vector" => !op.is_any(&[TransferWriteOp::NAME, ExtractStridedSliceOp::NAME]),
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::{Canonicalisation, GUARDS, Guards, Rewrite, check, unmatched};
    use crate::ffi::context::Context;
    use crate::ffi::messages::UNNAMED;

    #[test]
    fn the_linked_mlir_has_each_guarded_rewrite() {
        let context = Context::new(None);
        context.set_policy(Box::new(Guards::default()));
        assert!(GUARDS.iter().all(|guard| context.handle().load_dialect(guard.dialect)));
        check().unwrap();
    }

    #[test]
    fn a_guard_finds_its_pattern_under_either_compiler_and_misses_a_renamed_one() {
        let missing = |name: &str| {
            let found = [Canonicalisation::new(["scf.while".to_owned(), name.to_owned()])];
            unmatched(GUARDS, "scf", &found).contains(&"the pattern `WhileMoveIfDown`".to_owned())
        };
        assert!(!missing("(anonymous namespace)::WhileMoveIfDown"));
        assert!(!missing("{anonymous}::WhileMoveIfDown"));
        assert!(missing("{anonymous}::SinkIfIntoWhile"));
    }

    /// The rows are printed, so that they can be pasted.
    #[test]
    fn the_manual_lists_each_guard() {
        let quoted = |names: &[&str]| {
            Vec::from_iter(names.iter().map(|name| format!("`{name}`"))).join(", ")
        };
        let mut rows = String::new();
        for guard in GUARDS {
            let rewrite = match guard.rewrite {
                Rewrite::Fold => "The fold".to_owned(),
                Rewrite::Patterns([UNNAMED]) => "Its `canonicalize` method".to_owned(),
                Rewrite::Patterns(names) => quoted(names),
            };
            let link = |number| {
                format!("[{number}](https://github.com/llvm/llvm-project/issues/{number})")
            };
            let report = guard.report.map(link).unwrap_or_default();
            rows += &format!(
                "| {} | {rewrite} | {} | {report} |\n",
                quoted(guard.ops),
                guard.condition
            );
        }
        assert!(
            include_str!("../../../docs/guards.md").contains(&rows),
            "the table should be:\n{rows}"
        );
    }
}
