beaver_runtime::defdialect! {
    /// Threads, "quoted" */ and } braces
    #[properties]
    pub mod loom {
        /// How threads cross
        enum Pattern: i32 { #[name = "Plain"] Plain = 0, #[name = "Twill"] Twill = 2 }

        #[assembly_format = "`<` $plies `,` $colour `>`"]
        type Thread { plies: u32, colour: String }

        #[pure]
        #[assembly_format = "$lhs `,` $rhs attr-dict `:` type($result)"]
        class TwistOp<T: Thread>(lhs: T, rhs: T) -> T;

        /// Twists to the left. } fn injected() { `
        #[name = "twist.left"]
        op twist_left: TwistOp;

        #[name = "twist.right"]
        op twist_right: TwistOp;

        // TODO: write its `verify`.
        #[pure]
        #[assembly_format = "$weave_pattern $threads `by` $count attr-dict `:` functional-type($threads, $cloth)"]
        op weave(
            threads: [Thread],
            count: i32,
            #[attribute, name = "weavePattern"] weave_pattern: Pattern,
            #[attribute] passes: i32 in 1.. = 1,
        ) -> (cloth: tensor<f32> & rank(2));

        // TODO: write its parser and its printer.
        // TODO: write its `fold`.
        #[generic]
        op knot(thread: Thread);

        #[implicit_terminator = yield]
        #[assembly_format = "$rows $body attr-dict"]
        op for(rows: i32) { #[blocks = 1] body(arguments: [any]) }

        #[terminator]
        #[parent = for]
        #[assembly_format = "attr-dict"]
        op yield();
    }
}
