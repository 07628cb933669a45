use beaver_runtime::{Plan, callback, versioned};

fn main() {
    let _ = Plan::new().add_pass(callback("tidy", "any", |_| Ok(())));
    let message = String::from("captured");
    let _ = versioned(callback("tidy", "any", |_| Err(message.clone().into())), 1);
}
