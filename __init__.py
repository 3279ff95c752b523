"""Blender's entry to the extension."""


def register() -> None:
    from .addon import blender

    blender.register()


def unregister() -> None:
    from .addon import blender

    blender.unregister()
