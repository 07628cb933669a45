//! The code between a module and this process that depends on addresses, and so is made as the module loads.

use super::host::Host;
use crate::artifact::{Import, LlvmFunctionType, LlvmType, Passing};
use crate::codegen::{Place, Prototype, builtins};
use crate::ffi::llvm_builder::Ir;
use crate::ffi::{ExitHandlers, Module, SharedLibrary};
use crate::support::{Error, ErrorKind, Result};
use crate::target::Resolved;

/// A C function that registers a handler in the name of the code that calls it.
#[derive(Clone, Copy)]
pub(super) struct Registrar {
    pub(super) name: &'static str,
    parameters: usize,
    /// The function that does it for a given owner, which is its last argument.
    real: &'static str,
    /// How many arguments come before the owner. Those that the caller does not give are null.
    passed: usize,
}

pub(super) const REGISTRARS: [Registrar; 4] = [
    Registrar { name: "atexit", parameters: 1, real: "__cxa_atexit", passed: 2 },
    Registrar { name: "__cxa_atexit", parameters: 3, real: "__cxa_atexit", passed: 2 },
    Registrar { name: "at_quick_exit", parameters: 1, real: "__cxa_at_quick_exit", passed: 1 },
    Registrar { name: "pthread_atfork", parameters: 3, real: "__register_atfork", passed: 3 },
];

/// Adds one function to a module.
type Definition = Box<dyn Fn(&Ir)>;

/// All that it defines is weak, so that a linked object may define it instead.
#[derive(Default)]
pub(super) struct Bridge(Vec<Definition>);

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
        let name = name.to_owned();
        let own = Prototype { ty: ty.clone(), passing: passing.clone() };
        let caller = host.caller as usize;
        let address = host.address;
        self.0.push(Box::new(move |ir| adapter(ir, &name, &own, caller, address)));
    }

    /// Defines `registrar` so that its handlers run before the module is unloaded.
    pub(super) fn register_with(&mut self, registrar: Registrar, handlers: &ExitHandlers) {
        let real = SharedLibrary::process().address(registrar.real).unwrap_or(0);
        let owner = handlers.owner();
        let taking =
            |count| Prototype::plain(LlvmType::Integer(32), vec![LlvmType::Pointer; count]);
        self.0.push(Box::new(move |ir| {
            let function = taking(registrar.parameters).declare(ir, registrar.name);
            function.make_weak();
            let mut arguments = function.define();
            arguments.resize(registrar.passed, ir.zero(ir.pointer()));
            arguments.push(ir.address(owner));
            ir.finish(Some(taking(arguments.len()).call(ir, ir.address(real), &arguments)));
        }));
    }

    /// Its object, unless it is empty.
    pub(super) fn compile(self, target: &Resolved) -> Result<Option<Vec<u8>>> {
        if self.0.is_empty() {
            return Ok(None);
        }
        let machine = target.machine()?;
        let make = || {
            let module = Module::empty(&machine)?;
            module.link_built(|ir| {
                for define in &self.0 {
                    define(ir);
                }
            })?;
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

/// Defines `name` to call `caller` with the `address` of a host function, and the slots of its arguments and results.
fn adapter(ir: &Ir, name: &str, own: &Prototype, caller: usize, address: usize) {
    let LlvmFunctionType { parameters, result, .. } = &own.ty;
    let function = own.declare(ir, name);
    function.make_weak();
    let given = function.define();
    let [arguments, results] =
        [parameters.iter().map(LlvmType::slots).sum(), result.slots()].map(|count| {
            let array = ir.integer(64).array(count);
            let slots = ir.alloca(array, 8);
            slots.store(ir.zero(array), 8);
            slots
        });
    let mut slots = Place::slots(ir, arguments);
    for (ty, value) in parameters.iter().zip(given) {
        slots.store(ty, value);
    }
    let taken = vec![LlvmType::Integer(64), LlvmType::Pointer, LlvmType::Pointer];
    let passed = [ir.number(64, address as u128), arguments, results];
    Prototype::plain(LlvmType::Void, taken).call(ir, ir.address(caller), &passed);
    ir.finish((*result != LlvmType::Void).then(|| Place::slots(ir, results).load(result)));
}
