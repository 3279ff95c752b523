#!/usr/bin/env bash
# Run the real Blender program from a Debian chroot, which is built on first use. Needs root.
# SUITE picks the release: sid has Blender 5.2, trixie 4.3.
set -euo pipefail

checkout=$(cd "$(dirname "$0")/.." && pwd)
suite=${SUITE:-sid}
root=${XDG_CACHE_HOME:-$HOME/.cache}/shapewright/debian-$suite

if [ ! -e "$root/.ready" ]; then
  "$checkout/scripts/apt_install.sh" mmdebstrap debian-archive-keyring >&2
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
  valid_until=true
  eval "$(apt-config shell valid_until Acquire::Check-Valid-Until)"
  packages=blender,python3-cattr,python3-numpy,python3-requests,libgl1,libgl1-mesa-dri
  packages+=,libglx-mesa0,libegl1,libegl-mesa0,libvulkan1,mesa-vulkan-drivers
  rm -rf --one-file-system "$root"
  mkdir -p "$root"
  mmdebstrap --aptopt="Acquire::Check-Valid-Until \"$valid_until\"" --include="$packages" \
    "$suite" "$root" ${mirror:+"$mirror"} >&2
  touch "$root/.ready"
fi

exec unshare --mount bash -ec '
  root=$1 checkout=$2
  shift 2
  for folder in /proc /sys /dev /tmp "$checkout"; do
    mkdir -p "$root$folder"
    mount --rbind "$folder" "$root$folder"
  done
  exec chroot "$root" env --chdir="$checkout" PATH=/usr/bin blender "$@"
' _ "$root" "$checkout" "$@"
