use beaver_runtime::dialects::{arith, memref, scf};
use beaver_runtime::{defrules, version};

defrules! {
    mod unknown_op {
        rule left: arith::add(x, _) => x;
    }

    mod wrong_counts {
        rule left: arith::addi(x, y, z) => x;
        rule right: arith::subi(x, y) => arith::addi(x);
    }

    mod wrong_kinds {
        rule number: arith::addi(x, 0) => x;
        rule predicate: arith::cmpi(arith::CmpFPredicate::Olt, x, _) => x;
        rule order: arith::subi(x, y) => arith::cmpi(x, y, arith::CmpIPredicate::Eq);
        rule list: memref::load(x, arith::addi(_, _)) => x;
        rule bare_number: arith::xori(x, x) => 0;
        rule text: arith::andi(x, constant(n: String)) => x;
    }

    #[version(1)]
    mod wrong_parts {
        rule getter: arith::addi(x, _, overflow = _) => x;
        rule setter: arith::subi(x, y) => arith::addi(x, y, fastmath = 1);
        rule regions: scf::execute_region() => ();
    }
}

fn main() {}
