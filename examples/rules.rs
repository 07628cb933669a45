//! An `opt` tool whose one pass is a set of rules, with the test that checks them.
//!
//! `rules opt input.mlir --pass-pipeline cheapen`

use beaver_runtime::dialects::{arith, math};
use beaver_runtime::ir::ApInt;
use beaver_runtime::{defcompiler, defrules, stock, version};

defrules! {
    /// Replaces costly arithmetic by cheaper ops.
    #[version(1)]
    pub mod cheapen {
        rule remainder: arith::remui(x, constant(n: ApInt)) if n.is_power_of_two()
            => arith::andi(x, constant(n.wrapping_neg().not()));

        rule quotient: arith::divui(x, constant(n: u64)) if n.is_power_of_two()
            => arith::shrui(x, constant(n.trailing_zeros()));

        /// The rule does not apply where the type cannot hold the reciprocal exactly.
        rule reciprocal: arith::divf(x, constant(divisor: f64)) if is_power_of_two(divisor)
            => arith::mulf(x, constant(1.0 / divisor));

        rule square: arith::mulf(math::absf(x), math::absf(x)) => arith::mulf(x, x);
    }
}

fn is_power_of_two(number: f64) -> bool {
    let fraction = number.to_bits() << 12;
    number.is_normal() && fraction == 0
}

defcompiler! {
    fn cheap() {
        nested "func.func" { rules cheapen; }
        include stock::to_llvm;
    }
}

#[test]
fn no_rule_changes_a_value() {
    beaver_runtime::testing::check_rules(&cheapen::rules(), &cheap()).unwrap();
}

fn main() -> std::process::ExitCode {
    beaver_runtime::cli::main()
}
