use beaver_runtime::{defdialect, implementations, interface, version};

defdialect! {
    mod misfits {
        #[function]
        op func();
        #[call]
        op call(arguments: [any]);
        #[loops(begin -> carried)]
        op repeat(start: [any]) -> (outputs: [any]) { body(carried: [any]) }
        #[pure, loads(cell)]
        op get(cell: any) -> any;
    }
}

defdialect! {
    mod plain {
        op nothing();
    }
}

#[interface]
trait Cost<'a> {
    fn cost(&self) -> usize;
}

#[implementations]
#[version(1)]
mod costs {
    use super::*;

    impl<'a> Cost<'a> for plain::NothingOp<'a> {}
}

#[implementations]
#[version(1)]
mod not_a_loop {
    impl<'a> beaver_runtime::interfaces::Loop<'a> for super::plain::NothingOp<'a> {}
}

fn main() {}
