# lode-http with Lean and a prebuilt linen. See docs/server.md.
#
#   docker build -t lode .
#   docker run -p 8080:8080 -v lode:/var/lib/lode -e LODE_TOKEN=... lode

ARG LINEN_REF=v1.12.0

FROM golang:1.26-bookworm AS programs
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /out/ ./cmd/...

FROM debian:bookworm-slim AS lean
# The last two lines are for linen's C code. They stay in the final image, since
# Lake configures linen again in every project that requires it.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends \
      bubblewrap ca-certificates curl git jq openssh-client python3 ripgrep tini \
      g++ pkg-config unzip \
      libpq-dev libsecret-1-dev libssl-dev zlib1g-dev \
 && rm -rf /var/lib/apt/lists/*

# A new volume takes its owner from its directory. elan's home is the server's
# too, so that it can install a release of Lean that a project pins.
RUN groupadd --gid 10001 lode \
 && useradd --uid 10001 --gid 10001 --create-home --no-log-init lode \
 && install --directory --owner=lode --group=lode --mode=0700 /var/lib/lode /var/lib/lode-backups \
 && install --directory --owner=lode --group=lode /opt/elan /opt/packages
USER 10001:10001
WORKDIR /home/lode
ENV HOME=/home/lode \
    ELAN_HOME=/opt/elan \
    PATH=/opt/elan/bin:$PATH

ARG ELAN_VERSION=v4.1.2
ARG LEAN_TOOLCHAIN=leanprover/lean4:v4.34.0
RUN curl --fail --silent --show-error --location --output elan.tar.gz \
      "https://github.com/leanprover/elan/releases/download/$ELAN_VERSION/elan-$(uname -m)-unknown-linux-gnu.tar.gz" \
 && tar -xzf elan.tar.gz \
 && ./elan-init -y --no-modify-path --default-toolchain none \
 && rm elan.tar.gz elan-init \
 && elan toolchain install "$LEAN_TOOLCHAIN" \
 && elan default "$LEAN_TOOLCHAIN" \
 && lake --version
ENV LODE_TOOLCHAIN=$LEAN_TOOLCHAIN

# A clone with its build outputs, named by its commit. It is built with the
# image's Lean, whatever it pins, as it would be in a project that requires it.
FROM lean AS linen
ARG LINEN_REF
RUN git clone --quiet https://github.com/typednotes/linen linen \
 && cd linen \
 && git checkout --quiet "$LINEN_REF" \
 && ELAN_TOOLCHAIN="$LODE_TOOLCHAIN" lake build \
 && commit=$(git rev-parse HEAD) \
 && cd .. \
 && mkdir /opt/packages/linen \
 && mv linen "/opt/packages/linen/$commit"

FROM lean
ARG LINEN_REF
COPY --from=linen --chown=10001:10001 /opt/packages /opt/packages
COPY --from=programs /out/ /usr/local/bin/
ENV LODE_WORKDIR=/var/lib/lode \
    LODE_PACKAGE_CACHE=/opt/packages \
    LODE_LINEN_REV=$LINEN_REF
VOLUME /var/lib/lode
EXPOSE 8080
HEALTHCHECK --interval=30s --timeout=5s --start-period=10s \
  CMD curl --fail --silent --noproxy '*' "http://127.0.0.1:${LODE_PORT:-8080}/_health" || exit 1
ENTRYPOINT ["/usr/bin/tini", "--", "lode-http"]
CMD ["serve"]
