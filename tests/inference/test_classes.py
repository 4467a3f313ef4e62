import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference.classes import class_of

SPELLINGS = {
    "mask": "mask masked with_mask face_with_mask face_mask mask_weared_correct have_mask masked_face mask_on "
    "wearing_a_mask face_with_mask_correct properly_masked w_mask",
    "no_mask": "no_mask unmasked without_mask face_no_mask face_without_mask not_wearing_mask un_mask mask_off "
    "no_face_mask non_mask w_o_mask mask_not_worn maskless bare_face",
    "unsure": "unsure mask_weared_incorrect mask_worn_incorrectly incorrect_mask with_incorrect_mask improper "
    "face_with_mask_incorrect incorrectly_worn_mask mask_not_worn_correctly mask_on_chin mask_under_nose wrong_mask",
    "face": "face faces",
    "ignore": "background ignore",
    None: "good bad none 0 person hat no_face gas_mask mask_surgical mask_no_mask no_incorrect_mask mask_nose_mouth "
    "face_other_covering face_shield not_unmasked",
}


@pytest.mark.parametrize("ours", SPELLINGS)
@given(st.sampled_from(["_", "-", " ", "/", ""]), st.sampled_from([str.upper, str.lower, str.title]))
def test_a_name_is_read_by_its_words_whatever_its_case_and_punctuation(ours, joint, case):
    names = SPELLINGS[ours].split()
    assert {name: class_of(case(name).replace("_", joint)) for name in names} == dict.fromkeys(names, ours)
