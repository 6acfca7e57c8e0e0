mod garbage;
mod golden;
mod round_trip;
mod schema;

use crate::Type;
use crate::records::put_bytes;

fn named(name: &str) -> Type {
    Type::named(name).unwrap_or_else(|| panic!("no type {name}"))
}

fn hex(text: &str) -> Vec<u8> {
    let digits: String = text.split_whitespace().collect();
    digits.as_bytes().chunks(2).map(|pair| u8::from_str_radix(str::from_utf8(pair).unwrap(), 16).unwrap()).collect()
}

/// `bytes` as the field at the end of a path of field numbers.
fn nested(path: &[u32], bytes: &[u8]) -> Vec<u8> {
    path.iter().rev().fold(bytes.to_vec(), |inner, field| {
        let mut outer = Vec::new();
        put_bytes(*field, &inner, &mut outer);
        outer
    })
}
