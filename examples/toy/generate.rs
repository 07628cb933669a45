//! A syntax tree to the `toy` dialect. Each op gets the place of the token that it came from.
//!
//! A function is generic: it takes and returns tensors of any shape, which inlining and inference then settle.

use crate::dialect::{tensor, toy};
use crate::parse::{Declaration, Definition, Expression, Statement, Token};
use beaver_runtime::Error;

use beaver_runtime::ir::{Builder, FunctionType, Position, Type, Value};
use std::collections::BTreeMap;

/// The name of a struct, or for a tensor `None`.
type Kind<'s> = Option<&'s str>;

fn kind_of(declaration: &Declaration) -> Kind<'_> {
    declaration.record.as_ref().map(|record| record.text.as_str())
}

fn describe(kind: Kind<'_>) -> String {
    kind.map_or("a tensor".to_owned(), |name| format!("a `{name}`"))
}

/// Keeps a program's names apart from the C library's.
fn symbol(name: &Token) -> String {
    if name.text == "main" { name.text.clone() } else { format!("user_{}", name.text) }
}

/// What has been defined so far, which alone may be used. So no function can call itself.
struct Scope<'s, 'a> {
    builder: &'s Builder<'a>,
    structs: BTreeMap<&'s str, &'s [Declaration]>,
    /// Each function's parameters, and whether it returns a tensor.
    functions: BTreeMap<&'s str, (&'s [Declaration], bool)>,
    variables: BTreeMap<&'s str, (Value<'a>, Kind<'s>)>,
}

fn define<'s, T>(
    known: &mut BTreeMap<&'s str, T>,
    name: &'s Token,
    meaning: T,
) -> Result<(), Error> {
    known
        .insert(&name.text, meaning)
        .map_or(Ok(()), |_| name.error(format!("`{}` is already defined", name.text)))
}

pub(crate) fn program(builder: &Builder<'_>, definitions: &[Definition]) -> Result<(), Error> {
    let mut scope = Scope {
        builder,
        structs: BTreeMap::new(),
        functions: BTreeMap::new(),
        variables: BTreeMap::new(),
    };
    for definition in definitions {
        match definition {
            Definition::Struct(name, fields) => {
                scope.types(fields)?;
                define(&mut scope.structs, name, fields)?;
            }
            Definition::Function(name, parameters, body) => {
                scope.function(name, parameters, body)?
            }
        }
    }
    Ok(())
}

impl<'s, 'a> Scope<'s, 'a> {
    fn at(&self, token: &Token) -> &'s Builder<'a> {
        self.builder.locate(Some(&token.at));
        self.builder
    }

    fn fields(&self, record: &Token) -> Result<&'s [Declaration], Error> {
        self.structs.get(record.text.as_str()).map_or_else(
            || record.error(format!("no struct `{}` is defined above", record.text)),
            |fields| Ok(*fields),
        )
    }

    fn ty(&self, declaration: &Declaration) -> Result<Type<'a>, Error> {
        match &declaration.record {
            Some(record) => toy::StructType::new(self.builder, &self.types(self.fields(record)?)?)
                .map(Into::into),
            None => tensor(self.builder, None),
        }
    }

    fn types(&self, declarations: &[Declaration]) -> Result<Vec<Type<'a>>, Error> {
        declarations.iter().map(|declaration| self.ty(declaration)).collect()
    }

    fn function(
        &mut self,
        name: &'s Token,
        parameters: &'s [Declaration],
        body: &'s [Statement],
    ) -> Result<(), Error> {
        let (statements, result) = match body.split_last() {
            Some((Statement::Return(keyword, result), statements)) => {
                (statements, result.as_ref().map(|result| (keyword, result)))
            }
            _ => (body, None),
        };
        let b = self.at(name);
        let is_main = name.text == "main";
        if is_main && (!parameters.is_empty() || result.is_some()) {
            return name.error("`main` takes and returns nothing");
        }
        let results = if is_main {
            vec![b.i32()]
        } else {
            Vec::from_iter(result.map(|_| tensor(b, None)).transpose()?)
        };
        let ty = FunctionType::new(b, &self.types(parameters)?, &results)?;
        let function = toy::func(b, &symbol(name), *ty)?;
        if !is_main {
            b.set_attribute(*function, "sym_visibility", "private")?;
        }
        b.at(Position::Exit(function.body().entry()?), |b| {
            self.variables.clear();
            for (parameter, argument) in parameters.iter().zip(function.body().arguments()) {
                define(&mut self.variables, &parameter.name, (argument, kind_of(parameter)))?;
            }
            for statement in statements {
                self.statement(statement)?;
            }
            match result {
                Some((keyword, value)) => {
                    toy::ret(b, &[toy::cast(b, self.tensor(value, keyword)?, results[0])?])
                }
                None if is_main => toy::ret(b, &[b.integer(0, b.i32())?]),
                None => toy::ret(b, &[]),
            }
        })?;
        define(&mut self.functions, name, (parameters, result.is_some()))
    }

    fn statement(&mut self, statement: &'s Statement) -> Result<(), Error> {
        let b = self.builder;
        match statement {
            Statement::Let(declaration @ Declaration { record, name }, shape, value) => {
                let value = match (record, shape) {
                    (None, None) => self.tensor(value, name)?,
                    (None, Some(shape)) => {
                        toy::reshape(b, self.tensor(value, name)?, tensor(b, Some(shape))?)?
                    }
                    (Some(_), None) => self.declared(value, declaration, name)?,
                    (Some(_), Some(_)) => return name.error("a struct has no shape"),
                };
                define(&mut self.variables, name, (value, kind_of(declaration)))
            }
            Statement::Print(keyword, value) => {
                toy::print(b, self.tensor(value, keyword)?).map(drop)
            }
            Statement::Return(keyword, _) => keyword.error("`return` must end its function"),
            Statement::Evaluate(Expression::Call(name, arguments)) => {
                self.call(name, arguments).map(drop)
            }
            Statement::Evaluate(other) => self.expression(other).map(drop),
        }
    }

    /// The value of an expression that `user` needs to be of this kind. The builder is left at `user`.
    fn of_kind(
        &self,
        expression: &Expression,
        wanted: Kind<'_>,
        user: &Token,
    ) -> Result<Value<'a>, Error> {
        let (value, kind) = self.expression(expression)?;
        self.at(user);
        if kind != wanted {
            let [wanted, given] = [wanted, kind].map(describe);
            return user.error(format!("`{}` needs {wanted}, and is given {given}", user.text));
        }
        Ok(value)
    }

    fn tensor(&self, expression: &Expression, user: &Token) -> Result<Value<'a>, Error> {
        self.of_kind(expression, None, user)
    }

    /// A value of just the type that `declaration` has.
    fn declared(
        &self,
        expression: &Expression,
        declaration: &Declaration,
        user: &Token,
    ) -> Result<Value<'a>, Error> {
        let b = self.builder;
        let ty = self.ty(declaration)?;
        match (&declaration.record, expression) {
            (Some(record), Expression::Struct(brace, fields)) => {
                toy::pack(b, &self.each_declared(fields, self.fields(record)?, brace)?, ty)
            }
            (Some(_), _) => self.of_kind(expression, kind_of(declaration), user),
            (None, _) => toy::cast(b, self.tensor(expression, user)?, ty),
        }
    }

    fn each_declared(
        &self,
        given: &[Expression],
        wanted: &[Declaration],
        user: &Token,
    ) -> Result<Vec<Value<'a>>, Error> {
        if given.len() != wanted.len() {
            let (wanted, given) = (wanted.len(), given.len());
            return user
                .error(format!("`{}` needs {wanted} values, and is given {given}", user.text));
        }
        let values = given
            .iter()
            .zip(wanted)
            .map(|(given, wanted)| self.declared(given, wanted, user))
            .collect();
        self.at(user);
        values
    }

    fn call(&self, name: &Token, arguments: &[Expression]) -> Result<Option<Value<'a>>, Error> {
        let b = self.builder;
        let unknown = tensor(self.builder, None)?;
        match (self.functions.get(name.text.as_str()), arguments) {
            (Some((parameters, returns)), _) if name.text != "main" => {
                let arguments = self.each_declared(arguments, parameters, name)?;
                let result = returns.then_some(unknown);
                Ok(toy::call(b, &symbol(name), &arguments, result.as_slice())?.results().pop())
            }
            (None, [input]) if name.text == "transpose" => {
                toy::transpose(b, self.tensor(input, name)?, unknown).map(Some)
            }
            (None, _) if name.text == "transpose" => name.error("`transpose` needs one value"),
            _ => name.error(format!("no function `{}` is defined above", name.text)),
        }
    }

    fn expression(&self, expression: &Expression) -> Result<(Value<'a>, Kind<'s>), Error> {
        let b = self.builder;
        match expression {
            Expression::Tensor(token, shape, elements) => {
                Ok((toy::constant(self.at(token), elements, tensor(b, Some(shape))?)?, None))
            }
            Expression::Struct(brace, _) => brace.error("nothing here says which struct this is"),
            Expression::Variable(name) => self.variables.get(name.text.as_str()).map_or_else(
                || name.error(format!("there is no variable `{}`", name.text)),
                |found| Ok(*found),
            ),
            Expression::Call(name, arguments) => self.call(name, arguments)?.map_or_else(
                || name.error(format!("`{}` returns nothing", name.text)),
                |value| Ok((value, None)),
            ),
            Expression::Field(record, name) => {
                let (record, kind) = self.expression(record)?;
                let fields = kind.map_or(&[][..], |kind| self.structs[kind]);
                let Some(index) = fields.iter().position(|field| field.name.text == name.text)
                else {
                    return name.error(format!("{} has no field `{}`", describe(kind), name.text));
                };
                Ok((toy::field(self.at(name), record, index as i64)?, kind_of(&fields[index])))
            }
            Expression::Binary(sign, operands) => {
                let operator = match sign.text.as_str() {
                    "+" => toy::Operator::Add,
                    "-" => toy::Operator::Subtract,
                    "*" => toy::Operator::Multiply,
                    _ => toy::Operator::Divide,
                };
                let left = self.tensor(&operands[0], sign)?;
                let right = self.tensor(&operands[1], sign)?;
                Ok((toy::binary(b, operator, left, right, tensor(b, None)?)?, None))
            }
        }
    }
}
