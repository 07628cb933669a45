//! Each of Beaver's own passes alone, on its file in `tests/stock-passes`, which also shows what the pass is for.

use crate::interfaces::lang;
use beaver_runtime::__private::stock_passes;
use beaver_runtime::testing::try_check;

#[test]
fn each_stock_pass_does_what_its_file_shows() {
    let passes = stock_passes();
    let mut faults = Vec::new();
    for (name, plan) in &passes {
        let own = name.trim_start_matches("beaver::").trim_start_matches("stock::");
        let path = format!("tests/stock-passes/{}.mlir", own.replace("::", "-").replace('_', "-"));
        match std::fs::read_to_string(&path)
            .map(|text| try_check(plan.add_dialect(lang::dialect()).unwrap(), &text))
        {
            Ok(Ok(_)) => {}
            Ok(Err(error)) => faults.push(format!("{path}: {error}")),
            Err(cause) => faults.push(format!("{path}: {cause}")),
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert_eq!(std::fs::read_dir("tests/stock-passes").unwrap().count(), passes.len());
}
