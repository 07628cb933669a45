//! Turns the traits that tie an op's types together into type variables.

use super::library::Library;
use crate::definitions::dialect::model::{Constraint, Holds, Op};
use crate::definitions::ods::constraints::all_of;
use crate::definitions::ods::records::Record;

/// Parts of an op that have one type. Until the end, a `Constraint::Variable` is the position of one of these.
#[derive(Default)]
struct Class {
    /// Their names in ODS.
    members: Vec<String>,
    constraint: Constraint,
}

/// How a trait's C++ gets one type from another.
enum Transform {
    Same,
    Element,
    ElementOrSelf,
    /// The type at this position among those inside.
    Inside(usize),
    Boolean,
}

fn transform(library: &Library<'_>, code: &str, op: Record<'_>) -> Option<Transform> {
    let code = code.trim_start_matches("::");
    let (class, rest) = match code.strip_prefix("cast<") {
        Some(cast) => cast.split_once(">($_self)")?,
        None => ("", code),
    };
    let is_bit = |ty: &str| {
        ["IntegerType::get($_ctxt,1))", "IntegerType::get($_self.getContext(),1))"].contains(&ty)
    };
    Some(match rest {
        "" | "$_self" => Transform::Same,
        "getElementTypeOrSelf($_self)" => Transform::ElementOrSelf,
        "getI1SameShape($_self)" | "getUnaryOpResultType($_self)" => Transform::Boolean,
        _ if [".cloneWith({},", ".cloneWith(std::nullopt,", ".clone("]
            .iter()
            .any(|call| rest.strip_prefix(call).is_some_and(is_bit)) =>
        {
            Transform::Boolean
        }
        ".getElementType()"
            if ["Vector", "Tensor", "MemRef", "Shaped"]
                .iter()
                .any(|kind| class.contains(kind) && !class.contains("::")) =>
        {
            Transform::Element
        }
        _ => {
            let getter = rest
                .strip_prefix(".get")?
                .strip_suffix("()")
                .filter(|name| name.chars().all(char::is_alphanumeric))?;
            let item = library.item_of_class(class, op)?;
            let mut types = item.parameters().filter(|(_, class, _)| class.ends_with("Type"));
            Transform::Inside(types.position(|(name, ..)| name.eq_ignore_ascii_case(getter))?)
        }
    })
}

struct Classes(Vec<Class>);

impl Classes {
    fn of(&self, name: &str) -> Option<usize> {
        self.0.iter().position(|class| class.members.iter().any(|member| member == name))
    }

    fn unite(&mut self, names: &[&str]) {
        let mut found = Vec::from_iter(names.iter().filter_map(|name| self.of(name))).into_iter();
        let Some(first) = found.next() else { return };
        for other in found.filter(|other| *other != first) {
            let Class { members, constraint } = std::mem::take(&mut self.0[other]);
            self.0[first].members.extend(members);
            self.narrow(first, constraint);
        }
    }

    fn narrow(&mut self, class: usize, constraint: Constraint) {
        let own = &mut self.0[class].constraint;
        let both = all_of([std::mem::take(own), constraint]);
        // One type says all that there is to say, unless a variable is bound beside it.
        let exact =
            both.parts().into_iter().skip(1).find(|part| matches!(part, Constraint::Exact(_)));
        *own = match (&both, exact) {
            (Constraint::AllOf(all), Some(exact))
                if all.contains(exact) && both.variables().next().is_none() =>
            {
                exact.clone()
            }
            _ => both.clone(),
        };
    }

    fn depends(&self, class: usize, on: usize) -> bool {
        class == on || self.0[class].constraint.variables().any(|inner| self.depends(inner, on))
    }

    /// A variable cannot be defined by itself, and one of two traits that say the same is enough.
    fn tie(&mut self, class: usize, to: usize, constraint: Constraint) {
        if !self.depends(to, class) {
            self.narrow(class, constraint);
        }
    }

    /// Gives `class` a variable if it needs one, after those that it depends on, and returns what stands for it.
    fn resolve(&self, class: usize, op: &mut Op, variables: &mut Vec<usize>) -> Constraint {
        if let Some(variable) = variables.iter().position(|known| *known == class) {
            return Constraint::Variable(variable);
        }
        let bound = self.renumbered(&self.0[class].constraint, op, variables);
        let is_named =
            self.0.iter().any(|other| other.constraint.variables().any(|inner| inner == class));
        if !is_named && (self.0[class].members.len() < 2 || matches!(bound, Constraint::Exact(_))) {
            return bound;
        }
        let name = ["T", "U", "V", "W"]
            .get(variables.len())
            .map_or_else(|| format!("T{}", variables.len()), |name| (*name).to_owned());
        variables.push(class);
        op.variables.push((name, bound));
        Constraint::Variable(variables.len() - 1)
    }

    fn renumbered(
        &self,
        constraint: &Constraint,
        op: &mut Op,
        variables: &mut Vec<usize>,
    ) -> Constraint {
        let mut each = |all: &[Constraint]| {
            Vec::from_iter(all.iter().map(|one| self.renumbered(one, op, variables)))
        };
        match constraint {
            Constraint::AnyOf(all) => Constraint::AnyOf(each(all)),
            Constraint::AllOf(all) => Constraint::AllOf(each(all)),
            Constraint::Inside(all) => Constraint::Inside(each(all)),
            Constraint::Element(inner) => {
                Constraint::Element(Box::new(self.renumbered(inner, op, variables)))
            }
            Constraint::Variable(class) => self.resolve(*class, op, variables),
            Constraint::Like(class, element) => match self.resolve(*class, op, variables) {
                Constraint::Variable(variable) => Constraint::Like(variable, element.clone()),
                _ => Constraint::Any,
            },
            other => other.clone(),
        }
    }
}

/// Applies the traits that it understands, and returns the others.
pub(super) fn relate_types<'r>(
    library: &Library<'r>,
    record: Record<'r>,
    traits: Vec<Record<'r>>,
    op: &mut Op,
) -> Vec<Record<'r>> {
    let class = |name: &String, constraint: &Constraint| Class {
        members: vec![name.clone()],
        constraint: constraint.clone(),
    };
    let groups =
        op.operands.iter().chain(&op.results).map(|group| class(&group.name, &group.constraint));
    let has_type = |holds: &Holds| {
        matches!(holds, Holds::Typed(_) | Holds::Attribute | Holds::DenseElements | Holds::Kind(_))
    };
    let attributes = op
        .attributes
        .iter()
        .filter(|field| has_type(field.present()))
        .map(|field| class(&field.name, &Constraint::Any));
    let mut classes = Classes(groups.chain(attributes).collect());
    let operands = Vec::from_iter(op.operands.iter().map(|group| group.name.as_str()));
    let values =
        Vec::from_iter(op.operands.iter().chain(&op.results).map(|group| group.name.as_str()));
    let transform = |known: Record<'_>| transform(library, &known.code("transformer"), record);
    let mut rest = Vec::new();
    for known in traits {
        match known.name() {
            "SameOperandsAndResultType" => classes.unite(&values),
            "SameTypeOperands" => classes.unite(&operands),
            _ if known.is("AllTypesMatch") => classes.unite(&Vec::from_iter(known.texts("values"))),
            _ if matches!(transform(known), Some(Transform::Same))
                && known.is("TypesMatchWith") =>
            {
                classes.unite(&[known.text("lhs"), known.text("rhs")])
            }
            _ => rest.push(known),
        }
    }
    let element = |class| Constraint::Element(Box::new(Constraint::Variable(class)));
    let element_or_self =
        |class| Constraint::AnyOf(vec![element(class), Constraint::Variable(class)]);
    rest.retain(|known| {
        if known.is("AllElementTypesMatch") {
            let scalar = classes.0.len();
            classes.0.push(Class::default());
            for class in Vec::from_iter(known.texts("values").filter_map(|name| classes.of(name))) {
                classes.tie(class, scalar, element_or_self(scalar));
            }
            return false;
        }
        let (Some(from), Some(to), Some(how)) =
            (classes.of(known.text("lhs")), classes.of(known.text("rhs")), transform(*known))
        else {
            return true;
        };
        match how {
            Transform::Same => {}
            Transform::Element => classes.tie(from, to, element(to)),
            Transform::ElementOrSelf => classes.tie(from, to, element_or_self(to)),
            Transform::Inside(position) => classes.tie(
                from,
                to,
                Constraint::Inside(
                    [vec![Constraint::Any; position], vec![Constraint::Variable(to)]].concat(),
                ),
            ),
            Transform::Boolean => classes.tie(
                to,
                from,
                Constraint::Like(from, Box::new(Constraint::Exact("i1".to_owned()))),
            ),
        }
        false
    });

    let mut variables = Vec::new();
    let mut resolve = |name: &str, op: &mut Op| {
        classes.of(name).map(|class| classes.resolve(class, op, &mut variables))
    };
    for position in 0..op.operands.len() {
        op.operands[position].constraint =
            resolve(&op.operands[position].name.clone(), op).unwrap_or_default();
    }
    for position in 0..op.results.len() {
        op.results[position].constraint =
            resolve(&op.results[position].name.clone(), op).unwrap_or_default();
    }
    for position in 0..op.attributes.len() {
        let Some(constraint) = resolve(&op.attributes[position].name.clone(), op)
            .filter(|own| *own != Constraint::Any)
        else {
            continue;
        };
        match &mut op.attributes[position].holds {
            Holds::Optional(inner) => **inner = Holds::Typed(constraint),
            holds => *holds = Holds::Typed(constraint),
        }
    }
    rest
}
