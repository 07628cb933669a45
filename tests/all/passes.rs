//! Running steps: their order, their kinds, their sources and their failures.

use crate::support::*;
use beaver_runtime::melior::dialect::{DialectHandle, DialectRegistry};
use beaver_runtime::{
    ContextOptions, ErrorKind, PassContext, PassResult, Plan, Runtime, Schedule, Source, Step,
    callback, defcompiler, dialect_hook, melior, pass, pass_factory, version, versioned,
};
use std::ffi::c_void;
use std::sync::atomic::{AtomicUsize, Ordering};

fn functions(count: usize) -> String {
    (0..count).map(|index| format!("func.func @f{index}() {{\n  return\n}}\n")).collect()
}

#[pass(on = "any")]
#[version(1)]
fn append(
    cx: &mut PassContext,
    text: String,
    #[default(1)] times: usize,
    separator: Option<String>,
) -> PassResult {
    let so_far = cx.op().attribute("test.log").and_then(|log| log.as_string()).unwrap_or_default();
    Ok(cx.builder().set_attribute(
        cx.op(),
        "test.log",
        &(so_far + &text.repeat(times) + &separator.unwrap_or_default()),
    )?)
}

#[test]
fn steps_run_in_order_with_their_typed_options() {
    let plan = plan(append.option("text", "a"))
        .add_pass("append{text=b times=2 separator=-}")
        .unwrap()
        .add_pass(append.option("text", "c"))
        .unwrap();
    assert_has(optimised(&plan, ADD), &["test.log = \"abb-c\""]);
    snapshot!(Plan::new().add_pass("append{text=b times=-1}").unwrap_err());
    snapshot!(Plan::new().add_pass(append).unwrap_err());
}

#[test]
fn scopes_nest_and_any_takes_every_op_that_it_can() {
    let source = format!("module @inner {{ {} }}\n{ADD}", functions(1));
    let deep = optimised(
        &plan(Step::nested("builtin.module", [Step::nested("func.func", ["append{text=deep}"])])),
        &source,
    );
    assert_has(&deep, &["@f0() attributes {test.log = \"deep\"}"]);
    assert_eq!(deep.matches("test.log").count(), 1);
    assert_eq!(optimised(&plan("any(append{text=x})"), &source).matches("test.log").count(), 2);
}

#[test]
fn a_scope_that_matches_nothing_is_one_warning() {
    for (pipeline, scope) in [
        ("gpu.module(cse, canonicalize)", "gpu.module"),
        ("any(symbol-privatize, one-shot-bufferize)", "any"),
    ] {
        let artifact = runtime().compile(&plan(pipeline), ADD).unwrap();
        let [warning] = artifact.diagnostics() else { panic!("{:?}", artifact.diagnostics()) };
        assert_eq!(warning.message, format!("the scope `{scope}` matched no op"));
    }
}

static STATES_MADE: AtomicUsize = AtomicUsize::new(0);

#[derive(Clone)]
struct Numbered {
    prefix: String,
}

#[pass(on = "func.func")]
#[version(1)]
impl Numbered {
    fn new(prefix: String) -> PassResult<Self> {
        STATES_MADE.fetch_add(1, Ordering::Relaxed);
        if prefix == "bad" { Err("that prefix is taken".into()) } else { Ok(Self { prefix }) }
    }

    fn run(&mut self, cx: &mut PassContext) -> PassResult {
        Ok(cx.builder().set_attribute(cx.op(), "test.prefix", &self.prefix)?)
    }
}

#[test]
fn a_pass_with_state_is_made_once_and_cloned() {
    let runtime = Runtime::builder().no_cache().threads(4).build().unwrap();
    let with_prefix = |prefix| {
        Plan::new().nested("func.func", [Numbered::PASS.option("prefix", prefix)]).unwrap()
    };
    assert_eq!(
        runtime
            .compile(&with_prefix("p"), functions(64))
            .unwrap()
            .text()
            .unwrap()
            .matches("test.prefix = \"p\"")
            .count(),
        64
    );
    assert_eq!(STATES_MADE.load(Ordering::Relaxed), 1);
    assert_error(
        runtime.compile(&with_prefix("bad"), ADD),
        ErrorKind::Callback,
        &["that prefix is taken", "func.func > numbered"],
    );
}

#[test]
fn nested_passes_run_on_other_threads_unless_threading_is_off() {
    let name_thread = callback("name-thread", "func.func", |cx| {
        Ok(cx.builder().set_attribute(
            cx.op(),
            "test.thread",
            &format!("{:?}", std::thread::current().id()),
        )?)
    });
    let plan = Plan::new().nested("func.func", [versioned(name_thread, 1)]).unwrap();
    let on_this_thread = |plan: &Plan| {
        let text = Runtime::builder()
            .no_cache()
            .threads(2)
            .build()
            .unwrap()
            .compile(plan, functions(8))
            .unwrap()
            .text()
            .unwrap();
        text.matches(&format!("{:?}", std::thread::current().id())).count()
    };
    assert_eq!(on_this_thread(&plan), 0);
    assert_eq!(
        on_this_thread(
            &plan.set_context_options(ContextOptions::new().with_threading(false)).unwrap()
        ),
        8
    );
}

#[pass(factory, on = "any")]
#[version(1)]
fn made_canonicalizer() -> melior::pass::Pass {
    melior::pass::transform::create_canonicalizer()
}

static HOOK_CALLS: AtomicUsize = AtomicUsize::new(0);

#[dialect_hook]
#[version(1)]
fn add_gpu(registry: &DialectRegistry) {
    HOOK_CALLS.fetch_add(1, Ordering::Relaxed);
    DialectHandle::gpu().insert_dialect(registry);
}

/// Registers a C++ pass behind Beaver's back, as a user's library would, before any thread runs.
#[used]
#[unsafe(link_section = ".init_array")]
static REGISTER_EXTERN_PASS: extern "C" fn() = {
    #[repr(C)]
    struct Text(*const u8, usize);
    #[repr(C)]
    struct Functions(
        extern "C" fn(usize) -> usize,
        extern "C" fn(usize),
        extern "C" fn(usize, *mut c_void, Text) -> bool,
    );
    unsafe extern "C" {
        fn beaverPassCreate(
            name: Text,
            anchor: Text,
            functions: Functions,
            data: usize,
        ) -> *mut c_void;
        fn beaverPassRegister(pass: *mut c_void);
        fn mlirOperationGetContext(op: *mut c_void) -> *mut c_void;
        fn mlirStringAttrGet(context: *mut c_void, text: Text) -> *const c_void;
        fn mlirOperationSetAttributeByName(op: *mut c_void, name: Text, value: *const c_void);
    }
    fn text(text: &'static str) -> Text {
        Text(text.as_ptr(), text.len())
    }
    extern "C" fn clone(data: usize) -> usize {
        data
    }
    extern "C" fn destroy(_: usize) {}
    extern "C" fn run(_: usize, op: *mut c_void, options: Text) -> bool {
        // SAFETY: the op and the options live for this call.
        unsafe {
            mlirOperationSetAttributeByName(
                op,
                text("test.options"),
                mlirStringAttrGet(mlirOperationGetContext(op), options),
            )
        };
        true
    }
    extern "C" fn register() {
        // SAFETY: the functions have the types that the pass calls them with.
        unsafe {
            beaverPassRegister(beaverPassCreate(
                text("test-extern"),
                text("any"),
                Functions(clone, destroy, run),
                0,
            ))
        }
    }
    register
};

defcompiler! {
    fn with_own_code() {
        uses add_gpu;
        pass made_canonicalizer;
        #[version(2)]
        extern pass "test-extern" { width: 8 };
    }

    fn with_missing_extern() {
        #[version(1)]
        extern pass "never-registered";
    }
}

#[test]
fn a_plan_holds_factories_hooks_and_extern_passes() {
    assert_eq!(with_own_code::IDENTITY, with_own_code().identity());
    let text = optimised(&with_own_code(), ADD);
    assert_has(&text, &["test.options = \"width=8\""]);
    assert!(!text.contains("arith.constant") && HOOK_CALLS.load(Ordering::Relaxed) > 0);
    assert_error(
        runtime().compile(&with_missing_extern(), ADD),
        ErrorKind::Plan,
        &["`never-registered` is not registered"],
    );
}

#[test]
fn a_factory_whose_pass_has_another_anchor_is_an_error() {
    let misplaced = versioned(
        pass_factory("lower", "func.func", melior::pass::conversion::create_func_to_llvm),
        1,
    );
    assert_error(
        runtime().compile(&Plan::new().nested("func.func", [misplaced]).unwrap(), ADD),
        ErrorKind::Plan,
        &["runs on `builtin.module`"],
    );
}

#[test]
fn a_compile_reaches_only_the_passes_that_its_plan_declares() {
    let applying = |pass: &str, options: &str| {
        format!(
            "module attributes {{transform.with_named_sequence}} {{
              transform.named_sequence @__transform_main(%root: !transform.any_op {{transform.readonly}}) {{
                %f = transform.structured.match ops{{[\"func.func\"]}} in %root : (!transform.any_op) -> !transform.any_op
                transform.apply_registered_pass \"{pass}\" {options} to %f : (!transform.any_op) -> !transform.any_op
                transform.yield
              }}
            }}"
        )
    };
    let rust = applying("append", "with options = { \"text\" = \"reached\" }");
    for schedule in [&rust, &applying("test-extern", "")] {
        assert_error(
            runtime().compile(&plan(Schedule::text(schedule)), ADD),
            ErrorKind::Plan,
            &["does not declare the pass"],
        );
        assert_error(
            runtime().compile(&plan("transform-interpreter"), format!("{ADD}{schedule}")),
            ErrorKind::Plan,
            &["does not declare the pass"],
        );
    }
    assert_has(
        optimised(&plan(Schedule::text(&rust)).uses(append).unwrap(), ADD),
        &["test.log = \"reached\""],
    );
    assert_has(
        optimised(&plan("composite-fixed-point-pass{pipeline=func.func(stamp)}"), ADD),
        &["test.stamp"],
    );
}

#[test]
fn each_kind_of_failure_has_its_step_and_its_place() {
    let runtime = runtime();
    let source = Source::from(ADD).with_name("add.mlir");
    let failing = |run| {
        Plan::new()
            .add_pass("cse")
            .unwrap()
            .nested("func.func", [versioned(callback("fail", "func.func", run), 1)])
            .unwrap()
    };
    let error = runtime.compile(
        &failing(|cx| Err(cx.op().body()?.ops()[1].error("too simple").into())),
        source.clone(),
    );
    let error = assert_error(
        error,
        ErrorKind::Callback,
        &[
            "error: too simple",
            "add.mlir:4:10",
            "%sum = arith.addi",
            "^^^",
            "`func.func > fail`",
            file!(),
        ],
    );
    assert_eq!(
        (error.step().unwrap().index, error.diagnostics()[0].location.as_ref().unwrap().line),
        (1, 4)
    );
    assert_error(
        runtime.compile(&failing(|_| Err("no reason".into())), source.clone()),
        ErrorKind::Callback,
        &["no reason", "add.mlir:2:1"],
    );
    assert_error(
        runtime.compile(&failing(|_| panic!("lost")), source.clone()),
        ErrorKind::Panic,
        &["lost", "func.func > fail"],
    );
    assert_error(
        runtime.compile(&plan("transform-interpreter"), source),
        ErrorKind::Pass,
        &["the pass `transform-interpreter` failed"],
    );
    assert_error(
        runtime.compile(&Plan::new(), "func.func @f() {\n  retrun\n}"),
        ErrorKind::Parse,
        &["<source>:2:3", "retrun"],
    );
    assert_error(
        runtime.compile(&Plan::new(), "func.func @f() -> i32 {\n  return\n}"),
        ErrorKind::Verify,
        &["<source>:2:3"],
    );
}

#[test]
fn the_first_error_is_the_same_whatever_the_threads_do() {
    let plan = Plan::new()
        .nested(
            "func.func",
            [versioned(callback("fail-all", "func.func", |_| Err("no".into())), 1)],
        )
        .unwrap();
    let runtime = Runtime::builder().no_cache().threads(4).build().unwrap();
    for _ in 0..20 {
        let error = runtime.compile(&plan, functions(50)).unwrap_err();
        assert_eq!(
            error
                .diagnostics()
                .iter()
                .map(|diagnostic| diagnostic.location.as_ref().unwrap().line)
                .collect::<Vec<_>>(),
            [1]
        );
    }
}

#[test]
fn a_source_is_text_bytecode_a_path_or_a_module() {
    let runtime = runtime();
    let plan = plan("canonicalize");
    let expected = optimised(&plan, ADD);
    let bytecode = runtime.compile(&Plan::new(), ADD).unwrap().bytecode().to_vec();
    let from_module = runtime.with_context(&plan, |context| {
        runtime.compile(&plan, &melior::ir::Module::parse(context.to_melior(), ADD).unwrap())
    });
    for artifact in [
        runtime.compile(&plan, bytecode),
        runtime.compile(&plan, std::path::PathBuf::from(input("add.mlir"))),
        from_module,
    ] {
        assert_eq!(artifact.unwrap().text().unwrap(), expected);
    }
}

#[test]
fn settings_are_applied() {
    let runtime = runtime();
    for version in 0..=6 {
        let artifact = runtime
            .compile(&beaver_runtime::stock::to_llvm().set_bytecode_version(version).unwrap(), LOOP)
            .unwrap();
        assert_eq!(u32::from(artifact.bytecode()[4] >> 1), version);
        assert_eq!(
            // SAFETY: it only adds.
            unsafe {
                runtime.jit(&artifact).unwrap().function::<fn() -> i32>("main").unwrap().call(())
            },
            45
        );
    }
    let with = |options| Plan::new().set_context_options(options).unwrap();
    let unknown = "\"new.op\"() : () -> ()";
    assert_error(runtime.compile(&Plan::new(), unknown), ErrorKind::Parse, &["allow_unregistered"]);
    assert_has(
        optimised(&with(ContextOptions::new().with_allow_unregistered(true)), unknown),
        &["new.op"],
    );
    let invalid = "func.func @f() -> i32 { return }";
    let notes = |options| {
        format!(
            "{:?}",
            runtime.compile(&with(options), invalid).unwrap_err().diagnostics()[0].notes
        )
    };
    assert_eq!(notes(ContextOptions::new()), "[]");
    assert_has(notes(ContextOptions::new().with_attach_op(true)), &["see current operation"]);
    assert_has(notes(ContextOptions::new().with_attach_stack_trace(true)), &["trace"]);
    assert_error(
        runtime.compile(&with(ContextOptions::new().with_preload(["mth"])), ADD),
        ErrorKind::Plan,
        &["did you mean `math`?"],
    );
}

#[test]
fn embedded_schedules_are_erased_under_either_name() {
    let source =
        format!("{MATMUL}{}", std::fs::read_to_string(input("schedule-tile.mlir")).unwrap());
    let [own, upstream] = ["erase-schedule", "test-transform-dialect-erase-schedule"]
        .map(|name| plan(format!("transform-interpreter, {name}")));
    assert_eq!(own, upstream);
    let text = optimised(&own, &source);
    assert!(text.contains("scf.for") && !text.contains("named_sequence @"));
}
