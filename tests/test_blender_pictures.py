import numpy as np
import pytest
from photos import FORMS, drawn, image_of

from shapewright.blender.images import read_image


def open_picture(blender, path):
    blender.context.scene.shapewright.picture = blender.data.images.load(str(path))
    return blender.context.scene.shapewright


def test_a_phone_photo_gives_an_editable_chair_with_its_mask_beside_it(blender, tmp_path):
    FORMS["phone.JPG"](drawn(), tmp_path / "phone.JPG")
    open_picture(blender, tmp_path / "phone.JPG")
    assert blender.ops.shapewright.from_picture() == {"FINISHED"}
    chair, mask = blender.context.object, blender.data.objects["phone parts"]
    assert 0.7 < chair.dimensions.z < 1.2
    assert chair.data.uv_layers
    assert mask.data.packed_file
    assert 0.5 < (chair.location - mask.location).length < 2
    before = len(chair.data.vertices)
    blender.ops.shapewright.toggle_part(part="stretchers")
    assert len(chair.data.vertices) != before
    blender.ops.shapewright.set_dimensions(height=chair.dimensions.z + 0.02)


def test_painting_out_works_on_a_copy_and_is_seen(blender, tmp_path):
    clutter = drawn()
    clutter[15:285, 3:43] = True
    image_of(clutter).save(tmp_path / "chair.png")
    chosen = open_picture(blender, tmp_path / "chair.png")
    original = chosen.picture
    with pytest.raises(RuntimeError, match="It needs one whole object"):
        blender.ops.shapewright.from_picture()
    assert not blender.data.objects
    blender.ops.shapewright.paint_out()
    assert chosen.picture != original
    np.testing.assert_allclose(read_image(chosen.picture), read_image(original), atol=0.005)
    pixels = np.array(chosen.picture.pixels, np.float32).reshape(300, 300, 4)
    pixels[:, :50] = (1, 0, 1, 1)
    chosen.picture.pixels.foreach_set(pixels.ravel())
    assert blender.ops.shapewright.from_picture() == {"FINISHED"}
    assert not original.is_dirty


def test_the_marked_chair_stands_in_its_photos_perspective_at_the_size_that_was_typed(
    blender, tmp_path
):
    from bpy_extras.object_utils import world_to_camera_view

    both = np.pad(np.hstack([drawn(35), drawn(-35)]), ((0, 100), (0, 0)))
    image_of(both).save(tmp_path / "two.png")
    open_picture(blender, tmp_path / "two.png")
    scene = blender.context.scene
    scene.cursor.location, scene.unit_settings.scale_length = (300, -200, 0), 0.01
    blender.ops.shapewright.mark_object(box=(0.52, 0, 1, 0.8))
    blender.ops.shapewright.from_picture(known="height", size=60)
    chair, camera = blender.context.object, scene.camera
    assert chair.dimensions.z == pytest.approx(60, abs=0.1)
    assert tuple(camera.data.background_images[0].image.size) == (600, 400)
    scene.render.resolution_x, scene.render.resolution_y = 600, 400
    points = (chair.matrix_world @ vertex.co for vertex in chair.data.vertices)
    shown = np.array([world_to_camera_view(scene, camera, point)[:2] for point in points])
    shown, wanted = (shown * [600, -400] + [300 - 600, 400]), np.argwhere(both[:, 300:])[:, ::-1]
    for end in (np.min, np.max):
        np.testing.assert_allclose(end(shown, axis=0), end(wanted, axis=0), atol=6)
    blender.ops.shapewright.toggle_part(part="stretchers")
    assert chair.dimensions.z == pytest.approx(60, abs=0.5)


def test_dragging_and_deleting_seeds_changes_the_chair(blender):
    with pytest.raises(RuntimeError, match="Place Seeds first"):
        blender.ops.shapewright.from_seeds()
    blender.ops.shapewright.place_seeds()
    blender.data.objects["Seeds"].rotation_euler.z = 1
    blender.ops.shapewright.from_seeds()
    tall = blender.context.object.dimensions.z
    blender.data.batch_remove([blender.data.objects[name] for name in ("Back", "Arms")])
    blender.data.objects["Seat"].location = (0, 0.86, 0)
    blender.data.objects["Legs"].location = (0, 0.42, 0)
    blender.ops.shapewright.from_seeds()
    assert blender.context.object.dimensions.z < tall
    assert not {"back", "arms"} & {group.name for group in blender.context.object.vertex_groups}
