# SPDX-License-Identifier: GPL-3.0-or-later
"""The properties saved in a .blend file. Their names are a file format: see `takes.VERSION`."""

import math
from typing import Any

import bpy
from bpy import props
from bpy.types import PropertyGroup

from motiondoor.retarget.bone_mapping.schema import ROLES

from .scene import bone_map, takes
from .workflows import live_preview

PART_LABELS = {
    "spine": "Spine",
    "left_upper_limb": "Left Arm",
    "right_upper_limb": "Right Arm",
    "left_lower_limb": "Left Leg",
    "right_lower_limb": "Right Leg",
    "trajectory": "Trajectory",
}


def _define_setting(property_type: Any, name: str, description: str, **options: Any) -> Any:
    """Define a property that is not animatable and is overridable on a linked rig."""
    override_options = {
        "LIBRARY_OVERRIDABLE",
        *(["USE_INSERTION"] if property_type is props.CollectionProperty else []),
    }
    return property_type(
        name=name,
        description=description,
        **{"options": set(), "override": override_options} | options,
    )


def build_generation_properties(for_operator: bool) -> dict[str, Any]:
    """Return the property definitions shared by the panel and the Generate operator."""

    def define_property(property_type: Any, name: str, description: str, **options: Any) -> Any:
        if for_operator:
            return property_type(
                name=name, description=description, **options | {"options": {"SKIP_SAVE"}}
            )
        callback_by_name = {
            "Seed": live_preview.handle_seed_change,
            "Prompt": live_preview.handle_prompt_keystroke,
        }
        update_callback = callback_by_name.get(name, live_preview.handle_option_change)
        return _define_setting(property_type, name, description, update=update_callback, **options)

    return {
        "prompt": define_property(
            props.StringProperty,
            "Prompt",
            "What the character does, in plain English",
            options={"TEXTEDIT_UPDATE"},
        ),
        "seconds": define_property(
            props.FloatProperty,
            "Length",
            "Length in seconds. At 0, the action decides",
            min=0,
            soft_max=20,
            precision=1,
            step=50,
        ),
        "seed": define_property(
            props.IntProperty,
            "Seed",
            "The same seed gives the same motion, and another seed a variation",
            min=0,
        ),
        "variations": define_property(
            props.IntProperty,
            "Takes",
            "How many takes to make, with one seed after another",
            default=1,
            min=1,
            max=20,
        ),
        "ends": define_property(
            props.EnumProperty,
            "Ends",
            "How the motion starts and ends",
            items=[
                ("FREE", "Free", "However the action does"),
                (
                    "CONTINUE",
                    "Continue",
                    "Carry on from the current pose, after the animation so far",
                ),
                ("LOOP", "Loop", "A seamless cycle. Walks and runs start as the left foot lands"),
                ("IDLE", "Idle to Idle", "Start and end on the same standing pose, for a game"),
            ],
        ),
        "frames": define_property(
            props.IntProperty,
            "Frames",
            "An exact number of frames, instead of the length. 0 for none",
            min=0,
        ),
        "speed": define_property(
            props.FloatProperty,
            "Speed",
            "Speed over the floor. At 0, the prompt decides",
            min=0,
            soft_max=6,
            unit="VELOCITY",
        ),
        "direction": define_property(
            props.FloatProperty,
            "Direction",
            "Which way to travel, to the left of straight ahead. At 0, the prompt decides",
            min=-math.pi,
            max=math.pi,
            step=1500,
            subtype="ANGLE",
        ),
    }


class SceneSettings(PropertyGroup):
    __annotations__ = build_generation_properties(for_operator=False)
    live: _define_setting(
        props.BoolProperty,
        "Live",
        "Update the character whenever the prompt, a phrase or a slider changes",
        update=live_preview.handle_option_change,
    )
    # A view of `prompt` without TEXTEDIT_UPDATE. The panel shows it when the planner is an LLM.
    confirmed_prompt: props.StringProperty(
        name="Prompt",
        description="What the character does. Live sends it to the LLM when you press Enter",
        options=set(),
        get=lambda self: self.prompt,
        set=lambda self, prompt: setattr(self, "prompt", prompt),
        update=live_preview.handle_prompt_confirmation,
    )


class Period(PropertyGroup):
    __annotations__ = {
        part: _define_setting(
            props.StringProperty,
            label,
            "What this part does in the period. Empty leaves it free",
            update=live_preview.handle_plan_change,
        )
        for part, label in PART_LABELS.items()
    }
    seconds: _define_setting(
        props.FloatProperty,
        "Seconds",
        "How long the period lasts",
        default=1,
        min=takes.MIN_PERIOD_SECONDS,
        max=600,
        soft_min=0.2,
        soft_max=10,
        precision=1,
        step=20,
        update=live_preview.handle_plan_change,
    )


class Block(PropertyGroup):
    prompt: _define_setting(props.StringProperty, "Prompt", "What the character does in this block")
    frames: _define_setting(
        props.IntProperty, "Frames", "How long the block lasts", default=72, min=6
    )
    seed: _define_setting(
        props.IntProperty, "Seed", "Another seed gives a variation of this block", min=0
    )


class Mark(PropertyGroup):
    target: _define_setting(
        props.PointerProperty, "Object", "Its front (-Y) is the way to face", type=bpy.types.Object
    )
    frame: _define_setting(props.IntProperty, "Frame", "When the character is there")
    use_end_frame: _define_setting(
        props.BoolProperty, "Hold", "Hold the mark until an end frame, following a moving object"
    )
    end_frame: _define_setting(props.IntProperty, "Until", "The last frame of the hold")
    kind: _define_setting(
        props.EnumProperty,
        "Kind",
        "What the character does at the mark",
        items=[
            ("stand", "Stand On", "Stand at the object's origin"),
            ("sit", "Sit On", "Sit on the middle of a mesh, or at an empty's origin"),
            ("left", "Touch, Left Hand", "Put the left palm on a mesh's surface, or at an empty"),
            (
                "right",
                "Touch, Right Hand",
                "Put the right palm on a mesh's surface, or at an empty",
            ),
            ("look", "Look At", "Point the head at the object's origin"),
        ],
    )


class KeyPose(PropertyGroup):
    frame: _define_setting(props.IntProperty, "Frame", "When the character is in this pose")
    bones: _define_setting(
        props.StringProperty, "Pose", "Each bone's rotation and position, as JSON"
    )


def _build_role_property(role: str) -> Any:
    return props.StringProperty(
        name=role.replace("_", " ").title(),
        description="The bone that plays this part",
        get=lambda self: bone_map.get_displayed_bone_map(self.id_data).get(role, ""),
        set=lambda self, name: bone_map.set_bone_role(self.id_data, role, name),
    )


class BoneMap(PropertyGroup):
    """A view of RigSettings.bone_map, or of the automatic map; nothing is stored here."""

    __annotations__ = {role: _build_role_property(role) for role in ROLES}


def _build_list_properties(item_type: type, name: str) -> dict[str, Any]:
    return {
        name: _define_setting(props.CollectionProperty, name.title(), "", type=item_type),
        f"{name}_index": _define_setting(props.IntProperty, "Selected", "The row to edit"),
    }


class RigSettings(PropertyGroup):
    __annotations__ = (
        _build_list_properties(Period, "periods")
        | _build_list_properties(Block, "blocks")
        | _build_list_properties(Mark, "marks")
        | _build_list_properties(KeyPose, "poses")
    )
    shown_plan: _define_setting(
        props.StringProperty, "Shown Plan", "What the plan editor started from"
    )
    identity: _define_setting(props.StringProperty, "Identity", "Ties takes to this rig")
    identity_owner: _define_setting(
        props.StringProperty, "Identity Owner", "The name of the rig that the identity belongs to"
    )
    take_index: props.IntProperty(
        name="Take",
        description="The take that the rig plays",
        options=set(),
        get=lambda self: takes.get_active_take_index(self.id_data),
        set=lambda self, index: takes.activate_take(self.id_data, index),
    )
    bone_map: _define_setting(props.StringProperty, "Bone Map", "As JSON. Empty means automatic")
    bones: props.PointerProperty(type=BoneMap)
    root_motion: _define_setting(
        props.EnumProperty,
        "Root Motion",
        "What carries the travel over the floor",
        items=[
            ("ROOT", "Root Bone", "The root bone, or the hips on a rig that has none"),
            ("HIPS", "Hips", "The hips; the root bone stays"),
            ("OBJECT", "Object", "The armature object"),
            ("IN_PLACE", "In Place", "Nothing: the character stays on the spot"),
        ],
        update=live_preview.handle_plan_change,
    )
    avoid_collisions: _define_setting(
        props.BoolProperty,
        "Avoid Collisions",
        "Keep forearms and hands outside the character's torso, head and thighs, and above the "
        "floor",
        default=True,
    )
    arm_spacing: _define_setting(
        props.FloatProperty,
        "Arm Spacing",
        "Swing hanging arms out, to keep them clear of a bulky torso",
        min=-0.3,
        max=0.9,
        subtype="ANGLE",
        step=100,
        update=live_preview.handle_plan_change,
    )
    key_error: _define_setting(
        props.FloatProperty,
        "Reduce Keys",
        "Leave out keys while no bone turns further than this from the motion, or moves "
        "further than that angle at the end of a leg. At 0, every frame is keyed",
        min=0,
        max=0.2,
        subtype="ANGLE",
        step=10,
        precision=2,
    )
    path: _define_setting(
        props.PointerProperty,
        "Path",
        "A curve for the character to follow over the floor",
        type=bpy.types.Object,
        poll=lambda _, candidate: candidate.type == "CURVE",
    )
    ground: _define_setting(
        props.PointerProperty,
        "Ground",
        "A mesh, or a parent of meshes, with the slopes and stairs that the character walks on",
        type=bpy.types.Object,
        poll=lambda _, candidate: candidate.type in {"MESH", "EMPTY"},
    )
    sequence_start: _define_setting(
        props.IntProperty, "Start", "The frame on which the first block starts", default=1
    )
    redo_parts: _define_setting(
        props.EnumProperty,
        "Parts",
        "The body parts to generate again",
        items=[
            ("left_arm", "Left Arm", "With its collar and fingers"),
            ("head", "Head", "With the neck"),
            ("right_arm", "Right Arm", "With its collar and fingers"),
            ("spine", "Spine", "From the waist to the chest"),
            ("legs", "Legs", "With the hips and their travel"),
        ],
        options={"ENUM_FLAG"},
        default={"right_arm"},
    )
    redo_all_frames: _define_setting(
        props.BoolProperty,
        "Whole Action",
        "Every frame of the action, instead of a range",
        default=True,
    )
    redo_start: _define_setting(
        props.IntProperty, "From", "The first frame to generate again", default=1
    )
    redo_end: _define_setting(
        props.IntProperty, "To", "The last frame to generate again", default=48
    )
    redo_prompt: _define_setting(
        props.StringProperty,
        "Prompt",
        "What those parts do instead. Empty follows the plan as edited",
    )


class TakeRecord(PropertyGroup):
    version: _define_setting(
        props.IntProperty, "Version", "Of this record; 0 for an action that is no take"
    )
    rig: _define_setting(
        props.StringProperty, "Rig", "The identity of the rig that it was made for"
    )
    prompt: _define_setting(props.StringProperty, "Prompt", "What the take was generated from")
    plan: _define_setting(props.StringProperty, "Plan", "As JSON")
    edits: _define_setting(props.StringProperty, "Edits", "The plan editor's rows when it was left")
    seed: _define_setting(props.IntProperty, "Seed", "The seed that it was generated with")
    model: _define_setting(props.StringProperty, "Model", "The version of the model's weights")
    stance: _define_setting(
        props.FloatVectorProperty, "Stance", "Where it starts from: place and facing", size=4
    )
    kept: _define_setting(
        props.BoolProperty, "Keep", "Export this take, and spare it when the others are discarded"
    )
    draft: _define_setting(
        props.StringProperty, "Draft", "The fingerprint of a take that Live made; else empty"
    )
    has_edited_plan: _define_setting(
        props.BoolProperty, "Edited Plan", "Whether Live made the take from an edited plan"
    )
    fingerprint: _define_setting(
        props.StringProperty, "Fingerprint", "A hash of the action as it was generated"
    )
    generation_options: _define_setting(
        props.StringProperty, "Options", "The options that it was generated with, as JSON"
    )
    slot: _define_setting(
        props.StringProperty, "Slot", "The identifier of the slot that the rig plays"
    )
    blend_type: _define_setting(
        props.StringProperty, "Blending", "How it is blended over the NLA", default="REPLACE"
    )
    influence: _define_setting(
        props.FloatProperty, "Influence", "Its influence over the NLA", default=1, min=0, max=1
    )


CLASSES = (SceneSettings, Period, Block, Mark, KeyPose, BoneMap, RigSettings, TakeRecord)
