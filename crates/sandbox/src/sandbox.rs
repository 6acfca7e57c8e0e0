use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::control_plane::credentials::{CA, CERTIFICATE, CERTIFICATE_USER, KEY};
use crate::control_plane::{ADMIN_KUBECONFIG, ControlPlane};
use crate::{Error, Node, Objects, Result, Scratch, User, user};

/// A running cluster. Dropping it stops its programs and removes its folder.
pub struct Sandbox {
    // Fields drop in order.
    node: Node,
    control_plane: ControlPlane,
    folder: Scratch,
}

/// The API server, with the PEM files that a client needs.
pub struct Endpoint {
    pub address: SocketAddr,
    pub authority: PathBuf,
    pub client_certificate: PathBuf,
    pub client_key: PathBuf,
    /// Whom the certificate proves. That user has no rights until it is given some.
    pub client_name: &'static str,
}

impl Sandbox {
    /// Installs the programs that are missing, and returns when `crds` are served and the controllers run.
    /// Shows progress on stderr.
    pub async fn start(crds: &[Value]) -> Result<Self> {
        let folder = Scratch::new("headway-")?;
        let control_plane = ControlPlane::start(folder.path(), crds).await?;
        user::authorize_users(control_plane.objects()).await?;
        let node = Node::start(folder.path(), control_plane.objects()).await?;
        Ok(Self { node, control_plane, folder })
    }

    /// Holds the keys and logs. Callers may keep their own files here too.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn admin_kubeconfig(&self) -> PathBuf {
        self.folder().join(ADMIN_KUBECONFIG)
    }

    pub fn endpoint(&self) -> Endpoint {
        let [authority, client_certificate, client_key] = [CA, CERTIFICATE, KEY].map(|name| self.folder().join(name));
        let (address, client_name) = (self.control_plane.address(), CERTIFICATE_USER);
        Endpoint { address, authority, client_certificate, client_key, client_name }
    }

    pub fn objects(&self) -> &Objects {
        self.control_plane.objects()
    }

    pub fn node(&self) -> &Node {
        &self.node
    }

    /// `name` must be fit for a Kubernetes object.
    pub async fn add_user(&self, name: &str) -> Result<User> {
        User::add(user::PLAIN, name, &self.control_plane, self.folder()).await
    }

    /// A user for whom the audit log also keeps each object that it writes.
    pub async fn add_recorded_user(&self, name: &str) -> Result<User> {
        User::add(user::RECORDED, name, &self.control_plane, self.folder()).await
    }

    /// A service account of any namespace, with only the rights that are bound to it.
    pub async fn service_account(&self, namespace: &str, name: &str) -> Result<User> {
        User::add(namespace, name, &self.control_plane, self.folder()).await
    }

    /// Stops the API server, and returns when a new one is ready at the same address.
    pub async fn restart_api_server(&self) -> Result<()> {
        self.control_plane.restart_api_server().await
    }

    /// Resolves when a program of the control plane stops.
    pub async fn failure(&self) -> Error {
        self.control_plane.failure().await
    }
}
