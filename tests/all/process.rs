//! The process around a compile: forks, closed pipes and Ctrl-C.

use crate::support::*;

#[test]
fn a_worker_prints_once_whoever_held_standard_output_as_it_was_forked() {
    for held in [0, 1500] {
        let line = format!(
            "HOLD_STDOUT_MS={held} $beaver opt {} --test-print --no-cache --timeout 60 -o out",
            input("add.mlir")
        );
        assert_eq!(Sandbox::new().shell(&line), "from the pass\nunfinished buffered ");
    }
}

#[test]
fn a_failure_is_one_though_nobody_reads_of_it() {
    let sandbox = Sandbox::new();
    sandbox.write("trap.mlir", "llvm.func @main() {\n llvm.intr.trap\n llvm.return\n}");
    sandbox.write(
        "print.mlir",
        "func.func @main() {\n cf.br ^again\n^again:\n vector.print str \"y\\n\"\n cf.br ^again\n}",
    );
    let status = |command: &str| {
        sandbox.shell(&format!(
            "rm -f pipe; mkfifo pipe; exec 3<>pipe 4>pipe 3<&-; $beaver run {command}; echo $?"
        ))
    };
    assert_eq!(status("trap.mlir 2>&4"), "1\n");
    assert_eq!(status("trap.mlir >&4 2>&4"), "1\n");
    assert_eq!(status("trap.mlir -e mian >&4 2>&4"), "1\n");
    assert_eq!(status("print.mlir >&4"), "0\n");
}

#[test]
fn an_interrupt_leaves_no_temporary_file() {
    let sandbox = Sandbox::new();
    sandbox.write("in.mlir", ADD);
    sandbox.write("slow", "#!/bin/sh\ntouch started \"$TMPDIR/left$KEEP\"\nrm -f \"$TMPDIR/leftnot\"\nexec sleep 60\n");
    for (signal, number, command) in [
        ("INT", 2, "build in.mlir --emit shared -o out.so"),
        ("TERM", 15, "build in.mlir --emit shared -o -"),
        ("INT", 2, "bisect in.mlir -p cse --check KEEP=not\\ ./slow"),
    ] {
        let script = format!(
            "chmod +x slow; rm -f started; mkdir -p temporary; set -m
            CC=./slow TMPDIR=$PWD/temporary env --default-signal=INT $beaver {command} >log 2>&1 &
            set +m; while [[ ! -e started ]] && kill -0 $!; do sleep 0.05; done; sleep 0.2
            kill -{signal} -- -$!; wait $!; echo $?; ls -A temporary"
        );
        assert_eq!(sandbox.shell(&script), format!("{}\n", 128 + number), "{command}");
    }
}
