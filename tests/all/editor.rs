//! `lsp`, over its protocol.

use crate::examples::built;
use crate::support::*;
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

const URI: &str = "file:///sample.mlir";

struct Editor {
    server: Child,
    replies: BufReader<ChildStdout>,
}

impl Editor {
    fn start(command: &mut Command) -> Self {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut editor = Self { replies: BufReader::new(server.stdout.take().unwrap()), server };
        assert_eq!(
            editor.ask("initialize", json!({ "capabilities": {} }))["capabilities"]["hoverProvider"],
            true
        );
        editor
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        let text = message.to_string();
        write!(self.server.stdin.as_ref().unwrap(), "Content-Length: {}\r\n\r\n{text}", text.len())
            .unwrap();
    }

    fn receive(&mut self) -> Value {
        let mut header = String::new();
        while !header.ends_with("\r\n\r\n") {
            assert_ne!(self.replies.read_line(&mut header).unwrap(), 0, "the server has ended");
        }
        let mut body =
            vec![0; header.trim().strip_prefix("Content-Length: ").unwrap().parse().unwrap()];
        self.replies.read_exact(&mut body).unwrap();
        serde_json::from_slice(&body).unwrap()
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({ "id": 1, "method": method, "params": params }));
        self.receive()["result"].take()
    }

    fn at(&mut self, method: &str, line: usize, character: usize) -> Value {
        let position = json!({ "line": line, "character": character });
        self.ask(
            &format!("textDocument/{method}"),
            json!({ "textDocument": { "uri": URI }, "position": position }),
        )
    }

    /// It returns the diagnostics.
    fn open(&mut self, text: &str) -> Value {
        let document = json!({ "uri": URI, "languageId": "mlir", "version": 1, "text": text });
        self.send(
            json!({ "method": "textDocument/didOpen", "params": { "textDocument": document } }),
        );
        self.receive()["params"]["diagnostics"].take()
    }

    fn close(mut self) {
        self.ask("shutdown", Value::Null);
        self.send(json!({ "method": "exit" }));
        assert!(self.server.wait().unwrap().success());
    }
}

const TOY: &str = "toy.func @main(%x: !toy.tensor<[2, 3]>) {
  %y = toy.transpose %x : (!toy.tensor<[2, 3]>) -> !toy.tensor<[3, 2]>
  toy.call @main(%x) : (!toy.tensor<[2, 3]>) -> ()
  toy.print %y : !toy.tensor<[3, 2]>
  toy.return
}";

#[test]
fn a_program_serves_its_own_dialects() {
    let sandbox = Sandbox::new();
    let mut editor = Editor::start(sandbox.command(built("toy")).arg("lsp"));
    assert_eq!(editor.open(TOY), json!([]));
    assert_has(editor.at("hover", 1, 12), &["Reverses the order of the axes.", "Generic Form"]);
    assert_has(editor.at("hover", 0, 24), &["until its shape is inferred"]);
    assert_eq!(
        editor.at("definition", 3, 13)[0]["range"]["start"],
        json!({ "line": 1, "character": 2 })
    );
    assert_eq!(editor.at("definition", 2, 13)[0]["range"]["start"]["line"], 0);

    let wrong = TOY.replace("toy.transpose", "toy.reshape").replace("[3, 2]", "[7]");
    let change = json!({ "textDocument": { "uri": URI, "version": 2 }, "contentChanges": [{ "text": wrong }] });
    editor.send(json!({ "method": "textDocument/didChange", "params": change }));
    let found = editor.receive()["params"]["diagnostics"][0].take();
    assert_has(&found["message"], &["cannot fill the shape [7]"]);
    assert_eq!(found["range"]["start"]["line"], 1);
    assert_has(editor.at("hover", 1, 12), &["The same elements in another shape."]);
    editor.open("toy.func @main() {\n  toy.\n}");
    assert_has(editor.at("completion", 1, 6), &["\"reshape\"", "\"transpose\""]);
    editor.close();
}

#[test]
fn beaver_serves_mlirs_dialects_and_those_of_a_plan() {
    let sandbox = Sandbox::new();
    let mut editor =
        Editor::start(&mut sandbox.beaver_command(&["lsp", "--stdio", "--plan", "metered"]));
    assert_eq!(editor.open(ADD), json!([]));
    assert_has(editor.open("%x = \"meter.reset\"() : () -> i8"), &["op expects exactly 0 results"]);
    editor.close();
    sandbox.beaver(&["lsp", "--plan", "meterd"]).fails(&["no compiler is named `meterd`"]);
}
