//! Passes written in Rust: what they are given, and how a plan holds their code.

use super::conversion::rules::Conversion;
use crate::ffi::{Body, Op as RawOp, Pass};
use crate::ir::{Builder, Op, PassError, PassResult, Pattern, Session, emit, guarded, into_error};
use crate::support::Error;
use beaver_plan::__internal::{Linked, OptionValues, unversioned};
use beaver_plan::Unversioned;
use melior::dialect::DialectRegistry;

/// One run of a Rust pass, on one op.
///
/// ```
/// use beaver_runtime::{PassContext, PassResult, Plan, Runtime, pass, version};
///
/// #[pass(on = "func.func")]
/// #[version(1)]
/// fn count_ops(cx: &mut PassContext, #[default("count".to_owned())] key: String) -> PassResult {
///     let count = cx.op().body()?.ops().len() as i64;
///     Ok(cx.builder().set_attribute(cx.op(), &format!("stats.{key}"), count)?)
/// }
///
/// let runtime = Runtime::builder().no_disk_cache().build()?;
/// let plan = Plan::new().nested("func.func", [count_ops.option("key", "ops")])?;
/// let artifact = runtime.compile(&plan, "func.func @f() { return }")?;
/// assert!(artifact.text()?.contains("stats.ops = 1"));
/// # Ok::<(), Box<dyn std::error::Error + Send + Sync>>(())
/// ```
pub struct PassContext<'c> {
    session: Session,
    run: std::marker::PhantomData<&'c ()>,
}

impl PassContext<'_> {
    /// The op that the pass runs on. A pass sees and changes nothing outside it.
    pub fn op(&self) -> Op<'_> {
        self.session.root()
    }

    /// A builder at the start of the op's first block.
    pub fn builder(&self) -> Builder<'_> {
        Builder::new(&self.session)
    }

    /// The melior context.
    pub fn context(&self) -> &melior::Context {
        self.session.melior()
    }

    /// Applies `patterns`, folding and dead-code removal until nothing changes, and returns how
    /// many rewrites the patterns made. More than `max_rewrites` is an error.
    ///
    /// # Errors
    ///
    /// If a pattern fails, panics or leaves invalid IR, or they make too many rewrites.
    pub fn apply_patterns(
        &mut self,
        patterns: &[Pattern<'_>],
        max_rewrites: usize,
    ) -> Result<usize, Error> {
        crate::pass::pattern::apply_patterns(&mut self.session, patterns, max_rewrites)
    }

    /// Runs `conversion` on the ops inside [`op`](Self::op).
    ///
    /// # Errors
    ///
    /// If a pattern or a type rule fails or panics, or an op or a type is left that the conversion does not allow.
    pub fn convert(&mut self, conversion: &Conversion<'_>) -> Result<(), Error> {
        crate::pass::conversion::driver::run(&mut self.session, conversion)
    }

    /// Runs MLIR's passes on [`op`](Self::op), given as pipeline text such as `canonicalize, cse`.
    ///
    /// The dialects that those passes make must be among this pass's `creates`.
    ///
    /// # Errors
    ///
    /// If the text is not valid for this op, needs a dialect that is not loaded, or names a pass that is not MLIR's or
    /// that reaches outside the IR. Also if the IR is not valid, or a pass fails.
    pub fn run_pipeline(&mut self, text: &str) -> Result<(), Error> {
        super::pipeline::run_pipeline(&mut self.session, text)
    }
}

/// A Rust pass for ops named `anchor`, made at run time. It needs [`versioned`](crate::versioned).
///
/// It cannot capture, since a cache key could not cover what it captured. For options, or to
/// create ops of a dialect that may not be loaded, declare it with [`#[pass]`](macro@crate::pass).
pub fn callback(
    name: impl Into<String>,
    anchor: impl Into<String>,
    run: fn(&mut PassContext<'_>) -> PassResult,
) -> Unversioned {
    unversioned(name.into(), anchor.into(), Unregistered::Run(run))
}

/// A pass that `make` returns, such as one of your own C++ passes. It needs [`versioned`](crate::versioned).
pub fn pass_factory(
    name: impl Into<String>,
    anchor: impl Into<String>,
    make: fn() -> melior::pass::Pass,
) -> Unversioned {
    unversioned(name.into(), anchor.into(), Unregistered::Factory(make))
}

enum Unregistered {
    Run(fn(&mut PassContext<'_>) -> PassResult),
    Factory(fn() -> melior::pass::Pass),
}

#[doc(hidden)]
pub struct PassCode {
    pub creates: &'static [&'static str],
    pub is_lowering: bool,
    pub make: fn(&OptionValues) -> PassResult<Instance>,
}

#[doc(hidden)]
pub struct HookCode(pub fn(&DialectRegistry));

/// A pass with its options.
#[doc(hidden)]
pub struct Instance(pub(crate) PassBody);

pub(crate) enum PassBody {
    Rust(Box<dyn Body>),
    Native(Pass),
}

#[doc(hidden)]
pub fn rust_pass(
    run: impl FnMut(&mut PassContext<'_>) -> PassResult + Clone + Send + 'static,
) -> Instance {
    Instance(PassBody::Rust(Box::new(Closure(run))))
}

#[doc(hidden)]
pub fn native_pass(pass: melior::pass::Pass) -> Instance {
    Instance(PassBody::Native(Pass::of(pass)))
}

#[doc(hidden)]
#[diagnostic::on_unimplemented(message = "`new` must return `Self` or a `Result` of it")]
pub trait IntoState<T> {
    fn into_state(self) -> PassResult<T>;
}

impl<T> IntoState<T> for T {
    fn into_state(self) -> PassResult<T> {
        Ok(self)
    }
}

impl<T, E: Into<PassError>> IntoState<T> for Result<T, E> {
    fn into_state(self) -> PassResult<T> {
        self.map_err(Into::into)
    }
}

#[doc(hidden)]
pub fn stateful_pass<T: Clone + Send + 'static>(
    state: impl IntoState<T>,
    run: fn(&mut T, &mut PassContext<'_>) -> PassResult,
) -> PassResult<Instance> {
    let mut state = state.into_state()?;
    Ok(rust_pass(move |cx| run(&mut state, cx)))
}

#[derive(Clone)]
struct Closure<F>(F);

impl<F: FnMut(&mut PassContext<'_>) -> PassResult + Clone + Send + 'static> Body for Closure<F> {
    fn duplicate(&self) -> Box<dyn Body> {
        Box::new(self.clone())
    }

    fn run(&mut self, op: RawOp<'_>, _: &str) -> bool {
        let mut cx = PassContext { session: Session::new(op, None), run: std::marker::PhantomData };
        let outcome =
            (self.0)(&mut cx).map_err(into_error).and_then(|()| cx.session.check_well_formed());
        outcome.map_err(|error| emit(op, &error)).is_ok()
    }
}

pub(crate) fn instantiate(callback: &Linked, options: &OptionValues) -> Result<PassBody, Error> {
    let make = || match (callback.payload::<PassCode>(), callback.payload::<Unregistered>()) {
        (Some(code), _) => (code.make)(options),
        (_, Some(Unregistered::Run(run))) => Ok(rust_pass(*run)),
        (_, Some(Unregistered::Factory(make))) => Ok(native_pass(make())),
        (None, None) => {
            Err(format!("`{}` was declared with another version of Beaver", callback.name).into())
        }
    };
    guarded(format_args!("setting up `{}`", callback.name), make).map(|instance| instance.0)
}

/// The address of the code of a callback that was made at run time.
pub(crate) fn address_of_unregistered(callback: &Linked) -> Option<usize> {
    Some(match callback.payload::<Unregistered>()? {
        Unregistered::Run(run) => *run as usize,
        Unregistered::Factory(make) => *make as usize,
    })
}

/// The dialects whose ops or types a declared pass creates.
pub(crate) fn creates_of(pass: beaver_plan::Callback) -> &'static [&'static str] {
    let payload = beaver_plan::__internal::descriptor_of(pass).payload;
    payload.downcast_ref::<PassCode>().map_or(&[], |code| code.creates)
}
