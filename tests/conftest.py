import pytest
from hypothesis import settings

from shapewright.model.loading import load_model

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def model():
    return load_model("chair", "cpu")


@pytest.fixture
def blender():
    """Real Blender, with an empty scene and the add-on registered."""
    # Not at the top, since some tests also run on a Python that has no Blender.
    import bpy

    import shapewright.blender

    bpy.ops.wm.read_homefile(use_empty=True)
    shapewright.blender.register()
    yield bpy
    shapewright.blender.unregister()
