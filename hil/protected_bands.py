"""Bands in which no bench may transmit in the open air. The list is a backstop, and not a licence."""

from typing import NamedTuple


class ProtectedBand(NamedTuple):
    low_mhz: float
    high_mhz: float
    use: str


PROTECTED_BANDS = (
    ProtectedBand(0, 30, "maritime and aeronautical distress, calling and beacons"),
    ProtectedBand(74.8, 75.2, "aviation marker beacons"),
    ProtectedBand(108, 137, "aviation navigation, voice and distress"),
    ProtectedBand(137, 144, "military aviation"),
    ProtectedBand(149.9, 150.05, "satellite navigation"),
    ProtectedBand(156, 162.05, "maritime distress and AIS"),
    ProtectedBand(225, 400.05, "aviation voice, distress and glide paths"),
    ProtectedBand(405.9, 406.2, "distress beacons"),
    ProtectedBand(960, 1215, "aviation navigation, transponders and satellite navigation"),
    ProtectedBand(1215, 1400, "satellite navigation and aviation radar"),
    ProtectedBand(1429, 1525, "aviation telemetry"),
    ProtectedBand(1525, 1660.5, "satellite navigation and distress"),
    ProtectedBand(2345, 2395, "aviation telemetry"),
    ProtectedBand(2483.5, 2500, "satellite navigation"),
    ProtectedBand(2700, 3100, "aviation and maritime radar"),
    ProtectedBand(4200, 4400, "radio altimeters"),
    ProtectedBand(5000, 5150, "aviation and satellite navigation"),
    ProtectedBand(5350, 5650, "aviation, maritime and weather radar"),
    ProtectedBand(8750, 9500, "aviation and maritime radar, and distress transponders"),
    ProtectedBand(13250, 13400, "aviation Doppler navigation"),
    ProtectedBand(14000, 14400, "radio navigation"),
    ProtectedBand(15400, 15700, "aviation navigation"),
    ProtectedBand(24250, 24650, "radio navigation"),
    ProtectedBand(31800, 33400, "radio navigation"),
)


def protected_band(low_hz: float, high_hz: float) -> ProtectedBand | None:
    """The first protected band that this span touches.

    >>> protected_band(1574e6, 1576e6).use, protected_band(914e6, 916e6)
    ('satellite navigation and distress', None)
    """
    touched = (
        band for band in PROTECTED_BANDS if low_hz <= band.high_mhz * 1e6 and band.low_mhz * 1e6 <= high_hz
    )
    return next(touched, None)
