//! `lsp`: MLIR's language server with this program's dialects, behind a relay that adds their doc comments to a hover.

use super::arguments::Lsp;
use super::plan_flags::find;
use crate::declared::load;
use crate::ffi::{self, Context, Ctx, Op};
use crate::interfaces::registry::Reachable;
use crate::ir::raise_fatal;
use crate::pass::HookCode;
use crate::runtime::Runtime;
use crate::support::{Error, ErrorKind, Result, Unpoisoned};
use beaver_plan::__internal::dialect::Described;
use beaver_plan::__internal::{CallbackKind, callbacks_of_kind, descriptor_of, parts};
use beaver_plan::{Callback, Dialect, Limits, Plan};
use lsp_server::{Message, RequestId};
use melior::dialect::DialectRegistry;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};
use std::fs::File;
use std::io::{self, BufReader, PipeReader, PipeWriter};
use std::process::ExitCode;
use std::sync::{Arc, Mutex};

/// The word that each hover which has no reply yet is over.
type Hovers = Mutex<FxHashMap<RequestId, String>>;

/// The name at a position, whose column the protocol counts in UTF-16.
fn word_at(text: &str, position: &Value) -> Option<String> {
    let line =
        Vec::from_iter(text.lines().nth(position["line"].as_u64()? as usize)?.encode_utf16());
    let (before, after) = line.split_at_checked(position["character"].as_u64()? as usize)?;
    let ends = |unit: &u16| {
        !u8::try_from(*unit)
            .is_ok_and(|byte| byte.is_ascii_alphanumeric() || b"_.$!#".contains(&byte))
    };
    Some(String::from_utf16_lossy(
        &[before.rsplit(ends).next()?, after.split(ends).next()?].concat(),
    ))
}

fn relay_requests(client: File, mut server: PipeWriter, hovers: &Hovers) -> io::Result<()> {
    let mut client = BufReader::new(client);
    let mut texts = FxHashMap::<String, String>::default();
    while let Some(message) = Message::read(&mut client)? {
        match &message {
            // The server asks for the whole text with each change.
            Message::Notification(note)
                if let Some(uri) = note.params["textDocument"]["uri"].as_str() =>
            {
                let changed = note.params["contentChanges"][0]["text"].as_str();
                if let Some(text) = changed.or(note.params["textDocument"]["text"].as_str()) {
                    texts.insert(uri.to_owned(), text.to_owned());
                } else if note.method == "textDocument/didClose" {
                    texts.remove(uri);
                }
            }
            Message::Request(request) if request.method == "textDocument/hover" => {
                let text =
                    request.params["textDocument"]["uri"].as_str().and_then(|uri| texts.get(uri));
                let word = text.and_then(|text| word_at(text, &request.params["position"]));
                hovers.lock().unpoisoned().insert(request.id.clone(), word.unwrap_or_default());
            }
            _ => {}
        }
        message.write(&mut server)?;
    }
    Ok(())
}

fn relay_replies(
    server: PipeReader,
    mut client: File,
    hovers: &Hovers,
    pages: &FxHashMap<String, String>,
) -> io::Result<()> {
    let mut server = BufReader::new(server);
    while let Some(mut message) = Message::read(&mut server)? {
        if let Message::Response(response) = &mut message
            && let Some(word) = hovers.lock().unpoisoned().remove(&response.id)
            && let Ok(hover) = &mut response.response_result
        {
            let own = hover["contents"]["value"].as_str().unwrap_or_default().to_owned();
            // The server starts with an op's whole name, which the text may leave a part of out.
            let quoted = own.strip_prefix('"').and_then(|rest| rest.split('"').next());
            if let Some(page) = pages.get(&word).or_else(|| pages.get(quoted?)) {
                hover["contents"] =
                    json!({ "kind": "markdown", "value": format!("{}\n\n{own}", page.trim()) });
            }
        }
        message.write(&mut client)?;
    }
    Ok(())
}

/// A dialect that the server loads when a text first names it.
enum Served<'p> {
    Declared(Callback),
    Irdl(&'p str),
}

fn add(context: Ctx<'_>, dialect: &Served<'_>, implementations: &Reachable) -> Result<()> {
    match dialect {
        Served::Declared(callback) => {
            let mut added = Vec::new();
            load::add(context, *callback, implementations, &mut added)?;
            added.into_iter().try_for_each(|dialect| load::complete(context, dialect))
        }
        // The plan has been loaded once, so its text is valid.
        Served::Irdl(text) => {
            if let Some(module) = melior::ir::Module::parse(context.borrow_melior().get(), text) {
                context.load_irdl(Op::of_module(&module));
            }
            Ok(())
        }
    }
}

/// Those of the plan, or without one all in this program. A dialect's come with it.
fn callbacks(plan: Option<&Plan>) -> Vec<Callback> {
    let kinds = [CallbackKind::Dialect, CallbackKind::DialectHook, CallbackKind::Implementations];
    let Some(plan) = plan else { return kinds.into_iter().flat_map(callbacks_of_kind).collect() };
    let mut all =
        Vec::from_iter(parts(plan).callbacks().iter().filter_map(|callback| callback.declared));
    let mut next = 0;
    while let Some(callback) = all.get(next) {
        all.extend(descriptor_of(*callback).members);
        next += 1;
    }
    all
}

pub(super) fn serve(options: &Lsp, runtime: &Runtime, limits: Limits) -> Result<ExitCode> {
    let named = options.plan.as_deref().map(|name| find(name, limits)).transpose()?;
    let callbacks = callbacks(named.as_ref());
    let mut plan = named.unwrap_or_default();
    for path in &options.dialect {
        plan = plan.add_dialect(Dialect::file(path)?)?;
    }
    runtime.with_context(&plan, |_| Ok(()))?;

    let registry = DialectRegistry::new();
    melior::utility::register_all_dialects(&registry);
    for HookCode(hook) in
        callbacks.iter().filter_map(|callback| descriptor_of(*callback).payload.downcast_ref())
    {
        hook(&registry);
    }
    let known = Context::new(None);
    known.melior().append_dialect_registry(&registry);
    let taken = known.handle().dialects(false);
    let described =
        Vec::from_iter(callbacks.iter().filter_map(|callback| Described::of(*callback)));
    let mut served = Vec::<(&str, Served<'_>)>::new();
    for callback in described.iter().filter_map(|dialect| dialect.callback) {
        let name = callback.name();
        let twin = served.iter().find(|(other, _)| *other == name);
        if matches!(twin, Some((_, Served::Declared(same))) if same.fingerprint() == callback.fingerprint())
        {
            continue;
        }
        if twin.is_some() || taken.iter().any(|other| other == name) {
            let message = format!("this program has two dialects that are named `{name}`");
            return Err(Error::new(ErrorKind::Plan, message)
                .with_help("choose your dialects with `--plan`"));
        }
        served.push((name, Served::Declared(callback)));
    }
    for (name, dialect) in &parts(&plan).dialects {
        served.retain(|(other, _)| other != name);
        served.push((name, Served::Irdl(&dialect.text)));
    }
    let implementations = Arc::new(Reachable::of(&load::implementations(&callbacks)));
    ffi::attach_to_others(implementations.clone());
    let load = |context: Ctx<'_>, position: usize| {
        if let Err(error) = add(context, &served[position].1, &implementations) {
            raise_fatal(context.unknown_location(), &error);
        }
    };

    let failed = |cause| Error::io("use", "the standard streams".as_ref(), cause);
    let (requests, to_server) = io::pipe().map_err(failed)?;
    let (from_server, replies) = io::pipe().map_err(failed)?;
    let [input, output] = ffi::lsp::take_streams(requests).map_err(failed)?.map(File::from);
    let hovers = Arc::new(Hovers::default());
    let pages = FxHashMap::from_iter(described.iter().flat_map(Described::pages));
    let asked = hovers.clone();
    // This thread may wait for the client for ever, so nothing waits for it.
    std::thread::spawn(move || {
        relay_requests(input, to_server, &asked)
            .inspect_err(|cause| eprintln!("cannot read a request: {cause}"))
    });
    let replying = std::thread::spawn(move || relay_replies(from_server, output, &hovers, &pages));
    let names = Vec::from_iter(served.iter().map(|(name, _)| *name));
    let was_told_to_exit = ffi::lsp::serve(&registry, &names, &load, replies);
    replying.join().unwrap_or(Ok(())).map_err(failed)?;
    Ok(if was_told_to_exit { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
