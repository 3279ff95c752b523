#!/usr/bin/env bash
# make_venv.sh DIR: a virtual environment on a Python that the bpy wheels are built for.
set -euo pipefail

here=$(dirname "$0")
for candidate in ${PYTHON:-python3 python3.11 python3.13}; do
  version=$("$candidate" -c 'import sys; print("%d.%d" % sys.version_info[:2])' 2>/dev/null) || continue
  if [ "$version" = 3.11 ] || [ "$version" = 3.13 ]; then
    "$candidate" -c 'import ensurepip' 2>/dev/null || "$here/apt_install.sh" "python$version-venv"
    exec "$candidate" -m venv "$1"
  fi
done
"$here/conda_env.sh" "$PWD/.cache/python" python=3.11
exec .cache/python/bin/python -m venv "$1"
