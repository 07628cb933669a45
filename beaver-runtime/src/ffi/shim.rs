//! The functions of `shim/*.cpp`, apart from those that are declared beside their only callers.

use super::boundary::{PointerCallback, Sink};
use mlir_sys::{
    MlirAttribute, MlirContext, MlirLlvmThreadPool, MlirOperation, MlirPass, MlirPassManager,
    MlirRewriterBase, MlirStringRef, MlirType, MlirValue,
};
use std::ffi::{c_int, c_uint, c_void};

type Data = *mut c_void;
pub(super) type Predicate = unsafe extern "C" fn(Data, *const MlirOperation, usize) -> bool;

/// What a pattern did.
#[repr(C)]
pub(crate) enum Verdict {
    Unchanged,
    Changed,
    /// The IR may be invalid, so the driver must not look at it again.
    Stop,
}

#[repr(C)]
pub(super) struct PassFunctions {
    pub(super) clone: unsafe extern "C" fn(Data) -> Data,
    pub(super) destroy: unsafe extern "C" fn(Data),
    pub(super) run: unsafe extern "C" fn(Data, MlirOperation, MlirStringRef) -> bool,
}

#[repr(C)]
pub(super) struct OpFunctions {
    pub(super) verify: unsafe extern "C" fn(Data, MlirOperation) -> bool,
    pub(super) consumes: unsafe extern "C" fn(Data, usize) -> bool,
    pub(super) apply:
        unsafe extern "C" fn(Data, MlirOperation, Data, MlirRewriterBase, MlirOperation) -> c_int,
    pub(super) modifies_payload: bool,
}

#[repr(C)]
pub(super) struct Binding {
    pub(super) ops: *const MlirOperation,
    pub(super) op_count: usize,
    pub(super) attributes: *const MlirAttribute,
    pub(super) attribute_count: usize,
}

#[repr(C)]
pub(super) struct FlatDiagnostic {
    /// In MLIR's C++ order: note, warning, error, remark.
    pub(super) severity: c_int,
    pub(super) message: MlirStringRef,
    pub(super) has_location: bool,
    pub(super) file: MlirStringRef,
    pub(super) line: c_uint,
    pub(super) column: c_uint,
}

unsafe extern "C" {
    pub(super) fn beaverDriverCreate(
        count: usize,
        flags: *const *const std::ffi::c_char,
        errors: Sink,
    ) -> Data;
    pub(super) fn beaverDriverDestroy(driver: Data);
    pub(super) fn beaverDriverParse(
        driver: Data,
        context: MlirContext,
        bytes: MlirStringRef,
        name: MlirStringRef,
        implicit_module: bool,
    ) -> MlirOperation;
    pub(super) fn beaverDriverInstrument(
        driver: Data,
        manager: MlirPassManager,
        with_flags: bool,
        dump: bool,
    ) -> bool;
    pub(super) fn beaverDriverPrint(driver: Data, op: MlirOperation, is_verified: bool, sink: Sink);
    pub(super) fn beaverDriverWriteBytecode(
        driver: Data,
        op: MlirOperation,
        version: c_uint,
        elide_resources: bool,
        sink: Sink,
    ) -> bool;
    pub(super) fn beaverOperationPrintWhole(
        op: MlirOperation,
        generic: bool,
        locations: bool,
        local: bool,
        sink: Sink,
    );
    pub(super) fn beaverSplitInput(
        text: MlirStringRef,
        name: MlirStringRef,
        marker: MlirStringRef,
        chunks: Sink,
    );
    pub(super) fn beaverCheckExpectations(
        text: MlirStringRef,
        name: MlirStringRef,
        only_expected: bool,
        count: usize,
        diagnostics: *const FlatDiagnostic,
        mismatches: Sink,
    ) -> bool;

    pub(super) fn beaverThreadPoolCreate(threads: c_uint) -> MlirLlvmThreadPool;
    pub(super) fn beaverContextSetDiagnosticNotes(
        context: MlirContext,
        op: bool,
        stack_trace: bool,
    );
    pub(super) fn beaverContextDialects(context: MlirContext, loaded_only: bool, sink: Sink);
    pub(super) fn beaverContextFreeAbandoned(context: MlirContext);
    pub(super) fn beaverContextHasLoaded(context: MlirContext, dialect: MlirStringRef) -> bool;
    pub(super) fn beaverContextOperations(context: MlirContext, isolated_only: bool, sink: Sink);
    pub(super) fn beaverParseUnverified(
        context: MlirContext,
        bytes: MlirStringRef,
        name: MlirStringRef,
        copies: bool,
    ) -> MlirOperation;
    pub(super) fn beaverLazyModuleCreate(
        context: MlirContext,
        bytes: MlirStringRef,
        top: *mut MlirOperation,
    ) -> Data;
    pub(super) fn beaverLazyModuleMaterialize(module: Data, op: MlirOperation) -> bool;
    pub(super) fn beaverLazyModuleDestroy(module: Data);
    pub(super) fn beaverOperationAttributes(op: MlirOperation) -> MlirAttribute;
    pub(super) fn beaverAttributeSymbols(root: MlirAttribute, names: Sink);
    pub(super) fn beaverOperationFrees(op: MlirOperation) -> bool;
    pub(super) fn beaverOperationIsIsolated(op: MlirOperation) -> bool;
    pub(super) fn beaverOperationConstant(op: MlirOperation) -> MlirAttribute;
    pub(super) fn beaverTranslateUnverified(op: MlirOperation, context: Data) -> Data;
    pub(super) fn beaverRegionParent(region: mlir_sys::MlirRegion) -> MlirOperation;
    pub(super) fn beaverOperationIsConstant(op: MlirOperation) -> bool;
    pub(super) fn beaverOperationIsTerminator(op: MlirOperation) -> bool;
    pub(super) fn beaverDiagnosticTicket(diagnostic: mlir_sys::MlirDiagnostic) -> u64;
    pub(super) fn beaverOperationIndexingMaps(op: MlirOperation) -> MlirAttribute;
    pub(super) fn beaverOperationHasNoEffects(op: MlirOperation) -> bool;
    pub(super) fn beaverOperationIndexWidth(op: MlirOperation) -> c_uint;

    pub(super) fn beaverSplitEdge(op: MlirOperation, index: usize) -> mlir_sys::MlirBlock;
    pub(super) fn beaverResultDestination(value: MlirValue) -> isize;
    pub(super) fn beaverOperationUpdates(op: MlirOperation, operand: usize) -> bool;
    pub(super) fn beaverTypeWithElement(shaped: MlirType, element: MlirType) -> MlirType;
    pub(super) fn beaverOperationHasDebugInformation(root: MlirOperation) -> bool;
    pub(super) fn beaverOperationDropLocations(root: MlirOperation);
    pub(super) fn beaverOperationNumberSymbols(root: MlirOperation, names: Sink);
    pub(super) fn beaverOperationDistincts(
        root: MlirOperation,
        report: PointerCallback,
        data: Data,
    );

    pub(super) fn beaverDecomposeWinograd(root: MlirOperation);
    pub(super) fn beaverOperationTranslates(op: MlirOperation) -> bool;
    pub(super) fn beaverOperationShell(op: MlirOperation) -> MlirOperation;
    pub(super) fn beaverAttributeLinkage(attribute: MlirAttribute) -> MlirStringRef;
    pub(super) fn beaverLowerVectors(root: MlirOperation);

    pub(super) fn beaverPassCreate(
        name: MlirStringRef,
        anchor: MlirStringRef,
        functions: PassFunctions,
        data: Data,
    ) -> MlirPass;
    pub(super) fn beaverPassDestroy(pass: MlirPass);
    pub(super) fn beaverPassAnchor(pass: MlirPass) -> MlirStringRef;
    pub(super) fn beaverPassRegister(prototype: MlirPass);
    pub(super) fn beaverPassIsRegistered(name: MlirStringRef) -> bool;
    pub(super) fn beaverPassAddresses(name: MlirStringRef, report: PointerCallback, data: Data);
    pub(super) fn beaverPassManagerLoadDialects(manager: MlirPassManager);
    pub(super) fn beaverRegisteredNames(sink: Sink);
    pub(super) fn beaverRegisteredIsPipeline(name: MlirStringRef) -> bool;
    pub(super) fn beaverRegisteredAnchors(name: MlirStringRef, sink: Sink);
    pub(super) fn beaverRegisteredCanRunOn(
        name: MlirStringRef,
        context: MlirContext,
        op: MlirStringRef,
    ) -> bool;
    pub(super) fn beaverRegisteredOptions(name: MlirStringRef, sink: Sink);

    pub(super) fn beaverTransformAddOp(
        context: MlirContext,
        name: MlirStringRef,
        functions: OpFunctions,
        data: Data,
    );
    pub(super) fn beaverTransformAddHandleType(
        context: MlirContext,
        name: MlirStringRef,
        accepts: Predicate,
        data: Data,
    );
    pub(super) fn beaverTransformAddConstraint(
        context: MlirContext,
        name: MlirStringRef,
        holds: Predicate,
        data: Data,
    );
    pub(super) fn beaverTypeIsHandle(ty: MlirType) -> bool;
    pub(super) fn beaverTypeIsParameter(ty: MlirType) -> bool;
    pub(super) fn beaverFrameOperand(
        frame: Data,
        index: usize,
        report: PointerCallback,
        data: Data,
    );
    pub(super) fn beaverFrameSetResult(frame: Data, index: usize, value: Binding);
    pub(super) fn beaverFrameSetMessage(frame: Data, message: MlirStringRef);
    pub(super) fn beaverTransformMerge(target: MlirOperation, library: MlirOperation) -> bool;
    pub(super) fn beaverTransformApply(
        payload: MlirOperation,
        entry: MlirOperation,
        bindings: *const Binding,
        count: usize,
        expensive_checks: bool,
    ) -> c_int;

    pub(super) fn beaverTargetsInitialize();
    pub(super) fn beaverTripleParts(triple: MlirStringRef, sink: Sink);
    pub(super) fn beaverTargetNames(triple: MlirStringRef, cpus: Sink, features: Sink) -> bool;
    pub(super) fn beaverTargetEnabledFeatures(
        triple: MlirStringRef,
        cpu: MlirStringRef,
        features: MlirStringRef,
        sink: Sink,
    );
    pub(super) fn beaverArchive(
        count: usize,
        names: *const MlirStringRef,
        objects: *const MlirStringRef,
        sink: Sink,
    ) -> bool;
}
