//! What a conversion allows, and how it replaces the rest.

use super::lowering::Lowering;
use super::types::TypeRule;
use crate::ir::{Builder, Op, Type, Value};
use crate::support::Result;
use std::panic::Location;

pub(super) type Line = &'static Location<'static>;
pub(super) type Legality<'p> = Box<dyn Fn(Op<'_>) -> bool + 'p>;
pub(super) type Replace<'p> =
    Box<dyn for<'a> Fn(&Lowering<'a>, Op<'a>) -> Result<Option<Vec<Value<'a>>>> + 'p>;
type Materialise<'p> = Box<
    dyn for<'a> Fn(&Builder<'a>, &[Value<'a>], &[Type<'a>]) -> Result<Option<Vec<Value<'a>>>> + 'p,
>;

/// Something that holds for one op, or for each op of a dialect, and the Rust line that said so.
pub(super) struct Rule<T> {
    pub(super) name: String,
    pub(super) code: T,
    pub(super) line: Line,
}

/// Replaces illegal ops of any dialect, and changes types. [`PassContext::convert`](crate::PassContext::convert) runs it.
///
/// A name with a dot is an op's, and any other a dialect's. What is said of an op outranks what is said of its
/// dialect, and a later word outranks an earlier one.
///
/// ```
/// use beaver_runtime::ir::Conversion;
/// use beaver_runtime::{PassContext, PassResult, pass, testing, version};
///
/// /// Computes in `f32` what was in `f16`.
/// #[pass]
/// #[version(1)]
/// fn widen(cx: &mut PassContext) -> PassResult {
///     let conversion = Conversion::new()
///         .types(|b, ty| Ok((ty == b.f16()).then(|| vec![b.f32()])))
///         .legal_if("arith.addf", |op| op.results()[0].ty().to_string() != "f16")
///         .pattern("arith.addf", |cx, op| {
///             let [left, right] = [0, 1].map(|side| cx.value(op.operand(side)?));
///             Ok(Some(vec![cx.builder().addf(left?, right?)?]))
///         });
///     Ok(cx.convert(&conversion)?)
/// }
///
/// testing::check(widen, "
///     // CHECK: @double(%[[X:.*]]: f32) -> f32
///     // CHECK-NEXT: arith.addf %[[X]], %[[X]] : f32
///     func.func @double(%x: f16) -> f16 {
///       %sum = arith.addf %x, %x : f16
///       return %sum : f16
///     }");
/// ```
#[must_use = "a conversion does nothing until it is given to `PassContext::convert`"]
pub struct Conversion<'p> {
    pub(super) legalities: Vec<Rule<Legality<'p>>>,
    pub(super) patterns: Vec<Rule<Replace<'p>>>,
    pub(super) type_rules: Vec<TypeRule<'p>>,
    pub(super) materialisations: Vec<Materialise<'p>>,
    pub(super) is_full: bool,
    pub(super) follows_types: bool,
    /// Whether it is an error for any op to keep a value of a type that has a rule.
    pub(crate) removes_types: bool,
    pub(super) line: Line,
}

impl Default for Conversion<'_> {
    #[track_caller]
    fn default() -> Self {
        Self::new()
    }
}

impl<'p> Conversion<'p> {
    /// A partial conversion: an op that is neither legal nor illegal is converted if a pattern can, and else stays.
    #[track_caller]
    pub fn new() -> Self {
        let (legalities, patterns, type_rules, materialisations) = Default::default();
        Self {
            legalities,
            patterns,
            type_rules,
            materialisations,
            is_full: false,
            follows_types: true,
            removes_types: false,
            line: Location::caller(),
        }
    }

    /// Makes it an error for any op to remain that is not legal.
    pub fn full(self) -> Self {
        Self { is_full: true, ..self }
    }

    /// These ops may remain, and no pattern is tried on them.
    #[track_caller]
    pub fn legal(self, name: impl Into<String>) -> Self {
        self.legal_if(name, |_| true)
    }

    /// None of these ops may remain.
    #[track_caller]
    pub fn illegal(self, name: impl Into<String>) -> Self {
        self.legal_if(name, |_| false)
    }

    /// Each of these ops is legal if `test` says so, and else illegal.
    #[track_caller]
    pub fn legal_if(mut self, name: impl Into<String>, test: impl Fn(Op<'_>) -> bool + 'p) -> Self {
        self.legalities.push(Rule {
            name: name.into(),
            code: Box::new(test),
            line: Location::caller(),
        });
        self
    }

    /// A way to replace these ops. It returns the converted results, one after the other, or `None` to let the next
    /// pattern try. The ops that it makes are converted in turn.
    #[track_caller]
    pub fn pattern(
        mut self,
        name: impl Into<String>,
        replace: impl for<'a> Fn(&Lowering<'a>, Op<'a>) -> Result<Option<Vec<Value<'a>>>> + 'p,
    ) -> Self {
        self.patterns.push(Rule {
            name: name.into(),
            code: Box::new(replace),
            line: Location::caller(),
        });
        self
    }

    /// A type rule. It returns the types that one becomes, which are converted in turn, or `None` to let the next rule
    /// try. In a type that no rule takes, such as a tensor or a function's, the types inside are converted.
    pub fn types(
        mut self,
        rule: impl for<'a> Fn(&Builder<'a>, Type<'a>) -> Result<Option<Vec<Type<'a>>>> + 'p,
    ) -> Self {
        self.type_rules.push(Box::new(rule));
        self
    }

    /// Whether the ops of `func`, `scf`, `cf`, `affine`, `memref`, `tensor` and `bufferization`, `arith.select` and
    /// `ub.poison` follow the type rules by themselves, legal or not. By default they do.
    pub fn follow_types(self, enabled: bool) -> Self {
        Self { follows_types: enabled, ..self }
    }

    /// A way between a converted op and one that stays. It makes values of the given types from the given values, old
    /// from new or new from old, or returns `None` to let the next one try.
    pub fn materialise(
        mut self,
        make: impl for<'a> Fn(&Builder<'a>, &[Value<'a>], &[Type<'a>]) -> Result<Option<Vec<Value<'a>>>>
        + 'p,
    ) -> Self {
        self.materialisations.push(Box::new(make));
        self
    }
}
