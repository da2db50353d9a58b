import pytest

from dev3d_desktop.render.quality import choose_quality, is_software

HD = 1280 * 720


@pytest.mark.parametrize(
    ("name", "software"),
    [("llvmpipe (LLVM 15.0.6, 256 bits)", True), ("Apple Software Renderer", True), ("Apple M2", False)],
)
def test_software_renderers_are_known_by_name(name, software):
    assert is_software(name) == software


def test_only_a_software_renderer_drafts_while_the_view_moves():
    assert choose_quality(True, HD, view_is_moving=True) < choose_quality(True, HD, view_is_moving=False)
    assert choose_quality(False, HD, view_is_moving=True) == choose_quality(False, HD, view_is_moving=False)


@pytest.mark.parametrize("software", [True, False])
def test_a_4k_view_is_not_supersampled(software):
    assert choose_quality(software, 3840 * 2160, view_is_moving=False).supersampling == 1
