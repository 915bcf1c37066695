//! Replacing the secrets in every string of a value while it is serialized, in any format.

use serde::ser::{self, Serialize, Serializer};

use super::text::text;

/// Serializes as its content does, but with each string redacted.
pub struct Redacted<'a, T: ?Sized>(pub &'a T);

impl<T: Serialize + ?Sized> Serialize for Redacted<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(Redacting(serializer))
    }
}

/// Wraps a serializer, or its state within a sequence, a map or a struct.
struct Redacting<S>(S);

type Name = &'static str;

/// Methods for a value that holds no other.
macro_rules! plain {
    ($($method:ident($($argument:ident: $type:ty),*))*) => {$(
        fn $method(self, $($argument: $type),*) -> Result<S::Ok, S::Error> {
            self.0.$method($($argument),*)
        }
    )*};
}

/// Methods for a value that holds one other.
macro_rules! single {
    ($($method:ident($($argument:ident: $type:ty),*))*) => {$(
        fn $method<T: Serialize + ?Sized>(self, $($argument: $type,)* value: &T) -> Result<S::Ok, S::Error> {
            self.0.$method($($argument,)* &Redacted(value))
        }
    )*};
}

/// Methods that begin a value which holds several others.
macro_rules! compound {
    ($($method:ident($($argument:ident: $type:ty),*) -> $state:ident)*) => {$(
        type $state = Redacting<S::$state>;

        fn $method(self, $($argument: $type),*) -> Result<Self::$state, S::Error> {
            self.0.$method($($argument),*).map(Redacting)
        }
    )*};
}

/// The traits through which those others are added.
macro_rules! members {
    ($($state:ident { $($method:ident($($key:ident)?))* })*) => {$(
        impl<S: ser::$state> ser::$state for Redacting<S> {
            type Ok = S::Ok;
            type Error = S::Error;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $($key: Name,)? value: &T) -> Result<(), S::Error> {
                self.0.$method($($key,)? &Redacted(value))
            })*

            fn end(self) -> Result<S::Ok, S::Error> {
                self.0.end()
            }
        }
    )*};
}

impl<S: Serializer> Serializer for Redacting<S> {
    type Ok = S::Ok;
    type Error = S::Error;

    fn serialize_str(self, value: &str) -> Result<S::Ok, S::Error> {
        self.0.serialize_str(&text(value))
    }

    fn is_human_readable(&self) -> bool {
        self.0.is_human_readable()
    }

    plain! {
        serialize_bool(value: bool) serialize_char(value: char) serialize_bytes(value: &[u8])
        serialize_i8(value: i8) serialize_i16(value: i16) serialize_i32(value: i32)
        serialize_i64(value: i64) serialize_i128(value: i128)
        serialize_u8(value: u8) serialize_u16(value: u16) serialize_u32(value: u32)
        serialize_u64(value: u64) serialize_u128(value: u128)
        serialize_f32(value: f32) serialize_f64(value: f64)
        serialize_none() serialize_unit() serialize_unit_struct(name: Name)
        serialize_unit_variant(name: Name, index: u32, variant: Name)
    }

    single! {
        serialize_some()
        serialize_newtype_struct(name: Name)
        serialize_newtype_variant(name: Name, index: u32, variant: Name)
    }

    compound! {
        serialize_seq(length: Option<usize>) -> SerializeSeq
        serialize_map(length: Option<usize>) -> SerializeMap
        serialize_tuple(length: usize) -> SerializeTuple
        serialize_tuple_struct(name: Name, length: usize) -> SerializeTupleStruct
        serialize_struct(name: Name, length: usize) -> SerializeStruct
        serialize_tuple_variant(name: Name, index: u32, variant: Name, length: usize) -> SerializeTupleVariant
        serialize_struct_variant(name: Name, index: u32, variant: Name, length: usize) -> SerializeStructVariant
    }
}

members! {
    SerializeSeq { serialize_element() }
    SerializeMap { serialize_key() serialize_value() }
    SerializeTuple { serialize_element() }
    SerializeTupleStruct { serialize_field() }
    SerializeStruct { serialize_field(key) }
    SerializeTupleVariant { serialize_field() }
    SerializeStructVariant { serialize_field(key) }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[derive(serde::Serialize)]
    enum State {
        Open { goal: Option<String>, runs: Vec<(u64, BTreeMap<String, String>)> },
    }

    #[test]
    fn every_string_is_redacted_and_nothing_else_changes() {
        let state = |text: &str| State::Open {
            goal: Some(text.into()),
            runs: vec![(7, [(text.into(), text.into())].into())],
        };
        assert_eq!(
            postcard::to_stdvec(&Redacted(&state("password=swordfish"))),
            postcard::to_stdvec(&state("password=[redacted:secret]")),
        );
    }
}
