#!/bin/sh
# Copies gitleaks' default rules and their licence here, unchanged, from the
# release named by the argument (default: the latest).
set -eu
here=$(cd "$(dirname "$0")" && pwd)
module=github.com/zricethezav/gitleaks/v8
cd / # outside lode's module, whose go.mod must not gain gitleaks
version=$(go list -m -f '{{.Version}}' "$module@${1:-latest}")
go mod download "$module@$version"
from=$(go list -m -f '{{.Dir}}' "$module@$version")
cat "$from/config/gitleaks.toml" >"$here/gitleaks.toml"
cat "$from/LICENSE" >"$here/LICENSE"
echo "$module $version" >"$here/VERSION"
