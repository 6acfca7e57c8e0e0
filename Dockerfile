# docker build --tag <your registry>/headway:<version> .

FROM node:24-bookworm-slim AS node

FROM rust:1.95-bookworm AS build
COPY --from=node /usr/local/ /usr/local/
WORKDIR /source
COPY . .
RUN HEADWAY_UI=require cargo build --locked --release --package headway

FROM buildpack-deps:bookworm-curl AS tools
ARG HELM_VERSION=4.2.0
ARG HELM_SHA256_AMD64=97dbeb971be4ac4b27e3839976d9564c0fb35c6f3b1da89dd1e292d236af4096
ARG HELM_SHA256_ARM64=1f8de130dfbd04de64978e7b852a7a547be1404956a366608276d2520b678670
ARG KUSTOMIZE_VERSION=5.8.1
ARG KUSTOMIZE_SHA256_AMD64=029a7f0f4e1932c52a0476cf02a0fd855c0bb85694b82c338fc648dcb53a819d
ARG KUSTOMIZE_SHA256_ARM64=0953ea3e476f66d6ddfcd911d750f5167b9365aa9491b2326398e289fef2c142
WORKDIR /tools
RUN set -eu; \
    arch="$(dpkg --print-architecture)"; \
    case "$arch" in \
        amd64) helm_sum="$HELM_SHA256_AMD64"; kustomize_sum="$KUSTOMIZE_SHA256_AMD64" ;; \
        arm64) helm_sum="$HELM_SHA256_ARM64"; kustomize_sum="$KUSTOMIZE_SHA256_ARM64" ;; \
        *) echo "there are no checksums for $arch" >&2; exit 1 ;; \
    esac; \
    curl --fail --silent --show-error --location --output helm.tar.gz \
        "https://get.helm.sh/helm-v${HELM_VERSION}-linux-${arch}.tar.gz"; \
    curl --fail --silent --show-error --location --output kustomize.tar.gz \
        "https://github.com/kubernetes-sigs/kustomize/releases/download/kustomize%2Fv${KUSTOMIZE_VERSION}/kustomize_v${KUSTOMIZE_VERSION}_linux_${arch}.tar.gz"; \
    printf '%s  %s\n' "$helm_sum" helm.tar.gz "$kustomize_sum" kustomize.tar.gz >sums; \
    sha256sum --check --strict sums; \
    tar --extract --no-same-owner --file helm.tar.gz --strip-components=1 "linux-${arch}/helm"; \
    tar --extract --no-same-owner --file kustomize.tar.gz kustomize

FROM debian:bookworm-slim
# 999 is Argo CD's user too, so sidecars written for it can share sockets. ssh needs the user to have a name.
RUN groupadd --gid 999 headway \
    && useradd --system --uid 999 --gid 999 --create-home headway \
    && apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git gpg gpg-agent openssh-client tini \
    && rm -rf /var/lib/apt/lists/* \
    && ln -s headway /usr/local/bin/argocd-cmp-server
COPY --from=tools /tools/helm /tools/kustomize /usr/local/bin/
COPY --from=build /source/target/release/headway /usr/local/bin/
COPY LICENSE /usr/share/doc/headway/
LABEL org.opencontainers.image.title="Headway" org.opencontainers.image.licenses="Apache-2.0"
USER 999:999
WORKDIR /home/headway
EXPOSE 8080 8082 8083
# Git and plugins leave orphans, which tini reaps.
ENTRYPOINT ["/usr/bin/tini", "--", "/usr/local/bin/headway"]
CMD ["serve"]
