apiVersion: v2
name: headway
description: Continuous delivery for Kubernetes that replaces Argo CD in place
type: application
version: 0.1.0
appVersion: 0.1.0
