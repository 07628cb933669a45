//! Divides what a format has read among the op's groups, and infers each type that it left out from the constraints.

use super::{Few, OpReader, add_computed_results, arrange_regions, refuse};
use crate::ffi::{Attr, Parsed};
use crate::ir::{Role, Variables};
use beaver_plan::__internal::dialect::{Count, Group, Trait};
use std::ops::Range;

impl<'c> OpReader<'_, 'c> {
    fn in_dictionary(&self, name: &str) -> Option<Attr<'c>> {
        self.dictionaries.iter().find_map(|dictionary| dictionary.entry(name))
    }

    /// Divides each list that was given together. Its segment sizes are in the dictionary.
    #[cold]
    fn divide(&mut self) -> Result<(), String> {
        let op = self.declared.op();
        if let Some(all) = self.operands.get(None) {
            let runs = Role::Operand
                .runs(&op.operands, all.len(), || self.in_dictionary(Role::Operand.segments()))?;
            self.operands.divide(runs.into_iter());
        }
        if let Some(all) = self.result_types.get(None) {
            let runs = Role::Result
                .runs(&op.results, all.len(), || self.in_dictionary(Role::Result.segments()))?;
            self.result_types.divide(runs.into_iter());
        }
        if let Some(all) = self.operand_types.get(None) {
            let mut end = 0;
            let runs = Few::from_iter(self.operands.apart.iter().map(|names| {
                let start = end;
                end += names.as_ref().map_or(0, Range::len);
                start..end
            }));
            if end != all.len() {
                return Err(format!(
                    "expected a type for each of its {end} operands, but found {}",
                    all.len()
                ));
            }
            self.operand_types.divide(runs.into_iter());
        }
        Ok(())
    }

    /// Checks the types that were shown, which binds the variables that the others follow from.
    fn bind(&self, variables: &mut Variables<'c>) -> Result<(), String> {
        let op = self.declared.op();

        // The verifier checks each type anyway.
        if op.variables.is_empty() {
            return Ok(());
        }
        for (role, groups, shown) in [
            (Role::Operand, &op.operands, &self.operand_types),
            (Role::Result, &op.results, &self.result_types),
        ] {
            let mut index = 0;
            for (position, group) in groups.iter().enumerate() {
                let types = shown.get(Some(position));
                for (offset, ty) in types.unwrap_or_default().iter().enumerate() {
                    if !variables.assume(group, *ty) {
                        variables.require(role, group, index + offset, *ty)?;
                    }
                }
                index += match role {
                    Role::Operand => self.operands.get(Some(position)).map_or(0, <[_]>::len),
                    _ => types.map_or(1, <[_]>::len),
                };
            }
        }
        for (field, value) in op
            .attributes
            .iter()
            .zip(&self.fields.values)
            .filter(|(field, _)| field.constraint().is_some())
        {
            let value = value
                .or_else(|| self.in_dictionary(&field.name))
                .or_else(|| self.declared.dialect.default_of(field));
            value.map_or(Ok(()), |value| variables.require_attribute(field, value))?;
        }
        Ok(())
    }

    fn check_absent(&self, name: &str) -> Parsed<()> {
        if self.in_dictionary(name).is_some() {
            return refuse(
                self.parser,
                &format!(
                    "has its own place for `{name}`, which cannot also be among its attributes"
                ),
            );
        }
        Ok(())
    }

    #[inline]
    fn add_sizes(
        &self,
        role: Role,
        groups: &[Group],
        sizes: impl Iterator<Item = usize>,
    ) -> Parsed<()> {
        if groups.iter().all(|group| group.count == Count::One) {
            return Ok(());
        }
        if let Some((name, value)) = role.counted(self.parser.context(), groups, sizes) {
            self.check_absent(name)?;
            self.parser.add_attribute(name, value);
        }
        Ok(())
    }

    fn add_operands(&self, variables: &Variables<'c>) -> Parsed<()> {
        let op = self.declared.op();
        let parser = self.parser;
        for (position, group) in op.operands.iter().enumerate() {
            let names = self.operands.get(Some(position)).unwrap_or_default();
            let shown = self.operand_types.get(Some(position));
            if let Some(types) = shown.filter(|types| types.len() != names.len()) {
                return refuse(
                    parser,
                    &format!(
                        "expected {} types for `{}`, but found {}",
                        names.len(),
                        group.name,
                        types.len()
                    ),
                );
            }
            for (index, name) in names.iter().enumerate() {
                match shown
                    .map(|types| types[index])
                    .or_else(|| variables.infer_group(parser.context(), group))
                {
                    Some(ty) => parser.add_operand(*name, ty)?,
                    None => {
                        return refuse(parser, &format!("expected the type of `{}`", group.name));
                    }
                }
            }
        }
        match self.operands.together {
            None => self.add_sizes(
                Role::Operand,
                &op.operands,
                self.operands.apart.iter().map(|run| run.as_ref().map_or(0, Range::len)),
            ),
            Some(_) => Ok(()),
        }
    }

    fn add_results(&self, variables: &Variables<'c>) -> Parsed<()> {
        let op = self.declared.op();
        let parser = self.parser;
        if op.has(Trait::Computes) && self.result_types.apart.iter().any(Option::is_none) {
            return add_computed_results(self.declared, parser);
        }

        for (position, group) in op.results.iter().enumerate() {
            let mut inferred = None;
            let types = match self.result_types.get(Some(position)) {
                Some(types) => types,
                None if group.count != Count::One => &[],
                None => match variables.infer_group(parser.context(), group) {
                    Some(ty) => std::slice::from_ref(inferred.insert(ty)),
                    None => {
                        return refuse(parser, &format!("expected the type of `{}`", group.name));
                    }
                },
            };

            for ty in types {
                parser.add_result(*ty);
            }
        }
        let sizes = op.results.iter().enumerate().map(|(position, group)| {
            self.result_types
                .get(Some(position))
                .map_or(usize::from(group.count == Count::One), <[_]>::len)
        });
        match self.result_types.together {
            None => self.add_sizes(Role::Result, &op.results, sizes),
            Some(_) => Ok(()),
        }
    }

    pub(super) fn finish(&mut self) -> Parsed<()> {
        let op = self.declared.op();
        let parser = self.parser;
        let mut variables = Variables::new(self.declared);
        let together =
            [&self.operands.together, &self.operand_types.together, &self.result_types.together];
        let divided = if together.iter().any(|all| all.is_some()) { self.divide() } else { Ok(()) };
        if let Err(fault) = divided.and_then(|()| self.bind(&mut variables)) {
            return refuse(parser, &fault);
        }
        self.add_operands(&variables)?;
        for (position, (field, value)) in op.attributes.iter().zip(&self.fields.values).enumerate()
        {
            let is_lengths =
                || op.operands.iter().any(|group| group.lengths.as_ref() == Some(&field.name));
            match *value {
                Some(value) => {
                    self.check_absent(&field.name)?;
                    parser.add_field(position, value);
                }
                None if is_lengths() && self.in_dictionary(&field.name).is_none() => {
                    parser.add_attribute(&field.name, parser.context().dense_i32(&[]))
                }
                None => {}
            }
        }
        for dictionary in &self.dictionaries {
            parser.add_attributes(*dictionary);
        }
        self.add_results(&variables)?;
        for group in 0..op.successors.len() {
            for block in self.successors.get(Some(group)).unwrap_or_default() {
                parser.add_successor(*block);
            }
        }
        if op.regions.is_empty() && self.hooks.is_empty() {
            return Ok(());
        }
        for (position, region) in op.regions.iter().enumerate() {
            if !region.is_variadic && self.regions.iter().all(|(read, _)| *read != position) {
                self.regions.push((position, None));
            }
        }
        self.regions.sort_by_key(|(position, _)| *position);
        arrange_regions(parser, &Vec::from_iter(self.regions.iter().map(|(_, read)| *read)))
    }
}
