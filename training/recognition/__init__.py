"""Train the recogniser, which reads external meshes, on shapes that are harmed on the fly."""
