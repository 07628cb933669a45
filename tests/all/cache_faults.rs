//! Races, kills, damage and full disks cost time, and never a wrong result.

use crate::support::*;
use crate::workload::{PIPELINE, kernels};
use beaver_runtime::cache::{CacheStatus, MissReason, Tier};
use beaver_runtime::{Plan, Runtime, stock};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Stdio;
use std::time::Duration;

fn run_loop(runtime: &Runtime) -> CacheStatus {
    let artifact = runtime.compile(&stock::to_llvm(), LOOP).unwrap();
    assert_eq!(
        // SAFETY: it only adds.
        unsafe {
            runtime.jit(&artifact).unwrap().function::<fn() -> i32>("main").unwrap().call(())
        },
        45
    );
    artifact.cache_status().clone()
}

#[test]
fn eight_threads_compile_one_key_once() {
    let runtime = runtime();
    let barrier = std::sync::Barrier::new(8);
    let plan = counting("threads").include(&stock::to_llvm()).unwrap();
    let ask = || {
        barrier.wait();
        runtime.jit(&runtime.compile(&plan, LOOP).unwrap()).unwrap().report().compiled.len()
    };
    let compiled: usize = std::thread::scope(|scope| {
        [(); 8].map(|()| scope.spawn(ask)).map(|thread| thread.join().unwrap()).iter().sum()
    });
    assert_eq!((runs("threads"), compiled), (1, 1));
}

const RUN: [&str; 5] = ["run", "kernels.mlir", "-O0", "--pass-pipeline", PIPELINE];

#[test]
fn eight_processes_share_a_directory_while_another_prunes_it() {
    let sandbox = Sandbox::new();
    sandbox.write("kernels.mlir", kernels(6, None));
    let expected = sandbox.beaver(&[&RUN[..], &["--no-cache"]].concat()).ok();
    std::thread::scope(|scope| {
        let users = [(); 8].map(|()| scope.spawn(|| [(); 3].map(|()| sandbox.beaver(&RUN))));
        for command in
            [["cache", "prune", "--cache-size=8KB"], ["cache", "clear", "--cache-size=8KB"]]
                .iter()
                .cycle()
        {
            sandbox.beaver(command).ok();
            if users.iter().all(|user| user.is_finished()) {
                break;
            }
        }
        for ran in users.into_iter().flat_map(|user| user.join().unwrap()) {
            assert_eq!((&ran.stderr[..], &ran.stdout), ("", &expected));
        }
    });
}

#[test]
fn a_writer_that_is_killed_blocks_nobody() {
    let sandbox = Sandbox::new();
    sandbox.write("kernels.mlir", kernels(8, None));
    let expected = sandbox.beaver(&[&RUN[..], &["--no-cache"]].concat()).ok();
    // Killed once it has written this many entries, from none to all.
    for written in [0, 1, 2, 3, 5, 8, 11] {
        let _ = fs::remove_dir_all(sandbox.path("cache"));
        let mut writer = sandbox.beaver_command(&RUN).stdout(Stdio::null()).spawn().unwrap();
        while sandbox.entries().len() < written && writer.try_wait().unwrap().is_none() {}
        writer.kill().and_then(|()| writer.wait()).unwrap();
        let next = sandbox.beaver(&RUN);
        assert_eq!((&next.stderr[..], &next.stdout), ("", &expected));
    }
    let partial = sandbox.write("cache/beaver-entries/.beaver-partial-left", "half");
    fs::File::open(&partial)
        .unwrap()
        .set_modified(std::time::SystemTime::now() - Duration::from_secs(3600))
        .unwrap();
    sandbox.beaver(&["cache", "prune"]).ok();
    assert!(!partial.exists());
}

#[test]
fn a_damaged_entry_is_rebuilt() {
    type Damage = fn(&mut Vec<Vec<u8>>);
    let damages: [Damage; 5] = [
        |entries| {
            for entry in entries.iter_mut() {
                entry.clear();
            }
        },
        |entries| {
            for entry in entries.iter_mut() {
                entry.truncate(entry.len() - 1);
            }
        },
        |entries| {
            for entry in entries.iter_mut() {
                *entry.last_mut().unwrap() ^= 4;
            }
        },
        |entries| {
            for entry in entries.iter_mut() {
                entry[13] = b'9';
            }
        },
        |entries| entries.rotate_left(1),
    ];
    let sandbox = Sandbox::new();
    run_loop(&sandbox.runtime());
    for damage in damages {
        let mut contents = sandbox.entries().iter().map(|path| fs::read(path).unwrap()).collect();
        damage(&mut contents);
        for (path, bytes) in sandbox.entries().iter().zip(contents) {
            fs::write(path, bytes).unwrap();
        }
        assert_eq!(run_loop(&sandbox.runtime()), CacheStatus::Miss(MissReason::Damaged));
        assert_eq!(run_loop(&sandbox.runtime()), CacheStatus::Hit(Tier::Disk));
    }
}

#[track_caller]
fn assert_one_warning(ran: Ran, reason: &str) {
    assert_eq!(ran.stderr.matches("warning:").count(), 1, "{ran:?}");
    assert_has(&ran.stderr, &[reason]);
    assert_eq!(ran.ok(), "45\n");
}

#[test]
fn a_read_only_directory_is_one_warning() {
    let sandbox = Sandbox::new();
    sandbox.write("loop.mlir", LOOP);
    fs::create_dir(sandbox.path("cache")).unwrap();
    fs::set_permissions(sandbox.path("cache"), PermissionsExt::from_mode(0o555)).unwrap();
    let mut command = sandbox.beaver_command(&["run", "loop.mlir"]);
    // SAFETY: one system call, which takes from root the right to ignore permissions.
    unsafe {
        command.pre_exec(|| {
            const CAP_DAC_OVERRIDE: libc::c_ulong = 1;
            libc::prctl(libc::PR_CAPBSET_DROP, CAP_DAC_OVERRIDE);
            Ok(())
        })
    };
    assert_one_warning(Ran::of(&mut command), "ermission denied");
}

#[test]
fn a_full_disk_is_one_warning() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.beaver_command(&["run", &input("loop.mlir")]);
    // SAFETY: two system calls, after which no file can grow past 100 bytes.
    unsafe {
        command.pre_exec(|| {
            libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
            libc::setrlimit(libc::RLIMIT_FSIZE, &libc::rlimit { rlim_cur: 100, rlim_max: 100 });
            Ok(())
        })
    };
    assert_one_warning(Ran::of(&mut command), "too large");
    assert_eq!(
        fs::read_dir(sandbox.path("cache/beaver-entries"))
            .unwrap()
            .filter(|file| file.as_ref().unwrap().file_name() != "beaver-ledger")
            .count(),
        0
    );
}

#[test]
fn a_vanished_directory_is_one_warning() {
    let sandbox = Sandbox::new();
    let runtime = sandbox.runtime();
    for source in [ADD, MATMUL] {
        runtime.compile(&Plan::new(), source).unwrap();
        fs::remove_dir_all(sandbox.path("cache")).unwrap();
    }
    run_loop(&runtime);
    assert_has(runtime.cache().warnings().join("|"), &["vanished"]);
    assert_eq!(
        (runtime.cache().warnings().len(), run_loop(&sandbox.runtime())),
        (1, CacheStatus::Hit(Tier::Disk))
    );
}

#[test]
fn the_cache_is_private_and_nothing_is_loaded_from_one_that_is_not() {
    let sandbox = Sandbox::new();
    run_loop(&sandbox.runtime());
    for path in [sandbox.path("cache"), sandbox.path("cache/beaver-entries")]
        .iter()
        .chain(&sandbox.entries())
    {
        assert_eq!(
            fs::metadata(path).unwrap().permissions().mode() & 0o077,
            0,
            "{}",
            path.display()
        );
    }
    for directory in ["cache", "cache/beaver-entries"] {
        fs::set_permissions(sandbox.path(directory), PermissionsExt::from_mode(0o777)).unwrap();
        let runtime = sandbox.runtime();
        assert!(!run_loop(&runtime).is_hit());
        assert_has(runtime.cache().warnings().concat(), &["other users can write"]);
        fs::set_permissions(sandbox.path(directory), PermissionsExt::from_mode(0o755)).unwrap();
    }
    assert!(run_loop(&sandbox.runtime()).is_hit());
}

#[test]
fn the_least_recently_used_goes_first() {
    const LIMIT: u64 = 60_000;
    let sandbox = Sandbox::new();
    let source = |number: usize| {
        format!("module attributes {{test.text = \"{number}{}\"}} {{}}", "x".repeat(9000))
    };
    let on_disk =
        || Runtime::builder().cache_dir(sandbox.path("cache")).cache_size(LIMIT).build().unwrap();
    let in_memory = Runtime::builder().no_disk_cache().memory_cache_size(LIMIT).build().unwrap();
    for runtime in [&on_disk as &dyn Fn() -> Runtime, &|| in_memory.clone()] {
        let is_hit = |number| {
            runtime().compile(&Plan::new(), source(number)).unwrap().cache_status().is_hit()
        };
        is_hit(0);
        for number in 1..20 {
            assert!(!is_hit(number) && is_hit(0));
            let stats = runtime().cache().stats().unwrap();
            assert!(stats.disk_bytes <= LIMIT && stats.memory_bytes <= LIMIT, "{stats:?}");
        }
        assert!(is_hit(19) && !is_hit(1));
    }
}

#[test]
fn clearing_and_pruning_touch_only_beavers_own_files() {
    let sandbox = Sandbox::new();
    for command in [&["cache", "clear"][..], &["cache", "prune", "--cache-size", "1"]] {
        run_loop(&sandbox.runtime());
        let others = [
            "cache/notes.txt",
            "cache/beaver-entries/notes.entry",
            &format!("cache/{}.entry", "a".repeat(64)),
        ]
        .map(|name| sandbox.write(name, "mine"));
        assert!(!sandbox.beaver(&["cache", "stats"]).ok().contains("entries: 0"));
        assert_has(sandbox.beaver(command).ok(), &["entries: 0"]);
        assert!(others.iter().all(|path| path.exists()));
    }
    Ran::of(sandbox.beaver_command(&["cache", "stats"]).env("BEAVER_CACHE_SIZE", "lots"))
        .fails(&["`BEAVER_CACHE_SIZE=lots` is not a size"]);
}
