//! Writes canonical JSON, which has sorted keys and no spaces. Identities are digests of it, so its output must
//! never change.

use super::const_text::ConstText;
use serde_json::Value;
use sha2_const_stable::Sha256;

/// Writes JSON with no spaces, and puts in the commas. Its caller gives keys in sorted order.
pub(crate) struct JsonWriter<'b> {
    sink: Sink<'b>,
    needs_comma: bool,
}

/// A constant expression cannot allocate or call a trait, so these are the two places to write to.
enum Sink<'b> {
    Hash(Sha256),
    /// `length` goes on counting when `bytes` is full.
    Buffer {
        bytes: &'b mut [u8],
        length: usize,
    },
}

impl JsonWriter<'_> {
    /// A writer that keeps only the SHA-256 of its text.
    pub(crate) const fn hashing() -> Self {
        Self { sink: Sink::Hash(Sha256::new()), needs_comma: false }
    }

    pub(crate) const fn digest(self) -> [u8; 32] {
        match self.sink {
            Sink::Hash(hash) => hash.finalize(),
            Sink::Buffer { .. } => unreachable!(),
        }
    }

    /// The text that `write` gives. It is called again if its first text did not fit.
    pub(crate) fn collect(write: impl Fn(&mut JsonWriter<'_>)) -> String {
        let mut bytes = vec![0; 4096];
        loop {
            let sink = Sink::Buffer { bytes: &mut bytes, length: 0 };
            let mut writer = JsonWriter { sink, needs_comma: false };
            write(&mut writer);
            let Sink::Buffer { length, .. } = writer.sink else { unreachable!() };
            let has_fitted = length <= bytes.len();
            bytes.resize(length, 0);
            if has_fitted {
                return String::from_utf8(bytes).expect("strings are cut only around ASCII");
            }
        }
    }

    const fn put(&mut self, text: &[u8]) {
        match &mut self.sink {
            Sink::Hash(hash) => *hash = std::mem::replace(hash, Sha256::new()).update(text),
            Sink::Buffer { bytes, length } => {
                if *length + text.len() <= bytes.len() {
                    bytes.split_at_mut(*length).1.split_at_mut(text.len()).0.copy_from_slice(text);
                }
                *length += text.len();
            }
        }
    }

    /// Writes text that is already canonical: one value, or several with their commas.
    pub(crate) const fn raw(&mut self, json: &str) {
        if std::mem::replace(&mut self.needs_comma, true) {
            self.put(b",");
        }
        self.put(json.as_bytes());
    }

    pub(crate) const fn open(&mut self, bracket: &str) {
        self.raw(bracket);
        self.needs_comma = false;
    }

    pub(crate) const fn close(&mut self, bracket: &str) {
        self.put(bracket.as_bytes());
        self.needs_comma = true;
    }

    pub(crate) const fn key(&mut self, key: &str) -> &mut Self {
        self.string(key);
        self.put(b":");
        self.needs_comma = false;
        self
    }

    pub(crate) const fn integer(&mut self, value: u64) {
        self.raw(ConstText::EMPTY.number(value as i128).as_str());
    }

    pub(crate) const fn string(&mut self, text: &str) {
        const HEX: &[u8; 16] = b"0123456789abcdef";
        self.raw("\"");
        let mut rest = text.as_bytes();
        let mut plain = 0;
        while plain < rest.len() {
            let byte = rest[plain];
            if byte >= b' ' && byte != b'"' && byte != b'\\' {
                plain += 1;
                continue;
            }
            self.put(rest.split_at(plain).0);
            match byte {
                b'"' | b'\\' => self.put(&[b'\\', byte]),
                0x08 => self.put(b"\\b"),
                0x0c => self.put(b"\\f"),
                b'\n' => self.put(b"\\n"),
                b'\r' => self.put(b"\\r"),
                b'\t' => self.put(b"\\t"),
                _ => {
                    self.put(b"\\u00");
                    self.put(&[HEX[byte as usize / 16], HEX[byte as usize % 16]]);
                }
            }
            (rest, plain) = (rest.split_at(plain + 1).1, 0);
        }
        self.put(rest);
        self.put(b"\"");
    }

    pub(crate) fn value(&mut self, value: &Value) {
        match value {
            Value::Array(items) => {
                self.open("[");
                for item in items {
                    self.value(item);
                }
                self.close("]");
            }
            Value::Object(fields) => {
                let mut fields: Vec<_> = fields.iter().collect();
                fields.sort_by_key(|(key, _)| *key);
                self.open("{");
                for (key, item) in fields {
                    self.key(key).value(item);
                }
                self.close("}");
            }
            Value::String(text) => self.string(text),
            Value::Number(number) if number.is_f64() => {
                self.raw(&format!("{:e}", number.as_f64().unwrap_or_default()));
            }
            scalar => self.raw(&scalar.to_string()),
        }
    }
}

/// `value` with sorted keys and no spaces.
#[doc(hidden)]
pub fn canonical(value: &Value) -> String {
    JsonWriter::collect(|writer| writer.value(value))
}

#[cfg(test)]
mod tests {
    use super::canonical;

    /// Identities depend on strings being escaped exactly as `serde_json` does it.
    #[test]
    fn strings_are_escaped_as_released_identities_have_them() {
        let text: String = ('\0'..='\u{17f}').chain(['\u{2028}', '\u{1f9ab}']).collect();
        let long = serde_json::json!([text.repeat(20), ""]);
        assert_eq!(canonical(&long), long.to_string());
    }
}
