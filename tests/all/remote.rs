//! The shared tier. Every server here is on loopback, and every client has test credentials.

use crate::support::*;
use crate::workload::{PIPELINE, kernels, weights};
use beaver_runtime::cache::{CacheStatus, RemoteCache, Tier};
use beaver_runtime::{ErrorKind, Plan, Runtime, stock};
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

const SECRET: &str = "a secret for tests only";

fn machine(remote: RemoteCache) -> Runtime {
    Runtime::builder().no_disk_cache().remote_cache(remote).build().unwrap()
}

/// The IR's status, and how many functions were compiled.
fn compile(runtime: &Runtime, plan: &Plan, source: &str) -> (CacheStatus, usize) {
    let artifact = runtime.compile(plan, source).unwrap();
    (
        artifact.cache_status().clone(),
        runtime.jit(&artifact.with_opt_level(0)).unwrap().report().compiled.len(),
    )
}

#[test]
fn a_second_machine_compiles_only_what_it_edited() {
    let sandbox = Sandbox::new();
    let remote = RemoteCache::directory(sandbox.path("shared cache"), SECRET);
    let plan = counting("remote").add_pipeline(PIPELINE).unwrap();
    assert_eq!(compile(&machine(remote.clone()), &plan, &kernels(4, None)).1, 5);
    assert_eq!(
        compile(&machine(remote.clone()), &plan, &kernels(4, None)),
        (CacheStatus::Hit(Tier::Remote), 0)
    );
    assert_eq!(runs("remote"), 1);
    assert_eq!(compile(&machine(remote), &plan, &kernels(4, Some(2))).1, 1);
}

#[test]
fn pieces_and_large_constants_are_shared_too() {
    let compile = |runtime: Runtime, first| {
        let artifact = runtime.compile(&stock::to_llvm(), weights(5000, first)).unwrap();
        // SAFETY: the program stays within its buffers.
        let sum = unsafe {
            runtime.jit(&artifact).unwrap().function::<fn() -> i32>("main").unwrap().call(())
        };
        (artifact.pieces().compiled.len(), sum - (0..50_000).sum::<i32>())
    };
    for has_disk in [false, true] {
        let sandbox = Sandbox::new();
        let remote = RemoteCache::directory(sandbox.path("shared"), SECRET);
        let writer = Runtime::builder().cache_dir(sandbox.path("own")).isolated(true);
        let writer = if has_disk { writer } else { writer.no_disk_cache() };
        assert_eq!(compile(writer.remote_cache(remote.clone()).build().unwrap(), 0), (11, 0));
        assert_eq!([0, 7].map(|first| compile(machine(remote.clone()), first)), [(0, 0), (1, 7)]);
    }
}

#[test]
fn a_read_only_machine_stores_nothing() {
    let sandbox = Sandbox::new();
    let remote = RemoteCache::directory(sandbox.path("shared"), SECRET);
    compile(&machine(remote.clone().read_only(true)), &stock::to_llvm(), LOOP);
    assert!(!sandbox.path("shared").exists());
    compile(&machine(remote.clone()), &stock::to_llvm(), LOOP);
    assert_eq!(compile(&machine(remote.read_only(true)), &stock::to_llvm(), LOOP).1, 0);
}

#[test]
fn an_entry_that_fails_authentication_is_a_miss() {
    let sandbox = Sandbox::new();
    let misses = |secret: &str| {
        let runtime = machine(RemoteCache::directory(sandbox.path("shared"), secret));
        let (status, compiled) = compile(&runtime, &stock::to_llvm(), LOOP);
        (
            !status.is_hit() && compiled == 1,
            runtime.cache().warnings().concat().contains("failed authentication"),
        )
    };
    assert_eq!(misses("another machine's secret"), (true, false));
    assert_eq!(misses(SECRET), (true, true));
    assert_eq!(misses(SECRET), (false, false));
    let paths: Vec<_> = std::fs::read_dir(sandbox.path("shared/beaver-1"))
        .unwrap()
        .map(|file| file.unwrap().path())
        .collect();
    let contents: Vec<_> = paths.iter().map(|path| std::fs::read(path).unwrap()).collect();
    for (path, other) in paths.iter().zip(contents.iter().cycle().skip(1)) {
        std::fs::write(path, other).unwrap();
    }
    assert_eq!(misses(SECRET), (true, true));
    let weak = Runtime::builder()
        .no_disk_cache()
        .remote_cache(RemoteCache::directory(sandbox.path("shared"), "short"))
        .build();
    assert_error(weak, ErrorKind::Cache, &["shorter than 16 bytes"]);
}

fn bucket_at(listener: &TcpListener) -> RemoteCache {
    RemoteCache::s3("bucket/prefix", SECRET)
        .endpoint(format!("http://{}", listener.local_addr().unwrap()))
        .credentials("test", "test")
}

#[test]
fn a_server_that_never_answers_costs_one_request() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let runtime = machine(bucket_at(&listener).timeout(Duration::from_millis(300)));
    for source in [LOOP, ADD] {
        assert_eq!(compile(&runtime, &stock::to_llvm(), source).1, 1);
    }
    assert_eq!(
        runtime.cache().warnings(),
        ["going on without the shared cache: it did not answer within 300ms"]
    );
    listener.set_nonblocking(true).unwrap();
    assert!(listener.incoming().map_while(Result::ok).count() <= 1);
}

#[test]
fn units_are_requested_together() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let runtime = machine(bucket_at(&listener).read_only(true).timeout(Duration::from_secs(60)));
    let waiting = Arc::new(AtomicUsize::new(0));
    let most = Arc::new(AtomicUsize::new(0));
    let most_seen = most.clone();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().map_while(Result::ok) {
            let (waiting, most) = (waiting.clone(), most.clone());
            std::thread::spawn(move || {
                let mut request = BufReader::new(&stream).lines().map_while(Result::ok);
                request.find(String::is_empty);
                most.fetch_max(waiting.fetch_add(1, Ordering::SeqCst) + 1, Ordering::SeqCst);
                std::thread::sleep(Duration::from_millis(500));
                waiting.fetch_sub(1, Ordering::SeqCst);
                stream.write_all(
                    b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\nConnection: close\r\n\r\n",
                )
            });
        }
    });
    assert_eq!(
        compile(&runtime, &Plan::new().add_pipeline(PIPELINE).unwrap(), &kernels(20, None)).1,
        21
    );
    assert_eq!(runtime.cache().warnings(), [""; 0]);
    assert!(most_seen.load(Ordering::SeqCst) >= 10);
}

#[test]
fn a_place_with_special_characters_is_used_as_it_is_spelt() {
    let sandbox = Sandbox::new();
    compile(
        &machine(RemoteCache::directory(sandbox.path("50% [é]#~"), SECRET)),
        &stock::to_llvm(),
        ADD,
    );
    assert!(sandbox.path("50% [é]#~/beaver-1").is_dir());
}

#[test]
fn a_refusal_to_read_is_a_miss_with_one_warning_and_the_cache_still_fills() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let remote = RemoteCache::s3("bucket/a [b]", SECRET)
        .endpoint(format!("http://{}", listener.local_addr().unwrap()))
        .credentials("test", "test");
    let (sender, requests) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().map_while(Result::ok) {
            let mut reader = BufReader::new(&stream);
            let head: Vec<_> = (&mut reader)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .collect();
            let length = head.iter().find_map(|line| {
                line.to_lowercase().strip_prefix("content-length: ")?.parse().ok()
            });
            std::io::Read::read_exact(&mut reader, &mut vec![0; length.unwrap_or(0)]).unwrap();
            let status =
                if head[0].starts_with("PUT") { "200 OK\r\nETag: \"1\"" } else { "403 Forbidden" };
            let _ = sender.send(head[0].clone());
            let _ = write!(
                stream,
                "HTTP/1.1 {status}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
            );
        }
    });
    let runtime = machine(remote.timeout(Duration::from_secs(60)));
    for source in [LOOP, ADD] {
        assert_eq!(compile(&runtime, &stock::to_llvm(), source).1, 1);
        assert!(
            requests
                .try_iter()
                .filter(|line| line.starts_with("PUT /bucket/a%20%5Bb%5D/beaver-1/"))
                .count()
                > 0
        );
    }
    let warnings = runtime.cache().warnings();
    assert!(warnings.len() == 1 && warnings[0].contains("403"), "{warnings:?}");
}

/// The general variable names another server on loopback, so that no request can leave this machine.
#[test]
fn the_endpoint_for_s3_comes_before_the_general_one() {
    let sandbox = Sandbox::new();
    let [own, general] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let url = |listener: &TcpListener| format!("http://{}", listener.local_addr().unwrap());
    let mut command = sandbox.beaver_command(&[
        "run",
        &input("loop.mlir"),
        "--remote-cache",
        "s3://bucket",
        "--remote-timeout",
        "1",
    ]);
    command.envs([
        ("AWS_ACCESS_KEY_ID", "test"),
        ("AWS_SECRET_ACCESS_KEY", "test"),
        ("BEAVER_REMOTE_SECRET", SECRET),
    ]);
    command.envs([("AWS_ENDPOINT_URL_S3", url(&own)), ("AWS_ENDPOINT_URL", url(&general))]);
    assert_eq!(Ran::of(&mut command).ok(), "45\n");
    let was_asked = |listener: TcpListener| {
        listener.set_nonblocking(true).and_then(|()| listener.accept()).is_ok()
    };
    assert_eq!([own, general].map(was_asked), [true, false]);
}

#[test]
fn a_directory_may_be_named_from_below() {
    let sandbox = Sandbox::new();
    std::fs::create_dir(sandbox.path("below")).unwrap();
    compile(
        &machine(RemoteCache::directory(sandbox.path("below/../shared"), SECRET)),
        &stock::to_llvm(),
        ADD,
    );
    assert_eq!(
        compile(
            &machine(RemoteCache::directory(sandbox.path("shared"), SECRET)),
            &stock::to_llvm(),
            ADD
        )
        .1,
        0
    );
}
