use beaver_runtime::defdialect;

defdialect! {
    mod yard {
        enum Gate: i8 { North = 1, South = 1, West = 300 }
        constraint Small = integer & widht(8);

        op quoted() -> "tensor<4xf33>";
        op bounded(#[attribute] count: i32 in 1..=9 = 10);
        op unbound(input: like(U, i1));
        op copy: Missing;
        op target(#[attribute] callee: Symbol<nowhere>);
        #[name = "has space"]
        op spaced();

        #[assembly_format = "custom<Unknown>($input) attr-dict"]
        op undefined(input: i32);
        #[assembly_format = "oilist(`a` $first | `a` $second) attr-dict"]
        op twice(first: Option<i32>, second: Option<i32>);
        #[assembly_format = "(`to` $input^)? attr-dict"]
        op required(input: i32);
        #[implicit_terminator = undefined]
        op block() { body() }
    }
}

fn main() {}
