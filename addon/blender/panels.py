"""The sidebar."""

import textwrap
from contextlib import suppress
from itertools import pairwise
from typing import Any

import bpy

from ..errors import ShapewrightError
from ..model.description import NONE, Arrangement, Description, label_of
from ..model.toggles import can_drop, offered, toggles
from . import settings, swatches
from .deferred import identity, loading, meshes, patching
from .materials import MARK


class _Sidebar(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Shapewright"


class SamplePanel(_Sidebar):
    bl_idname = "SHAPEWRIGHT_PT_sample"
    bl_label = "Sample"

    def draw(self, context: Any) -> None:
        chosen, layout = context.scene.shapewright, self.layout
        layout.prop(chosen, "model")
        column = layout.column(align=True)
        column.template_icon_view(chosen, "style", show_labels=True, scale=5.5, scale_popup=4.5)
        column.prop(chosen, "style", text="")
        column = layout.column(align=True)
        for name in ("count", "seed", "adventure", "invention"):
            column.prop(chosen, name)
        row = layout.row()
        row.scale_y = 1.5
        button = row.operator("shapewright.sample", icon="ADD")
        for name in settings.DIMENSIONS:
            setattr(button, name, 0)
        for name in (*settings.SAMPLING, *settings.dimensions_of(chosen.model)):
            # A saved style that the model no longer has reads as "".
            if (value := getattr(chosen, name)) != "":
                setattr(button, name, value)


class DimensionsPanel(_Sidebar):
    bl_idname = "SHAPEWRIGHT_PT_dimensions"
    bl_parent_id = SamplePanel.bl_idname
    bl_label = "Dimensions"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        column = self.layout.column(align=True)
        for name in settings.dimensions_of(context.scene.shapewright.model):
            column.prop(context.scene.shapewright, name)


class OptionsPanel(_Sidebar):
    bl_idname = "SHAPEWRIGHT_PT_options"
    bl_parent_id = SamplePanel.bl_idname
    bl_label = "Options"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        for name in ("finish", "detail", "subdivide", "decoder", "separate_parts", "mark_assets"):
            self.layout.prop(context.scene.shapewright, name)


def _description(context: Any) -> Description | None:
    """Of the model that made the active object, if one did."""
    target = context.object
    if not target or target.type != "MESH" or MARK not in target.data:
        return None
    try:
        return settings.description_of(patching.model_name(target.data, ""))
    except ShapewrightError:  # Complete reports it
        return None


def _is_former(context: Any) -> bool:
    description = _description(context)
    return bool(description and description.assortment and context.object.data[MARK]["format"] == 1)


def _active_shape(context: Any) -> tuple[Description, Arrangement] | None:
    if not (description := _description(context)) or _is_former(context):
        return None
    mesh = context.object.data
    record, tags = patching.record(mesh), meshes.first_tags(mesh, "arrangement")
    arrangement = identity.tagged_arrangement(description, record, tags)
    if not arrangement and description.assortment and not mesh.is_editmode:
        # After joining shapes and separating them, the record is another's.
        with suppress(ShapewrightError):
            model, own = (
                loading.load_model(settings.model_folder(record["model"]), "cpu"),
                meshes.read_tags(mesh),
            )
            arrangement = identity.saved_arrangement(model, record, own.part, own.arrangement)
    return (description, arrangement) if arrangement else None


def _button(layout: Any, context: Any, operator: str, **look: Any) -> Any:
    button = layout.operator(f"shapewright.{operator}", **look)
    button.decoder = context.scene.shapewright.decoder
    return button


def _toggle(layout: Any, context: Any, group: str, option: str, **look: Any) -> None:
    button = _button(layout, context, "toggle_part", **look)
    button.part, button.option = group, option


class KindMenu(bpy.types.Menu):
    """Choose another kind of this part"""

    bl_idname = "SHAPEWRIGHT_MT_kind"
    bl_label = "Kind"

    def draw(self, context: Any) -> None:
        if shape := _active_shape(context):
            (description, arrangement), group = shape, context.shapewright_group
            own = description.styles[arrangement.style].groups[group]
            kinds = [option for option in offered(*shape, group) if option != NONE]
            for option, before in zip(kinds, ["", *kinds], strict=False):
                if before in own and option not in own:
                    self.layout.separator()
                title = settings.option_title(description, group, option)
                _toggle(self.layout, context, group, option, text=title)


class TakePartMenu(bpy.types.Menu):
    """Give the other selected shapes a part of the active one, in its form and its kind"""

    bl_idname = "SHAPEWRIGHT_MT_take_part"
    bl_label = "Take Part"

    def draw(self, context: Any) -> None:
        self.layout.operator_context = "INVOKE_DEFAULT"
        if shape := _active_shape(context):
            assortment = shape[0].assortment
            for name in (assortment and assortment.kit.assemblies) or toggles(*shape):
                _button(self.layout, context, "take_part", text=settings.titled(name)).part = name


class AddPartMenu(bpy.types.Menu):
    """Add a part that the selected meshes do not have"""

    bl_idname = "SHAPEWRIGHT_MT_add_part"
    bl_label = "Add Part"

    def draw(self, context: Any) -> None:
        self.layout.operator_context = "INVOKE_DEFAULT"
        try:
            groups = settings.description_of(context.scene.shapewright.model).groups
        except ShapewrightError as error:
            self.layout.label(text=str(error))
            return
        for group in (group for group, options in groups.items() if NONE in options):
            _toggle(self.layout, context, group, "", text=settings.titled(group))


class EditPanel(_Sidebar):
    bl_idname = "SHAPEWRIGHT_PT_edit"
    bl_label = "Edit"

    def draw(self, context: Any) -> None:
        row = self.layout.row()
        row.scale_y = 1.5
        _button(row, context, "complete", icon="MOD_BUILD")
        if not (shape := _active_shape(context)):
            column = self.layout.column(align=True)
            if _is_former(context):
                column.label(text="An earlier model made this", icon="INFO")
                _button(column, context, "update", icon="FILE_REFRESH")
            else:
                column.menu(AddPartMenu.bl_idname)
            _button(column, context, "label_parts")
            _button(column, context, "rebuild")
            _button(column, context, "rebuild", text="Rebuild and Bake").bake = True
            return
        description, arrangement = shape
        if not context.object.data.polygons:
            self.layout.operator("shapewright.skin", icon="OUTLINER_OB_META")
        column = self.layout.column(align=True)
        for group in toggles(description, arrangement):
            now, row = arrangement.option(group), column.split(factor=0.5, align=True)
            title = settings.titled(group)
            icon = "CHECKBOX_DEHLT" if now == NONE else "CHECKBOX_HLT"
            if now != NONE and not can_drop(description, arrangement, group):
                icon = "FILE_REFRESH"
            _toggle(row, context, group, "", text=title, icon=icon)
            row.context_string_set("shapewright_group", group)
            row.menu(KindMenu.bl_idname, text=settings.option_title(description, group, now))


class FormPanel(_Sidebar):
    bl_idname = "SHAPEWRIGHT_PT_form"
    bl_parent_id = EditPanel.bl_idname
    bl_label = "Form"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return _active_shape(context) is not None

    def draw(self, context: Any) -> None:
        column = self.layout.column(align=True)
        for name in ("set_dimensions", "reroll", "more_like_this", "explore", "blend", "follow"):
            _button(column, context, name)
        column.menu(TakePartMenu.bl_idname)
        if shape := _active_shape(context):
            self.layout.label(text="Keep as they are:")
            grid = self.layout.grid_flow(columns=2, even_columns=True, align=True)
            for name in shape[1].parts:
                if group := context.object.vertex_groups.get(label_of(name)):
                    icon = "LOCKED" if group.lock_weight else "UNLOCKED"
                    grid.prop(group, "lock_weight", text=settings.titled(group.name), icon=icon)


class FinishPanel(_Sidebar):
    bl_idname = "SHAPEWRIGHT_PT_finish"
    bl_parent_id = EditPanel.bl_idname
    bl_label = "Finish and Detail"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        chosen, layout = context.window_manager.shapewright_swatches, self.layout
        offered = swatches.offered(context)
        layout.prop(chosen, "finish")
        row = layout.row()
        for name in offered:
            column = row.column(align=True)
            column.label(text=settings.titled(name))
            column.template_icon_view(chosen, name, show_labels=True, scale=3, scale_popup=5)
        if "fabric" in offered:
            row = layout.row()
            row.prop(chosen, "dye")
            (well := row.row()).active = chosen.dye
            well.prop(chosen, "colour", text="")
        row = layout.row(align=True)
        button = row.operator("shapewright.set_finish")
        for name in ("finish", *offered):
            setattr(button, name, swatches.chosen(chosen, name) or swatches.KEEP)
        if chosen.dye and "fabric" in offered:
            button.colour = chosen.colour
        row.operator_menu_enum("shapewright.set_detail", "detail")


class UsePanel(_Sidebar):
    bl_idname = "SHAPEWRIGHT_PT_use"
    bl_label = "Furnish and Export"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        column = self.layout.column(align=True)
        _button(column, context, "make_set", icon="DUPLICATE")
        column.operator("shapewright.seat_around", icon="PIVOT_INDIVIDUAL")
        self.layout.operator("shapewright.export_game", icon="EXPORT")


def _fit_button(layout: Any, context: Any, operator: str) -> None:
    # Blender would remember a style that was chosen for the last picture.
    button = _button(layout, context, operator)
    button.model, button.style = context.scene.shapewright.model, settings.ANY


class PicturePanel(_Sidebar):
    bl_idname = "SHAPEWRIGHT_PT_picture"
    bl_label = "Picture"

    def draw(self, context: Any) -> None:
        chosen, layout = context.scene.shapewright, self.layout
        layout.template_ID(chosen, "picture", open="image.open")
        for before, name in pairwise(settings.PICTURES):
            if getattr(chosen, before) or getattr(chosen, name):
                layout.template_ID(chosen, name, open="image.open", text="Also")
        marks, fit = layout.row(align=True), layout.row()
        marks.enabled = fit.enabled = chosen.picture is not None
        marks.operator("shapewright.mark_object")
        marks.operator("shapewright.paint_out")
        _fit_button(fit, context, "from_picture")


class SeedsPanel(_Sidebar):
    bl_idname = "SHAPEWRIGHT_PT_seeds"
    bl_parent_id = PicturePanel.bl_idname
    bl_label = "Part Seeds"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        row = self.layout.row(align=True)
        row.operator("shapewright.place_seeds").model = context.scene.shapewright.model
        _fit_button(row, context, "from_seeds")


class TrainingPanel(_Sidebar):
    bl_idname = "SHAPEWRIGHT_PT_training"
    bl_label = "Your Own Shapes"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        self.layout.label(text=context.collection.name, icon="OUTLINER_COLLECTION", translate=False)
        self.layout.operator("shapewright.export_collection", icon="EXPORT")


class DevicePanel(_Sidebar):
    bl_idname = "SHAPEWRIGHT_PT_device"
    bl_label = ""
    bl_options = {"DEFAULT_CLOSED"}

    def draw_header(self, _context: Any) -> None:
        title = settings.last_run[0].device.title if settings.last_run else "none used yet"
        self.layout.label(text=f"Device: {title}")

    def draw(self, context: Any) -> None:
        self.layout.prop(context.window_manager, "shapewright_device", text="")
        letters = int(context.region.width / (7 * context.preferences.system.ui_scale)) - 4
        for model in settings.last_run:
            for reason in model.device.passed_over:
                column = self.layout.column(align=True)
                for text in textwrap.wrap(reason, max(letters, 16)):
                    column.label(text=text)
