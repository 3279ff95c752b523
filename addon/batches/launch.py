"""What the Blender program tells the core on enabling the add-on, for starting workers."""

blender_program: list[str] = []  # the command for one
lacking_formats: set[str] = set()  # that this build of Blender cannot write
