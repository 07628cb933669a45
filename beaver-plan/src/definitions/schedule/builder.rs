//! Builds a schedule at run time, from the same functions as `transform |root| { .. }`.

use super::module::Code;
use super::tree::{Argument, Handle, HandleKind, Node, RUST_PREFIX, Region, handle};
use super::value::Schedule;
use crate::callbacks::callback::Callback;
use crate::support::origin::Origin;
use std::collections::BTreeMap;

type Body<'a> = Box<dyn FnOnce(&mut Builder, &[Handle]) -> Vec<Handle> + 'a>;

/// One call in a schedule, to be passed to [`Builder::add`].
#[must_use = "a call does nothing until it is added to a builder"]
pub struct Call<'a> {
    node: Node,
    regions: Vec<(Vec<HandleKind>, Body<'a>)>,
}

impl<'a> Call<'a> {
    /// A call of a schedule function, such as `tile_using_for`.
    pub fn new(function: &str) -> Self {
        Self {
            node: Node { function: function.to_owned(), ..Node::default() },
            regions: Vec::new(),
        }
    }

    /// A call of a function that has `#[transform_op]`.
    pub fn rust(op: Callback) -> Self {
        Self::new(&format!("{RUST_PREFIX}{}", op.name()))
    }

    /// Appends a positional argument.
    pub fn argument(mut self, argument: impl Into<Argument>) -> Self {
        self.node.arguments.push(argument.into());
        self
    }

    /// Sets a named argument.
    pub fn option(mut self, name: &str, value: impl Into<Argument>) -> Self {
        self.node.options.insert(name.to_owned(), value.into());
        self
    }

    /// Appends a region, which the macro writes as a closure. `body` returns what it yields.
    pub fn region<const N: usize>(
        mut self,
        arguments: [HandleKind; N],
        body: impl FnOnce(&mut Builder, [Handle; N]) -> Vec<Handle> + 'a,
    ) -> Self {
        let body = |builder: &mut Builder, handles: &[Handle]| {
            body(builder, std::array::from_fn(|index| handles[index]))
        };
        self.regions.push((arguments.into(), Box::new(body)));
        self
    }
}

/// Collects the calls of a schedule. Mistakes are reported when the schedule is added to a plan.
#[derive(Default)]
pub struct Builder {
    body: Vec<Node>,
    next_node: u32,
    origins: BTreeMap<u32, Origin>,
}

impl Builder {
    /// Appends `call` and returns its results, of which there must be `N`.
    #[track_caller]
    pub fn add<const N: usize>(&mut self, mut call: Call<'_>) -> [Handle; N] {
        call.node.bind(N);
        let node = self.append(call);
        std::array::from_fn(|index| handle(node, index))
    }

    /// Appends `call` and ignores its results.
    #[track_caller]
    pub fn run(&mut self, call: Call<'_>) {
        self.append(call);
    }

    #[track_caller]
    fn open(&mut self) -> u32 {
        self.origins.insert(self.next_node, Origin::caller());
        self.next_node += 1;
        self.next_node - 1
    }

    #[track_caller]
    fn append(&mut self, Call { mut node, regions }: Call<'_>) -> u32 {
        let number = self.open();
        for (arguments, body) in regions {
            node.regions.push(self.region(arguments, body));
        }
        self.body.push(node);
        number
    }

    #[track_caller]
    fn region(&mut self, arguments: Vec<HandleKind>, body: Body<'_>) -> Region {
        let number = self.open();
        let handles: Vec<_> = (0..arguments.len()).map(|index| handle(number, index)).collect();
        let outer = std::mem::take(&mut self.body);
        let yields = body(self, &handles);
        Region { arguments, yields, body: std::mem::replace(&mut self.body, outer) }
    }
}

impl Schedule {
    /// A schedule made of the calls that `body` adds, given a handle to the root of the payload.
    ///
    /// ```
    /// use beaver_plan::{Plan, Schedule, schedule::Call};
    ///
    /// let schedule = Schedule::build(|builder, root| {
    ///     let [matmul] = builder.add(Call::new("match_ops").argument(root).argument(["linalg.matmul"]));
    ///     builder.run(Call::new("tile_using_for").argument(matmul).option("tile_sizes", [4, 8]));
    /// });
    /// Plan::new().add_pass(schedule)?;
    /// # Ok::<(), beaver_plan::PlanError>(())
    /// ```
    #[track_caller]
    pub fn build(body: impl FnOnce(&mut Builder, Handle)) -> Self {
        Self::build_with([], |builder, root, []| body(builder, root))
    }

    /// Like [`build`](Self::build), with more arguments for [`with_argument`](Self::with_argument) to bind.
    #[track_caller]
    pub fn build_with<const N: usize>(
        arguments: [HandleKind; N],
        body: impl FnOnce(&mut Builder, Handle, [Handle; N]),
    ) -> Self {
        let mut builder = Builder::default();
        let body = |builder: &mut Builder, handles: &[Handle]| {
            body(builder, handles[0], std::array::from_fn(|index| handles[index + 1]));
            Vec::new()
        };
        let tree = builder.region([&[HandleKind::Ops], &arguments[..]].concat(), Box::new(body));
        let mut schedule = Self::of(Code::Tree(tree.into()));
        schedule.main.origins = builder.origins;
        schedule
    }
}
