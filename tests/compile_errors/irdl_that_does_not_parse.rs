beaver_runtime::defcompiler! {
    fn broken() {
        dialect text("irdl.dialect @old { irdl.operaton @task {} }");
    }
}

fn main() {}
