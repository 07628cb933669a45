//! Random programs that update a few tensors in many ways give what an evaluator does, whichever of them share a buffer.

use beaver_runtime::{Plan, Runtime, Target, stock};
use fastrand::Rng;
use std::fmt::Write;

const FUNCTIONS: usize = 10;

/// Each function mixes the tensors that it looks at into a hash. The bits of its argument decide its branches.
const PRELUDE: &str = "func.func private @look(%t: tensor<?xi32>, %hash: memref<i32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %k = arith.constant 31 : i32
  %n = tensor.dim %t, %c0 : tensor<?xi32>
  scf.for %i = %c0 to %n step %c1 {
    %old = memref.load %hash[] : memref<i32>
    %element = tensor.extract %t[%i] : tensor<?xi32>
    %moved = arith.muli %old, %k : i32
    %new = arith.addi %moved, %element : i32
    memref.store %new, %hash[] : memref<i32>
  }
  return
}\n";

#[derive(Clone, Copy)]
struct Tensor {
    number: usize,
    length: usize,
}

impl Tensor {
    fn ty(self) -> String {
        format!("tensor<{}xi32>", self.length)
    }
}

impl std::fmt::Display for Tensor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "%t{}", self.number)
    }
}

struct State {
    tensors: Vec<Vec<i32>>,
    bits: i32,
    hash: i32,
}

type Effect = Box<dyn Fn(&mut State)>;

/// Writes a function, and collects what each of its ops does.
struct Generator {
    rng: Rng,
    text: String,
    effects: Vec<Effect>,
    visible: Vec<Tensor>,
    count: usize,
    depth: usize,
    is_parallel: bool,
}

macro_rules! emit {
    ($generator:expr, $($text:tt)*) => { writeln!($generator.text, $($text)*).unwrap() };
}

fn run(effects: &[Effect], state: &mut State) {
    for effect in effects {
        effect(state);
    }
}

fn hand_on(from: &[Tensor], to: &[Tensor], state: &mut State) {
    let values = Vec::from_iter(from.iter().map(|from| state.tensors[from.number].clone()));
    for (to, value) in to.iter().zip(values) {
        state.tensors[to.number] = value;
    }
}

fn list(tensors: &[Tensor], show: impl Fn(Tensor) -> String) -> String {
    Vec::from_iter(tensors.iter().copied().map(show)).join(", ")
}

impl Generator {
    fn name(&mut self, length: usize) -> Tensor {
        self.count += 1;
        Tensor { number: self.count, length }
    }

    fn define(
        &mut self,
        length: usize,
        op: String,
        value: impl Fn(&State, usize) -> i32 + 'static,
    ) -> Tensor {
        let made = self.name(length);
        emit!(self, "{made} = {op}");
        self.effects.push(Box::new(move |state| {
            state.tensors[made.number] = (0..length).map(|at| value(state, at)).collect();
        }));
        self.visible.push(made);
        made
    }

    /// Mostly a recent one.
    fn pick(&mut self, length: usize) -> Tensor {
        let all = Vec::from_iter(self.visible.iter().rev().filter(|it| it.length == length));
        *all[self.rng.usize(..all.len()).min(self.rng.usize(..6))]
    }

    fn length(&mut self) -> usize {
        [2, 4, 4, 8, 8][self.rng.usize(..5)]
    }

    fn slice(&mut self, whole: Tensor, start: usize) -> Tensor {
        let (length, ty) = (whole.length / 2, whole.ty());
        let op = format!(
            "tensor.extract_slice {whole}[{start}] [{length}] [1] : {ty} to tensor<{length}xi32>"
        );
        self.define(length, op, move |state, at| state.tensors[whole.number][start + at])
    }

    fn put(&mut self, part: Tensor, whole: Tensor, start: usize) -> Tensor {
        let (length, types) = (part.length, format!("{} into {}", part.ty(), whole.ty()));
        let op =
            format!("tensor.insert_slice {part} into {whole}[{start}] [{length}] [1] : {types}");
        self.define(whole.length, op, move |state, at| match at.checked_sub(start) {
            Some(inner) if inner < length => state.tensors[part.number][inner],
            _ => state.tensors[whole.number][at],
        })
    }

    /// `old` is `None` for a destination whose elements are not defined.
    fn generic(&mut self, length: usize, destination: String, old: Option<Tensor>) -> Tensor {
        let input = self.pick(length);
        let (reverses, k, ty) = (self.rng.bool(), self.rng.usize(1..8), input.ty());
        let old = old.filter(|_| self.rng.bool());
        let index = if reverses { format!("{} - i", length - 1) } else { "i".to_owned() };
        let addend = if old.is_some() { "%old" } else { "%k1" };
        let op = format!(
            "linalg.generic {{indexing_maps = [affine_map<(i) -> ({index})>, affine_map<(i) -> (i)>], iterator_types = [\"parallel\"]}}
ins({input} : {ty}) outs({destination} : {ty}) {{ ^body(%in: i32, %old: i32):
%scaled = arith.muli %in, %k{k} : i32 %sum = arith.addi %scaled, {addend} : i32 linalg.yield %sum : i32 }} -> {ty}"
        );
        self.define(length, op, move |state, at| {
            let element = state.tensors[input.number][if reverses { length - 1 - at } else { at }];
            let addend = old.map_or(1, |old| state.tensors[old.number][at]);
            element.wrapping_mul(k as i32).wrapping_add(addend)
        })
    }

    /// A tensor that could be in the buffer of `old`.
    fn update(&mut self, old: Tensor) -> Tensor {
        let (length, ty, k) = (old.length, old.ty(), self.rng.usize(..8));
        let start = self.rng.usize(..=length / 2);
        match self.rng.usize(..if self.depth < 3 { 12 } else { 7 }) {
            0 => {
                let op = format!("linalg.fill ins(%k{k} : i32) outs({old} : {ty}) -> {ty}");
                self.define(length, op, move |_, _| k as i32)
            }
            1 => {
                let op = format!("tensor.insert %k{k} into {old}[%c{start}] : {ty}");
                let value = move |state: &State, at| state.tensors[old.number][at];
                self.define(
                    length,
                    op,
                    move |state, at| if at == start { k as i32 } else { value(state, at) },
                )
            }
            4 if length > 2 => {
                let part = self.pick(length / 2);
                self.put(part, old, start)
            }
            5 | 6 if length > 2 => {
                let part = self.slice(old, start);
                let part = self.updates(part);
                self.put(part, old, start)
            }
            7 | 8 => self.choice(&[old]),
            9 | 10 => self.repetition(old),
            11 if length > 2 => self.tiles(old),
            _ => self.generic(length, old.to_string(), Some(old)),
        }
    }

    /// A few updates in a row, among other ops.
    fn updates(&mut self, mut tensor: Tensor) -> Tensor {
        for _ in 0..self.rng.usize(..3) {
            self.statements(1);
            tensor = self.update(tensor);
        }
        self.statements(1);
        tensor
    }

    fn region<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> (Vec<Effect>, T) {
        let (outer, visible) = (std::mem::take(&mut self.effects), self.visible.len());
        self.depth += 1;
        let made = body(self);
        self.depth -= 1;
        self.visible.truncate(visible);
        (std::mem::replace(&mut self.effects, outer), made)
    }

    /// Yields an update of each of `olds`, or now and then another tensor.
    fn body(&mut self, olds: &[Tensor]) -> (Vec<Effect>, Vec<Tensor>) {
        self.region(|this| {
            let mut yielded = Vec::new();
            for old in olds {
                let start = if this.rng.usize(..5) == 0 { this.pick(old.length) } else { *old };
                yielded.push(this.updates(start));
            }
            let names = list(&yielded, |it| it.to_string());
            emit!(this, "scf.yield {names} : {}", list(&yielded, Tensor::ty));
            yielded
        })
    }

    fn choice(&mut self, olds: &[Tensor]) -> Tensor {
        let bit = self.rng.usize(..8);
        let results = Vec::from_iter(olds.iter().map(|old| self.name(old.length)));
        let names = list(&results, |it| it.to_string());
        emit!(self, "{names} = scf.if %bit{bit} -> ({}) {{", list(olds, Tensor::ty));
        let yes = self.body(olds);
        emit!(self, "}} else {{");
        let no = self.body(olds);
        emit!(self, "}}");
        self.visible.extend(&results);
        let first = results[0];
        self.effects.push(Box::new(move |state| {
            let (effects, yielded) = if state.bits >> bit & 1 == 1 { &yes } else { &no };
            run(effects, state);
            hand_on(yielded, &results, state);
        }));
        first
    }

    fn repetition(&mut self, old: Tensor) -> Tensor {
        let mut starts = vec![old];
        if self.rng.usize(..3) == 0 {
            starts.push(self.pick(old.length));
        }
        let [inner, results] =
            [(); 2].map(|()| Vec::from_iter(starts.iter().map(|_| self.name(old.length))));
        let pairs = inner.iter().zip(&starts).map(|(inner, start)| format!("{inner} = {start}"));
        let (pairs, names) =
            (Vec::from_iter(pairs).join(", "), list(&results, |it| it.to_string()));
        let (types, depth) = (list(&starts, Tensor::ty), self.depth);
        emit!(
            self,
            "{names} = scf.for %i{depth} = %c0 to %trips step %c1 iter_args({pairs}) -> ({types}) {{"
        );
        self.visible.extend(&inner);
        let (effects, yielded) = self.body(&inner);
        self.visible.truncate(self.visible.len() - inner.len());
        emit!(self, "}}");
        self.visible.extend(&results);
        let first = results[0];
        self.effects.push(Box::new(move |state| {
            hand_on(&starts, &inner, state);
            for _ in 0..state.bits >> 8 & 3 {
                run(&effects, state);
                hand_on(&yielded, &inner, state);
            }
            hand_on(&inner, &results, state);
        }));
        first
    }

    fn tiles(&mut self, old: Tensor) -> Tensor {
        let (result, tile) = (self.name(old.length), self.name(old.length / 2));
        let (length, whole, part, at) = (tile.length, old.ty(), tile.ty(), self.depth);
        let place = format!("%shared{at}[%i{at}] [{length}] [1]");
        emit!(
            self,
            "{result} = scf.forall (%i{at}) = (0) to ({}) step ({length}) shared_outs(%shared{at} = {old}) -> {whole} {{",
            old.length
        );
        emit!(self, "{tile} = tensor.extract_slice {place} : {whole} to {part}");
        let was_parallel = std::mem::replace(&mut self.is_parallel, true);
        let (effects, updated) = self.region(|this| {
            this.visible.push(tile);
            this.updates(tile)
        });
        self.is_parallel = was_parallel;
        emit!(
            self,
            "scf.forall.in_parallel {{ tensor.parallel_insert_slice {updated} into {place} : {part} into {whole} }} }}"
        );
        self.visible.push(result);
        self.effects.push(Box::new(move |state| {
            state.tensors[result.number].clear();
            for start in [0, length] {
                state.tensors[tile.number] = state.tensors[old.number][start..][..length].to_vec();
                run(&effects, state);
                let done = state.tensors[updated.number].clone();
                state.tensors[result.number].extend(done);
            }
        }));
        result
    }

    fn look(&mut self, seen: Tensor) {
        let cast = self.name(seen.length);
        emit!(self, "{cast} = tensor.cast {seen} : {} to tensor<?xi32>", seen.ty());
        emit!(self, "func.call @look({cast}, %hash) : (tensor<?xi32>, memref<i32>) -> ()");
        self.effects.push(Box::new(move |state| {
            let mix = |hash: i32, element: &i32| hash.wrapping_mul(31).wrapping_add(*element);
            state.hash = state.tensors[seen.number].iter().fold(state.hash, mix);
        }));
    }

    fn statements(&mut self, most: usize) {
        for _ in 0..self.rng.usize(..=most) {
            let length = self.length();
            let [first, second] = [(); 2].map(|()| self.pick(length));
            let (ty, bit, start) = (first.ty(), self.rng.usize(..8), self.rng.usize(..=length / 2));
            match self.rng.usize(..10) {
                0..3 if !self.is_parallel => self.look(first),
                3 if length > 2 => _ = self.slice(first, start),
                4 => {
                    let op = format!("arith.select %bit{bit}, {first}, {second} : {ty}");
                    self.define(length, op, move |state, at| {
                        let chosen = if state.bits >> bit & 1 == 1 { first } else { second };
                        state.tensors[chosen.number][at]
                    });
                }
                5 => _ = self.generic(length, format!("%empty{length}"), None),
                6 if self.depth < 2 => _ = self.choice(&[first, second]),
                _ => _ = self.update(first),
            }
        }
    }

    /// Statements in a block that runs as often as a loop would.
    fn cycle(&mut self) {
        let at = self.name(0).number;
        emit!(self, "cf.br ^head{at}(%c0 : index)\n^head{at}(%trip{at}: index):");
        emit!(self, "%more{at} = arith.cmpi ult, %trip{at}, %trips : index");
        emit!(self, "cf.cond_br %more{at}, ^body{at}, ^exit{at}\n^body{at}:");
        let (effects, ()) = self.region(|this| this.statements(4));
        emit!(self, "%next{at} = arith.addi %trip{at}, %c1 : index");
        emit!(self, "cf.br ^head{at}(%next{at} : index)\n^exit{at}:");
        self.effects.push(Box::new(move |state| {
            for _ in 0..state.bits >> 8 & 3 {
                run(&effects, state);
            }
        }));
    }

    fn function(seed: u64) -> Self {
        let (text, effects, visible) = Default::default();
        let rng = Rng::with_seed(seed);
        let mut this = Self { rng, text, effects, visible, count: 0, depth: 0, is_parallel: false };
        emit!(this, "func.func @f{seed}(%bits: i32) -> i32 {{");
        for k in 0..=8 {
            emit!(this, "%k{k} = arith.constant {k} : i32\n%c{k} = arith.constant {k} : index");
            emit!(
                this,
                "%from{k} = arith.shrui %bits, %k{k} : i32\n%bit{k} = arith.trunci %from{k} : i32 to i1"
            );
        }
        emit!(
            this,
            "%times = arith.andi %from8, %k3 : i32\n%trips = arith.index_cast %times : i32 to index"
        );
        emit!(
            this,
            "%hash = memref.alloca() : memref<i32>\nmemref.store %k0, %hash[] : memref<i32>"
        );
        for length in [2, 4, 8] {
            emit!(this, "%empty{length} = tensor.empty() : tensor<{length}xi32>");
            let op = format!(
                "arith.constant dense<{:?}> : tensor<{length}xi32>",
                Vec::from_iter(0..length)
            );
            this.define(length, op, |_, at| at as i32);
            this.generic(length, format!("%empty{length}"), None);
        }
        this.statements(8);
        if this.rng.usize(..3) == 0 {
            this.cycle();
        }
        this.statements(4);
        for length in [2, 4, 8] {
            let seen = this.pick(length);
            this.look(seen);
        }
        emit!(this, "%total = memref.load %hash[] : memref<i32>\nreturn %total : i32\n}}");
        this
    }
}

fn check_module(runtime: &Runtime, plan: &Plan, first_seed: u64) {
    let functions = Vec::from_iter((first_seed..).take(FUNCTIONS).map(Generator::function));
    let source =
        String::from_iter(functions.iter().map(|function| function.text.as_str())) + PRELUDE;
    let jit = runtime.compile(plan, &source).and_then(|artifact| runtime.jit(&artifact));
    let jit = jit.unwrap_or_else(|error| panic!("from seed {first_seed}: {error}"));
    for (mut function, seed) in functions.into_iter().zip(first_seed..) {
        let compiled = jit.function::<fn(i32) -> i32>(&format!("f{seed}")).unwrap();
        for trips in [0, 1, 2, 2, 3, 3] {
            let bits = trips << 8 | function.rng.i32(0..256);
            let mut state = State { tensors: vec![Vec::new(); function.count + 1], bits, hash: 0 };
            run(&function.effects, &mut state);
            // SAFETY: the function reaches no memory but its own.
            let found = unsafe { compiled.call((bits,)) };
            assert_eq!(found, state.hash, "f{seed}({bits}) in\n{}{PRELUDE}", function.text);
        }
    }
}

/// `UPDATE_PROGRAMS=20000` runs more.
#[test]
fn updates_in_place_change_no_result() {
    let programs = std::env::var("UPDATE_PROGRAMS").map_or(300, |count| count.parse().unwrap());
    let runtime = Runtime::builder().no_cache().build().unwrap();
    let plans = [stock::to_llvm(), stock::to_llvm(), stock::fast_cpu(), stock::parallel_cpu()];
    let plans = plans.map(|plan| plan.set_target(Target::default().with_opt_level(0)).unwrap());
    for (seed, plan) in (0..programs).step_by(FUNCTIONS).zip(plans.iter().cycle()) {
        check_module(&runtime, plan, seed);
    }
}
