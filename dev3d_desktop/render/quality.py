"""How much work a frame is worth on this renderer."""

from typing import NamedTuple

_SOFTWARE = ("llvmpipe", "softpipe", "swrast", "swiftshader", "software", "basic render")


class Quality(NamedTuple):
    supersampling: int
    shadow_taps: int


def is_software(renderer_name: str) -> bool:
    return any(word in renderer_name.lower() for word in _SOFTWARE)


def choose_quality(software: bool, pixels: int, view_is_moving: bool) -> Quality:
    """Dense screens go without supersampling: they hide jagged edges, and have the most pixels to fill."""
    if not software:
        return Quality(2 if pixels <= 4_200_000 else 1, 16)
    if view_is_moving:
        return Quality(1, 1)
    return Quality(2 if pixels <= 2_200_000 else 1, 6)
