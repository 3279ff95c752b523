#!/usr/bin/env bash
# gltf_validator.sh DIR: Khronos's glTF validator in DIR, and Node.js 26 as DIR/bin/node, the
# machine's own or conda-forge's.
set -euo pipefail

folder=$1 major=26
if [[ $(node --version 2>/dev/null) == "v$major."* ]] && command -v npm >/dev/null; then
  node=$(node --print process.execPath)
  mkdir -p "$folder/bin"
  ln -sf "$node" "$folder/bin/node"
else
  "$(dirname "$0")/conda_env.sh" "$folder" "nodejs=$major"
  PATH=$folder/bin:$PATH
fi
npm install --silent --prefix "$folder" gltf-validator@2.0.0-dev.3.10
