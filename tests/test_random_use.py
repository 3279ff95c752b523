"""A careless user: operators, hand edits, undo, saving and reloading, in a seeded random order.

STEPS and SEED in the environment make a longer run, or another one.
"""

import os
from collections import Counter

import bpy
import bmesh
import numpy as np
from scenes import census, delete, edit, fingerprints, points

import shapewright.blender

STEPS, SEED = int(os.environ.get("STEPS", 200)), int(os.environ.get("SEED", 0))
OPS = bpy.ops.shapewright
MOST_OBJECTS = 6
ON_THE_SELECTION = (
    "set_dimensions",
    "complete",
    "toggle_part",
    "reroll",
    "set_detail",
    "set_finish",
    "take_part",
    "label_parts",
    "rebuild",
    "update",
)


def orphans():
    return sum(not block.users for block in (*bpy.data.meshes, *bpy.data.objects))


class User:
    def __init__(self, model, path):
        self.random, self.about, self.path = (
            np.random.default_rng(SEED),
            model.description,
            str(path),
        )
        self.tally = Counter()
        self.forget()

    def pick(self, options):
        return list(options)[self.random.integers(len(options))]

    def forget(self):
        self.past, self.future = [], []
        self.push()

    def push(self):
        bpy.ops.ed.undo_push()
        self.past, self.future = [*self.past[-15:], fingerprints()], []

    def choose(self):
        self.leave_edit_mode()
        meshes = sorted(
            (o for o in bpy.context.scene.objects if o.type == "MESH"), key=lambda o: o.name
        )
        active, other = self.pick(meshes), self.pick(meshes)
        for target in bpy.context.scene.objects:
            target.select_set(target in (active, other))
        bpy.context.view_layer.objects.active = active
        return active

    def leave_edit_mode(self):
        if bpy.context.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")

    def operate(self, name, **options):
        """Returns whether it worked."""
        active, before, counts, unused = bpy.context.object, fingerprints(), census(), orphans()
        selected, mode = {o.name for o in bpy.context.selected_objects}, bpy.context.mode
        meshes = {o.name: o.data.name if o.data else o.name for o in bpy.data.objects}
        try:
            getattr(OPS, name)(**options)
        except RuntimeError as error:
            refusal = str(error)
        else:
            refusal = ""
        self.tally[name, bool(refusal)] += 1
        after = fingerprints()
        changed = {key for key in after if after[key] != before.get(key)}
        assert "Traceback" not in refusal
        assert orphans() == unused
        assert bpy.context.mode == mode or bpy.context.object != active
        if refusal:
            assert (after, census()) == (before, counts), refusal
        may_change = selected if name in ON_THE_SELECTION else set()
        may_change |= {active and active.name}
        linked = {meshes[key] for key in may_change & meshes.keys()}  # as Seat Around's copies are
        assert changed & before.keys() <= {key for key in meshes if meshes[key] in linked}
        for target in (bpy.data.objects[key] for key in changed):
            if target.type == "MESH":
                assert np.isfinite(points(target)).all()
                copy = target.data.copy()
                assert not copy.validate()
                bpy.data.meshes.remove(copy)
        return not refusal

    def sample(self):
        self.operate(
            "sample",
            count=self.pick([1, 1, 2]),
            seed=self.pick(range(10**6)),
            detail=self.pick(["low", "low", "medium", "high"]),
            decoder=self.pick(["vae", "fa"]),
            model=self.pick(["chair"] * 5 + ["table"]),
            subdivide=self.pick([0] * 14 + [1]),
        )

    def cut_and_complete(self):
        target, axis = self.choose(), self.pick(range(3))
        limit = np.quantile(points(target)[:, axis], self.random.uniform(0.4, 0.95))
        delete(target, lambda place: place[axis] > limit)
        if self.pick([0, 1]):
            self.leave_edit_mode()
        kept = points(target)
        if self.pick(range(5)) and self.operate("complete", alternative=self.pick([0, 0, 3])):
            np.testing.assert_array_equal(points(target)[: len(kept)], kept)

    def toggle(self):
        self.choose()
        self.operate(
            "toggle_part",
            part=self.pick(["arms", "back", "stretchers", "cushion", "legs", "base", "?"]),
        )

    def edit_latents(self):
        target = self.choose()
        if target.vertex_groups:
            self.pick(target.vertex_groups).lock_weight = self.pick([True, False, False])
        name, options = self.pick(
            [
                ("reroll", {"seed": self.pick(range(99))}),
                ("explore", {"amounts": self.random.uniform(-1, 1, 6)}),
                ("set_dimensions", {"height": self.random.uniform(0.6, 1.2)}),
                ("more_like_this", {"count": 1}),
                ("blend", {}),
                ("set_detail", {"detail": self.pick(["low", "medium", "high"])}),
                ("follow", {}),
                ("skin", {}),
                ("take_part", {"part": self.pick(["legs", "back", "arms"])}),
                ("set_finish", {"wood": self.pick(["walnut", "ash"])}),
            ]
        )
        self.operate(name, **options)

    def use_a_slow_feature(self):
        self.choose()
        name, options = self.pick(
            [
                ("label_parts", {}),
                ("rebuild", {}),
                ("make_set", {}),
                ("seat_around", {"count": 2}),
                ("update", {}),
                ("export_game", {"filepath": f"{self.path}.glb", "texture_size": "256"}),
            ]
        )
        self.operate(name, **options)

    def model_by_hand(self):
        target, first = self.choose(), self.pick(range(40))
        changes = [
            lambda m: bmesh.ops.translate(
                m, vec=(0.01, 0, 0.02), verts=m.verts[first : first + 30]
            ),
            lambda m: bmesh.ops.triangulate(m, faces=m.faces[first : first + 9]),
            lambda m: bmesh.ops.subdivide_edges(m, edges=m.edges[first : first + 9], cuts=1),
            lambda m: bmesh.ops.create_cube(m, size=0.1),
            lambda m: bmesh.ops.remove_doubles(m, verts=m.verts[:], dist=0.002),
            lambda m: bmesh.ops.delete(m, geom=m.faces[first : first + 9], context="FACES_ONLY"),
        ]
        edit(target, self.pick(changes))
        self.leave_edit_mode()

    def transform(self):
        target = self.choose()
        target.rotation_euler.z = self.random.uniform(0, 6)
        target.scale = self.random.uniform(0.8, 1.25, 3) * [self.pick([1, -1]), 1, 1]
        chosen = [each.data for each in bpy.context.selected_objects]
        if self.pick([0, 1]) and not target.data.shape_keys and all(m.users == 1 for m in chosen):
            bpy.ops.object.transform_apply()

    def keep_house(self):
        target = self.choose()
        self.pick(
            [
                lambda: target.shape_key_add(),
                lambda: bpy.ops.object.duplicate(linked=False),
                lambda: setattr(target, "name", f"椅子 {self.pick(range(99))}"),
                lambda: (shapewright.blender.unregister(), shapewright.blender.register()),
            ]
        )()

    def travel(self):
        for _ in range(self.pick([1, 1, 2, 3])):
            if len(self.past) > 1:
                bpy.ops.ed.undo()
                self.future.append(self.past.pop())
                assert fingerprints() == self.past[-1]
        if self.future and self.pick([0, 1]):
            bpy.ops.ed.redo()
            self.past.append(self.future.pop())
            assert fingerprints() == self.past[-1]

    def reopen(self):
        before = fingerprints()
        bpy.ops.wm.save_as_mainfile(filepath=self.path)
        bpy.ops.wm.open_mainfile(filepath=self.path)
        assert fingerprints() == before
        self.forget()

    def step(self):
        changes = [self.sample, self.model_by_hand, self.transform, self.keep_house]
        changes += [self.cut_and_complete, self.toggle] * 2 + [self.edit_latents] * 3
        changes = [*changes, *changes, self.use_a_slow_feature]
        action = self.pick([*changes, self.travel, self.travel, self.travel, self.reopen])
        if not any(each.type == "MESH" for each in bpy.context.scene.objects):
            action = self.sample
        action()
        if action in changes:
            self.leave_edit_mode()
            while len(every := bpy.context.scene.objects) > MOST_OBJECTS:
                mesh = (target := self.pick(every)).data
                bpy.data.batch_remove([target, *[mesh] * bool(mesh and mesh.users == 1)])
            self.push()


def test_no_order_of_use_breaks_a_promise(blender, model, tmp_path):
    user = User(model, tmp_path / "random.blend")
    for _ in range(STEPS):
        user.step()
    print(sorted(user.tally.items()))
    assert user.tally["complete", False] > STEPS / 20
    assert user.tally["toggle_part", False] > STEPS / 50
