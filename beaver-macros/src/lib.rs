//! Macros that declare MLIR compilers and check them at compile time.
//!
//! This crate needs no LLVM. Most programs depend on `beaver-runtime`, which re-exports it.
//!
//! [`defcompiler!`] turns a block of steps into a function that returns a plan. A misspelt pass, a wrong option or
//! a pass in the wrong scope fails `cargo build`, on the tokens that are at fault.
//!
//! ```
//! use beaver_macros::defcompiler;
//!
//! defcompiler! {
//!     fn tidy() {
//!         nested "func.func" { pass "cse"; }
//!     }
//!
//!     fn thorough() {
//!         pass "canonicalize" { max_iterations: 4 };
//!         include tidy;
//!     }
//! }
//!
//! let text = "builtin.module(canonicalize{max-iterations=4},func.func(cse))";
//! assert_eq!(thorough().pipeline()?, text);
//! assert_eq!(thorough::IDENTITY, thorough().identity());
//! # Ok::<(), beaver_plan::PlanError>(())
//! ```
//!
//! The attributes, such as [`macro@pass`], declare Rust code that a plan can run. Each needs a [`macro@version`], which
//! stands for the code in identities. Their examples are in `beaver-runtime`, since such code needs MLIR.

mod attributes;
mod compiler;
mod definition;
mod dependencies;
mod dialect;
mod errors;
mod fingerprint;
mod fragments;
mod literals;
mod paths;
mod pieces;
mod rules;
mod sources;
mod syntax;
mod version;

use fragments::expand_with;
use proc_macro::TokenStream;

/// Declares compilers: functions that return a checked `Plan`, or with parameters a `Result` of one.
///
/// ```
/// # use beaver_macros::defcompiler;
/// defcompiler! {
///     /// Tidies each function.
///     pub fn tidy() {
///         pass "canonicalize" { max_iterations: 4 };
///         nested "func.func" { pass "cse"; }
///         target { opt_level: 2 };
///     }
///
///     pub fn tidier() = tidy().add_pass("symbol-dce");
/// }
///
/// assert_eq!(tidy::IDENTITY, tidy().identity());
/// ```
///
/// A block holds the steps `pass`, `extern pass`, `rules`, `nested`, `transform` and `include`; the
/// declarations `dialect`, `uses` and `choices`; and the settings `target`, `schema_version`,
/// `bytecode_version`, `context` and `telemetry`. Statements may stand in `if` and `else`, and values
/// may be Rust expressions. The reference is `beaver_runtime::manual::defcompiler`.
///
/// # Panics
///
/// Without parameters, an expression or a computed value is checked when the compiler is called, and
/// panics if it is invalid.
/// `NAME::try_plan()` returns the error instead.
#[proc_macro]
pub fn defcompiler(input: TokenStream) -> TokenStream {
    expand_with(input, compiler::expand)
}

/// Declares dialects, each as a Rust module with builder functions, typed views and enums of its ops and types.
///
/// A module holds `type`, `attribute`, `enum` and `op` declarations. `dialect path;` brings it into a
/// `defcompiler!` block. The reference, with an example, is `beaver_runtime::manual::dialects`.
#[proc_macro]
pub fn defdialect(input: TokenStream) -> TokenStream {
    expand_with(input, dialect::expand)
}

/// Declares sets of rewrite rules, each as a Rust module whose `rules()` gives them.
///
/// A module holds lines of the form `rule name: pattern if guard => replacement;`. `rules path;` makes it a step of a
/// `defcompiler!` block. The reference, with an example, is `beaver_runtime::manual::rules`.
#[proc_macro]
pub fn defrules(input: TokenStream) -> TokenStream {
    expand_with(input, rules::expand)
}

/// Declares a Rust pass, and turns the function's name into a `Callback`. It needs a `#[version]`.
///
/// | Argument | Meaning | Default |
/// |---|---|---|
/// | `name = ".."` | Its name in pipeline text and plan files | The item's, with `-` for `_` |
/// | `on = ".."` | The op that it runs on, or `any` | `builtin.module` |
/// | `creates = [".."]` | The dialects whose ops or types it creates | None |
/// | `factory` | The function returns a melior `Pass` and takes no context | |
///
/// Parameters after `&mut PassContext` are typed options, required unless they are an `Option` or
/// have `#[default(..)]`. On an `impl` block with `fn new(options..)` and `fn run(&mut self, cx)`,
/// it declares a pass with state as `Type::PASS`.
#[proc_macro_attribute]
pub fn pass(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand_with(item, |item| attributes::pass::expand(arguments.into(), item))
}

/// Makes a pass that lowers a declared dialect, from a function over its `Op`. It needs a `#[version]`.
///
/// | Argument | Meaning |
/// |---|---|
/// | `types = path` | A function over the dialect's `Type`, which it needs if it has any |
/// | `name = ".."`, `creates = [".."]` | As for [`macro@pass`] |
///
/// Parameters after the op are typed options. The reference is `beaver_runtime::manual::lowerings`.
#[proc_macro_attribute]
pub fn lowering(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand_with(item, |item| attributes::lowering::expand(arguments.into(), item))
}

/// Makes a trait an interface, which a pass can ask an op, a type or an attribute for.
///
/// The trait has one lifetime, that of the handles, and its methods take `&self`. The reference is
/// `beaver_runtime::manual::interfaces`.
#[proc_macro_attribute]
pub fn interface(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand_with(item, |item| attributes::interface::expand_trait(arguments.into(), item))
}

/// Makes a `Callback` of a module in which views implement interfaces. It needs a `#[version]`.
///
/// A dialect takes it with `#[implements = path]`, and a plan with `uses path;`. It takes `name` and `creates`, as
/// [`macro@pass`] does.
#[proc_macro_attribute]
pub fn implementations(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand_with(item, |item| attributes::interface::expand_module(arguments.into(), item))
}

/// Gives a callback its version, an integer or a string. Change it whenever the behaviour changes.
#[proc_macro_attribute]
pub fn version(arguments: TokenStream, item: TokenStream) -> TokenStream {
    version::expand(arguments.into(), item.into()).into()
}

/// Declares a `fn(&DialectRegistry)` that adds dialects for the plans that say `uses` of it.
/// It needs a `#[version]`, and takes an optional `name = ".."`.
#[proc_macro_attribute]
pub fn dialect_hook(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand_with(item, |item| attributes::dialect_hook::expand(arguments.into(), item))
}

/// Makes a function the Transform op `transform.rust.NAME`. It needs a `#[version]`.
///
/// After `&mut TransformContext`, a `Vec<Op>` is a handle, and an `i64` or `Vec<i64>` is a
/// parameter. It returns a `TransformResult` of nothing, one of those, or a tuple of them.
///
/// | Argument | Meaning |
/// |---|---|
/// | `consumes = [name]` | The handles that are unusable afterwards; it only reads the others |
/// | `modifies_payload` | It changes the payload, through `TransformContext::builder` |
/// | `creates = [".."]` | The dialects whose ops or types it creates |
#[proc_macro_attribute]
pub fn transform_op(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand_with(item, |item| attributes::transform_op::expand(arguments.into(), item))
}

/// Declares an extension of the Transform dialect, whose set-up step is the function:
/// a `fn(&mut ExtensionSetup) -> PassResult`. It needs a `#[version]`.
///
/// | Argument | Meaning |
/// |---|---|
/// | `name = ".."` | Its name; by default the function's, with `-` for `_` |
/// | `ops = [path]` | Functions that have `#[transform_op]` |
/// | `types = [path]` | Each a `fn(Op) -> bool`, the handle type `!transform.rust<"NAME">` |
/// | `constraints = [path]` | Each a `fn(&[Op]) -> bool`, the native PDL constraint `"NAME"` |
/// | `depends = [".."]` | Dialects that schedules need in order to be built or parsed |
/// | `generates = [".."]` | Dialects that its ops create, which a build-only context skips |
#[proc_macro_attribute]
pub fn transform_extension(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand_with(item, |item| attributes::extension::expand(arguments.into(), item))
}

/// Lets a `#[repr(C)]` struct be an argument or a result of a compiled function or a host function. It stands for an
/// `!llvm.struct` with the same fields, each of which must be a `Scalar` too.
#[proc_macro_derive(Scalar)]
pub fn derive_scalar(item: TokenStream) -> TokenStream {
    attributes::scalar::expand(item.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}
