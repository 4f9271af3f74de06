//! WIT values as JSON, in the forms that vectors/README.md lists.

use serde_json::{Value, json};

pub trait Encode {
    fn encode(&self) -> Value;
}

pub trait Decode: Sized {
    fn decode(value: &Value) -> Option<Self>;
}

macro_rules! as_serde_has_it {
    ($($type:ty),*) => {$(
        impl Encode for $type {
            fn encode(&self) -> Value {
                json!(self)
            }
        }

        impl Decode for $type {
            fn decode(value: &Value) -> Option<Self> {
                serde::Deserialize::deserialize(value).ok()
            }
        }
    )*};
}

as_serde_has_it!((), bool, u32, u64, i32, i64, f64, String);

impl Encode for str {
    fn encode(&self) -> Value {
        self.into()
    }
}

impl<T: Encode + ?Sized> Encode for &T {
    fn encode(&self) -> Value {
        T::encode(self)
    }
}

impl Encode for [u8] {
    fn encode(&self) -> Value {
        str::from_utf8(self)
            .map_or_else(|_| json!({ "hex": base16ct::lower::encode_string(self) }), |text| json!({ "text": text }))
    }
}

impl Decode for Vec<u8> {
    fn decode(value: &Value) -> Option<Self> {
        match value.get("text") {
            Some(text) => text.as_str().map(Into::into),
            None => base16ct::mixed::decode_vec(value.get("hex")?.as_str()?).ok(),
        }
    }
}

impl<T: Encode> Encode for [T] {
    fn encode(&self) -> Value {
        self.iter().map(T::encode).collect()
    }
}

impl Encode for Vec<u8> {
    fn encode(&self) -> Value {
        self.as_slice().encode()
    }
}

impl<T: Encode> Encode for Vec<T> {
    fn encode(&self) -> Value {
        self.as_slice().encode()
    }
}

impl<T: Decode> Decode for Vec<T> {
    fn decode(value: &Value) -> Option<Self> {
        value.as_array()?.iter().map(T::decode).collect()
    }
}

impl<T: Encode> Encode for Option<T> {
    fn encode(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::encode)
    }
}

impl<T: Decode> Decode for Option<T> {
    fn decode(value: &Value) -> Option<Self> {
        if value.is_null() { Some(None) } else { T::decode(value).map(Some) }
    }
}

impl<A: Encode, B: Encode> Encode for (A, B) {
    fn encode(&self) -> Value {
        json!([self.0.encode(), self.1.encode()])
    }
}

impl<A: Decode, B: Decode> Decode for (A, B) {
    fn decode(value: &Value) -> Option<Self> {
        A::decode(value.get(0)?).zip(B::decode(value.get(1)?))
    }
}

impl<T: Encode, E: Encode> Encode for Result<T, E> {
    fn encode(&self) -> Value {
        self.as_ref().map_or_else(|error| json!({ "err": error.encode() }), |value| json!({ "ok": value.encode() }))
    }
}

impl<T: Decode, E: Decode> Decode for Result<T, E> {
    fn decode(value: &Value) -> Option<Self> {
        match value.get("ok") {
            Some(value) => T::decode(value).map(Ok),
            None => E::decode(value.get("err")?).map(Err),
        }
    }
}
