//! A plan's target, checked against LLVM and with `native` spelt out.

use super::capacity;
use super::platform::{Platform, is_x86};
use crate::ffi::{
    Attr, Ctx, Machine, Module, Op, Triple, cpus_and_features, enabled_features, host,
};
use crate::support::{Error, ErrorKind, Result};
use beaver_plan::__internal::{
    Action, FAST_CPU, MAKE_KERNELS, Node, PARALLEL_CPU, catalogue, closest,
};
use beaver_plan::{OptionValue, Relocation, Target};

#[derive(Clone)]
pub(crate) struct Resolved {
    pub(crate) triple: String,
    pub(crate) cpu: String,
    features: String,
    pub(crate) level: u8,
    pub(crate) is_pic: bool,
    /// Whether the plan names the triple.
    pub(crate) is_explicit: bool,
    /// LLVM's passes, if they are not the level's.
    pub(crate) passes: Option<String>,
}

/// Whether a step makes code for the target's registers.
pub(crate) fn fits_machine(steps: &[Node]) -> bool {
    Node::all(steps)
        .iter()
        .any(|node| matches!(node.action, Action::Pass(FAST_CPU | PARALLEL_CPU | MAKE_KERNELS)))
}

fn refuse<T>(message: String, help: impl Into<String>) -> Result<T> {
    Err(Error::new(ErrorKind::Target, message).with_help(help))
}

/// The `dlti.dl_spec` that gives `index` and pointers this many bits.
fn layout_for(context: Ctx<'_>, bits: u32) -> Option<Attr<'_>> {
    // A pointer's entry has its size, its two alignments and the width of its offsets.
    let pointer = context.integer_type(64).vector(&[4]).dense_integers(&[bits.into()])?;
    let index = context.i64(bits.into());
    context.data_layout(&[(context.index_type(), index), (context.llvm_pointer_type(0), pointer)])
}

impl Resolved {
    pub(crate) fn new(target: &Target) -> Result<Self> {
        if let Some(problem) = target.problems().pop() {
            return Err(Error::of(ErrorKind::Target, problem));
        }
        let platform = target.triple.as_deref().map(Platform::of);
        let triple = platform.as_ref().map_or_else(
            || Ok(host().triple.clone()),
            |platform| normal_triple(&platform.triple),
        )?;
        let is_native = target.cpu.as_ref().map_or(target.triple.is_none(), |cpu| cpu == "native");
        let named = if is_native { Some(&host().cpu) } else { target.cpu.as_ref() };
        let cpu = named
            .map(String::as_str)
            .or(platform.as_ref().map(|platform| platform.cpu))
            .unwrap_or_default()
            .to_owned();
        let added: Vec<_> =
            target.features.iter().flat_map(|features| features.split_terminator(',')).collect();
        let implied = match &platform {
            _ if is_native => &host().features[..],
            Some(platform) if named.is_none_or(|cpu| cpu.starts_with("generic")) => {
                &platform.features
            }
            _ => &[],
        };
        let is_soft = platform.as_ref().is_some_and(|platform| platform.has_soft_floats)
            && named.is_none()
            && added.is_empty();
        let own = implied.iter().map(String::as_str).chain(is_soft.then_some("+soft-float"));
        let resolved = Self {
            features: own.chain(added.iter().copied()).collect::<Vec<_>>().join(","),
            triple,
            cpu,
            level: target.opt_level.unwrap_or(3),
            is_pic: target.relocation == Relocation::Pic,
            is_explicit: target.triple.is_some(),
            passes: target.llvm_passes.clone(),
        };
        if is_native && resolved.is_explicit && !resolved.is_host() {
            let message = format!("the CPU `native` means nothing for `{}`", resolved.triple);
            return refuse(message, "name a CPU, or leave it out for a generic one");
        }
        if resolved.is_explicit || !is_native || !added.is_empty() {
            resolved.check_names(&added)?;
        }
        // LLVM would pass floats in the integer registers, and mark the object as if it did not.
        if platform.is_some_and(|platform| platform.needs_float_registers)
            && !resolved.features().iter().any(|feature| feature == "fpregs")
        {
            return refuse(
                format!("`{}` passes floats in registers that this CPU lacks", resolved.triple),
                "name a CPU that has them or add a feature such as `+vfp2`, or leave `hf` out of the triple",
            );
        }
        Ok(resolved)
    }

    /// LLVM would only print a warning, and go on with a generic CPU.
    fn check_names(&self, added: &[&str]) -> Result<()> {
        let Some((cpus, features)) = cpus_and_features(&self.triple) else {
            let message = format!("LLVM has no code generator for `{}`", self.triple);
            return refuse(message, "`llc-22 --version` lists those that it has");
        };
        let cpu = if self.cpu.is_empty() { None } else { Some(("CPU", self.cpu.as_str(), &cpus)) };
        for (what, name, known) in
            cpu.into_iter().chain(added.iter().map(|feature| ("feature", &feature[1..], &features)))
        {
            if !known.iter().any(|known| known == name) {
                let listing = || format!("`llc-22 -mtriple={} -mcpu=help` lists them", self.triple);
                let help = closest(name, known.iter().map(String::as_str))
                    .map_or_else(listing, |nearest| format!("did you mean `{nearest}`?"));
                return refuse(format!("`{}` has no {what} `{name}`", self.triple), help);
            }
        }
        Ok(())
    }

    /// Every feature that is on, implied ones included.
    pub(crate) fn features(&self) -> Vec<String> {
        enabled_features(&self.triple, &self.cpu, &self.features)
    }

    pub(crate) fn is_host(&self) -> bool {
        let [own, host] = [&self.triple, &host().triple].map(|triple| Triple::parse(triple));
        (own.architecture, own.system) == (host.architecture, host.system)
    }

    pub(crate) fn check_runs_here(&self) -> Result<()> {
        let help = "emit an object file for it, or leave the target at its default";
        if self.is_explicit && !self.is_host() {
            return refuse(format!("code for `{}` cannot run on this machine", self.triple), help);
        }
        if self.cpu == host().cpu && self.features == host().features.join(",") {
            return Ok(());
        }
        match self
            .features()
            .iter()
            .find(|feature| host().features.contains(&format!("-{feature}")))
        {
            Some(lacking) => {
                refuse(format!("the target needs `{lacking}`, which this CPU lacks"), help)
            }
            None => Ok(()),
        }
    }

    /// Whether `merge` knows the target's object files.
    pub(crate) fn can_merge(&self) -> bool {
        let triple = Triple::parse(&self.triple);
        matches!(triple.architecture.as_str(), "x86_64" | "aarch64")
            && triple.system == "linux"
            && !triple.environment.ends_with("32")
    }

    /// What a step can depend on.
    pub(crate) fn describe(&self) -> String {
        format!("{} {} {} {}", self.is_explicit, self.triple, self.cpu, self.features)
    }

    /// What machine code depends on.
    pub(crate) fn describe_code(&self) -> String {
        let Self { triple, cpu, features, level, is_pic, passes, .. } = self;
        format!("{triple} {cpu} {features} {level} {is_pic} {passes:?}")
    }

    /// On x86, the features that code may use. The instructions that round to `bf16` flush subnormal numbers to zero.
    pub(crate) fn x86_features(&self) -> Option<String> {
        if !is_x86(&self.triple) {
            return None;
        }
        let all = self.features.split_terminator(',').chain(["-avx512bf16", "-avxneconvert"]);
        Some(Vec::from_iter(all).join(","))
    }

    pub(crate) fn machine(&self) -> Result<Machine> {
        let features = self.x86_features();
        Machine::new(
            &self.triple,
            &self.cpu,
            features.as_ref().unwrap_or(&self.features),
            self.level,
            self.is_pic,
        )
        .map_err(|cause| {
            let message = format!("cannot generate code for `{}`: {cause}", self.triple);
            Error::new(ErrorKind::Target, message)
        })
    }

    /// Tries them on a module with nothing in it, so that a mistake is not laid at the door of a function.
    pub(crate) fn check_passes(&self) -> Result<()> {
        let Some(passes) = &self.passes else { return Ok(()) };
        let machine = self.machine()?;
        Module::empty(&machine).and_then(|module| module.optimise(&machine, Some(passes))).or_else(|cause| {
            refuse(format!("LLVM cannot run the passes `{passes}`: {cause}"), "write them like `default<O2>,function(dce)`; `opt-22 --print-passes` lists them")
        })
    }

    /// Gives the module an explicit triple's data layout, and a description of the CPU if a step needs one.
    pub(crate) fn attach(&self, steps: &[Node], module: Op<'_>) -> Result<()> {
        if fits_machine(steps) {
            capacity::attach(module, &self.cpu, &self.features(), self.machine()?.pointer_bits);
        }
        if !self.is_explicit {
            return Ok(());
        }
        let context = module.context();
        let machine = self.machine()?;
        self.check_index_width(steps, machine.pointer_bits)?;
        context.load_dialect("llvm");
        module.set_attribute("llvm.target_triple", context.string(&self.triple));
        module.set_attribute("llvm.data_layout", context.string(&machine.data_layout));
        if module.attribute("dlti.dl_spec").is_none()
            && let Some(layout) = layout_for(context, machine.pointer_bits)
        {
            module.set_attribute("dlti.dl_spec", layout);
        }
        Ok(())
    }

    fn check_index_width(&self, steps: &[Node], wanted: u32) -> Result<()> {
        for node in Node::all(steps) {
            let Action::Pass(name) = node.action else { continue };
            let option = |key: &str| node.options.values.get(key);
            let has_width = catalogue().get(name).is_some_and(|entry| {
                entry.options.iter().any(|option| option.name == "index-bitwidth")
            });
            let bits = match (name, option("index-bitwidth")) {
                (_, Some(OptionValue::Integer(bits @ 1..))) => *bits,
                ("convert-to-llvm", _) if option("dynamic") != Some(&true.into()) => 64,
                // These two read the data layout. The others with the option assume 64 bits.
                ("convert-func-to-llvm" | "finalize-memref-to-llvm", _) => continue,
                _ if (has_width && name.ends_with("-to-llvm"))
                    || name == "convert-vector-to-llvm" =>
                {
                    64
                }
                _ => continue,
            };
            if bits != wanted.into() {
                let message = format!(
                    "`{name}` lowers `index` to {bits} bits, and `{}` has {wanted}",
                    self.triple
                );
                return refuse(
                    message,
                    format!(
                        "use a stock plan or `convert-to-llvm{{dynamic=true}}`, or set `index-bitwidth={wanted}`"
                    ),
                );
            }
        }
        Ok(())
    }
}

fn normal_triple(given: &str) -> Result<String> {
    let triple = Triple::parse(given);
    let parts: Vec<_> = triple.normal.split('-').collect();
    let is_open = |part: &str| matches!(part, "" | "unknown" | "none" | "elf");
    let understood = [
        (0, "architecture", &triple.architecture),
        (2, "system", &triple.system),
        (3, "environment", &triple.environment),
    ];
    for (position, what, name) in understood {
        if let Some(part) = parts
            .get(position)
            .filter(|part| name == "unknown" && (position == 0 || !is_open(part)))
        {
            let part = if is_open(part) { given.split('-').next().unwrap_or(given) } else { part };
            let message = format!("the triple `{given}` has the unknown {what} `{part}`");
            return refuse(message, "write it like `aarch64-unknown-linux-gnu`");
        }
    }
    Ok(triple.normal)
}
