"""The bone hierarchies that common exporters write.

In a table, a bone is a name and a position. `>` precedes a child, and an indented line is parented
to the last bone of the enclosing line. Braces mark the side; the right side mirrors the left. A
position is a key of POSITIONS, or `a-b` for the midpoint of two. `!` assigns the bone to the role
of that name, or to the role after `=`.
"""

import numpy as np

from motiondoor.motion.skeleton import Skeleton

# Centimetres to the left, up and forward, in an A-pose.
JOINT_POSITIONS = {
    "floor": (0, 0, 0),
    "seat": (0, 93, 0),
    "hips": (0, 97, 0),
    "waist": (0, 106, 1),
    "ribs": (0, 118, 1),
    "chest": (0, 132, 0),
    "neck": (0, 150, -2),
    "head": (0, 160, 0),
    "crown": (0, 180, 0),
    "jaw": (0, 160, 3),
    "eye": (3, 167, 8),
    "hair": (5, 172, -8),
    "nape": (7, 150, -14),
    "breast": (8, 131, 8),
    "blade": (12, 141, -9),
    "collar": (3, 145, 0),
    "upper_arm": (18, 144, -2),
    "deltoid": (22, 147, -2),
    "forearm": (39, 125, -4),
    "hand": (58, 108, 0),
    "palm": (60.5, 106, 2),
    "index": (65, 102, 4),
    "index2": (68, 99, 4.5),
    "index3": (69.5, 97, 5),
    "index4": (71, 95, 5),
    "middle": (65.5, 102, 1.5),
    "middle2": (68.5, 99, 2),
    "thumb": (59, 105.5, 3),
    "thumb2": (60, 103.5, 6),
    "thumb3": (61.5, 101, 8),
    "thumb4": (63, 99, 9),
    "thigh": (9, 93, 0),
    "skirt": (15, 92, 4),
    "skirt2": (20, 75, 7),
    "hem": (24, 58, 10),
    "shin": (11, 51, 1),
    "kneecap": (11, 51, 6),
    "foot": (13, 9, -2),
    "heel": (13, 0, -5),
    "toes": (14, 2, 12),
    "tiptoe": (14, 2, 19),
}
RIGHT_MARKER_BY_LEFT = {"L": "R", "l": "r", "Left": "Right", "left": "right", "左": "右"}

RIG_FAMILIES = {
    "mixamo": """
mixamorigHips hips!
  mixamorigSpine waist > mixamorigSpine1 ribs > mixamorigSpine2 chest!
    mixamorigNeck neck > mixamorigHead head!
      mixamorigHeadTop_End crown
      mixamorig{Left}Eye eye
    mixamorig{Left}Shoulder collar! > mixamorig{Left}Arm upper_arm!
      mixamorig{Left}ForeArm forearm! > mixamorig{Left}Hand hand!
        mixamorig{Left}HandThumb1 thumb! > mixamorig{Left}HandThumb2 thumb2
          mixamorig{Left}HandThumb3 thumb3 > mixamorig{Left}HandThumb4 thumb4
        mixamorig{Left}HandIndex1 index! > mixamorig{Left}HandIndex2 index2
          mixamorig{Left}HandIndex3 index3 > mixamorig{Left}HandIndex4 index4
  mixamorig{Left}UpLeg thigh! > mixamorig{Left}Leg shin! > mixamorig{Left}Foot foot!
    mixamorig{Left}ToeBase toes! > mixamorig{Left}Toe_End tiptoe
""",
    "unreal_5": """
root floor
  pelvis hips!
    spine_01 hips-waist > spine_02 waist > spine_03 ribs > spine_04 ribs-chest > spine_05 chest!
      neck_01 neck > neck_02 neck-head > head head!
      clavicle_pec_{l} breast
      spine_04_latissimus_{l} blade-ribs
      clavicle_{l} collar!
        clavicle_out_{l} collar-deltoid
        clavicle_scap_{l} blade
        upperarm_{l} upper_arm!
          upperarm_correctiveRoot_{l} upper_arm > upperarm_out_{l} deltoid
          upperarm_twist_01_{l} upper_arm-forearm > upperarm_twistCor_01_{l} upper_arm-forearm
          upperarm_twist_02_{l} upper_arm-forearm > upperarm_bicep_{l} deltoid-forearm
          lowerarm_{l} forearm!
            lowerarm_correctiveRoot_{l} forearm > lowerarm_in_{l} forearm
            lowerarm_twist_01_{l} forearm-hand
            hand_{l} hand!
              wrist_inner_{l} hand-thumb
              wrist_outer_{l} hand-palm
              weapon_{l} palm
              thumb_01_{l} thumb! > thumb_02_{l} thumb2 > thumb_03_{l} thumb3
              index_metacarpal_{l} palm > index_01_{l} index! > index_02_{l} index2
                index_03_{l} index3
    thigh_{l} thigh!
      thigh_correctiveRoot_{l} thigh > thigh_out_{l} skirt
      thigh_twist_01_{l} thigh-shin > thigh_twistCor_01_{l} thigh-shin
      calf_{l} shin!
        calf_correctiveRoot_{l} shin > calf_knee_{l} kneecap
        calf_twist_01_{l} shin-foot
        foot_{l} foot!
          ankle_bck_{l} foot-heel
          ankle_fwd_{l} foot-toes
          ball_{l} toes!
  ik_foot_root floor > ik_foot_{l} foot
  ik_hand_root floor > ik_hand_gun hand > ik_hand_{l} hand
  interaction floor
  center_of_mass floor
""",
    "rigify_def": """
root floor
  DEF-spine hips! > DEF-spine.001 waist > DEF-spine.002 ribs > DEF-spine.003 chest!
    DEF-spine.004 neck > DEF-spine.005 neck-head > DEF-spine.006 head!
  DEF-forehead.{L} eye > DEF-forehead.{L}.001 eye-crown
  DEF-jaw jaw
  DEF-pelvis.{L} hips
  DEF-breast.{L} breast
  DEF-shoulder.{L} collar!
  DEF-upper_arm.{L} upper_arm! > DEF-upper_arm.{L}.001 upper_arm-forearm
    DEF-forearm.{L} forearm! > DEF-forearm.{L}.001 forearm-hand > DEF-hand.{L} hand!
      DEF-palm.01.{L} palm
      DEF-thumb.01.{L} thumb! > DEF-thumb.02.{L} thumb2 > DEF-thumb.03.{L} thumb3
      DEF-f_index.01.{L} index! > DEF-f_index.02.{L} index2 > DEF-f_index.03.{L} index3
  DEF-thigh.{L} thigh! > DEF-thigh.{L}.001 thigh-shin > DEF-shin.{L} shin!
    DEF-shin.{L}.001 shin-foot > DEF-foot.{L} foot! > DEF-toe.{L} toes!
""",
    "rigify_metarig": """
spine hips!
  spine.001 waist > spine.002 ribs > spine.003 chest!
    spine.004 neck > spine.005 neck-head > spine.006 head! > face head
      forehead.{L} eye-crown > forehead.{L}.001 eye-crown
      eye.{L} eye
      jaw jaw
    breast.{L} breast
    shoulder.{L} collar! > upper_arm.{L} upper_arm! > forearm.{L} forearm! > hand.{L} hand!
      palm.01.{L} palm
        f_index.01.{L} index! > f_index.02.{L} index2 > f_index.03.{L} index3
        thumb.01.{L} thumb! > thumb.02.{L} thumb2 > thumb.03.{L} thumb3
      palm.02.{L} hand-palm > f_middle.01.{L} middle > f_middle.02.{L} middle2
  pelvis.{L} hips
  thigh.{L} thigh! > shin.{L} shin! > foot.{L} foot!
    toe.{L} toes!
    heel.02.{L} heel
""",
    "vroid": """
Root floor > J_Bip_C_Hips hips!
  J_Bip_C_Spine waist > J_Bip_C_Chest ribs > J_Bip_C_UpperChest chest!
    J_Sec_{L}_Bust1 breast > J_Sec_{L}_Bust2 breast > J_Sec_{L}_Bust2_end breast
    J_Bip_C_Neck neck > J_Bip_C_Head head!
      J_Adj_{L}_FaceEye eye
      J_Sec_Hair1_01 hair > J_Sec_Hair2_01 nape > J_Sec_Hair3_01 blade
      J_Sec_Hair1_02 crown > J_Sec_Hair2_02 eye-crown > J_Sec_Hair3_02 eye
    J_Bip_{L}_Shoulder collar! > J_Bip_{L}_UpperArm upper_arm!
      J_Sec_{L}_TopsUpperArmOutside deltoid > J_Sec_{L}_TopsUpperArmOutside_end deltoid-forearm
      J_Bip_{L}_LowerArm forearm! > J_Bip_{L}_Hand hand!
        J_Bip_{L}_Thumb1 thumb! > J_Bip_{L}_Thumb2 thumb2 > J_Bip_{L}_Thumb3 thumb3
        J_Bip_{L}_Index1 index! > J_Bip_{L}_Index2 index2 > J_Bip_{L}_Index3 index3
  J_Bip_{L}_UpperLeg thigh!
    J_Sec_{L}_SkirtSide0 skirt > J_Sec_{L}_SkirtSide1 skirt2 > J_Sec_{L}_SkirtSide1_end hem
    J_Bip_{L}_LowerLeg shin! > J_Bip_{L}_Foot foot! > J_Bip_{L}_ToeBase toes!
""",
    "unity": """
Hips hips!
  Spine waist > Chest ribs > UpperChest chest!
    Neck neck > Head head!
      {Left}Eye eye
      Jaw jaw
    {Left}Shoulder collar! > {Left}UpperArm upper_arm! > {Left}LowerArm forearm! > {Left}Hand hand!
      {Left}ThumbProximal thumb! > {Left}ThumbIntermediate thumb2 > {Left}ThumbDistal thumb3
      {Left}IndexProximal index! > {Left}IndexIntermediate index2 > {Left}IndexDistal index3
  {Left}UpperLeg thigh! > {Left}LowerLeg shin! > {Left}Foot foot! > {Left}Toes toes!
""",
    "godot": """
Root floor > Hips hips!
  Spine waist > Chest ribs > UpperChest chest!
    Neck neck > Head head!
      {Left}Eye eye
      Jaw jaw
    {Left}Shoulder collar! > {Left}UpperArm upper_arm! > {Left}LowerArm forearm! > {Left}Hand hand!
      {Left}ThumbMetacarpal thumb! > {Left}ThumbProximal thumb2 > {Left}ThumbDistal thumb3
      {Left}IndexProximal index! > {Left}IndexIntermediate index2 > {Left}IndexDistal index3
  {Left}UpperLeg thigh! > {Left}LowerLeg shin! > {Left}Foot foot! > {Left}Toes toes!
""",
    "biped": """
Bip01 seat
  Bip01 Footsteps floor
  Bip01 Pelvis seat=hips! > Bip01 Spine waist
    Bip01 {L} Thigh thigh!
      Bip01 {L} Calf shin!
        Bip01 {L} Foot foot! > Bip01 {L} Toe0 toes! > Bip01 {L} Toe0Nub tiptoe
        Bip01 {L}CalfTwist shin > Bip01 {L}CalfTwist1 shin-foot
    Bip01 {L}ThighTwist thigh > Bip01 {L}ThighTwist1 thigh-shin
    Bip01 Spine1 ribs > Bip01 Spine2 chest! > Bip01 Neck neck
      Bip01 Head head! > Bip01 HeadNub crown
      Bip01 {L} Clavicle collar!
        Bip01 {L}UpArmTwist upper_arm > Bip01 {L}UpArmTwist1 upper_arm-forearm
        Bip01 {L} UpperArm upper_arm!
          Bip01 {L} ForeTwist forearm > Bip01 {L} ForeTwist1 forearm-hand
          Bip01 {L} Forearm forearm! > Bip01 {L} Hand hand!
            Bip01 {L} Finger0 thumb! > Bip01 {L} Finger01 thumb2 > Bip01 {L} Finger02 thumb3
              Bip01 {L} Finger0Nub thumb4
            Bip01 {L} Finger1 index! > Bip01 {L} Finger11 index2 > Bip01 {L} Finger12 index3
              Bip01 {L} Finger1Nub index4
""",
    "character_creator": """
CC_Base_BoneRoot floor > CC_Base_Hip hips!
  CC_Base_Pelvis hips > CC_Base_{L}_Thigh thigh!
    CC_Base_{L}_ThighTwist01 thigh > CC_Base_{L}_ThighTwist02 thigh-shin
    CC_Base_{L}_Calf shin!
      CC_Base_{L}_CalfTwist01 shin > CC_Base_{L}_CalfTwist02 shin-foot
      CC_Base_{L}_KneeShareBone shin
      CC_Base_{L}_Foot foot!
        CC_Base_{L}_ToeBaseShareBone toes
        CC_Base_{L}_ToeBase toes!
          CC_Base_{L}_BigToe1 toes-tiptoe
          CC_Base_{L}_MidToe1 toes-tiptoe
  CC_Base_Waist waist > CC_Base_Spine01 ribs > CC_Base_Spine02 chest!
    CC_Base_NeckTwist01 neck > CC_Base_NeckTwist02 neck-head > CC_Base_Head head!
      CC_Base_FacialBone head
        CC_Base_JawRoot jaw > CC_Base_Tongue01 jaw
        CC_Base_{L}_Eye eye
    CC_Base_{L}_RibsTwist breast > CC_Base_{L}_Breast breast
    CC_Base_{L}_Clavicle collar! > CC_Base_{L}_Upperarm upper_arm!
      CC_Base_{L}_UpperarmTwist01 upper_arm > CC_Base_{L}_UpperarmTwist02 upper_arm-forearm
      CC_Base_{L}_Forearm forearm!
        CC_Base_{L}_ForearmTwist01 forearm > CC_Base_{L}_ForearmTwist02 forearm-hand
        CC_Base_{L}_ElbowShareBone forearm
        CC_Base_{L}_Hand hand!
          CC_Base_{L}_Thumb1 thumb! > CC_Base_{L}_Thumb2 thumb2 > CC_Base_{L}_Thumb3 thumb3
          CC_Base_{L}_Index1 index! > CC_Base_{L}_Index2 index2 > CC_Base_{L}_Index3 index3
""",
    "genesis_8": """
Genesis8Female floor > hip hips-waist=hips!
  pelvis waist > {l}ThighBend thigh! > {l}ThighTwist thigh-shin > {l}Shin shin! > {l}Foot foot!
    {l}Metatarsals foot-toes
    {l}Toe toes!
      {l}BigToe toes-tiptoe > {l}BigToe_2 tiptoe
      {l}SmallToe1 toes-tiptoe > {l}SmallToe1_2 tiptoe
  abdomenLower waist > abdomenUpper waist-ribs > chestLower ribs
    {l}Pectoral breast
    chestUpper chest!
      neckLower neck > neckUpper neck-head > head head!
        {l}Eye eye
        lowerJaw jaw > lowerFaceRig jaw
        upperFaceRig head > CenterBrow head-crown
      {l}Collar collar! > {l}ShldrBend upper_arm! > {l}ShldrTwist upper_arm-forearm
        {l}ForearmBend forearm! > {l}ForearmTwist forearm-hand > {l}Hand hand!
          {l}Thumb1 thumb! > {l}Thumb2 thumb2 > {l}Thumb3 thumb3
          {l}Carpal1 palm > {l}Index1 index! > {l}Index2 index2 > {l}Index3 index3
""",
    "genesis_9": """
Genesis9 floor > hip hips!
  pelvis hips > {l}_thigh thigh!
    {l}_thightwist1 thigh
    {l}_thightwist2 thigh-shin
    {l}_shin shin! > {l}_foot foot!
      {l}_metatarsal foot-toes
      {l}_toes toes!
        {l}_bigtoe1 toes-tiptoe > {l}_bigtoe2 tiptoe
        {l}_indextoe1 toes-tiptoe > {l}_indextoe2 tiptoe
  spine1 waist > spine2 waist-ribs > spine3 ribs
    {l}_pectoral breast
    spine4 chest!
      neck1 neck > neck2 neck-head > head head!
        {l}_eye eye
        lowerjaw jaw > lowerfacerig jaw
        upperfacerig head > centerbrow head-crown
      {l}_shoulder collar! > {l}_upperarm upper_arm!
        {l}_upperarmtwist1 upper_arm
        {l}_upperarmtwist2 upper_arm-forearm
        {l}_forearm forearm!
          {l}_forearmtwist1 forearm-hand
          {l}_hand hand!
            {l}_hand_anchor palm
            {l}_thumb1 thumb! > {l}_thumb2 thumb2 > {l}_thumb3 thumb3
            {l}_indexmetacarpal palm > {l}_index1 index! > {l}_index2 index2 > {l}_index3 index3
""",
    "makehuman_game_engine": """
Root floor > pelvis hips!
  spine_01 waist > spine_02 ribs > spine_03 chest!
    neck_01 neck > head head!
    clavicle_{l} collar! > upperarm_{l} upper_arm! > lowerarm_{l} forearm! > hand_{l} hand!
      thumb_01_{l} thumb! > thumb_02_{l} thumb2 > thumb_03_{l} thumb3
      index_01_{l} index! > index_02_{l} index2 > index_03_{l} index3
  thigh_{l} thigh! > calf_{l} shin! > foot_{l} foot! > ball_{l} toes!
""",
    # The mesh follows the D bones, which copy the plain leg bones; those are the ones to key.
    "mmd": """
操作中心 floor
全ての親 floor
  {左}足IK親 heel > {左}足ＩＫ foot > {左}つま先ＩＫ tiptoe
  センター seat-floor > グルーブ seat-floor > 腰 hips!
    上半身 waist > 上半身2 ribs=chest!
      首 neck > 頭 head!
        頭先 crown
        両目 crown
        {左}目 eye
      {左}肩P collar > {左}肩 collar! > {左}肩C upper_arm > {左}腕 upper_arm!
        {左}腕捩1 upper_arm-forearm
        {左}腕捩 upper_arm-forearm > {左}ひじ forearm!
          {左}手捩1 forearm-hand
          {左}手捩 forearm-hand > {左}手首 hand!
            {左}ダミー palm
            {左}手先 index
            {左}親指０ thumb! > {左}親指１ thumb2 > {左}親指２ thumb3 > {左}親指先 thumb4
            {左}人指１ index! > {左}人指２ index2 > {左}人指３ index3 > {左}人指先 index4
    下半身 waist > 腰キャンセル{左} thigh
      {左}足 thigh! > {左}ひざ shin! > {左}足首 foot! > {左}つま先 tiptoe=toes!
      {左}足D thigh > {左}ひざD shin > {左}足首D foot > {左}足先EX toes
""",
    "mmd_tools": """
全ての親 floor
  足IK親.{L} heel > 足ＩＫ.{L} foot > つま先ＩＫ.{L} tiptoe
  センター seat-floor > グルーブ seat-floor > 腰 hips!
    上半身 waist > 上半身2 ribs=chest!
      首 neck > 頭 head!
        両目 crown
        目.{L} eye
      肩P.{L} collar
        _dummy_肩C.{L} collar
        肩.{L} collar! > 肩C.{L} upper_arm > 腕.{L} upper_arm!
          _shadow_腕捩1.{L} upper_arm-forearm
          腕捩1.{L} upper_arm-forearm
          腕捩.{L} upper_arm-forearm > ひじ.{L} forearm! > 手捩.{L} forearm-hand > 手首.{L} hand!
            親指０.{L} thumb! > 親指１.{L} thumb2 > 親指２.{L} thumb3
            人指１.{L} index! > 人指２.{L} index2 > 人指３.{L} index3
    下半身 waist > 腰キャンセル.{L} thigh
      _shadow_足D.{L} thigh
      足D.{L} thigh > ひざD.{L} shin > 足首D.{L} foot > 足先EX.{L} toes
      足.{L} thigh!
        _dummy_足D.{L} thigh
        _shadow_ひざD.{L} shin
        ひざ.{L} shin!
          _shadow_足首D.{L} foot
          足首.{L} foot!
            _dummy_足首D.{L} foot
            つま先.{L} tiptoe=toes!
""",
    "auto_rig_pro": """
root floor > c_traj floor > root.x hips!
  spine_01.x waist > spine_02.x ribs > spine_03.x chest!
    neck.x neck > head.x head!
      c_eye.{l} eye
      jawbone.x jaw
    shoulder.{l} collar! > arm_stretch.{l} upper_arm!
      arm_twist.{l} upper_arm
      forearm_stretch.{l} forearm!
        forearm_twist.{l} forearm-hand
        hand.{l} hand!
          c_thumb1.{l} thumb! > c_thumb2.{l} thumb2 > c_thumb3.{l} thumb3
          c_index1_base.{l} palm > c_index1.{l} index! > c_index2.{l} index2 > c_index3.{l} index3
  thigh_stretch.{l} thigh!
    thigh_twist.{l} thigh
    leg_stretch.{l} shin!
      leg_twist.{l} shin-foot
      foot.{l} foot! > toes_01.{l} toes!
""",
    "smpl_x": """
root floor > pelvis hips!
  {left}_hip thigh! > {left}_knee shin! > {left}_ankle foot! > {left}_foot toes!
  spine1 waist > spine2 ribs > spine3 chest!
    neck neck > head head!
      jaw jaw
      {left}_eye_smplhf eye
    {left}_collar collar! > {left}_shoulder upper_arm! > {left}_elbow forearm! > {left}_wrist hand!
      {left}_thumb1 thumb! > {left}_thumb2 thumb2 > {left}_thumb3 thumb3
      {left}_index1 index! > {left}_index2 index2 > {left}_index3 index3
""",
}


def build_skeleton(family):
    """Return the skeleton of `family`, and the expected joint index of each role."""
    bones, roles = {}, {}
    for side, sign, markers in (
        ("left", 1, {marker: marker for marker in RIGHT_MARKER_BY_LEFT}),
        ("right", -1, RIGHT_MARKER_BY_LEFT),
    ):
        parent_by_indent = {-2: None}
        for line in RIG_FAMILIES[family].strip().splitlines():
            indent = len(line) - len(line.lstrip())
            parent = parent_by_indent[indent - 2]
            for bone_spec in line.strip().split(" > "):
                pattern, position_spec = bone_spec.rsplit(" ", 1)
                name, position_keys = (
                    pattern.format_map(markers),
                    position_spec.rstrip("!").split("="),
                )
                point = np.mean(
                    [JOINT_POSITIONS[key] for key in position_keys[0].split("-")], axis=0
                )
                bones.setdefault(name, (parent, point * (sign, 1, 1) / 100))
                if position_spec.endswith("!"):
                    roles[
                        position_keys[-1] if name == pattern else f"{side}_{position_keys[-1]}"
                    ] = name
                parent = parent_by_indent[indent] = name
    names = tuple(bones)
    parents = tuple(names.index(parent) if parent else -1 for parent, _ in bones.values())
    skeleton = Skeleton(names, parents, np.array([point for _, point in bones.values()]))
    return skeleton, {role: names.index(name) for role, name in roles.items()}
