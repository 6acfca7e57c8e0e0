//! Discovery, watches and writes on a Kubernetes cluster.
