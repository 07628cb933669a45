//! The code between a module and this process that depends on addresses, and so is made as the module loads.

use super::host::Host;
use crate::artifact::{Import, LlvmFunctionType, LlvmType, Passing};
use crate::codegen::{Body, Place, builtins, global, heading};
use crate::ffi::{ExitHandlers, Module, SharedLibrary};
use crate::support::{Error, ErrorKind, Result};
use crate::target::Resolved;

/// The C functions that register a handler in the name of the code that calls them. Each has the function that does it
/// for a given owner, the number of its own parameters, and what it passes on.
pub(super) const REGISTRARS: [(&str, &str, usize, &str); 4] = [
    ("atexit", "__cxa_atexit", 1, "ptr %0, ptr null"),
    ("__cxa_atexit", "__cxa_atexit", 3, "ptr %0, ptr %1"),
    ("at_quick_exit", "__cxa_at_quick_exit", 1, "ptr %0"),
    ("pthread_atfork", "__register_atfork", 3, "ptr %0, ptr %1, ptr %2"),
];

/// LLVM IR. All that it defines is weak, so that a linked object may define it instead.
#[derive(Default)]
pub(super) struct Bridge(String);

fn at(address: usize) -> String {
    format!("inttoptr (i64 {address} to ptr)")
}

/// How `host` must be called through an adapter, unless the module can call it as it stands.
pub(super) fn adaptation<'a>(
    name: &str,
    import: &'a Import,
    host: &Host,
) -> Result<Option<&'a Passing>> {
    let (declared, given) = (&import.ty, &host.ty);
    let scalars = |ty: &LlvmFunctionType| {
        let whole =
            LlvmType::Struct(vec![LlvmType::Struct(ty.parameters.clone()), ty.result.clone()]);
        let parameters = ty.parameters.iter().flat_map(LlvmType::leaves);
        if !whole.can_be_passed() || ty.is_variadic {
            return None;
        }
        let results = Vec::from_iter(ty.result.leaves().into_iter().cloned());
        Some((Vec::from_iter(parameters.cloned()), results))
    };
    if scalars(declared).is_none() || scalars(declared) != scalars(given) {
        let message = format!(
            "the module declares `{name}` as `{declared}`, and the host function is `{given}`"
        );
        return Err(Error::new(ErrorKind::Signature, message).with_help(
            "make them agree; a memref is a `Memref`, or its pointers, offset, sizes and strides",
        ));
    }
    let passing = import.passing.as_ref().map_err(|reason| {
        let message = format!("a host function cannot stand for `{name}`: {reason}");
        Error::new(ErrorKind::Signature, message).with_help("declare it as a plain C function")
    })?;
    let is_direct = |ty: &LlvmType| {
        use LlvmType::{Double, Float, Integer, Pointer, Void};
        matches!(ty, Void | Integer(1 | 32 | 64) | Float | Double | Pointer)
    };
    let is_plain = declared == given
        && given.parameters.iter().chain([&given.result]).all(is_direct)
        && *passing == Passing::default();
    Ok((!is_plain).then_some(passing))
}

impl Bridge {
    /// Defines `name` to hand its arguments to Rust in slots, which then calls `host` by C's rules.
    pub(super) fn adapt(
        &mut self,
        name: &str,
        ty: &LlvmFunctionType,
        passing: &Passing,
        host: &Host,
    ) {
        let mut body = Body::default();
        let parameters =
            Vec::from_iter((0..ty.parameters.len()).map(|index| format!("%in{index}")));
        let [arguments, results] =
            [ty.parameters.iter().map(LlvmType::slots).sum(), ty.result.slots()].map(|count| {
                let slots = body.value(&format!("alloca [{count} x i64], align 8"));
                body.line(&format!("store [{count} x i64] zeroinitializer, ptr {slots}"));
                slots
            });
        let mut slots = Place::Slots(&arguments, 0);
        for (ty, value) in ty.parameters.iter().zip(&parameters) {
            body.store(ty, value, &mut slots);
        }
        body.line(&format!(
            "call void {}(i64 {}, ptr {arguments}, ptr {results})",
            at(host.caller as usize),
            host.address
        ));
        let result = body.load(&ty.result, &mut Place::Slots(&results, 0));
        self.0 += &body.define(
            &format!("weak {}", heading(ty, passing, &global(name), &parameters)),
            &ty.result,
            &result,
        );
    }

    /// Defines `name`, one of the [`REGISTRARS`], so that its handlers run before the module is unloaded.
    pub(super) fn register_with(&mut self, name: &str, handlers: &ExitHandlers) {
        for (_, real, count, passed) in REGISTRARS.into_iter().filter(|(known, ..)| *known == name)
        {
            let real = at(SharedLibrary::process().address(real).unwrap_or(0));
            let parameters = vec!["ptr"; count].join(", ");
            let call = format!("%status = call i32 {real}({passed}, ptr {})", at(handlers.owner()));
            self.0 += &format!(
                "define weak i32 @{name}({parameters}) {{\nentry:\n  {call}\n  ret i32 %status\n}}\n"
            );
        }
    }

    /// Its object, unless it is empty.
    pub(super) fn compile(self, target: &Resolved) -> Result<Option<Vec<u8>>> {
        if self.0.is_empty() {
            return Ok(None);
        }
        let machine = target.machine()?;
        let make = || {
            let module = Module::empty(&machine)?;
            module.link(&self.0)?;
            module.extend_integers(16);
            Ok(module)
        };
        let object =
            builtins::emit_with(make, &machine, |module| module.emit(&machine, false), false);
        object.map(Some).map_err(|cause| {
            Error::new(ErrorKind::Codegen, format!("cannot connect the host functions: {cause}"))
        })
    }
}
