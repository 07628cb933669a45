//! Every integration test, in one binary, since each binary links all of LLVM.

mod ahead_of_time;
mod architecture;
mod builder;
mod cache_faults;
mod cache_keys;
mod calls;
mod catalogue;
mod compile_errors;
mod declaring;
mod dialects;
mod differential;
mod every_op;
mod examples;
mod incremental;
mod inputs;
mod limits;
mod linking;
mod named_pipelines;
mod observing;
mod op_cases;
mod passes;
mod program;
#[cfg(feature = "remote")]
mod remote;
mod rewriting;
mod schedule_functions;
mod schedules;
mod stale_code;
mod stock_plans;
mod stored_files;
mod support;
mod transform_ops;
mod tuning;
mod workload;
