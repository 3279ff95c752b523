import bpy
import pytest
from hypothesis import settings

import shapewright.blender
from shapewright.model.loading import load_model

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def model():
    return load_model("chair", "cpu")


@pytest.fixture
def blender():
    """Real Blender, with an empty scene and the add-on registered."""
    bpy.ops.wm.read_homefile(use_empty=True)
    shapewright.blender.register()
    yield bpy
    shapewright.blender.unregister()
