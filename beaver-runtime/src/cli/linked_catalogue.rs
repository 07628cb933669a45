//! Describes the linked MLIR and Beaver's own passes in the format of `beaver-plan`'s catalogue.

use crate::compile::prepare_mlir;
use crate::ffi::{Context, Ctx, Registered, RegisteredOption};
use crate::stock::StockPass;
use beaver_plan::__internal::{ERASE_SCHEDULE_ALIAS, registered_name};
use std::collections::BTreeSet;

pub(super) fn describe_linked_mlir() -> String {
    prepare_mlir();
    let _busy = crate::ffi::process::Busy::enter();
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
    let users = beaver_plan::passes();
    let is_users = |name: &str| users.iter().any(|pass| registered_name(pass.name()) == name);
    for name in names.iter().filter(|name| !is_users(name) && *name != ERASE_SCHEDULE_ALIAS) {
        let Some(entry) = Registered::find(name) else { continue };
        lines.push(format!(
            "{} {name} {}",
            if entry.is_pipeline() { "pipeline" } else { "pass" },
            anchors_of(&entry, context, &anchors)
        ));
        let mut options: Vec<_> = entry.options().iter().map(option_line).collect();
        options.sort();
        lines.extend(options);
    }
    let unregistered = StockPass::all().filter(|pass| !pass.is_registered() && !pass.is_internal());
    let unregistered = unregistered.map(|pass| format!("pass {} on {}", pass.name, pass.anchor));
    lines.extend(BTreeSet::from_iter(unregistered));
    lines.join("\n") + "\n"
}

fn anchors_of(entry: &Registered<'_>, context: Ctx<'_>, anchors: &[String]) -> String {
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
