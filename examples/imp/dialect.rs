//! The `imp` dialect. Its marks are all that MLIR's passes need, and one trait adds what a loop's counter can be.

use beaver_runtime::{defdialect, implementations, version};

defdialect! {
    /// Functions, branches, loops and variables, around the integers of `arith`.
    #[implements = ranges]
    pub(crate) mod imp {
        /// A variable that holds one value.
        type Cell { element: Type }

        #[function]
        op func() { body(arguments: [any]) }

        #[call]
        op call(#[attribute] callee: Symbol, arguments: [any]) -> (outputs: [any]);

        #[pure, returns, parent = func]
        op ret(values: [any]);

        /// Runs `then` if the condition holds, and else `otherwise`.
        #[pure, branches]
        op when(condition: i1) -> (outputs: [any]) { then(), otherwise() }

        /// Runs its body for each number from 0 up to `count`. What one trip gives, the next one carries.
        #[pure, loops(start -> carried)]
        op repeat(count: i64, start: [any]) -> (outputs: [any]) { body(counter: i64, carried: [any]) }

        #[pure, returns, parent = [when, repeat]]
        op give(values: [any]);

        #[variable(element)]
        op var() -> (#[allocate] cell: Cell);

        #[loads(cell)]
        op get(#[read] cell: Cell) -> any;

        #[stores(value -> cell)]
        op set(value: any, #[write] cell: Cell);
    }
}

#[implementations]
#[version(1)]
mod ranges {
    use super::imp;
    use beaver_runtime::PassResult;
    use beaver_runtime::interfaces::{IntegerRange, IntegerRanges};
    use beaver_runtime::ir::Value;

    impl<'a> IntegerRanges<'a> for imp::RepeatOp<'a> {
        fn range_of(
            &self,
            value: Value<'a>,
            operands: &[IntegerRange],
        ) -> PassResult<IntegerRange> {
            Ok(match operands[0].signed() {
                Some(count) if value == self.body().arguments()[0] => {
                    IntegerRange::from_signed(0..=count.end() - 1)
                }
                _ => IntegerRange::ANY,
            })
        }
    }
}
