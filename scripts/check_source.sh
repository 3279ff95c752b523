#!/usr/bin/env bash
# check_source.sh BIN: mypy and the import rules. Both tools find packages by their folders'
# names, so they run among links that carry the import names.
set -euo pipefail

bin=$(cd "$1" && pwd)
root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "$root/.cache/source"
cd "$root/.cache/source"
ln -sfn ../../addon shapewright
ln -sfn ../../training shapewright_training
ln -sfn ../../scripts ../../benchmarks .
# numpy's types come from its last release for Python 3.11, which Blender 4.2 to 5.0 have. Later
# ones have thousands more overloads, and make the check ten times slower.
[ -d types/numpy ] || "$bin/python" -m pip install --quiet --no-compile --target types 'numpy==2.4.*'
MYPYPATH=.:benchmarks:scripts:types "$bin/mypy" --config-file "$root/pyproject.toml" shapewright shapewright_training scripts/*.py benchmarks/*.py
"$bin/lint-imports" --no-cache "$root/pyproject.toml"
