use beaver_runtime::{defcompiler, defdialect};

defdialect! {
    mod flow {
        #[isolated]
        op task() { body() }
        op group() { body() }
    }
}

defcompiler! {
    fn declared() {
        dialect flow;
        nested "flow.task" { pass "cse"; }
        nested "flow.group" { pass "cse"; }
    }

    fn in_irdl() {
        dialect text("irdl.dialect @old { irdl.operation @task {} }");
        nested "old.task" { pass "cse"; }
    }
}

fn main() {}
