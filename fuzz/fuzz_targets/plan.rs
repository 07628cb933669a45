//! Pipeline text and plan files: any input is refused, or gives a plan that reads back the same.

#![no_main]

use beaver_plan::Plan;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(text) = str::from_utf8(bytes)
        && let Ok(plan) = Plan::new().add_pipeline(text)
    {
        assert_eq!(Plan::new().add_pipeline(&plan.pipeline().unwrap()).unwrap(), plan);
        assert_eq!(Plan::from_json(plan.to_json()).unwrap(), plan);
    }
    if let Ok(plan) = Plan::from_json(bytes) {
        assert_eq!(Plan::from_json(plan.to_json()).unwrap(), plan);
        assert!(plan.diff(&plan).is_empty() && !plan.to_string().is_empty());
    }
});
