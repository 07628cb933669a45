//! Passes written in Rust: what they are given, and how a plan holds their code.

use crate::error::{Error, ErrorKind};
use crate::ir::{Builder, Op, Pattern, Session};
use crate::native::catch;
use crate::native::ir::Op as RawOp;
use crate::native::pass::{Body, Pass};
use beaver_plan::__private::{Linked, Options, unversioned};
use beaver_plan::Unversioned;
use melior::dialect::DialectRegistry;

/// Any error. A string becomes one with `into()`, and [`Op::error`] makes one with a place.
pub type PassError = Box<dyn std::error::Error + Send + Sync>;

/// What a Rust pass returns. An error fails the compile.
pub type PassResult<T = ()> = Result<T, PassError>;

/// One run of a Rust pass, on one op.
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
    pub fn apply_patterns(
        &mut self,
        patterns: &[Pattern<'_>],
        max_rewrites: usize,
    ) -> Result<usize, Error> {
        crate::ir::apply_patterns(&mut self.session, patterns, max_rewrites)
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
    pub make: fn(&Options) -> PassResult<Instance>,
}

#[doc(hidden)]
pub struct HookCode(pub fn(&DialectRegistry));

/// A pass with its options.
#[doc(hidden)]
pub struct Instance(pub(crate) Code);

pub(crate) enum Code {
    Rust(Box<dyn Body>),
    Native(Pass),
}

#[doc(hidden)]
pub fn rust_pass(
    run: impl FnMut(&mut PassContext<'_>) -> PassResult + Clone + Send + 'static,
) -> Instance {
    Instance(Code::Rust(Box::new(Closure(run))))
}

#[doc(hidden)]
pub fn native_pass(pass: melior::pass::Pass) -> Instance {
    Instance(Code::Native(Pass::of(pass)))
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
        (self.0)(&mut cx).map_err(|error| emit(op, &into_error(error))).is_ok()
    }
}

/// Keeps Beaver's own errors whole, and gives any other its chain of causes.
pub(crate) fn into_error(error: PassError) -> Error {
    error.downcast::<Error>().map_or_else(
        |other| {
            let causes = std::iter::successors(Some(&*other as &dyn std::error::Error), |cause| {
                cause.source()
            });
            Error::new(
                ErrorKind::Callback,
                causes.map(ToString::to_string).collect::<Vec<_>>().join(": "),
            )
        },
        |own| *own,
    )
}

/// Runs a user's code, whose error or panic becomes an [`Error`].
pub(crate) fn guarded<T>(what: &str, work: impl FnOnce() -> PassResult<T>) -> Result<T, Error> {
    let panicked = |message| Error::new(ErrorKind::Panic, format!("{what} {PANICKED}{message}"));
    catch(work).map_err(panicked)?.map_err(into_error)
}

/// Marks a diagnostic as a panic's, since only text survives the way through MLIR.
pub(crate) const PANICKED: &str = "panicked: ";
/// Likewise separates a diagnostic's remedy from its message.
pub(crate) const HELP: &str = "\nhelp: ";

/// Reports through MLIR, which puts the errors of parallel runs in source order.
pub(crate) fn emit(op: RawOp<'_>, error: &Error) {
    let place = error.cause().and_then(|cause| cause.location.as_ref());
    let location = place
        .map_or_else(|| op.location(), |at| op.context().location(&at.file, at.line, at.column));
    location.emit_error(
        &[error.summary()]
            .into_iter()
            .chain(error.help().map(str::to_owned))
            .collect::<Vec<_>>()
            .join(HELP),
    );
}

pub(crate) fn instantiate(callback: &Linked, options: &Options) -> Result<Code, Error> {
    let make = || match (callback.payload::<PassCode>(), callback.payload::<Unregistered>()) {
        (Some(code), _) => (code.make)(options),
        (_, Some(Unregistered::Run(run))) => Ok(rust_pass(*run)),
        (_, Some(Unregistered::Factory(make))) => Ok(native_pass(make())),
        (None, None) => {
            Err(format!("`{}` was declared with another version of Beaver", callback.name).into())
        }
    };
    guarded(&format!("setting up `{}`", callback.name), make).map(|instance| instance.0)
}

/// The address of the code of a callback that was made at run time.
pub(crate) fn address_of_unregistered(callback: &Linked) -> Option<usize> {
    Some(match callback.payload::<Unregistered>()? {
        Unregistered::Run(run) => *run as usize,
        Unregistered::Factory(make) => *make as usize,
    })
}
