//! Takes one unit from bytecode through LLVM.
//!
//! A unit is a small module, put together from the symbols that it defines, the bodies that it may inline, and
//! declarations of the rest. It must hold nothing that its key does not cover, so private symbols are named by position
//! and idle locations are dropped.

use super::bitcode::Bitcode;
use super::builtins;
use super::divide::divide_long_functions;
use super::glue::{self, Glue};
use super::purpose::Purpose;
use super::reader::Reader;
use super::units::{Role, Setting, Subject, Unit, Work, placeholder};
use crate::artifact::{CONSTRUCTORS, DESTRUCTORS, HEAVY, attach, fragments, is_symbol};
use crate::ffi::{Context, Linkage, Machine, Module, Op, OwnedOp, Reach};
use crate::support::{Error, ErrorKind, Result};
use crate::target::widest_extended;

/// One thread's view of the artifact.
pub(super) struct Translator<'a> {
    context: &'a Context,
    setting: &'a Setting,
    work: &'a Work,
    reader: Reader<'a>,
    machine: Machine,
    runtime: Option<&'a Bitcode>,
}

/// Takes a small function through LLVM, and throws the result away.
pub(super) fn rehearse(context: &Context, machine: &Machine) -> Option<Vec<u8>> {
    let text = include_bytes!("rehearsal.mlir");
    let function = context.handle().parse_unverified(text, "rehearsal")?;
    let module = Module::translate(function.op(), machine).ok()?;
    module.optimise(machine, None).and_then(|()| module.emit(machine, false)).ok()
}

impl<'a> Translator<'a> {
    pub(super) fn new(
        context: &'a Context,
        machine: Machine,
        setting: &'a Setting,
        work: &'a Work,
        runtime: Option<&'a Bitcode>,
    ) -> Result<Self> {
        Ok(Self {
            context,
            setting,
            work,
            reader: Reader::new(context, &work.body)?,
            machine,
            runtime,
        })
    }

    fn optimised(&self, unit: &Unit) -> Result<Module, String> {
        let (module, has_whole_runtime) = match &unit.subject {
            Subject::Symbols => (self.symbols(&unit.members)?, false),
            Subject::Glue(glue) => {
                let module = Module::empty(&self.machine)?;
                glue.link_into(&module)?;
                (module, false)
            }
            Subject::Runtime => (Module::empty(&self.machine)?, true),
            Subject::Whole(glue) => {
                (self.whole(glue)?, self.setting.purpose != Purpose::FurtherObject)
            }
        };
        match self.runtime {
            Some(runtime) if has_whole_runtime => module.link_runtime(&runtime.whole)?,
            Some(runtime)
                if matches!(unit.subject, Subject::Whole(_))
                    || unit.has_imports(&self.work.summary) =>
            {
                module.link_runtime(&runtime.inlinable)?
            }
            _ => {}
        }
        if self.setting.target.level > 0 && self.setting.target.passes.is_none() {
            divide_long_functions(&module, &self.machine)?;
        }
        module.optimise(&self.machine, self.setting.target.passes.as_deref())?;
        module.add_unwind_tables();
        if let Some(features) = self.setting.target.x86_features() {
            module.avoid_mask_registers(&features);
        }
        module.extend_integers(widest_extended(&self.setting.target.triple));
        Ok(module)
    }

    fn output(&self, unit: &Unit) -> Result<Vec<u8>, String> {
        let write = |module: &Module| match self.setting.purpose {
            Purpose::LlvmIr => Ok(module.print().into_bytes()),
            Purpose::Bitcode => Ok(module.bitcode()),
            purpose => module.emit(&self.machine, purpose == Purpose::Assembly),
        };
        let is_ir = matches!(self.setting.purpose, Purpose::LlvmIr | Purpose::Bitcode);
        builtins::emit_with(|| self.optimised(unit), &self.machine, write, is_ir)
    }

    pub(super) fn compile(&self, unit: &Unit) -> Result<Vec<u8>> {
        self.output(unit).map_err(|cause| {
            let message = format!(
                "LLVM cannot compile `{}`: {}",
                unit.name(&self.work.summary),
                cause.trim()
            );
            Error::new(ErrorKind::Codegen, message)
                .with_diagnostics(self.context.take_diagnostics())
        })
    }

    /// A location that is in no key is not translated either.
    fn translate(&self, make: impl Fn() -> Result<OwnedOp<'a>>) -> Result<Module, String> {
        let complete = |module: OwnedOp<'a>| {
            // Translation folds sizes and offsets, which must be the target's.
            module.op().set_attribute(
                "llvm.data_layout",
                self.context.handle().string(&self.machine.data_layout),
            );
            attach(module.op(), |digest| self.setting.constants.get(&digest).cloned())
                .map(|()| module)
        };
        let make = || make().and_then(complete).map_err(|error| error.summary());
        if self.work.summary.whole.is_none() {
            let module = make()?;
            module.op().set_location(self.context.handle().unknown_location());
            for op in module.op().children() {
                fragments::drop_idle_locations(op);
            }
            let translated = Module::translate(module.op(), &self.machine);
            if translated.is_ok() {
                return translated;
            }
            // The second try fails too, and says where.
            self.context.take_diagnostics();
        }
        Module::translate(make()?.op(), &self.machine)
    }

    /// Turns the shell of a definition into a declaration.
    fn make_external(&self, symbol: Op<'a>) {
        symbol.set_linkage(Linkage::External);
        symbol.remove_attribute("dso_local");
    }

    fn assemble(&self, members: &[(usize, Role)]) -> Result<OwnedOp<'a>> {
        let container = self.reader.container(members[0].0)?;
        for body in
            container.op().regions().map(|region| region.add_block(&[], container.op().location()))
        {
            for &(member, role) in members {
                let symbol = &self.work.summary.symbols[member];
                let copy = match role {
                    Role::Declared => self.reader.declaration(member)?,
                    Role::Own | Role::AvailableExternally => self
                        .reader
                        .definition(member, symbol.is_function && symbol.weight > HEAVY)?,
                };
                // Only the unit that defines a symbol has the local alias through which a library may reach it.
                match role {
                    Role::Declared if symbol.is_defined => self.make_external(copy.op()),
                    Role::AvailableExternally => _ = copy.op().remove_attribute("dso_local"),
                    _ => {}
                }
                body.insert(None, copy);
            }
        }
        Ok(container)
    }

    fn symbols(&self, members: &[(usize, Role)]) -> Result<Module, String> {
        let module = self.translate(|| self.assemble(members))?;
        for (position, &(member, role)) in members.iter().enumerate() {
            let summarised = &self.work.summary.symbols[member];
            let symbol = module
                .symbol(&summarised.name)
                .ok_or_else(|| format!("translation lost `{}`", summarised.name))?;
            if summarised.is_private {
                symbol.rename(&placeholder(position));
                // The JIT leaves data where it is mapped, which is too far away for a hidden symbol.
                if summarised.data.is_none() {
                    symbol.set_reach(Reach::Hidden);
                }
            }
            match role {
                Role::AvailableExternally => symbol.make_available_externally(),
                Role::Own => {
                    symbol.keep_unused();
                    if let Some(name) = &summarised.comdat {
                        symbol.join_comdat(name)?;
                    }
                }
                Role::Declared => {}
            }
        }
        Ok(module)
    }

    fn whole(&self, glue: &Glue) -> Result<Module, String> {
        let summary = &self.work.summary;
        let module = self.translate(|| {
            let module = self.reader.whole()?;
            let top = module.op();
            // The glue takes over the constructors and destructors.
            let lists: Vec<_> =
                top.children().filter(|op| op.is(CONSTRUCTORS) || op.is(DESTRUCTORS)).collect();
            for list in lists {
                list.erase();
            }
            top.remove_attribute("sym_name");
            for (global, _) in top
                .children()
                .filter(is_symbol)
                .zip(&summary.symbols)
                .filter(|(_, symbol)| symbol.data.is_some())
            {
                global.remove_attribute("value");
                self.make_external(global);
            }
            Ok(module)
        })?;
        let private = || {
            summary
                .symbols
                .iter()
                .filter(|symbol| symbol.is_private && symbol.data.is_none())
                .map(|symbol| symbol.name.as_str())
        };

        // Linking cannot see a local symbol, so those that the glue calls are hidden until then.
        let initialisers = summary
            .constructors
            .iter()
            .chain(&summary.destructors)
            .map(|initialiser| &summary.symbols[initialiser.symbol]);
        for symbol in initialisers
            .filter(|symbol| symbol.is_private)
            .filter_map(|symbol| module.symbol(&symbol.name))
        {
            symbol.set_reach(Reach::Hidden);
        }
        glue.link_into(&module)?;
        let supplied = glue::supplies_memref_copy(summary).then_some(glue::MEMREF_COPY);
        for symbol in private().chain(supplied).filter_map(|name| module.symbol(name)) {
            symbol.set_reach(Reach::Internal);
        }
        Ok(module)
    }
}

#[cfg(test)]
mod tests {
    use super::rehearse;
    use crate::ffi::Context;
    use crate::target::Resolved;

    /// Nothing else would show a mistake in it, but a slower compile.
    #[test]
    fn the_rehearsal_gets_as_far_as_an_object() {
        let machine = Resolved::new(&Default::default()).unwrap().machine().unwrap();
        assert!(rehearse(&Context::new(None), &machine).unwrap().starts_with(b"\x7fELF"));
    }
}
