//! Takes one unit from bytecode through LLVM.

use super::glue;
use super::purpose::Purpose;
use super::units::{Role, Subject, Unit, Work, placeholder};
use crate::base::error::{Error, ErrorKind, Result};
use crate::lowered::artifact::unreadable;
use crate::lowered::outline::{CONSTRUCTORS, DESTRUCTORS, is_symbol};
use crate::lowered::pieces;
use crate::native::context::{Context, LazyModule};
use crate::native::handles::Op;
use crate::native::ir::OwnedOp;
use crate::native::llvm::{Machine, Module, Reach};

/// One thread's view of the artifact. It reads only the bodies that its units need.
pub(super) struct Translator<'a> {
    context: &'a Context,
    work: &'a Work,
    source: LazyModule<'a>,
    symbols: Vec<Op<'a>>,
    machine: Machine,
}

impl<'a> Translator<'a> {
    pub(super) fn new(context: &'a Context, work: &'a Work) -> Result<Self> {
        let source =
            context.read_lazily(work.artifact.bytecode()).ok_or_else(|| unreadable(context))?;
        let machine = work.target.machine()?;
        // Translation folds sizes and offsets, which must be the target's.
        source
            .op()
            .set_attribute("llvm.data_layout", context.handle().string(&machine.data_layout));
        let symbols = source.op().children().filter(is_symbol).collect();
        Ok(Self { context, work, source, symbols, machine })
    }

    pub(super) fn compile(&self, unit: &Unit) -> Result<Vec<u8>> {
        let compile = || {
            let module = match &unit.subject {
                Subject::Symbols => self.symbols(&unit.members)?,
                Subject::Glue(text) => Module::empty(&self.machine)
                    .and_then(|module| module.link_text(text).map(|()| module))?,
                Subject::Whole(text) => self.whole(text)?,
            };
            module.optimise(&self.machine)?;
            match self.work.purpose {
                Purpose::LlvmIr => Ok(module.print().into_bytes()),
                purpose => module.emit(&self.machine, purpose == Purpose::Assembly),
            }
        };
        compile().map_err(|cause: String| {
            let message = format!(
                "LLVM cannot compile `{}`: {}",
                unit.name(&self.work.outline),
                cause.trim()
            );
            Error::new(ErrorKind::Codegen, message)
                .with_diagnostics(self.context.take_diagnostics())
        })
    }

    fn read_body(&self, op: Op<'_>) -> Result<(), String> {
        if self.source.materialise(op) {
            Ok(())
        } else {
            Err("its bytecode cannot be read back".to_owned())
        }
    }

    /// A location that is in no key is not translated either.
    fn translate(&self, make: impl Fn() -> Result<OwnedOp<'a>, String>) -> Result<Module, String> {
        if self.work.outline.whole.is_none() {
            let module = make()?;
            module.op().set_location(self.context.handle().unknown_location());
            module.op().children().for_each(pieces::drop_idle_locations);
            let translated = Module::translate(module.op(), &self.machine);
            if translated.is_ok() {
                return translated;
            }
            // The second try fails too, and says where.
            self.context.take_diagnostics();
        }
        Module::translate(make()?.op(), &self.machine)
    }

    fn assemble(&self, members: &[(usize, Role)]) -> Result<OwnedOp<'a>, String> {
        let external = self.context.handle().parse_attribute("#llvm.linkage<external>");
        let container = pieces::container(self.source.op());
        let body = container
            .op()
            .regions()
            .next()
            .map(|region| region.add_block(&[], container.op().location()));
        let (external, body) = external.zip(body).ok_or("the LLVM dialect is missing")?;
        for &(member, role) in members {
            let original = self.symbols[member];
            let copy = match role {
                Role::Declared => pieces::declaration(original),
                Role::Own | Role::Lent => {
                    self.read_body(original).map(|()| pieces::definition(original))?
                }
            };
            if role == Role::Declared && self.work.outline.symbols[member].is_defined {
                copy.op().set_attribute("linkage", external);
            }
            // Only the unit that defines such a symbol has the local alias through which a library may reach it.
            if role != Role::Own && self.work.outline.symbols[member].is_defined {
                copy.op().remove_attribute("dso_local");
            }
            body.insert(None, copy);
        }
        Ok(container)
    }

    fn symbols(&self, members: &[(usize, Role)]) -> Result<Module, String> {
        let module = self.translate(|| self.assemble(members))?;
        for (position, &(member, role)) in members.iter().enumerate() {
            let outlined = &self.work.outline.symbols[member];
            let symbol = module
                .symbol(&outlined.name)
                .ok_or_else(|| format!("translation lost `{}`", outlined.name))?;
            if outlined.is_private {
                symbol.rename(&placeholder(position));
                symbol.set_reach(Reach::Hidden);
            } else if role != Role::Lent {
                symbol.extend_bools();
            }
            match role {
                Role::Lent => symbol.lend(),
                Role::Own => {
                    symbol.keep_unused();
                    outlined.comdat.iter().try_for_each(|name| symbol.join_comdat(name))?;
                }
                Role::Declared => {}
            }
        }
        Ok(module)
    }

    fn whole(&self, glue: &str) -> Result<Module, String> {
        let (top, outline) = (self.source.op(), &self.work.outline);
        let mut pending = vec![top];
        while let Some(op) = pending.pop() {
            self.read_body(op)?;
            pending.extend(op.children());
        }
        // The glue takes over the constructors and destructors.
        let lists: Vec<_> =
            top.children().filter(|op| op.is(CONSTRUCTORS) || op.is(DESTRUCTORS)).collect();
        lists.into_iter().for_each(Op::erase);
        top.remove_attribute("sym_name");
        let module = self.translate(|| Ok(top.duplicate()))?;
        let private = || {
            outline
                .symbols
                .iter()
                .filter(|symbol| symbol.is_private)
                .map(|symbol| symbol.name.as_str())
        };
        let public = outline.symbols.iter().filter(|symbol| !symbol.is_private);
        public
            .filter_map(|symbol| module.symbol(&symbol.name))
            .for_each(|symbol| symbol.extend_bools());
        // Linking cannot see a local symbol, so those that the glue calls are hidden until then.
        let initialisers = outline
            .constructors
            .iter()
            .chain(&outline.destructors)
            .map(|initialiser| &outline.symbols[initialiser.symbol]);
        initialisers
            .filter(|symbol| symbol.is_private)
            .filter_map(|symbol| module.symbol(&symbol.name))
            .for_each(|symbol| symbol.set_reach(Reach::Hidden));
        module.link_text(glue)?;
        let supplied = glue::supplies_memref_copy(outline).then_some(glue::MEMREF_COPY);
        private()
            .chain(supplied)
            .filter_map(|name| module.symbol(name))
            .for_each(|symbol| symbol.set_reach(Reach::Internal));
        Ok(module)
    }
}
