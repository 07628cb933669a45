//! A declared dialect inside one context, and the way to it from an op, a type or an attribute.

use super::answers::{BufferUse, Edge, Fold, OpInterfaces, Operands, Place, Run, Slot};
use super::parser::{OpParser, Parsed, Parser, SourcePosition};
use super::printer::{OpPrinter, Printer};
use crate::ffi::analyses::{DataLayout, TypeLayout};
use crate::ffi::boundary::string_ref;
use crate::ffi::handles::{Attr, Ctx, Loc, Op, Region, Rewriter, Type, Value, methods};
use crate::ffi::ir::OwnedOp;
use crate::ffi::ranges::IntegerRange;
use crate::ffi::rewrite::Verdict;
use crate::ffi::semantics::RawEffect;
use crate::support::Result;
use beaver_plan::__internal::dialect::{self as model, Described, Element};
use mlir_sys::{MlirAttribute, MlirContext, MlirOperation, MlirStringRef, MlirType};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::ffi::c_void;

use std::sync::OnceLock;

/// What MLIR asks of a dialect, from any thread. A method that fails has reported why.
pub(crate) trait Behaviour: Sync {
    fn answers(&self) -> &dyn Answers;
    fn verify(&self, declared: Declared<'_>, op: Op<'_>, after_regions: bool) -> bool;
    /// The op must have passed `verify`.
    fn verify_symbols(&self, declared: Declared<'_>, op: Op<'_>, tables: SymbolTables) -> bool;
    /// Runs the Rust predicate of the dialect's constraint at `position`.
    fn satisfies(&self, position: usize, ty: Type<'_>) -> bool;
    /// The result types of an op that computes them, whose operands and attributes have been checked.
    fn infer<'c>(&self, declared: Declared<'c>, op: Op<'c>) -> Result<Vec<Type<'c>>>;
    /// `constants` has what is known of each operand. The answer has one entry for each result.
    fn fold<'c>(
        &self,
        declared: Declared<'c>,
        op: Op<'c>,
        constants: &mut dyn Iterator<Item = Option<Attr<'c>>>,
    ) -> Option<Vec<Fold<'c>>>;
    fn canonicalise<'c>(
        &self,
        declared: Declared<'c>,
        op: Op<'c>,
        rewriter: Rewriter<'c>,
    ) -> Verdict;
    fn parse_op<'c>(&self, declared: Declared<'c>, parser: &OpParser<'c>) -> Parsed<()>;
    fn print_op<'c>(
        &self,
        declared: Declared<'c>,
        op: Op<'c>,
        printer: &OpPrinter,
        with_prefix: bool,
    );
    /// The names of the results, or of the arguments of a region's blocks.
    fn names<'c>(
        &self,
        declared: Declared<'c>,
        op: Op<'c>,
        region: Option<Region<'c>>,
    ) -> Vec<(Value<'c>, String)>;
    /// `own` is the type that follows an attribute.
    fn parse_item<'c>(
        &self,
        dialect: &'c Loaded,
        parser: &Parser<'c>,
        is_type: bool,
        own: Option<Type<'c>>,
    ) -> Parsed<Attr<'c>>;
    /// Reads what follows the name of an item, which began at `start`.
    fn parse_parameters<'c>(
        &self,
        declared: Declared<'c>,
        parser: &Parser<'c>,
        start: SourcePosition,
        own: Option<Type<'c>>,
    ) -> Parsed<Attr<'c>>;
    fn print_parameters<'c>(&self, declared: Declared<'c>, item: Attr<'c>, printer: &Printer);
    fn alias(&self, declared: Declared<'_>, item: Attr<'_>) -> Option<String>;
    /// Runs the user's verifier, and leaves reporting to the caller.
    fn verify_item(&self, declared: Declared<'_>, item: Attr<'_>) -> Result<()>;
    fn constant<'c>(
        &self,
        dialect: &'c Loaded,
        value: Attr<'c>,
        ty: Type<'c>,
        at: Loc<'c>,
    ) -> Option<OwnedOp<'c>>;
}

/// What is known of each operand of an op, where an analysis is asking.
pub(crate) type Constants<'s, 'c> = Option<&'s [Option<Attr<'c>>]>;

/// What MLIR's interfaces ask of an op that has them. A method that fails has failed the step, and gives a safe answer.
pub(crate) trait ControlFlow {
    fn operands(&self, declared: Declared<'_>, op: Op<'_>, which: Operands) -> Run;
    /// Where control goes from a region, or from outside. There is at most one edge to each place.
    fn flow<'c>(
        &self,
        declared: Declared<'c>,
        op: Op<'c>,
        from: Option<usize>,
        constants: Constants<'_, 'c>,
    ) -> SmallVec<[Edge; 2]>;
    fn taken<'c>(
        &self,
        declared: Declared<'c>,
        op: Op<'c>,
        constants: Constants<'_, 'c>,
    ) -> Option<usize>;
    /// A loop's counter, with its two bounds and its step.
    fn counter<'c>(&self, declared: Declared<'c>, op: Op<'c>)
    -> Option<(Value<'c>, [Fold<'c>; 3])>;
    fn callee<'c>(&self, declared: Declared<'c>, op: Op<'c>) -> Fold<'c>;
    fn signature<'c>(&self, declared: Declared<'c>, op: Op<'c>) -> Type<'c>;
    fn set_signature<'c>(&self, declared: Declared<'c>, op: Op<'c>, signature: Type<'c>);
    fn may_inline<'c>(
        &self,
        declared: Declared<'c>,
        op: Op<'c>,
        call: Op<'c>,
        callee: Op<'c>,
    ) -> bool;
    fn cast<'c>(
        &self,
        dialect: &'c Loaded,
        value: Value<'c>,
        ty: Type<'c>,
        at: Loc<'c>,
    ) -> Option<OwnedOp<'c>>;
}

/// As [`ControlFlow`].
pub(crate) trait Memory {
    fn effects<'c>(
        &self,
        declared: Declared<'c>,
        op: Op<'c>,
        add: &mut dyn FnMut(RawEffect<'c, '_>),
    );
    fn speculates(&self, declared: Declared<'_>, op: Op<'_>) -> bool;
    fn slot<'c>(&self, declared: Declared<'c>, op: Op<'c>) -> Option<Slot<'c>>;
    fn source<'c>(&self, declared: Declared<'c>, op: Op<'c>) -> Value<'c>;
    fn layout<'c>(
        &self,
        declared: Declared<'c>,
        ty: Type<'c>,
        others: DataLayout<'_>,
    ) -> TypeLayout;
}

/// As [`ControlFlow`]. A tile is its offsets and then its sizes.
pub(crate) trait Values {
    fn range<'c>(
        &self,
        declared: Declared<'c>,
        op: Op<'c>,
        value: Value<'c>,
        operands: &[IntegerRange],
    ) -> IntegerRange;
    fn buffer_use(&self, declared: Declared<'_>, op: Op<'_>, operand: usize) -> BufferUse;
    fn bufferize<'c>(
        &self,
        declared: Declared<'c>,
        op: Op<'c>,
        place: Place<'c>,
        operands: &[Value<'c>],
    ) -> Option<Vec<Value<'c>>>;
    /// Whether each loop is a reduction.
    fn loops(&self, declared: Declared<'_>, op: Op<'_>) -> Vec<bool>;
    fn domain<'c>(
        &self,
        declared: Declared<'c>,
        op: Op<'c>,
        place: Place<'c>,
    ) -> Option<Vec<Fold<'c>>>;
    fn tile<'c>(
        &self,
        declared: Declared<'c>,
        op: Op<'c>,
        place: Place<'c>,
        tile: &[Fold<'c>],
    ) -> Option<Op<'c>>;
    fn result_tile<'c>(
        &self,
        declared: Declared<'c>,
        op: Op<'c>,
        place: Place<'c>,
        tile: &[Fold<'c>],
        result: usize,
    ) -> Option<Vec<Fold<'c>>>;
}

pub(crate) trait Answers: ControlFlow + Memory + Values {}

impl<T: ControlFlow + Memory + Values> Answers for T {}

/// A dialect's definition, with what is worked out from it once for each context.
pub(crate) struct Loaded {
    pub(crate) described: Described,
    pub(crate) digest: u128,
    pub(crate) op_names: Vec<String>,
    pub(crate) op_formats: Vec<Vec<Element>>,
    pub(crate) item_formats: Vec<Vec<Element>>,
    /// Whether any operand or result of each op has a type that its text may write without a prefix.
    pub(crate) has_short_types: OnceLock<Vec<bool>>,
    /// The types that its ops give as text. They are parsed once every dialect is loaded.
    pub(crate) exact_types: OnceLock<FxHashMap<String, Type<'static>>>,
    /// The value of each default, by the address of its field. They are made at the same time.
    pub(crate) defaults: FxHashMap<usize, OnceLock<Attr<'static>>>,
    /// For each enum of integers, the attributes of its first numbers, once they have been read.
    pub(crate) cases: Vec<[OnceLock<Option<Attr<'static>>>; 16]>,
    pub(crate) has_aliases: bool,
    pub(crate) interfaces: Vec<OpInterfaces>,
    /// Whether each item is a type that knows its size.
    pub(crate) has_layout: Vec<bool>,
    pub(crate) behaviour: Box<dyn Behaviour>,
}

impl Loaded {
    pub(crate) fn name(&self) -> &str {
        &self.described.definition.name
    }

    pub(crate) fn default_of(&self, field: &model::Field) -> Option<Attr<'static>> {
        field.default.as_ref()?;
        self.defaults.get(&std::ptr::from_ref(field).addr())?.get().copied()
    }

    pub(crate) fn at(&self, position: usize) -> Declared<'_> {
        Declared { dialect: self, position }
    }
}

/// MLIR's index of the symbols in each table, for the length of one verification.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct SymbolTables(*mut c_void);

impl SymbolTables {
    pub(crate) fn look_up<'c>(self, table: Op<'c>, reference: Attr<'c>) -> Option<Op<'c>> {
        if !table.is_symbol_table() || reference.kind() != b"builtin.symbol_ref" {
            return None;
        }
        // SAFETY: the index lives for the verification, and both handles are of the kinds that it takes.
        Op::optional(unsafe { beaverSymbolTablesLookUp(self, table.0, reference.0) })
    }
}

/// One of a dialect's ops, or one of its types and attributes. A type travels as a type attribute.
#[derive(Clone, Copy)]
pub(crate) struct Declared<'c> {
    pub(crate) dialect: &'c Loaded,
    pub(crate) position: usize,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub(super) struct RawDeclared {
    data: *const c_void,
    position: usize,
}

impl RawDeclared {
    /// # Safety
    ///
    /// It must come from the shim, for a context that lives for `'c`.
    pub(super) unsafe fn get<'c>(self) -> Option<Declared<'c>> {
        // SAFETY: the shim only hands back null, or the pointer that the context keeps alive.
        Some(unsafe { self.data.cast::<Loaded>().as_ref() }?.at(self.position))
    }
}

unsafe extern "C" {
    fn beaverContextDeclared(context: MlirContext, name: MlirStringRef) -> RawDeclared;
    fn beaverOperationDeclared(op: MlirOperation) -> RawDeclared;
    fn beaverSymbolTablesLookUp(
        tables: SymbolTables,
        table: MlirOperation,
        reference: MlirAttribute,
    ) -> MlirOperation;
    fn beaverDialectSetDefault(op: MlirStringRef, position: usize, value: MlirAttribute);
    fn beaverTypeInside(ty: MlirType, position: usize) -> MlirType;
    fn beaverTypeDeclared(ty: MlirType, parameters: *mut MlirAttribute) -> RawDeclared;
    fn beaverAttributeDeclared(
        attribute: MlirAttribute,
        parameters: *mut MlirAttribute,
    ) -> RawDeclared;
    fn beaverItemMake(
        dialect: MlirStringRef,
        position: usize,
        parameters: MlirAttribute,
    ) -> MlirAttribute;
}

impl<'c> Declared<'c> {
    pub(crate) fn op(self) -> &'c model::Op {
        &self.dialect.described.definition.ops[self.position]
    }

    pub(crate) fn item(self) -> &'c model::Item {
        &self.dialect.described.definition.items[self.position]
    }

    pub(crate) fn op_name(self) -> &'c str {
        &self.dialect.op_names[self.position]
    }

    /// The type or attribute with these parameters, which its verifier has not seen.
    pub(crate) fn make(self, context: Ctx<'c>, parameters: &[Attr<'c>]) -> Attr<'c> {
        let is_here = context
            .declared(self.dialect.name())
            .is_some_and(|own| std::ptr::eq(own, self.dialect));
        assert!(is_here && self.item().numbering.is_none());
        // SAFETY: the context has this dialect, and the dialect has this item.
        Attr::new(unsafe {
            beaverItemMake(
                string_ref(self.dialect.name()),
                self.position,
                context.array(parameters).0,
            )
        })
    }

    /// Has each new op get `value` for the attribute at `field`, unless it is given another. No pass may be running.
    pub(crate) fn fill_in(self, field: usize, value: Attr<'c>) {
        let is_here = value
            .context()
            .declared(self.dialect.name())
            .is_some_and(|own| std::ptr::eq(own, self.dialect));
        assert!(is_here && field < self.op().attributes.len());
        // SAFETY: the value's context has this op, and the op has this attribute.
        unsafe { beaverDialectSetDefault(string_ref(self.op_name()), field, value.0) }
    }

    /// As [`make`](Self::make), unless its verifier refuses.
    pub(crate) fn make_verified(
        self,
        context: Ctx<'c>,
        parameters: &[Attr<'c>],
    ) -> Result<Attr<'c>> {
        let item = self.make(context, parameters);
        self.dialect.behaviour.verify_item(self, item).map(|()| item)
    }
}

impl<'c> Ctx<'c> {
    methods! {
        fn declared(self, dialect: &str) -> Option<&'c Loaded> { Some(beaverContextDeclared(self.0, string_ref(dialect)).get()?.dialect) }
    }
}

impl<'c> Op<'c> {
    methods! {
        fn declared(self) -> Option<Declared<'c>> { beaverOperationDeclared(self.0).get() }
    }
}

impl<'c> Type<'c> {
    methods! {
        /// The type at `position` among those directly inside it.
        fn inside(self, position: usize) -> Option<Type<'c>> { Type::optional(beaverTypeInside(self.0, position)) }
        /// Its declaration, and the array of its parameters.
        fn declared(self) -> Option<(Declared<'c>, Attr<'c>)> {
            let mut parameters = MlirAttribute { ptr: std::ptr::null() };
            Some((beaverTypeDeclared(self.0, &mut parameters).get()?, Attr::new(parameters)))
        }
    }
}

impl<'c> Attr<'c> {
    methods! {
        /// Its declaration, and the array of its parameters.
        fn declared(self) -> Option<(Declared<'c>, Attr<'c>)> {
            let mut parameters = MlirAttribute { ptr: std::ptr::null() };
            Some((beaverAttributeDeclared(self.0, &mut parameters).get()?, Attr::new(parameters)))
        }
    }
}

impl<'c> Attr<'c> {
    /// As `declared`, also for a type that travels as an attribute.
    pub(crate) fn declared_item(self) -> Option<(Declared<'c>, Attr<'c>)> {
        self.as_type().map_or_else(|| self.declared(), Type::declared)
    }
}

impl Op<'_> {
    /// Those that it has as a declared op. One of MLIR's has none of these.
    pub(crate) fn interfaces(self) -> OpInterfaces {
        self.declared().map_or_else(OpInterfaces::default, |declared| {
            declared.dialect.interfaces[declared.position]
        })
    }
}
