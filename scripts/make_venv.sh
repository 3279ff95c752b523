#!/usr/bin/env bash
# make_venv.sh DIR VERSION: a virtual environment on that Python, the machine's own or conda-forge's.
set -euo pipefail

folder=$1 version=$2
here=$(cd "$(dirname "$0")" && pwd)
for candidate in "python$version" python3; do
  # Under pyenv a name can be on the PATH and yet not run.
  found=$("$candidate" -c 'import sys; print("%d.%d" % sys.version_info[:2])' 2>/dev/null) || continue
  if [ "$found" = "$version" ]; then
    "$candidate" -c 'import ensurepip' 2>/dev/null || "$here/apt_install.sh" "python$version-venv"
    exec "$candidate" -m venv "$folder"
  fi
done
prefix=$(dirname "$here")/.cache/python$version
[ -x "$prefix/bin/python" ] || "$here/conda_env.sh" "$prefix" "python=$version"
exec "$prefix/bin/python" -m venv "$folder"
