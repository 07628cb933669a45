//! Finds the implementation of an interface for an op, a type or an attribute, among those that the plan declares.

use crate::ir::{Attribute, Op, Session, Type};
use crate::support::{Error, ErrorKind};
use beaver_plan::__internal::dialect::Shape;
use beaver_plan::__internal::{CallbackKind, callbacks_of_kind, descriptor_of};
use beaver_plan::Callback;
use std::any::Any;

/// A trait that has [`#[interface]`](macro@crate::interface), or one of MLIR's in this module.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an interface",
    note = "put `#[interface]` on the trait, or move this `impl` out of the module of implementations"
)]
pub trait Interface: 'static {
    #[doc(hidden)]
    type At<'a>: ?Sized + 'a;
    #[doc(hidden)]
    const NAME: &'static str;
    /// It covers the trait's provided methods.
    #[doc(hidden)]
    const FINGERPRINT: &'static str = "";
    /// For one of MLIR's, what a declared op must be in order to have it, and the error if it is not.
    #[doc(hidden)]
    const NEEDS: Option<(Shape, &'static str)> = None;
}

/// Makes each trait one of MLIR's interfaces, which needs an op of this shape.
macro_rules! built_in {
    ($($name:ident needs $shape:ident $what:literal;)*) => {$(
        impl $crate::interfaces::registry::Interface for dyn $name<'static> {
            type At<'a> = dyn $name<'a> + 'a;
            const NAME: &'static str = stringify!($name);
            const NEEDS: Option<(beaver_plan::__internal::dialect::Shape, &'static str)> = Some((
                beaver_plan::__internal::dialect::Shape::$shape,
                concat!("`", stringify!($name), "` is for ", $what, "\nhelp: implement it for the view of one from `defdialect!`"),
            ));
        }
    )*};
}

pub(super) use built_in;

#[doc(hidden)]
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Op(Op<'a>),
    Type(Type<'a>),
    Attribute(Attribute<'a>),
}

#[doc(hidden)]
pub trait Handle<'a>: Sized {
    fn of(subject: Subject<'a>) -> Option<Self>;
}

impl<'a> Subject<'a> {
    pub fn handle<H: Handle<'a>>(self) -> Option<H> {
        H::of(self)
    }
}

/// Where a view's op or type is declared.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Place {
    pub(crate) dialect: u128,
    pub(crate) position: usize,
    pub(crate) shape: u8,
}

/// A declared view has a constant of this name, which hides this one.
#[doc(hidden)]
pub trait Undeclared {
    const __PLACE: Option<Place> = None;
}

impl<T> Undeclared for T {}

#[doc(hidden)]
pub struct Cast<I: Interface + ?Sized>(pub for<'a> fn(Subject<'a>) -> Option<Box<I::At<'a>>>);

/// One `impl` of one interface.
#[doc(hidden)]
pub struct Implementation {
    cast: &'static (dyn Any + Send + Sync),
    pub(crate) place: Option<Place>,
}

#[doc(hidden)]
#[track_caller]
pub const fn implementation<I: Interface + ?Sized>(
    cast: &'static Cast<I>,
    place: Option<Place>,
) -> Implementation {
    if let Some((shape, refusal)) = I::NEEDS {
        assert!(matches!(place, Some(place) if shape.is_among(place.shape)), "{}", refusal);
    }
    Implementation { cast, place }
}

impl Implementation {
    pub(crate) fn of<I: Interface + ?Sized>(&self) -> Option<&'static Cast<I>> {
        self.cast.downcast_ref()
    }
}

#[doc(hidden)]
pub struct Implementations {
    pub list: &'static [Implementation],
    pub creates: &'static [&'static str],
}

impl Implementations {
    pub(crate) fn of(callback: Callback) -> Option<&'static Self> {
        descriptor_of(callback).payload.downcast_ref()
    }
}

/// The implementations that a compile may reach.
pub(crate) struct Reachable(pub(crate) Vec<&'static Implementation>);

impl Reachable {
    pub(crate) fn of(modules: &[Callback]) -> Self {
        Self(
            modules
                .iter()
                .filter_map(|module| Implementations::of(*module))
                .flat_map(|module| module.list)
                .collect(),
        )
    }
}

/// The error for an interface that the program implements, and of which the plan has no implementation at all.
#[cold]
fn forgotten<I: Interface + ?Sized>() -> Option<Error> {
    let has_it =
        |module: &Callback| Reachable::of(&[*module]).0.iter().any(|own| own.of::<I>().is_some());
    let module = callbacks_of_kind(CallbackKind::Implementations).into_iter().find(has_it)?;
    let path = module.name().replace('-', "_");
    let help =
        format!("add `uses {path};` to the plan, or `#[implements = {path}]` to its dialect");
    Some(
        Error::new(ErrorKind::Plan, format!("the plan has no implementation of `{}`", I::NAME))
            .with_help(help),
    )
}

fn find<'a, I: Interface + ?Sized>(
    session: &Session,
    subject: Subject<'a>,
) -> Option<Box<I::At<'a>>> {
    const {
        assert!(
            I::NEEDS.is_none(),
            "ask an op for one of MLIR's interfaces by a method, such as `callee` or `loop_parts`"
        )
    };
    let reachable = session.context.attached::<Reachable>()?;
    let mut casts = reachable.0.iter().filter_map(|each| each.of::<I>()).peekable();
    if casts.peek().is_none()
        && let Some(error) = forgotten::<I>()
    {
        session.note_mistake(error);
    }
    casts.find_map(|cast| cast.0(subject))
}

macro_rules! handles {
    ($($handle:ident)*) => {$(
        impl<'a> Handle<'a> for $handle<'a> {
            fn of(subject: Subject<'a>) -> Option<Self> {
                if let Subject::$handle(handle) = subject { Some(handle) } else { None }
            }
        }

        impl<'a> $handle<'a> {
            /// It as one of [your interfaces](crate::manual::interfaces), such as `dyn Cost`, if it has that.
            ///
            /// If the plan has none of the program's implementations of that interface, the pass fails afterwards.
            pub fn interface<I: Interface + ?Sized>(self) -> Option<Box<I::At<'a>>> {
                find::<I>(self.session, Subject::$handle(self))
            }
        }
    )*};
}

handles!(Op Type Attribute);
