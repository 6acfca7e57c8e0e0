//! How generators log in to Git hosting providers.

lossless_structs! {
    /// One key of a Secret in the namespace of the set.
    pub struct SecretKey {
        pub secret_name: String,
        pub key: String,
    }

    /// One key of a ConfigMap, with the certificates to trust.
    pub struct CertificateKey {
        pub config_map_name: String,
        pub key: String,
    }

    pub struct BasicAuth {
        pub username: String,
        pub password_ref: SecretKey,
    }

    pub struct BearerToken {
        pub token_ref: SecretKey,
    }
}
