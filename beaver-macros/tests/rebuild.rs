//! A crate is rebuilt when a file that its compilers embed changes.

use std::path::Path;
use std::process::Command;

const PROGRAM: &str = r#"
beaver_macros::defcompiler! {
    fn embedding() {
        transform file("schedule.mlir") { libraries: [file("library.mlir")] };
        dialect file("dialect.mlir");
        choices file("choices.json");
    }
}

fn main() {
    print!("{} {}", embedding::IDENTITY, embedding().to_json());
}
"#;

/// Each file, with `WORD` where an edit goes.
const FILES: [(&str, &str); 4] = [
    ("schedule.mlir", "transform.named_sequence @__transform_main() {WORD}"),
    ("library.mlir", "transform.named_sequence @WORD() {}"),
    ("dialect.mlir", "irdl.dialect @WORD {}"),
    ("choices.json", r#"{"format": 1, "choices": {"WORD": 1}}"#),
];

#[test]
fn an_edit_to_any_embedded_file_reaches_the_next_build() {
    let project = Path::new(env!("CARGO_TARGET_TMPDIR")).join("rebuild");
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let write = |name: &str, contents: &str| std::fs::write(project.join(name), contents).unwrap();
    std::fs::create_dir_all(project.join("src")).unwrap();
    std::fs::copy(workspace.join("Cargo.lock"), project.join("Cargo.lock")).unwrap();
    let dependencies = ["beaver-macros", "beaver-plan"]
        .map(|name| format!("{name}.path = {:?}\n", workspace.join(name)));
    write(
        "Cargo.toml",
        &format!(
            "[workspace]\n[package]\nname = \"rebuild\"\nedition = \"2024\"\n[dependencies]\n{}",
            dependencies.concat()
        ),
    );
    write("src/main.rs", PROGRAM);
    for (name, contents) in &FILES {
        write(name, contents);
    }
    let run = || {
        let mut cargo = Command::new(env!("CARGO"));
        let output = cargo
            .args(["run", "--offline", "--target-dir", "target"])
            .current_dir(&project)
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };

    let mut before = run();
    for (index, (name, contents)) in FILES.iter().enumerate() {
        let word = format!("edit_{index}");
        write(name, &contents.replace("WORD", &word));
        let after = run();
        assert!(
            after.contains(&word) && after[..64] != before[..64],
            "after an edit to {name}: {after}"
        );
        before = after;
    }
}
