//! A syntax tree to the `toy` dialect. Each op gets the place of the token that it came from.

use crate::dialect::ToyBuilder;
use crate::parse::{Expression, Function, Statement, Token};
use beaver_runtime::Error;
use beaver_runtime::ir::{Builder, Value};

pub(crate) fn program(builder: &Builder<'_>, functions: &[Function]) -> Result<(), Error> {
    let array = builder.array_type()?;
    for (position, Function { name, parameters, body }) in functions.iter().enumerate() {
        let is_main = name.text == "main";
        let (statements, result) = match body.split_last() {
            _ if is_main && parameters.is_empty() => (&body[..], None),
            _ if is_main => return name.error("`main` takes no parameters"),
            Some((Statement::Return(_, result), statements)) => (statements, Some(result)),
            _ => return name.error(format!("`{}` must end with `return`", name.text)),
        };
        builder.locate(Some(&name.at));
        let results = [if is_main { builder.i32() } else { array }];
        let function = builder.function(
            &symbol(name),
            &vec![array; parameters.len()],
            &results,
            |builder, arguments| {
                let variables = parameters
                    .iter()
                    .map(|name| name.text.as_str())
                    .zip(arguments.iter().copied())
                    .collect();
                let mut scope = Scope { builder, functions: &functions[..position], variables };
                scope.statements(statements)?;
                Ok(vec![result.map_or_else(
                    || builder.integer(0, builder.i32()),
                    |result| scope.expression(result),
                )?])
            },
        )?;
        if !is_main {
            builder.set_attribute(function, "sym_visibility", "private")?;
        }
    }
    Ok(())
}

/// Keeps a program's names apart from the C library's.
fn symbol(name: &Token) -> String {
    if name.text == "main" { name.text.clone() } else { format!("toy.{}", name.text) }
}

struct Scope<'s, 'a> {
    builder: &'s Builder<'a>,
    /// Those that were defined earlier, which alone may be called.
    functions: &'s [Function],
    variables: Vec<(&'s str, Value<'a>)>,
}

impl<'s, 'a> Scope<'s, 'a> {
    fn at(&self, token: &Token) -> &'s Builder<'a> {
        self.builder.locate(Some(&token.at));
        self.builder
    }

    fn slot(&self, name: &Token) -> Result<usize, Error> {
        let found = self.variables.iter().rposition(|(known, _)| *known == name.text);
        found.map_or_else(|| name.error(format!("there is no variable `{}`", name.text)), Ok)
    }

    fn statements(&mut self, statements: &'s [Statement]) -> Result<(), Error> {
        for statement in statements {
            match statement {
                Statement::Let(name, value) => {
                    self.variables.push((&name.text, self.expression(value)?))
                }
                Statement::Assign(name, value) => {
                    let slot = self.slot(name)?;
                    self.variables[slot].1 = self.expression(value)?;
                }
                Statement::Print(keyword, value) => {
                    let value = self.expression(value)?;
                    self.at(keyword).op("toy.print").operands([value]).build()?;
                }
                Statement::Return(keyword, _) => {
                    return keyword.error("`return` must end a function other than `main`");
                }
                Statement::For(counter, bounds, body) => self.for_loop(counter, bounds, body)?,
            }
        }
        Ok(())
    }

    /// The loop carries every variable. MLIR removes those that it never assigns.
    fn for_loop(
        &mut self,
        counter: &'s Token,
        [from, to]: &[Expression; 2],
        body: &'s [Statement],
    ) -> Result<(), Error> {
        let bound = |bound| {
            let array = self.expression(bound)?;
            self.at(counter)
                .op("toy.to_index")
                .operands([array])
                .results([self.builder.index()])
                .value()
        };
        let (range, step) =
            (bound(from)?..bound(to)?, self.builder.integer(1, self.builder.index())?);
        let (names, values): (Vec<_>, Vec<_>) = self.variables.iter().copied().unzip();
        let results = self.builder.scf_for(range, step, &values, |builder, index, carried| {
            let mut variables: Vec<_> =
                names.iter().copied().zip(carried.iter().copied()).collect();
            variables.push((&counter.text, builder.toy("toy.from_index", index)?));
            let mut inner = Scope { variables, ..*self };
            inner.statements(body)?;
            Ok(inner.variables[..names.len()].iter().map(|(_, value)| *value).collect())
        })?;
        self.variables = names.into_iter().zip(results).collect();
        Ok(())
    }

    fn expression(&self, expression: &Expression) -> Result<Value<'a>, Error> {
        let all = |operands: &[Expression]| {
            operands.iter().map(|operand| self.expression(operand)).collect::<Result<Vec<_>, _>>()
        };
        let array = self.builder.array_type()?;
        match expression {
            Expression::Array(token, values) => self.at(token).array(values),
            Expression::Variable(name) => Ok(self.variables[self.slot(name)?].1),
            Expression::Binary(operator, operands) => {
                let operands = all(&operands[..])?;
                self.at(operator)
                    .op("toy.binary")
                    .operands(operands)
                    .attribute("operator", &operator.text)
                    .results([array])
                    .value()
            }
            Expression::Call(name, arguments) => {
                let callee = self
                    .functions
                    .iter()
                    .find(|function| function.name.text == name.text && name.text != "main");
                match (callee.map(|callee| callee.parameters.len()), &all(arguments)?[..]) {
                    (None, [input]) if name.text == "sum" => self.at(name).toy("toy.sum", *input),
                    (None, _) => {
                        name.error(format!("no function `{}` is defined above", name.text))
                    }
                    (Some(count), given) if count != given.len() => {
                        name.error(format!("`{}` takes {count} arguments", name.text))
                    }
                    (Some(_), given) => Ok(self.at(name).call(&symbol(name), given, &[array])?[0]),
                }
            }
        }
    }
}
