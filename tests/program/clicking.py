"""Runs inside Blender's window: clicks every button, and records what the scene held."""

import json
import sys
import traceback
from pathlib import Path

import bpy
import bmesh
import numpy as np
from mathutils import Euler

OUT = Path(sys.argv[-1])
RELEASED = Path(__file__).parent.parent / "released" / "scene.blend"
window = bpy.context.window_manager.windows[0]
area = next(area for area in window.screen.areas if area.type == "VIEW_3D")
record, pointer = {"ran": []}, [0, 0]
ROW = 20  # pixels


def region(kind):
    return next(region for region in area.regions if region.type == kind)


def in_region(kind):
    return bpy.context.temp_override(window=window, area=area, region=region(kind))


def press(key, x=500, y=400, **modifiers):
    pointer[:] = x, y
    window.event_simulate("MOUSEMOVE", "NOTHING", x=x, y=y)
    yield
    for value in ("PRESS", "RELEASE"):
        window.event_simulate(key, value, x=x, y=y, **modifiers)
        yield
    yield from range(3)


def click(command, beside=0, below=0, scrolls=2):
    """Move the pointer down the sidebar until it is over the button that runs `command`, and
    click there, `beside` it by that share of the sidebar's width, or that many rows `below`."""
    sidebar = region("UI")
    x = sidebar.x + sidebar.width // 4
    for y in (400, 410, 420):  # off the last button
        window.event_simulate("MOUSEMOVE", "NOTHING", x=500, y=y)
        yield
    for y in range(sidebar.y + sidebar.height - 50, sidebar.y, -16):
        for nudge in (1, 0):  # the first move may only leave the button above
            window.event_simulate("MOUSEMOVE", "NOTHING", x=x + nudge, y=y)
            yield
        with in_region("UI"):
            if not bpy.ops.ui.copy_python_command_button.poll():
                continue
            bpy.ops.ui.copy_python_command_button()
        if command in bpy.context.window_manager.clipboard.replace("'", '"'):
            yield from press("LEFTMOUSE", x + int(beside * sidebar.width), y - ROW * below)
            return
    if not scrolls:
        raise LookupError(f"no button runs {command}")
    for _ in range(8):
        window.event_simulate("WHEELDOWNMOUSE", "PRESS", x=x, y=sidebar.y + 40)
        yield
    yield from click(command, beside, below, scrolls - 1)


def unfold(name):
    """Show a panel's buttons alone, on a tab of their own. No script can find a panel's header."""
    panel = getattr(bpy.types, f"SHAPEWRIGHT_PT_{name}")
    if not hasattr(bpy.types, own := f"OPEN_PT_{name}"):
        place = {"bl_space_type": "VIEW_3D", "bl_region_type": "UI", "bl_category": name}
        bpy.utils.register_class(
            type(own, (bpy.types.Panel,), place | {"bl_label": name, "draw": panel.draw})
        )
    yield from range(3)
    region("UI").active_panel_category = name
    area.tag_redraw()
    yield from range(3)


def run(command, *keys, **where):
    """Click a button, press those keys in its menu or dialog, and note the operator that ran."""
    yield from click(command, **where)
    for key in keys:
        yield from press(key, *pointer)
    yield from settled()
    record["ran"].append(bpy.context.window_manager.operators[-1].bl_idname.partition("_OT_")[2])


def start_afresh(**options):
    bpy.data.batch_remove(list(bpy.data.objects))
    with in_region("WINDOW"):
        bpy.ops.shapewright.sample(
            "EXEC_DEFAULT", True, **{"count": 1, "seed": 0, "style": "slat_back"} | options
        )
    return window.view_layer.objects.active


def untag(mesh):
    for name in [a.name for a in mesh.attributes if a.name.startswith("shapewright")]:
        mesh.attributes.remove(mesh.attributes[name])
    area.tag_redraw()


def note(step):
    target = window.view_layer.objects.active
    target.update_from_editmode()
    record[step] = {
        "objects": len(window.scene.objects),
        "vertices": len(target.data.vertices),
        "groups": sorted(group.name for group in target.vertex_groups),
    }


def screenshot(name):
    """The test takes it, from outside, once this file appears."""
    (OUT / f"{name}.wanted").touch()
    while not (OUT / f"{name}.taken").exists():
        yield


def session():
    bpy.data.batch_remove(list(bpy.data.objects))
    space = area.spaces.active
    space.show_region_ui, space.shading.show_cavity = True, True
    space.lens = 90
    yield from press("ESC")
    region("UI").active_panel_category = "Shapewright"
    window.scene.shapewright.count, window.scene.shapewright.seed = 9, 1
    yield from range(3)
    yield from click("shapewright.sample(")
    yield from settled()
    note("sampled")
    target = next(
        o
        for o in window.scene.objects
        if o.name.startswith(("Slat", "Ladder", "Padded frame", "Square", "Danish", "Splat"))
    )
    space.region_3d.view_rotation = Euler((0.98, 0, 0.3)).to_quaternion()
    with in_region("WINDOW"):
        bpy.ops.view3d.view_selected()
        bpy.ops.object.select_all(action="DESELECT")
        target.select_set(True)
        window.view_layer.objects.active = target
        bpy.ops.ed.undo_push()
    note("chosen")
    yield from range(8)
    space.region_3d.view_distance *= 0.95
    space.region_3d.view_location.x += 0.5

    yield from click('part="arms"')
    note("toggled")
    yield from screenshot("panel")
    with in_region("WINDOW"):
        bpy.ops.shapewright.toggle_part("EXEC_DEFAULT", True, part="stretchers", option="none")
    yield from click('part="stretchers"', beside=0.4)
    yield from press("DOWN_ARROW", *pointer)
    yield from press("DOWN_ARROW", *pointer)
    yield from press("RET", *pointer)
    note("kind chosen")

    yield from press("TAB")
    with in_region("WINDOW"):
        bpy.ops.mesh.select_all(action="DESELECT")
        for vertex in bmesh.from_edit_mesh(target.data).verts:
            vertex.select = vertex.co.z > 0.6
        bpy.ops.mesh.delete("EXEC_DEFAULT", True, type="VERT")
    note("cut")
    yield from click("shapewright.complete(")
    note("completed")
    yield from click('part="arms"')
    note("toggled in edit mode")
    for step in ("toggle undone", "completion undone"):
        yield from press("Z", ctrl=True)
        note(step)
    record["mode"] = window.view_layer.objects.active.mode
    yield from press("TAB")
    yield from dialogs()
    yield from external()
    yield from long_work()
    yield from redoing()
    yield from forms()
    yield from rebuilding()
    yield from furnishing()
    yield from pictures()


def dialogs():
    """Draw whatever is folded away, too: an error there shows only as a traceback."""
    for name in ("dimensions", "options", "form", "finish", "seeds", "use", "training", "device"):
        with in_region("WINDOW"):
            bpy.ops.wm.call_panel(name=f"SHAPEWRIGHT_PT_{name}")
        yield from range(3)
        yield from screenshot(name)
        yield from press("ESC")
    for name in ("set_dimensions", "explore"):
        with in_region("WINDOW"):
            getattr(bpy.ops.shapewright, name)("INVOKE_DEFAULT")
        yield from range(3)
        yield from screenshot(name)
        yield from press("ESC")


def external():
    """Without its tags, the cut chair is anyone's mesh."""
    untag(window.view_layer.objects.active.data)
    yield from range(3)
    for step, keys in (("fit cancelled", ["ESC"]), ("fit finished", [])):
        yield from click("shapewright.complete(")
        record[f"{step} was modal"] = bool(window.modal_operators)
        for key in keys:
            yield from press(key)
        yield from settled()
        note(step)


def settled():
    while window.modal_operators:
        yield


def long_work():
    window.scene.shapewright.count = 10_000
    yield from click("shapewright.sample(")
    record["batch was modal"] = bool(window.modal_operators)
    yield from press("ESC")
    note("batch cancelled")
    with in_region("WINDOW"):
        bpy.ops.shapewright.sample(count=12, style="slat_back")
        bpy.ops.shapewright.set_dimensions("INVOKE_DEFAULT", height=0.97)
    yield from range(3)
    yield from press("RET")
    yield from settled()
    window.view_layer.update()
    record["resized"] = window.view_layer.objects.active.dimensions.z


def redoing():
    """As the Adjust Last Operation panel does it. The larger counts are too slow to wait for."""
    start_afresh(detail="low")
    with in_region("WINDOW"):
        bpy.ops.shapewright.sample("EXEC_DEFAULT", True, count=1, style="ANY", detail="low")
    record["redone"] = []
    for count in (500, 600):
        bpy.context.window_manager.operators[-1].count = count
        with in_region("WINDOW"):
            bpy.ops.ed.undo_redo("EXEC_DEFAULT", True)
        was_modal = bool(window.modal_operators)
        yield from settled()
        record["redone"].append([was_modal, len(bpy.data.objects)])
    yield from press("Z", ctrl=True)
    record["redo undone"] = len(bpy.data.objects)


def forms():
    target = start_afresh(count=2, detail="medium")
    yield from unfold("form")
    for name in ("reroll", "blend"):
        yield from run(f"shapewright.{name}(")
    yield from run("shapewright.follow(", "L", below=1)
    max(target.data.vertices, key=lambda vertex: vertex.co.z).co.z += 0.03
    for name in ("follow", "more_like_this"):
        yield from run(f"shapewright.{name}(")
    for name in ("set_dimensions", "explore"):
        yield from click(f"shapewright.{name}(")
        yield from press("ESC")
    bpy.context.window_manager.shapewright_swatches.wood = "teak"
    yield from unfold("finish")
    yield from run("shapewright.set_finish(")
    yield from run("shapewright.set_finish(", "L", beside=0.4)


def rebuilding():
    mesh = start_afresh(detail="low").data
    bare = bmesh.new()
    bare.from_mesh(mesh)
    bmesh.ops.delete(bare, geom=bare.edges[:], context="EDGES_FACES")
    bare.to_mesh(mesh)
    yield from unfold("edit")
    yield from run("shapewright.skin(")

    bpy.data.batch_remove(list(bpy.data.objects))
    with bpy.data.libraries.load(str(RELEASED)) as (_, ours):
        ours.objects = ["Slat-back"]
    window.scene.collection.objects.link(ours.objects[0])
    window.view_layer.objects.active = ours.objects[0]
    yield from run("shapewright.update(")

    for command, keys, where in (
        ("shapewright.label_parts(", ["A"], {"below": -1}),
        ("shapewright.label_parts(", [], {}),
        ("shapewright.rebuild(", [], {}),
        ("bake=True", [], {}),
    ):
        untag(start_afresh(detail="low", adventure=0, invention=0).data)
        yield from run(command, *keys, **where)
    record["baked"] = sum("shapewright_baked" in image for image in bpy.data.images)


def saved(command, **fields):
    """Click a button that opens the file browser, and accept."""
    yield from click(command)
    yield from range(10)
    browser = bpy.context.window_manager.windows[-1]
    (files,) = browser.screen.areas
    for name, value in fields.items():
        setattr(files.spaces.active.params, name, value)
    with bpy.context.temp_override(window=browser, area=files):
        bpy.ops.file.execute()
    yield from range(5)
    yield from settled()


def furnishing():
    chair = start_afresh(style="windsor")
    yield from unfold("training")
    yield from saved("shapewright.export_collection(", directory=bytes(OUT))
    yield from unfold("use")
    yield from saved("shapewright.export_game(", directory=bytes(OUT), filename="chair.glb")
    yield from run("shapewright.make_set(")
    record["set"] = len(window.scene.objects)
    table = next(o for o in window.scene.objects if "top" in o.vertex_groups)
    with in_region("WINDOW"):
        bpy.ops.object.select_all(action="DESELECT")
    for each in (chair, table):
        each.select_set(True)
    yield from run("shapewright.seat_around(")
    record["seated"] = len(window.scene.objects)
    with in_region("WINDOW"):
        bpy.ops.view3d.view_all()
    yield from range(10)
    yield from screenshot("furnished")


def pictures():
    bpy.data.batch_remove(list(bpy.data.objects))
    chosen = window.scene.shapewright
    chosen.picture = bpy.data.images.load(str(OUT / "photo.jpg"))
    yield from unfold("picture")
    yield from click("shapewright.mark_object(")
    marking = bpy.context.window_manager.windows[-1]
    yield from range(10)
    for event, share in (
        (("MOUSEMOVE", "NOTHING"), -1),
        (("LEFTMOUSE", "PRESS"), -1),
        (("MOUSEMOVE", "NOTHING"), 1),
        (("LEFTMOUSE", "RELEASE"), 1),
    ):
        if event[1] == "RELEASE":
            yield from screenshot("marking")
        reach = int(0.4 * share * marking.height)
        marking.event_simulate(*event, x=marking.width // 2 + reach, y=marking.height // 2 - reach)
        yield from range(3)
    yield from range(5)
    record["marked"] = [*chosen.picture["shapewright_mark"]]
    yield from click("shapewright.mark_object(", beside=0.4)
    easel = bpy.context.window_manager.windows[-1]
    yield from range(10)
    x, y = easel.width // 2, easel.height // 2
    for event in (
        ("MOUSEMOVE", "NOTHING"),
        ("LEFTMOUSE", "PRESS"),
        ("MOUSEMOVE", "NOTHING"),
        ("LEFTMOUSE", "RELEASE"),
    ):
        easel.event_simulate(*event, x=(x := x + 10), y=y)
        yield from range(3)
    yield from screenshot("painting")
    colours = np.reshape(chosen.picture.pixels[:], (-1, 4))
    record["painted"] = int((colours[:, :3] @ [1, -2, 1] > 1.8).sum())
    with bpy.context.temp_override(window=easel):
        bpy.ops.wm.window_close()
    yield from range(5)
    yield from click("shapewright.from_picture(")
    yield from settled()
    note("pictured")
    area.spaces.active.region_3d.view_perspective = "CAMERA"
    yield from range(10)
    yield from screenshot("camera")
    area.spaces.active.region_3d.view_perspective = "PERSP"
    yield from unfold("seeds")
    yield from click("shapewright.place_seeds(")
    yield from click("shapewright.place_seeds(", beside=0.4)
    yield from settled()
    note("seeded")
    region("UI").active_panel_category = "Shapewright"
    area.spaces.active.region_3d.view_rotation = Euler((1.3, 0, 0.25)).to_quaternion()
    with in_region("WINDOW"):
        bpy.ops.view3d.view_all()
    yield from range(10)
    yield from screenshot("picture")


steps = session()


def tick():
    try:
        next(steps)
        return 0.05
    except StopIteration:
        pass
    except Exception:
        record["error"] = traceback.format_exc()
    (OUT / "record.json").write_text(json.dumps(record))
    bpy.ops.wm.quit_blender()
    return None


bpy.context.preferences.view.show_splash = False
bpy.context.preferences.view.use_save_prompt = False
bpy.app.timers.register(tick, first_interval=1, persistent=True)
