//! Every raw call of MLIR, LLVM, the C++ shim and the operating system, behind safe types.
//!
//! `handles` declares thin pointers to IR, and `ir`, `types`, `shapes` and `edit` give them their methods. They do not
//! check that the IR is still alive, so users get the checked handles of `crate::ir` instead. `shim` declares the C++
//! functions that add what MLIR's C API lacks. No panic crosses a C frame, since each callback that can run a user's
//! code goes through `boundary::catch`.

pub(crate) mod actions;
mod affine;
pub(crate) mod analyses;
mod blocks;
mod boundary;
mod buffers;
pub(crate) mod context;
pub(crate) mod data_flow;
mod debugger;
mod diagnostics;
mod dialect;
mod dialect_types;
mod dominance;
mod edit;
mod floats;
mod greedy;
pub(crate) mod handles;
mod image;
mod ir;
mod library;
mod llvm;
mod llvm_abi;
mod llvm_blocks;
pub(crate) mod llvm_builder;
mod llvm_link;
mod llvm_strings;
#[cfg(feature = "cli")]
pub(crate) mod lsp;
mod mapping;
pub(crate) mod messages;
mod numbers;
mod ops;
mod opt;
mod orc;
pub(crate) mod pass;
mod pieces;
pub(crate) mod process;
pub(crate) mod ranges;
mod rewrite;
mod running;
#[cfg(feature = "cli")]
pub(crate) mod sampler;
pub(crate) mod semantics;
mod shapes;
mod shim;
mod signals;
pub(crate) mod stack;
pub(crate) mod streams;
pub(crate) mod target;
mod transform;
pub(crate) mod types;

pub(crate) use actions::{
    Action, DISPATCHER, Decision, FOLD, PASS, PATTERN, Policy, Ruling, Simplifications,
    runs_started,
};

pub(crate) use blocks::Editor;
pub(crate) use boundary::catch;
pub(crate) use buffers::BufferAccess;
pub(crate) use context::{Borrowed, Context, LazyModule, ThreadPool, attach_to_others};
pub(crate) use debugger::Announced;
pub(crate) use diagnostics::verify;
pub(crate) use dialect::answers::{self, Fold};
pub(crate) use dialect::declared::{
    Answers, Behaviour, Constants, ControlFlow, Declared, Loaded, Memory, SymbolTables, Values,
};
pub(crate) use dialect::parser::{OpParser, Parsed, Parser, Reported, SourcePosition, Unresolved};
pub(crate) use dialect::printer::{Attributes, OpPrinter, Printer};
pub(crate) use dialect_types::Linkage;
pub(crate) use dominance::DominatorTree;
pub(crate) use floats::Arithmetic;
pub(crate) use greedy::Greedy;
pub(crate) use handles::{Attr, Block, Ctx, Loc, Op, Region, Rewriter, Type, Value};
pub(crate) use image::image_of;
pub(crate) use ir::{OwnedOp, Style};
pub(crate) use library::{ExitHandlers, OwnLibrary, SharedLibrary};
pub(crate) use llvm::{Machine, Module, Reach, survive_fatal_errors};
pub(crate) use llvm_blocks::{BlockSummary, Definition};
pub(crate) use mapping::{Mapping, Pages, room_for, shared_zeroes};
pub(crate) use messages::{UNNAMED, is_unknown_dialect, plain_pattern_name};
pub(crate) use ops::{OpName, Parts};
pub(crate) use opt::{MlirOpt, check_expectations, split_input};
pub(crate) use orc::OrcJit;
pub(crate) use pass::{Body, Pass, PassManager, Registered, RegisteredOption, Scope};
pub(crate) use pieces::{Constant, Shape};
pub(crate) use process::{Busy, Worker, flush_c_streams, redirect_output, user_id};
pub(crate) use rewrite::{CAST, Converter, Verdict, convert, reconcile};
pub(crate) use running::{Listener, explain_mismatch, sweep_listener};
pub(crate) use semantics::{EffectKind, FoldOutcome, OpTrait, RawEffect};
pub(crate) use signals::{Uninterrupted, name_crashes};
pub(crate) use stack::{native_stack_size, with_native_stack};
pub(crate) use target::{Triple, archive, cpus_and_features, enabled_features, host};
pub(crate) use transform::{
    Application, Failure, OpFailure, Payload, Predicate, TransformOp, apply, merge,
};
pub(crate) use types::DYNAMIC;
