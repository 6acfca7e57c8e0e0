//! The shape that all resource types share, so that reading and writing one loses nothing.

use std::collections::BTreeMap;

/// The fields of an object that this version of Headway has no name for.
pub type Unknown = BTreeMap<String, serde_json::Value>;

/// Which values stay out of the JSON, as with Go's `omitempty`.
///
/// What users write is modelled with `Option`, which tells an absent field from an empty one. What only
/// controllers write uses plain `Vec`s. Every other type is always written, because the CRDs require it.
pub(crate) trait Omit {
    fn omit(&self) -> bool {
        false
    }
}

impl<T> Omit for Option<T> {
    fn omit(&self) -> bool {
        self.is_none()
    }
}

impl<T> Omit for Vec<T> {
    fn omit(&self) -> bool {
        self.is_empty()
    }
}

impl<T> Omit for Box<[T]> {}
impl Omit for String {}
impl Omit for i64 {}
impl Omit for crate::ObjectMeta {}

/// Declares structs with camelCase fields that keep what they do not know in `unknown`.
macro_rules! lossless_structs {
    ($($(#[$meta:meta])* pub struct $name:ident { $($(#[$field_meta:meta])* pub $field:ident: $type:ty,)* })*) => {$(
        #[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(rename_all = "camelCase")]
        $(#[$meta])*
        pub struct $name {
            $(
                $(#[$field_meta])*
                #[serde(default, skip_serializing_if = "crate::lossless::Omit::omit")]
                pub $field: $type,
            )*
            #[serde(flatten)]
            pub unknown: crate::Unknown,
        }

        impl crate::lossless::Omit for $name {}
    )*};
}

/// Declares enums that are strings on the wire, and keep a string that they do not know in `Other`.
/// The string is the variant's name, unless `= "text"` gives another.
macro_rules! lossless_enums {
    ($($(#[$meta:meta])* pub enum $name:ident { $($(#[$variant_meta:meta])* $variant:ident $(= $text:literal)?,)* })*) => {$(
        #[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(from = "String", into = "String")]
        $(#[$meta])*
        pub enum $name {
            $($(#[$variant_meta])* $variant,)*
            Other(String),
        }

        impl $name {
            pub fn as_str(&self) -> &str {
                match self {
                    $(Self::$variant => [$($text,)? stringify!($variant)][0],)*
                    Self::Other(text) => text,
                }
            }
        }

        impl Default for $name {
            fn default() -> Self {
                Self::Other(String::new())
            }
        }

        impl From<String> for $name {
            fn from(text: String) -> Self {
                [$(Self::$variant),*].into_iter().find(|known| known.as_str() == text).unwrap_or(Self::Other(text))
            }
        }

        impl From<$name> for String {
            fn from(value: $name) -> Self {
                value.as_str().to_owned()
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.write_str(self.as_str())
            }
        }

        impl crate::lossless::Omit for $name {}
    )*};
}
