use beaver_runtime::defdialect;

defdialect! {
    mod shop {
        type Price { cents: i46 }
        type Price;
        enum Size { Small, Small }

        #[puer]
        op buy(item: Prise) -> Price;
        op buy();
        op sell(item: Price, item: Price);

        #[pure, effects(write)]
        op refund(item: Price);
        #[commutative]
        op negate(item: Price) -> Price;
        #[symbol]
        op named() -> Price;
        #[terminator, parent = buy]
        op leave();

        #[syntax = "$left attr-dict `:` type($left) `,` type($right)"]
        op forgets(left: any, right: any);
        #[syntax = "$item attr-dict"]
        op cannot_infer(item: Price);
    }

    mod arith {
        op twice();
    }
}

fn main() {}
