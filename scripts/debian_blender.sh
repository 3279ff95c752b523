#!/usr/bin/env bash
# Run the real Blender program, as Debian builds it. SUITE picks the release: sid has Blender 5.2,
# trixie 4.3.
packages=blender,python3-cattr,python3-numpy,python3-requests,libgl1,libgl1-mesa-dri
packages+=,libglx-mesa0,libegl1,libegl-mesa0,libvulkan1,mesa-vulkan-drivers
exec "$(dirname "$0")/in_debian.sh" blender "${SUITE:-sid}" "$packages" blender "$@"
