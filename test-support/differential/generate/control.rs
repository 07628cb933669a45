//! Control flow and calls, which pass on any mixture of values.

use super::builder::Builder;
use super::code::{Body, Function};
use super::values::{Class, I32, INDEX, Machine, OPEN, Variable, declared, join, typed, types};

impl Builder<'_> {
    /// One to three values, mostly tensors, and now and then the same one twice.
    fn some_values(&mut self) -> Vec<Variable> {
        let value = |b: &mut Self| match b.below(8) {
            0 => b.integer(I32),
            1 => b.find_or(|_| true, Self::new_tensor),
            2 => {
                let tensor = b.tensor();
                b.recast(tensor, &vec![OPEN; tensor.kind.shape().len()])
            }
            _ => b.tensor(),
        };
        (0..self.one_of(&[1, 1, 2, 2, 3])).map(|_| self.apart(value)).collect()
    }

    /// Values of the same types as `examples`, which must be in scope themselves.
    fn values_like(&mut self, examples: &[Variable]) -> Vec<Variable> {
        examples
            .iter()
            .map(|example| self.find(|kind| kind == example.kind).unwrap_or(*example))
            .collect()
    }

    /// A few statements, whose own memrefs go no further. `ending` chooses what is passed on.
    fn body(
        &mut self,
        may_branch: bool,
        arguments: &[Variable],
        ending: impl FnOnce(&mut Self) -> Vec<Variable>,
    ) -> Body {
        let (code, passed) = self.region(may_branch, |b| {
            b.scope.extend(arguments.iter().filter(|argument| argument.kind != INDEX));
            for counter in arguments.iter().filter(|argument| argument.kind == INDEX) {
                let counter = b.convert(*counter, I32);
                b.scope.push(counter);
            }
            let outer = b.scope.len();
            let count = b.below(4);
            b.statements(count);
            let inner = b.scope.split_off(outer);
            b.scope
                .extend(inner.into_iter().filter(|variable| variable.kind.class != Class::Buffer));
            b.free_buffers();
            ending(b)
        });
        Body { code, passed }
    }

    fn body_like(
        &mut self,
        may_branch: bool,
        arguments: &[Variable],
        examples: &[Variable],
    ) -> Body {
        self.body(may_branch, arguments, |b| b.values_like(examples))
    }

    /// Writes an op with results like `examples`, which `action` must bind.
    fn with_results(
        &mut self,
        examples: &[Variable],
        text: String,
        action: impl Fn(&mut Machine, &[Variable]) + 'static,
    ) {
        let results = self.like(examples);
        self.scope.extend(results.iter().filter(|result| result.kind != INDEX));
        self.emit(format!("{} = {text}", join(&results)), move |m| action(m, &results));
    }
}

fn assigned(targets: &[Variable], sources: &[Variable]) -> String {
    join(targets.iter().zip(sources).map(|(target, source)| format!("{target} = {source}")))
}

pub(super) fn select(b: &mut Builder<'_>) {
    let yes = b.some_values()[0];
    let condition = b.condition();
    let no = b.values_like(&[yes])[0];
    // As an elementwise op, `arith.select` needs both sides to have one shape.
    let text = match yes.kind.class == Class::Tensor && yes.kind.shape().contains(&OPEN) {
        true => format!(
            "scf.if {condition} -> {0} {{\nscf.yield {yes} : {0}\n}} else {{\nscf.yield {no} : {0}\n}}",
            yes.kind
        ),
        false => format!("arith.select {condition}, {yes}, {no} : {}", yes.kind),
    };
    b.with_results(&[yes], text, move |m, results| {
        m.bind(results, &[[no, yes][m.scalar(condition) as usize]])
    });
}

fn choose(b: &mut Builder<'_>, condition: Variable, examples: &[Variable]) {
    let sides = [(); 2].map(|()| b.body_like(false, &[], examples));
    let text = format!(
        "scf.if {condition} -> ({}) {{\n{}}} else {{\n{}}}",
        types(examples),
        sides[1].ending("scf.yield"),
        sides[0].ending("scf.yield")
    );
    b.with_results(examples, text, move |m, results| {
        sides[m.scalar(condition) as usize].run(m, results)
    });
}

pub(super) fn if_else(b: &mut Builder<'_>) {
    let (examples, condition) = (b.some_values(), b.condition());
    choose(b, condition, &examples);
}

pub(super) fn index_switch(b: &mut Builder<'_>) {
    let examples = b.some_values();
    let index = b.small(0, 3);
    let cases = [(); 3].map(|()| b.body_like(false, &[], &examples));
    let [first, second, other] = cases.each_ref().map(|case| case.ending("scf.yield"));
    let text = format!(
        "scf.index_switch {index} -> {}\ncase 0 {{\n{first}}}\ncase 1 {{\n{second}}}\ndefault {{\n{other}}}",
        types(&examples)
    );
    b.with_results(&examples, text, move |m, results| {
        cases[m.scalar(index) as usize].run(m, results)
    });
}

pub(super) fn for_loop(b: &mut Builder<'_>) {
    let start = b.some_values();
    let trips = b.small(0, 4);
    let is_affine = b.one_in(3);
    let counter = b.variable(INDEX);
    let carried = b.like(&start);
    let [zero, one] = [0, 1].map(|value| b.constant(INDEX, value));
    let body = b.body_like(false, &[&[counter], &carried[..]].concat(), &carried);
    let (header, end) = match trips.known {
        Some(trips) if is_affine => {
            (format!("affine.for {counter} = 0 to {trips}"), "affine.yield")
        }
        _ => (format!("scf.for {counter} = {zero} to {trips} step {one}"), "scf.yield"),
    };
    let text = format!(
        "{header} iter_args({}) -> ({}) {{\n{}}}",
        assigned(&carried, &start),
        types(&start),
        body.ending(end)
    );
    b.with_results(&start.clone(), text, move |m, results| {
        m.bind(&carried, &start);
        for trip in 0..m.scalar(trips) {
            m.define(counter, trip);
            body.run(m, &carried);
        }
        m.bind(results, &carried);
    });
}

/// A loop in two parts, each of which gets a counter and some values. The first decides whether to go on.
struct Loop {
    start: Vec<Variable>,
    carried: Vec<Variable>,
    test: Body,
    goes_on: Variable,
    forwarded: Vec<Variable>,
    step: Body,
}

impl Loop {
    /// Also returns the variables of the first part, which branches leave in scope after the loop.
    fn new(b: &mut Builder<'_>, may_branch: bool) -> (Self, Vec<Variable>) {
        let trips = b.small(0, 3);
        let start = [vec![b.constant(INDEX, 0)], b.some_values()].concat();
        let carried = b.like(&start);
        let mut goes_on = trips;
        let mut visible = Vec::new();
        let test = b.body(may_branch, &carried, |b| {
            goes_on = b.less(carried[0], trips);
            if b.one_in(3) {
                choose(b, goes_on, &carried[1..]);
            }
            let values = if b.one_in(3) { b.some_values() } else { b.values_like(&carried[1..]) };
            visible.clone_from(&b.scope);
            [&carried[..1], &values].concat()
        });
        let forwarded = b.like(&test.passed);
        let step = b.body(may_branch, &forwarded, |b| {
            [vec![b.plus(forwarded[0], 1)], b.values_like(&start[1..])].concat()
        });
        (Self { start, carried, test, goes_on, forwarded, step }, visible)
    }

    fn run(&self, machine: &mut Machine, results: &[Variable]) {
        machine.bind(&self.carried, &self.start);
        self.test.run(machine, &self.forwarded);
        while machine.scalar(self.goes_on) == 1 {
            self.step.run(machine, &self.carried);
            self.test.run(machine, &self.forwarded);
        }
        machine.bind(results, &self.forwarded);
    }
}

pub(super) fn while_loop(b: &mut Builder<'_>) {
    let (whole, _) = Loop::new(b, false);
    let Loop { start, carried, test, goes_on, forwarded, step } = &whole;
    let text = format!(
        "scf.while ({}) : ({}) -> ({}) {{\n{}}} do {{\n^bb0({}):\n{}}}",
        assigned(carried, start),
        types(start),
        types(forwarded),
        test.ending(&format!("scf.condition({goes_on})")),
        declared(forwarded),
        step.ending("scf.yield")
    );
    b.with_results(&forwarded.clone(), text, move |m, results| whole.run(m, results));
}

pub(super) fn branching_loop(b: &mut Builder<'_>) {
    if !b.may_branch {
        return execute_region(b);
    }
    let (whole, visible) = Loop::new(b, true);
    let n = b.number();
    let Loop { start, carried, test, goes_on, forwarded, step } = &whole;
    let results = b.like(forwarded);
    let passed = typed(&test.passed);
    let text = format!(
        "cf.br ^head{n}({})\n^head{n}({}):\n{}cf.cond_br {goes_on}, ^body{n}({passed}), ^exit{n}({passed})\n^body{n}({}):\n{}^exit{n}({}):",
        typed(start),
        declared(carried),
        test.code.text,
        declared(forwarded),
        step.branching(&format!("^head{n}")),
        declared(&results)
    );
    b.scope = [&visible, &results[1..]].concat();
    b.emit(text, move |m| whole.run(m, &results));
}

/// Branches that meet again, one of them at once.
pub(super) fn branches(b: &mut Builder<'_>) {
    if !b.may_branch {
        return if_else(b);
    }
    let examples = b.some_values();
    let index = b.small(0, 3);
    let n = b.number();
    let flag = b.convert(index, I32);
    let results = b.like(&examples);
    let cases = [(); 2].map(|()| b.body_like(true, &[], &examples));
    let [first, second] = cases.each_ref().map(|case| case.branching(&format!("^join{n}")));
    let text = format!(
        "cf.switch {flag} : i32, [default: ^join{n}({}), 0: ^first{n}, 1: ^second{n}]\n^first{n}:\n{first}^second{n}:\n{second}^join{n}({}):",
        typed(&examples),
        declared(&results)
    );
    b.scope.extend(&results);
    b.emit(text, move |m| match cases.get(m.scalar(index) as usize) {
        Some(case) => case.run(m, &results),
        None => m.bind(&results, &examples),
    });
}

pub(super) fn execute_region(b: &mut Builder<'_>) {
    let body = b.body(true, &[], |b| {
        b.optional(branching_loop);
        b.scope.retain(|variable| variable.kind.class != Class::Buffer);
        b.some_values()
    });
    let text = format!(
        "scf.execute_region -> ({}) {{\n{}}}",
        types(&body.passed),
        body.ending("scf.yield")
    );
    b.with_results(&body.passed.clone(), text, move |m, results| body.run(m, results));
}

/// Sums the first column of a tensor.
pub(super) fn parallel(b: &mut Builder<'_>) {
    let tensor = b.tensor();
    let rows = b.sizes(tensor)[0];
    let [zero, one] = [0, 1].map(|value| b.constant(INDEX, value));
    let element = tensor.kind.element();
    let start = b.integer(element);
    let column = format!(", {zero}").repeat(tensor.kind.shape().len() - 1);
    let text = format!(
        "scf.parallel (%row) = ({zero}) to ({rows}) step ({one}) init ({start}) -> {element} {{\n%x = tensor.extract {tensor}[%row{column}] : {}\n\
        scf.reduce(%x : {element}) {{\n^bb0(%a: {element}, %b: {element}):\n%sum = arith.addi %a, %b : {element}\nscf.reduce.return %sum : {element}\n}}\n}}",
        tensor.kind
    );
    let sum = b.op(element, text, move |m| {
        let data = m.data(tensor);
        m.scalar(start)
            + data.elements.iter().step_by(data.sizes[1..].iter().product()).sum::<u64>()
    });
    b.observe(sum);
}

fn new_function(b: &mut Builder<'_>, arguments: &[Variable]) -> Function {
    let parameters = b.like(arguments);
    let name = format!("@f{}", b.number());
    let outer = std::mem::take(&mut b.scope);
    let body = b.body(true, &parameters, Builder::some_values);
    b.scope = outer;
    let mut declare = |parameter: &Variable| {
        let is_writable = b.one_in(4) && parameter.kind.class == Class::Tensor;
        declared(&[*parameter]) + if is_writable { " {bufferization.writable = true}" } else { "" }
    };
    let list = join(parameters.iter().map(&mut declare));
    let visibility = b.one_of(&["", "private "]);
    b.declarations += &format!(
        "func.func {visibility}{name}({list}) -> ({}) {{\n{}}}\n",
        types(&body.passed),
        body.ending("return")
    );
    let function = Function { name, parameters, body };
    b.functions.push(function.clone());
    function
}

pub(super) fn call(b: &mut Builder<'_>) {
    let mut arguments = b.some_values();
    let can_call = |function: &&Function| {
        function
            .parameters
            .iter()
            .all(|parameter| b.scope.iter().any(|variable| variable.kind == parameter.kind))
    };
    let function = match b.functions.iter().rfind(can_call).cloned() {
        Some(known) if b.one_in(3) => {
            arguments = b.values_like(&known.parameters);
            known
        }
        _ => new_function(b, &arguments),
    };
    let Function { name, parameters, body } = function;
    let n = b.number();
    let signature = format!("({}) -> ({})", types(&parameters), types(&body.passed));
    let callee = if b.one_in(6) {
        b.emit(format!("%callee{n} = func.constant {name} : {signature}"), |_| {});
        format!("func.call_indirect %callee{n}")
    } else {
        format!("func.call {name}")
    };
    b.with_results(
        &body.passed.clone(),
        format!("{callee}({}) : {signature}", join(&arguments)),
        move |m, results| {
            m.bind(&parameters, &arguments);
            body.run(m, results);
        },
    );
}
