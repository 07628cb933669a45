//! Reads the cases in `tests/programs/ops`, each of which runs a few ops on known operands.
//!
//! A case is `OPS => LITERAL`, and goes on over indented lines. `;;` separates its ops, and the last
//! gives the result. `@ TEXT` among them goes at the top of the module.
//!
//! | Text | Stands for |
//! |---|---|
//! | `1,2,3,4:2x2xi32`, `7:v4xi8`, `1,2:complex<f32>`, `5:xi32`, `5:i32` | A tensor, a vector, a complex number, a tensor of no axes, a scalar |
//! | `$(A B)`, `$:(A B)` | Operands that the op cannot fold, without or with their types |
//! | `!A`, `2,3:shape` among those | A `tosa.const`, a `tosa.const_shape` |
//! | `"op" $(..) {..}` | The op in its generic form |
//! | `$R` | The type of the result |

use std::fmt::Write;

struct Literal {
    elements: Vec<String>,
    shape: Option<Vec<usize>>,
    element: String,
    is_vector: bool,
}

impl Literal {
    fn parse(text: &str) -> Self {
        let (values, kind) =
            text.rsplit_once(':').unwrap_or_else(|| panic!("`{text}` has no type"));
        let (is_vector, kind) = kind.strip_prefix('v').map_or((false, kind), |rest| (true, rest));
        let element = kind.trim_start_matches(|c: char| c.is_ascii_digit() || c == 'x');
        let sizes = &kind[..kind.len() - element.len()];
        let shape = sizes.split('x').filter_map(|size| size.parse().ok()).collect();
        let is_float =
            element.trim_start_matches(['b']).starts_with('f') || element.starts_with("complex");
        let spell = |value: &str| {
            if is_float && !value.contains(['.', 'x']) {
                format!("{value}.0")
            } else {
                value.to_owned()
            }
        };
        let elements = values.split(',').map(spell).collect();
        Self {
            elements,
            shape: (!sizes.is_empty()).then_some(shape),
            element: element.to_owned(),
            is_vector,
        }
    }

    fn kind(&self) -> String {
        let Some(shape) = &self.shape else { return self.element.clone() };
        let sizes: String = shape.iter().map(|size| format!("{size}x")).collect();
        format!("{}<{sizes}{}>", if self.is_vector { "vector" } else { "tensor" }, self.element)
    }

    fn dense(&self) -> String {
        let sizes =
            if self.elements.len() > 1 { self.shape.as_deref().unwrap_or_default() } else { &[] };
        let sizes = sizes.iter().rev();
        let nest = |items: Vec<String>, size: &usize| {
            items.chunks(*size).map(|row| format!("[{}]", row.join(", "))).collect()
        };
        format!("dense<{}> : {}", sizes.fold(self.elements.clone(), nest).join(", "), self.kind())
    }

    fn tosa_constant(&self) -> String {
        format!("\"tosa.const\"() {{values = {}}} : () -> {}", self.dense(), self.kind())
    }

    fn constant(&self) -> String {
        match self.element.strip_prefix("complex<").map(|part| part.trim_end_matches('>')) {
            Some(part) => format!(
                "complex.constant [{} : {part}, {} : {part}] : {}",
                self.elements[0], self.elements[1], self.element
            ),
            None if self.element.starts_with("ui") => self.tosa_constant(),
            None if self.shape.is_some() => format!("arith.constant {}", self.dense()),
            None => format!("arith.constant {} : {}", self.elements[0], self.element),
        }
    }

    /// Ops that leave in `%wrong` how many elements of `%r` differ from these.
    fn comparison(&self) -> String {
        let part = self.element.strip_prefix("complex<").map(|part| part.trim_end_matches('>'));
        let kind = self.kind();
        let element = part.unwrap_or(&self.element);
        let shape = self.shape.clone().unwrap_or_default();
        let count = if part.is_some() { 2 } else { shape.iter().product() };
        let mut text = "%wrong0 = arith.constant 0 : i32\n".to_owned();
        for size in 0..shape.iter().copied().max().unwrap_or(0) {
            writeln!(text, "%at{size} = arith.constant {size} : index").unwrap();
        }
        for n in 0..count {
            let index = |prefix: &str| {
                let along = |axis| {
                    format!(
                        "{prefix}{}",
                        n / shape[axis + 1..].iter().product::<usize>() % shape[axis]
                    )
                };
                (0..shape.len()).map(along).collect::<Vec<_>>().join(", ")
            };
            let read = match &self.shape {
                _ if part.is_some() => format!("complex.{} %r : {kind}", ["re", "im"][n]),
                Some(_) if self.is_vector => {
                    format!("vector.extract %r[{}] : {element} from {kind}", index(""))
                }
                Some(_) => format!("tensor.extract %r[{}] : {kind}", index("%at")),
                None => format!("scf.execute_region -> {kind} {{ scf.yield %r : {kind} }}"),
            };
            let expected = &self.elements[n % self.elements.len()];
            write!(text, "%found{n} = {read}\n%expected{n} = arith.constant {expected} : {element}
                %differs{n} = func.call @differs(%found{n}, %expected{n}) : ({element}, {element}) -> i32
                %wrong{} = arith.addi %wrong{n}, %differs{n} : i32\n", n + 1).unwrap();
        }
        format!("{text}return %wrong{count} : i32\n}}\nfunc.func private @differs(%a: {element}, %b: {element}) -> i32 {{
            {}\n%r = arith.extui %differs : i1 to i32\nreturn %r : i32", difference(element))
    }
}

/// Floats of 32 bits and more may be off by a millionth. All else must have the same bits.
fn difference(kind: &str) -> String {
    let Some(rest) = kind.trim_start_matches('b').strip_prefix('f') else {
        return format!("%differs = arith.cmpi ne, %a, %b : {kind}");
    };
    let bits = rest.split('E').next().unwrap();
    let tolerance = if bits.parse::<u32>().unwrap() < 32 {
        "%differs = arith.andi %other, %other : i1".to_owned()
    } else {
        format!("%apart = arith.subf %a, %b : {kind}\n%error = arith.divf %apart, %b : {kind}\n%size = math.absf %error : {kind}
            %most = arith.constant 1.0e-6 : {kind}\n%far = arith.cmpf ugt, %size, %most : {kind}
            %differs = arith.andi %other, %far : i1")
    };
    format!(
        "%x = arith.bitcast %a : {kind} to i{bits}\n%y = arith.bitcast %b : {kind} to i{bits}
        %other = arith.cmpi ne, %x, %y : i{bits}\n{tolerance}"
    )
}

#[derive(Default)]
struct Operands {
    parameters: Vec<Literal>,
    constants: Vec<String>,
}

impl Operands {
    /// Returns its name and its type.
    fn add(&mut self, text: &str) -> (String, String) {
        let literal = Literal::parse(text.trim_start_matches('!'));
        let name = format!("%fixed{}", self.constants.len());
        let (definition, kind) = if literal.element == "shape" {
            let values = literal.elements.join(", ");
            let rank = literal.elements.len();
            let kind = format!("!tosa.shape<{rank}>");
            (
                format!(
                    "tosa.const_shape {{values = dense<[{values}]> : tensor<{rank}xindex>}} : () -> {kind}"
                ),
                kind,
            )
        } else if text.starts_with('!') {
            (literal.tosa_constant(), literal.kind())
        } else {
            let operand = (format!("%given{}", self.parameters.len()), literal.kind());
            self.parameters.push(literal);
            return operand;
        };
        self.constants.push(format!("{name} = {definition}"));
        (name, kind)
    }

    fn substitute(&mut self, op: &str) -> String {
        let mut text = op.to_owned();
        let mut kinds = String::new();
        let is_generic = op.starts_with('"') && op.contains("\" $(");
        while let Some(start) = text.find("$(").into_iter().chain(text.find("$:(")).min() {
            let (open, end) = (
                start + text[start..].find('(').unwrap(),
                start + text[start..].find(')').unwrap(),
            );
            let (names, types): (Vec<_>, Vec<_>) =
                text[open + 1..end].split_whitespace().map(|literal| self.add(literal)).unzip();
            let names = names.join(", ");
            kinds = types.join(", ");
            let typed = if open == start + 2 {
                format!("{names} : {kinds}")
            } else if is_generic {
                format!("({names})")
            } else {
                names
            };
            text.replace_range(start..=end, &typed);
        }
        if is_generic { format!("{text} : ({kinds}) -> $R") } else { text }
    }
}

/// A module whose `main` returns 0 if the case holds.
fn program(case: &str) -> String {
    let (ops, expected) = case.rsplit_once("=>").unwrap_or_else(|| panic!("`{case}` has no `=>`"));
    let expected = Literal::parse(expected.trim());
    let mut operands = Operands::default();
    let (top, ops): (Vec<_>, Vec<_>) =
        ops.split(";;").map(str::trim).partition(|op| op.starts_with('@'));
    let mut ops: Vec<_> = ops.iter().map(|op| operands.substitute(op)).collect();
    ops.last_mut().unwrap().insert_str(0, "%r = ");
    let each = |part: &dyn Fn(usize, &Literal) -> String, separator| {
        operands
            .parameters
            .iter()
            .enumerate()
            .map(|(n, literal)| part(n, literal))
            .collect::<Vec<_>>()
            .join(separator)
    };
    let text = format!(
        "// {}\n// Returns 0.\n{}\nfunc.func @case({}) -> $R {{\n{}\n{}\nreturn %r : $R\n}}
        func.func @main() -> i32 {{\n{}\n%r = func.call @case({}) : ({}) -> $R\n{}\n}}\n",
        case.replace('\n', " "),
        top.iter().map(|text| &text[1..]).collect::<Vec<_>>().join("\n"),
        each(&|n, literal| format!("%given{n}: {}", literal.kind()), ", "),
        operands.constants.join("\n"),
        ops.join("\n"),
        each(&|n, literal| format!("%given{n} = {}", literal.constant()), "\n"),
        each(&|n, _| format!("%given{n}"), ", "),
        each(&|_, literal| literal.kind(), ", "),
        expected.comparison(),
    );
    text.replace("$R", &expected.kind())
}

/// The program of each case in `text`, with its line.
pub(crate) fn programs(text: &str) -> Vec<(usize, String)> {
    let mut cases: Vec<(usize, String)> = Vec::new();
    for (number, line) in
        (1..).zip(text.lines()).filter(|(_, line)| !line.is_empty() && !line.starts_with("//"))
    {
        match cases.last_mut() {
            Some((_, case)) if line.starts_with(' ') => write!(case, "\n{line}").unwrap(),
            _ => cases.push((number, line.to_owned())),
        }
    }
    cases.into_iter().map(|(line, case)| (line, program(&case))).collect()
}
