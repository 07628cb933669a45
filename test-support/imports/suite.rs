//! Runs a project's own tests of its text against its imported dialects.
//!
//! Each case must parse and print back. One may fail only if it expects an error, or at a line that uses an op, a type
//! or an attribute whose parser is in C++.

use super::with_dialects;
use crate::tablegen::{OpText, ops_in, records};
use beaver_plan::__internal::dialect::{Definition, Holds, ItemForm, Trait};
use beaver_runtime::{Callback, Error, Plan, Runtime};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;

/// What the import left without its text, as a test would write it, with the name to report.
fn lacking_text(definitions: &[Definition]) -> BTreeSet<(String, String)> {
    let mut lacking = BTreeSet::new();
    for dialect in definitions {
        for op in dialect.ops.iter().filter(|op| op.has(Trait::Generic)) {
            let name = format!("{}.{}", dialect.name, op.name);
            lacking.insert((format!(" {name}"), name));
        }
        let items = dialect.items.iter().filter(|item| item.numbering.is_none());
        for item in items.filter(|item| item.syntax.is_none() && !item.parameters.is_empty()) {
            let sigil = if item.form == ItemForm::Type { '!' } else { '#' };
            let name = format!("{sigil}{}.{}", dialect.name, item.name);
            lacking.insert((name.clone(), name.clone()));
            // An op or an item shows such an attribute of its own without the name.
            let holds = |holds: &Holds| matches!(holds.innermost(), Holds::Declared(held) if held.name == item.name);
            for holder in &dialect.items {
                if holder.parameters.iter().any(|field| holds(&field.holds)) {
                    lacking.insert((format!("{}.{}<", dialect.name, holder.name), name.clone()));
                }
            }
            for holder in &dialect.ops {
                if holder.attributes.iter().any(|field| holds(&field.holds)) {
                    lacking.insert((format!(" {}.{} ", dialect.name, holder.name), name.clone()));
                }
            }
        }
    }
    lacking
}

/// The line of `source` that an error points at.
fn line_of<'s>(error: &Error, source: &'s str) -> Option<&'s str> {
    let line = error.diagnostics().first()?.location.as_ref()?.line;
    source.lines().nth((line as usize).checked_sub(1)?)
}

/// The arguments are the folder to include from, then the `.td` files and the `.mlir` tests in any order.
pub fn run(dialects: &[Callback]) -> ExitCode {
    let paths = Vec::from_iter(std::env::args_os().skip(1).map(PathBuf::from));
    let of_kind =
        |kind| paths.iter().filter(move |path| path.extension().is_some_and(|own| own == kind));
    let (plan, definitions) = with_dialects(Plan::new(), dialects);
    let mut faults = Vec::new();

    let ops = BTreeSet::from_iter(of_kind("td").flat_map(|file| ops_in(&records(file, &paths[0]))));
    let mut kept = 0;
    for OpText { dialect, name, infers_in_cpp, .. } in ops.iter().filter(|op| op.is_declared) {
        let Some(copy) = definitions.iter().find(|copy| copy.name == *dialect) else { continue };
        if copy.ops.iter().any(|op| op.name == *name && op.syntax.is_some()) {
            kept += 1;
        } else if *infers_in_cpp {
            println!("`{dialect}.{name}` needs its `infer` before its format can be read");
        } else {
            faults.push(format!("`{dialect}.{name}` has lost its format"));
        }
    }
    println!("{kept} ops keep their format");

    let runtime = Runtime::builder().no_cache().build().unwrap();
    let reprint = |text: &str| Ok::<_, Error>(runtime.compile(&plan, text)?.text()?.to_string());
    reprint("module {}").unwrap();
    let lacking = lacking_text(&definitions);
    let [mut whole, mut waiting] = [0; 2];
    for test in of_kind("mlir") {
        let mut parsers = BTreeSet::new();
        let faults_before = faults.len();
        for case in std::fs::read_to_string(test).unwrap().split("// -----") {
            match reprint(case) {
                Ok(printed) if reprint(&printed).is_ok_and(|again| again == printed) => {}
                Ok(printed) => {
                    faults.push(format!("{} does not read back:\n{printed}", test.display()))
                }
                Err(error) => {
                    let line = line_of(&error, case).unwrap_or_default();
                    match lacking.iter().find(|(text, _)| line.contains(text)) {
                        Some((_, name)) => _ = parsers.insert(name.as_str()),
                        None if case.contains("expected-error") => {}
                        None => faults.push(format!("{}: {error}", test.display())),
                    }
                }
            }
        }
        if !parsers.is_empty() {
            println!(
                "{} needs the parser of {}",
                test.display(),
                Vec::from_iter(parsers).join(", ")
            );
            waiting += 1;
        } else if faults.len() == faults_before {
            whole += 1;
        }
    }
    println!("{whole} tests parse and print back, and {waiting} need a parser");
    for fault in &faults {
        eprintln!("{fault}");
    }
    if faults.is_empty() && kept > 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
