//! Reads, creates and destroys operations, blocks, regions and values, under the rule in `handles`.

use super::boundary::{bytes, collect_bytes, collect_text, string_ref};
use super::handles::{Attr, Block, Ctx, Loc, Op, Region, Type, Value, methods};
use super::shim;
use mlir_sys::*;
use std::borrow::Cow;
use std::iter::successors;

impl<'c> Op<'c> {
    methods! {
        fn name_bytes(self) -> &'c [u8] { bytes(mlirIdentifierStr(mlirOperationGetName(self.0))) }
        fn context(self) -> Ctx<'c> { Ctx::new(mlirOperationGetContext(self.0)) }
        fn location(self) -> Loc<'c> { Loc::new(mlirOperationGetLocation(self.0)) }
        fn parent(self) -> Option<Op<'c>> { Op::optional(mlirOperationGetParentOperation(self.0)) }
        fn block(self) -> Option<Block<'c>> { Block::optional(mlirOperationGetBlock(self.0)) }
        fn next(self) -> Option<Op<'c>> { Op::optional(mlirOperationGetNextInBlock(self.0)) }
        fn operands(self) -> impl ExactSizeIterator<Item = Value<'c>> + use<'c> {
            (0..mlirOperationGetNumOperands(self.0)).map(move |index| Value::new(mlirOperationGetOperand(self.0, index)))
        }
        fn results(self) -> impl ExactSizeIterator<Item = Value<'c>> + use<'c> {
            (0..mlirOperationGetNumResults(self.0)).map(move |index| Value::new(mlirOperationGetResult(self.0, index)))
        }
        fn regions(self) -> impl ExactSizeIterator<Item = Region<'c>> + use<'c> {
            (0..mlirOperationGetNumRegions(self.0)).map(move |index| Region::new(mlirOperationGetRegion(self.0, index)))
        }
        fn successors(self) -> impl ExactSizeIterator<Item = Block<'c>> + use<'c> {
            (0..mlirOperationGetNumSuccessors(self.0)).map(move |index| Block::new(mlirOperationGetSuccessor(self.0, index)))
        }
        fn set_operand(self, index: usize, value: Value<'c>) {
            if index < self.operands().len() {
                mlirOperationSetOperand(self.0, index as isize, value.0);
            }
        }
        /// Inherent and discardable attributes, as one dictionary.
        fn attributes(self) -> Attr<'c> { Attr::new(shim::beaverOperationAttributes(self.0)) }
        fn attribute(self, name: &str) -> Option<Attr<'c>> { Attr::optional(mlirOperationGetAttributeByName(self.0, string_ref(name))) }
        fn set_attribute(self, name: &str, value: Attr<'c>) { mlirOperationSetAttributeByName(self.0, string_ref(name), value.0) }
        fn remove_attribute(self, name: &str) -> bool { mlirOperationRemoveAttributeByName(self.0, string_ref(name)) }
        fn verify(self) -> bool { mlirOperationVerify(self.0) }

        fn frees(self) -> bool { shim::beaverOperationFrees(self.0) }
        fn is_constant(self) -> bool { shim::beaverOperationIsConstant(self.0) }
        fn constant(self) -> Option<Attr<'c>> { Attr::optional(shim::beaverOperationConstant(self.0)) }
        fn is_isolated(self) -> bool { shim::beaverOperationIsIsolated(self.0) }
        fn is_terminator(self) -> bool { shim::beaverOperationIsTerminator(self.0) }
        /// Whether the op's dialect can be translated to LLVM IR.
        fn translates(self) -> bool { shim::beaverOperationTranslates(self.0) }
        fn lower_vectors(self) { shim::beaverLowerVectors(self.0) }
        /// Takes the op out of its block. It keeps its operands, and must be erased in the end.
        fn detach(self) { mlirOperationRemoveFromParent(self.0) }
        fn duplicate(self) -> OwnedOp<'c> { OwnedOp(Op::new(mlirOperationClone(self.0))) }
        /// Destroys the op, which must have no uses.
        fn erase(self) { mlirOperationDestroy(self.0) }
        fn to_melior(self) -> melior::ir::OperationRef<'c, 'c> { melior::ir::OperationRef::from_raw(self.0) }
        fn print(self, style: Style) -> String {
            let (generic, local) = (style == Style::Generic, style == Style::Local);
            collect_text(|sink| match style {
                Style::Plain => mlirOperationPrint(self.0, sink.callback, sink.data),
                _ => shim::beaverOperationPrintWhole(self.0, generic, !local, local, sink),
            })
        }

        /// MLIR's own printers may crash on an op that is not valid, unless it `is_generic`.
        fn print_unverified(self, is_generic: bool) -> String {
            let flags = mlirOpPrintingFlagsCreate();
            mlirOpPrintingFlagsAssumeVerified(flags);
            mlirOpPrintingFlagsUseLocalScope(flags);
            if is_generic {
                mlirOpPrintingFlagsPrintGenericOpForm(flags);
            }
            let text = collect_text(|sink| mlirOperationPrintWithFlags(self.0, flags, sink.callback, sink.data));
            mlirOpPrintingFlagsDestroy(flags);
            text
        }

        fn bytecode(self, version: Option<u32>) -> Option<Vec<u8>> {
            let config = mlirBytecodeWriterConfigCreate();
            if let Some(version) = version {
                mlirBytecodeWriterConfigDesiredEmitVersion(config, version.into());
            }
            let mut written = false;
            let bytecode = collect_bytes(|sink| written = mlirOperationWriteBytecodeWithConfig(self.0, config, sink.callback, sink.data).value != 0);
            mlirBytecodeWriterConfigDestroy(config);
            written.then_some(bytecode)
        }
    }

    pub(crate) fn of_module(module: &'c melior::ir::Module<'_>) -> Self {
        Self::new(module.as_operation().to_raw())
    }

    /// An op with the same name and attributes, except for `skipped`, and empty regions.
    pub(crate) fn shell(self, skipped: &[&str]) -> OwnedOp<'c> {
        // SAFETY: the op is live, and its copy is in no block.
        let shell = OwnedOp(Op::new(unsafe { shim::beaverOperationShell(self.0) }));
        for name in skipped {
            shell.op().remove_attribute(name);
        }
        shell
    }

    /// Runs two readers of the op, side by side if its context has threads. Neither may change it.
    pub(crate) fn read_twice<A: Send, B>(
        self,
        stack: usize,
        first: impl Fn(Op<'c>) -> A + Sync,
        second: impl FnOnce(Op<'c>) -> B,
    ) -> (A, B) {
        let shared = &Shared(self);
        std::thread::scope(|scope| {
            let spawn = || {
                std::thread::Builder::new()
                    .stack_size(stack)
                    .spawn_scoped(scope, || first({ shared }.0))
                    .ok()
            };
            let thread = if self.context().has_threads() { spawn() } else { None };
            let second = second(self);
            (
                thread.map_or_else(
                    || first(self),
                    |thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
                ),
                second,
            )
        })
    }

    /// Runs a reader on each of `ops`, which are inside this one, in two halves side by side.
    pub(crate) fn read_each<T: Send>(
        self,
        stack: usize,
        ops: &[Op<'c>],
        read: impl Fn(Op<'c>) -> T + Sync,
    ) -> Vec<T> {
        const WORTH_A_THREAD: usize = 32;
        if ops.len() < WORTH_A_THREAD {
            return ops.iter().copied().map(read).collect();
        }
        let ops: Vec<_> = ops.iter().copied().map(Shared).collect();
        let (front, back) = ops.split_at(ops.len() / 2);
        let read_all = |half: &[Shared<'c>]| half.iter().map(|op| read(op.0)).collect::<Vec<_>>();
        let (mut first, second) = self.read_twice(stack, |_| read_all(front), |_| read_all(back));
        first.extend(second);
        first
    }

    /// Moves the op out of its block.
    pub(crate) fn take(self) -> OwnedOp<'c> {
        self.detach();
        OwnedOp(self)
    }

    pub(crate) fn name(self) -> Cow<'c, str> {
        String::from_utf8_lossy(self.name_bytes())
    }

    pub(crate) fn is(self, name: &str) -> bool {
        self.name_bytes() == name.as_bytes()
    }

    pub(crate) fn symbol_name(self) -> Option<Cow<'c, str>> {
        self.symbol_name_bytes().map(String::from_utf8_lossy)
    }

    pub(crate) fn symbol_name_bytes(self) -> Option<&'c [u8]> {
        self.attribute("sym_name")?.string_bytes()
    }

    pub(crate) fn blocks(self) -> impl Iterator<Item = Block<'c>> + use<'c> {
        self.regions().flat_map(Region::blocks)
    }

    /// The ops directly inside this one.
    pub(crate) fn children(self) -> impl Iterator<Item = Op<'c>> + use<'c> {
        self.blocks().flat_map(Block::ops)
    }

    /// This op and all inside it in source order, each with its depth. It does not recurse.
    pub(crate) fn walk_with_depth(self) -> impl Iterator<Item = (Op<'c>, usize)> + use<'c> {
        let mut pending = vec![(self, 0)];
        std::iter::from_fn(move || {
            let (op, depth) = pending.pop()?;
            if depth > 0
                && let Some(next) = op.next()
            {
                pending.push((next, depth));
            }
            let first = pending.len();
            pending.extend(op.blocks().filter_map(|block| Some((block.ops().next()?, depth + 1))));
            pending[first..].reverse();
            Some((op, depth))
        })
    }

    pub(crate) fn walk(self) -> impl Iterator<Item = Op<'c>> + use<'c> {
        self.walk_with_depth().map(|(op, _)| op)
    }

    /// The innermost isolated op among this one and those around it. Other threads may be changing what is outside.
    pub(crate) fn scope(self) -> Op<'c> {
        self.ancestors().find(|op| op.is_isolated() || op.parent().is_none()).unwrap_or(self)
    }

    /// This op and those around it, innermost first.
    pub(crate) fn ancestors(self) -> impl Iterator<Item = Op<'c>> + use<'c> {
        successors(Some(self), |op| op.parent())
    }
}

struct Shared<'c>(Op<'c>);

// SAFETY: IR may be read from any thread. Reading can make new attributes, which a context with
// threads guards, and an op is shared only in such a context.
unsafe impl Sync for Shared<'_> {}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    /// As mlir-opt prints. Only this style heeds the printing flags.
    Plain,
    /// Without looking at the IR around the op.
    Local,
    WithLocations,
    /// In generic form, with locations.
    Generic,
}

impl<'c> Region<'c> {
    methods! {
        fn blocks(self) -> impl Iterator<Item = Block<'c>> + use<'c> {
            successors(Block::optional(mlirRegionGetFirstBlock(self.0)), |block| Block::optional(mlirBlockGetNextInRegion(block.0)))
        }
        fn parent(self) -> Option<Op<'c>> { Op::optional(shim::beaverRegionParent(self.0)) }
        fn add_block(self, arguments: &[Type<'c>], location: Loc<'c>) -> Block<'c> {
            let locations = vec![location.0; arguments.len()];
            let block = mlirBlockCreate(arguments.len() as isize, arguments.as_ptr().cast(), locations.as_ptr());
            mlirRegionAppendOwnedBlock(self.0, block);
            Block::new(block)
        }
    }
}

impl<'c> Block<'c> {
    methods! {
        fn ops(self) -> impl Iterator<Item = Op<'c>> + use<'c> {
            successors(Op::optional(mlirBlockGetFirstOperation(self.0)), |op| op.next())
        }
        fn arguments(self) -> impl ExactSizeIterator<Item = Value<'c>> + use<'c> {
            (0..mlirBlockGetNumArguments(self.0)).map(move |index| Value::new(mlirBlockGetArgument(self.0, index)))
        }
        fn parent(self) -> Option<Op<'c>> { Op::optional(mlirBlockGetParentOperation(self.0)) }
        fn terminator(self) -> Option<Op<'c>> { Op::optional(mlirBlockGetTerminator(self.0)).filter(|last| last.is_terminator()) }
        fn region(self) -> Option<Region<'c>> { Region::optional(mlirBlockGetParentRegion(self.0)) }
        /// `index` is at most the number of its arguments.
        fn insert_argument(self, index: usize, ty: Type<'c>, at: Loc<'c>) -> Value<'c> {
            Value::new(mlirBlockInsertArgument(self.0, index.min(self.arguments().len()) as isize, ty.0, at.0))
        }
        /// Inserts `op` before `before`, which must be in this block, or else at the end.
        fn insert(self, before: Option<Op<'c>>, op: OwnedOp<'c>) -> Op<'c> {
            let op = op.release();
            match before {
                Some(before) => mlirBlockInsertOwnedOperationBefore(self.0, before.0, op.0),
                None => mlirBlockAppendOwnedOperation(self.0, op.0),
            }
            op
        }
        fn to_melior(self) -> melior::ir::BlockRef<'c, 'c> { melior::ir::BlockRef::from_raw(self.0) }
    }
}

impl<'c> Value<'c> {
    /// The op whose result it is, or in whose region it is an argument.
    pub(crate) fn owner(self) -> Option<Op<'c>> {
        self.defining_op().or_else(|| self.owner_block()?.parent())
    }

    methods! {
        fn ty(self) -> Type<'c> { Type::new(mlirValueGetType(self.0)) }
        fn set_type(self, ty: Type<'c>) { mlirValueSetType(self.0, ty.0) }
        fn defining_op(self) -> Option<Op<'c>> { mlirValueIsAOpResult(self.0).then(|| Op::new(mlirOpResultGetOwner(self.0))) }
        /// The block that the value is an argument of.
        fn owner_block(self) -> Option<Block<'c>> {
            mlirValueIsABlockArgument(self.0).then(|| Block::new(mlirBlockArgumentGetOwner(self.0)))
        }
        fn location(self) -> Loc<'c> { Loc::new(mlirValueGetLocation(self.0)) }
        /// The op that began to use it last.
        fn newest_user(self) -> Option<Op<'c>> {
            Some(mlirValueGetFirstUse(self.0)).filter(|first| !mlirOpOperandIsNull(*first)).map(|first| Op::new(mlirOpOperandGetOwner(first)))
        }
        /// Each op that uses the value, with the position of the operand.
        fn uses(self) -> Vec<(Op<'c>, usize)> {
            let present = |operand: MlirOpOperand| (!mlirOpOperandIsNull(operand)).then_some(operand);
            successors(present(mlirValueGetFirstUse(self.0)), |operand| present(mlirOpOperandGetNextUse(*operand)))
                .map(|operand| (Op::new(mlirOpOperandGetOwner(operand)), mlirOpOperandGetOperandNumber(operand) as usize))
                .collect()
        }
        fn replace_uses(self, with: Value<'c>) { mlirValueReplaceAllUsesOfWith(self.0, with.0) }
        fn to_melior(self) -> melior::ir::Value<'c, 'c> { melior::ir::Value::from_raw(self.0) }
    }
}

/// An op that is in no block, and is destroyed with this value.
pub(crate) struct OwnedOp<'c>(pub(super) Op<'c>);

impl<'c> OwnedOp<'c> {
    pub(crate) fn of(op: melior::ir::Operation<'c>) -> Self {
        Self(Op::new(op.into_raw()))
    }

    pub(crate) fn op(&self) -> Op<'c> {
        self.0
    }

    pub(crate) fn unbound(self) -> OwnedOp<'static> {
        OwnedOp(self.release().unbound())
    }

    /// Gives up ownership, to a block or to nobody.
    pub(crate) fn release(self) -> Op<'c> {
        std::mem::ManuallyDrop::new(self).0
    }

    /// The op must be a `builtin.module`.
    pub(crate) fn into_module(self) -> Option<melior::ir::Module<'c>> {
        // SAFETY: ownership moves to the `Module`, and only if the op is one.
        self.0.is("builtin.module").then(|| unsafe {
            melior::ir::Module::from_raw(mlirModuleFromOperation(self.release().0))
        })
    }
}

impl Drop for OwnedOp<'_> {
    fn drop(&mut self) {
        self.0.erase();
    }
}
