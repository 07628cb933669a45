//! The `beaver` program, which knows the stock plans.

fn main() -> std::process::ExitCode {
    beaver_runtime::cli::main()
}
