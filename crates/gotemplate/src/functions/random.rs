//! What is random in Sprig. Here it follows from the caller's seed.

use data_encoding::{BASE64, HEXLOWER};

use super::Type::{Int, Text};
use super::{Call, Function, fixed};
use crate::error::Outcome;
use crate::value::Value;

pub static TABLE: &[Function] = &[
    fixed("randAlphaNum", &[Int], |c| text(c, u8::is_ascii_alphanumeric)),
    fixed("randAlpha", &[Int], |c| text(c, u8::is_ascii_alphabetic)),
    fixed("randNumeric", &[Int], |c| text(c, u8::is_ascii_digit)),
    fixed("randAscii", &[Int], |c| text(c, |byte| !byte.is_ascii_control())),
    fixed("randBytes", &[Int], |c| Ok(BASE64.encode(&bytes(c, c.count(0)?)?).into())),
    fixed("randInt", &[Int, Int], |c| match c.int(0)..c.int(1) {
        range if range.is_empty() => Err(fault!("the second number must be the greater")),
        range => Ok(Value::int(c.context.random.borrow_mut().i64(range))),
    }),
    fixed("shuffle", &[Text], |c| {
        let mut characters: Vec<_> = c.text(0).chars().collect();
        c.context.random.borrow_mut().shuffle(&mut characters);
        Ok(String::from_iter(characters).into())
    }),
    fixed("uuidv4", &[], uuid),
    fixed("bcrypt", &[Text], |c| Ok(bcrypt(c, c.bytes(0))?.into())),
    fixed("htpasswd", &[Text, Text], |c| match c.text(0) {
        user if user.contains(':') => Ok(format!("invalid username: {user}").into()),
        user => Ok(format!("{user}:{}", bcrypt(c, c.bytes(1))?).into()),
    }),
];

const BCRYPT_COST: u32 = 10;

/// About as long as one hash takes.
const BCRYPT_STEPS: usize = 400_000;

fn text(call: &Call, is_allowed: fn(&u8) -> bool) -> Outcome<Value> {
    let (length, alphabet) = (call.count(0).unwrap_or(0), Vec::from_iter((0..=127).filter(is_allowed)));
    call.budget.check_text(length)?;
    let mut random = call.context.random.borrow_mut();
    Ok(Vec::from_iter((0..length).filter_map(|_| random.choice(&alphabet).copied())).as_slice().into())
}

fn bytes(call: &Call, length: usize) -> Outcome<Vec<u8>> {
    call.budget.check_text(length)?;
    let mut bytes = vec![0; length];
    call.context.random.borrow_mut().fill(&mut bytes);
    Ok(bytes)
}

fn uuid(call: &Call) -> Outcome<Value> {
    let mut bytes = call.context.random.borrow_mut().u128(..).to_be_bytes();
    (bytes[6], bytes[8]) = (0x40 | bytes[6] & 0x0F, 0x80 | bytes[8] & 0x3F);
    let mut text = HEXLOWER.encode(&bytes);
    [8, 13, 18, 23].into_iter().for_each(|at| text.insert(at, '-'));
    Ok(text.into())
}

fn bcrypt(call: &Call, password: &[u8]) -> Outcome<String> {
    if password.len() > 72 {
        return Ok("failed to encrypt string with bcrypt: bcrypt: password length exceeds 72 bytes".to_owned());
    }
    call.budget.step(BCRYPT_STEPS)?;
    let salt = call.context.random.borrow_mut().u128(..).to_be_bytes();
    let hash =
        bcrypt::hash_with_salt(password, BCRYPT_COST, salt).map_err(|_| fault!("the password cannot be hashed"))?;
    Ok(hash.format_for_version(bcrypt::Version::TwoA))
}
