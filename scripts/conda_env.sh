#!/usr/bin/env bash
# conda_env.sh DIR PACKAGE...: install conda-forge packages in DIR, with micromamba.
set -euo pipefail

cache=$(cd "$(dirname "$0")/.." && pwd)/.cache
if ! mamba=$(command -v micromamba); then
  mamba=$cache/bin/micromamba
  if [ ! -x "$mamba" ]; then
    "$(dirname "$0")/apt_install.sh" ca-certificates curl bzip2
    mkdir -p "$cache"
    curl -fsSL "https://micro.mamba.pm/api/micromamba/linux-64/latest" | tar -xjC "$cache" bin/micromamba
  fi
fi
"$mamba" create --quiet --yes --root-prefix "$cache/mamba" --override-channels --channel conda-forge --prefix "$@"
