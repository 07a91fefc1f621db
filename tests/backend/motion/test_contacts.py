import numpy as np

from factories import build_keyed_motion
from motiondoor.motion.contacts import (
    detect_foot_contacts,
    select_contact_pivot,
)


def test_contacts_are_detected_on_the_stance_foot_only():
    contacts = detect_foot_contacts(
        build_keyed_motion(2, left_hip=(-70, 0, 0), left_knee=(70, 0, 0))
    )
    assert (contacts == [False, False, True, True]).all()


def test_pivot_is_the_slowest_point_in_contact():
    velocities = np.tile([(0.3, 0.0), (0.0, 0.1)], (4, 1, 1))
    contacts = np.array([(True, True), (True, False), (False, True), (False, False)])
    assert select_contact_pivot(velocities, contacts).tolist() == [1, 0, 1, 0]
