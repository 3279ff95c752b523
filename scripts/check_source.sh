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
MYPYPATH=.:benchmarks:scripts "$bin/mypy" --config-file "$root/pyproject.toml" shapewright shapewright_training scripts/*.py benchmarks/*.py
"$bin/lint-imports" --no-cache "$root/pyproject.toml"
