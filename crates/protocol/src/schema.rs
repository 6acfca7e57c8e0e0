//! What the schema says, once it is parsed.

use std::fmt;
use std::sync::LazyLock;

use crate::error::{Cause, Result};
use crate::parse;

pub(crate) const FILES: &[&str] = &[
    include_str!("../schema/services/account.wire"),
    include_str!("../schema/services/application.wire"),
    include_str!("../schema/services/application_messages.wire"),
    include_str!("../schema/services/applicationset.wire"),
    include_str!("../schema/services/certificate.wire"),
    include_str!("../schema/services/cluster.wire"),
    include_str!("../schema/services/gpgkey.wire"),
    include_str!("../schema/services/notification.wire"),
    include_str!("../schema/services/project.wire"),
    include_str!("../schema/services/repocreds.wire"),
    include_str!("../schema/services/repository.wire"),
    include_str!("../schema/services/session.wire"),
    include_str!("../schema/services/settings.wire"),
    include_str!("../schema/services/version.wire"),
    include_str!("../schema/types/application.wire"),
    include_str!("../schema/types/application_set.wire"),
    include_str!("../schema/types/connection.wire"),
    include_str!("../schema/types/forge.wire"),
    include_str!("../schema/types/kubernetes.wire"),
    include_str!("../schema/types/project.wire"),
    include_str!("../schema/types/source.wire"),
    include_str!("../schema/types/view.wire"),
];

// A test parses the same text, so neither is ever empty.
pub(crate) static MESSAGES: LazyLock<Vec<Message>> = LazyLock::new(|| parse::messages(FILES).unwrap_or_default());
static METHODS: LazyLock<Vec<Method>> = LazyLock::new(|| parse::methods(FILES).unwrap_or_default());

pub fn methods() -> &'static [Method] {
    &METHODS
}

/// The method at a path such as `/application.ApplicationService/Get`.
pub fn method(path: &str) -> Option<&'static Method> {
    methods().iter().find(|method| method.path == path)
}

#[derive(Debug)]
pub struct Method {
    pub path: String,
    /// With its package, such as `application.ApplicationService`.
    pub service: &'static str,
    pub name: &'static str,
    pub request: Type,
    pub reply: Type,
    pub streams_requests: bool,
    pub streams_replies: bool,
    pub rest: Option<Binding>,
}

impl Method {
    /// Its name in the swagger document, such as `ApplicationService_Get`.
    pub fn operation_id(&self) -> String {
        format!("{}_{}", self.service.rsplit('.').next().unwrap_or_default(), self.name)
    }
}

/// How a method is called over REST. Fields go by their JSON names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Binding {
    pub verb: &'static str,
    pub path: &'static str,
    /// The field that the body is, or `*` for the whole request.
    pub body: Option<&'static str>,
}

/// The type of a message.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Type(pub(crate) &'static Message);

impl Type {
    /// By a name such as `v1alpha1.Application`.
    pub fn named(name: &str) -> Option<Self> {
        MESSAGES.iter().find(|message| message.name == name).map(Self)
    }

    pub fn name(self) -> &'static str {
        &self.0.name
    }

    /// The keys that its JSON may have.
    pub fn field_names(self) -> Vec<&'static str> {
        self.0.json_fields().into_iter().map(|field| field.name).collect()
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Message {
    pub name: String,
    /// The kind of a Kubernetes resource, which the wire leaves to the type.
    pub kind: Option<&'static str>,
    pub fields: Vec<Field>,
}

impl Message {
    /// The fields as JSON has them, with those of inlined messages in their place.
    pub fn json_fields(&'static self) -> Vec<&'static Field> {
        let expand = |field: &'static Field| match (field.form, field.kind) {
            (Form::Inline | Form::Wrapper, Kind::Message(inner)) => {
                inner.get().map(Message::json_fields).unwrap_or_default()
            }
            _ => vec![field],
        };
        self.fields.iter().flat_map(expand).collect()
    }
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Field {
    pub number: u32,
    /// In JSON. Empty where the field is inlined.
    pub name: &'static str,
    pub kind: Kind,
    pub form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    String,
    Bool,
    Int32,
    Int64,
    Bytes,
    Time,
    MicroTime,
    IntOrString,
    Json,
    Message(Link),
    /// A message whose JSON is a string of YAML.
    Yaml(Link),
}

/// How many values a field has, and what it means that one is zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Plain,
    Always,
    Optional,
    Required,
    List,
    Map,
    Inline,
    Wrapper,
}

/// A place in [`MESSAGES`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Link(pub usize);

impl Link {
    pub fn get(self) -> Result<&'static Message> {
        MESSAGES.get(self.0).ok_or_else(|| Cause::Undefined.into())
    }
}
