#!/usr/bin/env bash
# Run Godot 4, as Debian sid builds it, with a software renderer.
packages=godot,libgl1,libgl1-mesa-dri,libglx-mesa0,libxcursor1,libxinerama1,libxi6,libxrandr2
exec "$(dirname "$0")/in_debian.sh" godot sid "$packages" godot "$@"
