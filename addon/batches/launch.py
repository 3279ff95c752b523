"""How to start a worker from within the Blender program, which sets this on enabling the add-on."""

blender_program: list[str] = []
