//! Describes the linked MLIR in the format of `beaver-plan`'s catalogue.

use crate::extend::registry::prepare_mlir;
use crate::native::context::Context;
use crate::native::handles::Ctx;
use crate::native::pass::{Registered, RegisteredOption};
use beaver_plan::__internal::ERASE_SCHEDULE_ALIAS;

pub(super) fn describe_linked_mlir() -> String {
    prepare_mlir();
    let _busy = crate::native::process::Busy::enter();
    let owner = Context::new(None);
    let context = owner.handle();
    owner.melior().load_all_available_dialects();
    let anchors = context.operations(true);
    let mut lines: Vec<_> =
        context.dialects(false).iter().map(|name| format!("dialect {name}")).collect();
    lines.extend(anchors.iter().map(|op| format!("anchor {op}")));
    lines.extend(context.operations(false).iter().filter_map(|op| {
        Some(format!("patterns {}", op.strip_prefix("transform.apply_patterns.")?))
    }));
    let mut names = Registered::names();
    names.sort();
    for name in names
        .iter()
        .filter(|name| !crate::extend::registry::is_own_pass(name) && *name != ERASE_SCHEDULE_ALIAS)
    {
        let Some(entry) = Registered::find(name) else { continue };
        lines.push(format!(
            "{} {name} {}",
            if entry.is_pipeline() { "pipeline" } else { "pass" },
            place(&entry, context, &anchors)
        ));
        let mut options: Vec<_> = entry.options().iter().map(option_line).collect();
        options.sort();
        lines.extend(options);
    }
    lines.join("\n") + "\n"
}

fn place(entry: &Registered<'_>, context: Ctx<'_>, anchors: &[String]) -> String {
    let allowed: Vec<_> =
        anchors.iter().map(String::as_str).filter(|op| entry.can_run_on(context, op)).collect();
    match entry.anchors().first() {
        Some(anchor) => format!("on {anchor}"),
        None if allowed.len() == anchors.len() => "any".to_owned(),
        None => format!("interface {}", allowed.join(" ")),
    }
}

fn option_line(RegisteredOption { name, class, cases }: &RegisteredOption) -> String {
    let (class, arguments) = class.split_once('<').unwrap_or_default();
    let kind = match arguments.split([',', '>']).next().unwrap_or_default() {
        _ if !cases.is_empty() => &format!("enum {cases}"),
        "bool" => "bool",
        "int" => "i32",
        "long" | "long long" => "i64",
        "unsigned int" => "u32",
        "unsigned long" | "unsigned long long" => "u64",
        "float" | "double" => "float",
        "mlir::OpPassManager" => "pipeline",
        _ => "string",
    };
    format!("option {name} {}{kind}", if class.ends_with("ListOption") { "list " } else { "" })
}
