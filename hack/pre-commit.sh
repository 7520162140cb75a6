#!/usr/bin/env bash
# Runs `hookproof lint` for pre-commit, which keeps a clone of this repository for each `rev`. The first call builds the command there.
set -euo pipefail
clone=$(cd "$(dirname "$0")/.." && pwd)
if [[ ! -x $clone/bin/pre-commit/hookproof ]]; then
  GOTOOLCHAIN=auto GOWORK=off GOFLAGS='' CGO_ENABLED=0 go build -C "$clone" -buildvcs=false -o bin/pre-commit/ ./cmd/hookproof
fi
exec "$clone/bin/pre-commit/hookproof" lint "$@"
