//! What a triple implies to clang and rustc, and not to LLVM alone: a CPU, features, and with them the float ABI.

use crate::ffi::Triple;

/// A triple as LLVM spells it, with the least machine that its system's C library is built for.
pub(super) struct Platform {
    pub(super) triple: String,
    pub(super) cpu: &'static str,
    /// Those that a generic CPU needs on top.
    pub(super) features: Vec<String>,
    /// Whether no instruction for floats may be used, unless a CPU or a feature is named.
    pub(super) has_soft_floats: bool,
    /// Whether floats are passed in registers that a generic CPU may lack.
    pub(super) needs_float_registers: bool,
}

impl Platform {
    pub(super) fn of(given: &str) -> Self {
        let (spelt, rest) = given.split_at(given.find('-').unwrap_or(given.len()));
        let riscv = ["riscv32", "riscv64"]
            .into_iter()
            .find_map(|base| Some((base, spelt.strip_prefix(base)?)));
        // Rust spells extensions into the architecture, and LLVM does not.
        let (architecture, extensions) = match (spelt, riscv) {
            (_, Some((base, letters)))
                if letters == "a23"
                    || letters.chars().all(|letter| "iemafdcgv".contains(letter)) =>
            {
                (base, letters)
            }
            ("thumbv7neon", _) => ("thumbv7", ""),
            _ => (spelt, ""),
        };
        let triple = format!("{architecture}{rest}");
        let Triple { architecture: family, system, environment, .. } = Triple::parse(&triple);
        let is_arm = matches!(family.as_str(), "arm" | "armeb" | "thumb" | "thumbeb");
        let is_hard = is_arm && environment.ends_with("hf");
        let is_apple = matches!(system.as_str(), "darwin" | "macosx");
        let (cpu, features) = match family.as_str() {
            "riscv32" | "riscv64" => ("", riscv_features(extensions, system != "unknown")),
            _ if is_arm => ("", arm_features(spelt, is_hard, &system).to_owned()),
            "x86_64" if environment == "android" => ("", "+sse4.2,+popcnt,+cx16".to_owned()),
            "x86_64" if is_apple => ("core2", String::new()),
            "aarch64" if is_apple => ("apple-m1", String::new()),
            "i386" if spelt == "i686" => ("pentium4", String::new()),
            "i386" if spelt == "i586" => ("pentium", String::new()),
            "powerpc" => ("ppc", if system == "linux" { "+secure-plt" } else { "" }.to_owned()),
            "powerpc64" => ("ppc64", String::new()),
            "powerpc64le" => ("ppc64le", String::new()),
            "s390x" => ("z10", String::new()),
            "loongarch64" => {
                ("loongarch64", if system == "linux" { "+f,+d,+lsx" } else { "+f,+d" }.to_owned())
            }
            "mips" | "mipsel" if !spelt.contains("r6") => {
                ("mips32r2", "+fpxx,+nooddspreg".to_owned())
            }
            "mips64" | "mips64el" if !spelt.contains("r6") => ("mips64r2", String::new()),
            "sparcv9" => ("v9", if system == "linux" { "+vis" } else { "" }.to_owned()),
            _ => ("", String::new()),
        };
        Self {
            triple,
            cpu,
            features: features.split_terminator(',').map(str::to_owned).collect(),
            has_soft_floats: is_arm && environment.ends_with("eabi"),
            needs_float_registers: is_hard,
        }
    }
}

/// LLVM takes the float ABI from these.
fn riscv_features(extensions: &str, has_system: bool) -> String {
    let letters = match extensions {
        "a23" => return "+rva23u64".to_owned(),
        "" if has_system => "gc",
        "" => "imac",
        letters => letters,
    };
    let features = |letter| match letter {
        'g' => "+m,+a,+f,+d,+zicsr,+zifencei,".to_owned(),
        'i' => String::new(),
        other => format!("+{other},"),
    };
    letters.chars().map(features).collect()
}

fn arm_features(architecture: &str, is_hard: bool, system: &str) -> &'static str {
    let version = architecture.find('v').map_or("", |start| &architecture[start..]);
    match version {
        "v7neon" => "+neon",
        "" | "v6" | "v6k" | "v6kz" if is_hard => "+v6,+vfp2,+strict-align",
        "v7" | "v7a" | "v7l" | "v7r" if is_hard => "-neon,-d32,+vfp3d16",
        "v7em" if is_hard => "+vfp4d16sp",
        "v8m.main" | "v8.1m.main" if is_hard => "+fp-armv8d16sp",
        "" if system == "linux" => "+v5te,+strict-align",
        "v6m" | "v8m.base" => "+strict-align",
        _ => "",
    }
}

/// The widest integer that C extends to fill a register, as an argument or a result.
pub(crate) fn widest_extended(triple: &str) -> u32 {
    const FILL_64_BITS: [&str; 8] = [
        "riscv64",
        "powerpc64",
        "powerpc64le",
        "s390x",
        "loongarch64",
        "mips64",
        "mips64el",
        "sparcv9",
    ];
    if FILL_64_BITS.contains(&Triple::parse(triple).architecture.as_str()) { 32 } else { 16 }
}

pub(super) fn is_x86(triple: &str) -> bool {
    matches!(Triple::parse(triple).architecture.as_str(), "x86_64" | "i386")
}
