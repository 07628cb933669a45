beaver_runtime::defcompiler! {
    fn compiler() {
        nested "func.func" {
            pass beaver_workspace::stamp { lable: "a" };
            pass beaver_workspace::stamp { label: 3 };
        }
    }
}

fn main() {}
