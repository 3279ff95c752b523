#!/usr/bin/env bash
# in_debian.sh NAME SUITE PACKAGE,... COMMAND...: run a command in a chroot of a newer Debian, which
# is built with those packages on first use. It sees the checkout and /tmp. Needs root.
set -euo pipefail

name=$1 suite=$2 packages=$3
shift 3
checkout=$(cd "$(dirname "$0")/.." && pwd)
root=${XDG_CACHE_HOME:-$HOME/.cache}/shapewright/$name-$suite

if [ ! -e "$root/.ready" ]; then
  "$checkout/scripts/apt_install.sh" mmdebstrap debian-archive-keyring >&2
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
  valid_until=true
  eval "$(apt-config shell valid_until Acquire::Check-Valid-Until)"
  rm -rf --one-file-system "$root"
  mkdir -p "$root"
  mmdebstrap --variant=apt --aptopt="Acquire::Check-Valid-Until \"$valid_until\"" \
    --include="$packages" "$suite" "$root" ${mirror:+"$mirror"} >&2
  touch "$root/.ready"
fi

exec unshare --mount bash -ec '
  root=$1 checkout=$2
  shift 2
  for folder in /proc /sys /dev /tmp "$checkout"; do
    mkdir -p "$root$folder"
    mount --rbind "$folder" "$root$folder"
  done
  exec chroot "$root" env --chdir="$checkout" PATH=/usr/bin "$@"
' _ "$root" "$checkout" "$@"
