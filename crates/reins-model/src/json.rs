//! Lenient reading of JSON. Compatible servers leave out, null and add fields at will, so replies
//! are read field by field and never through a strict type.

use serde_json::Value;

pub(crate) trait Lenient {
    /// The string, or `""`.
    fn text(&self) -> &str;
    /// The array, or `[]`.
    fn items(&self) -> &[Value];
    /// The whole number, or 0.
    fn count(&self) -> u64;
    /// Arguments, which some servers send as JSON text and others as JSON.
    fn arguments(&self) -> String;
}

impl Lenient for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn count(&self) -> u64 {
        self.as_u64().unwrap_or_default()
    }

    fn arguments(&self) -> String {
        match self {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        }
    }
}

pub(crate) fn object_in(text: &str) -> Option<Value> {
    serde_json::from_str(text).ok().filter(Value::is_object)
}
