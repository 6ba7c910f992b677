"""Regions' boundaries as SVG paths."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

# By region, its rings: the outlines and holes of its polygons, each as points of east and north.
Outlines = Mapping[str, Sequence[np.ndarray]]

# In tenths of a millimetre: the frames for a map with its list beside it, and with its list below.
UPRIGHT, FLAT = (420, 880), (840, 620)
# An island widens the frame only if it has this share of the area of its region's largest part.
ISLAND_SHARE = 0.2
SMALLEST_DRAWN, PIN_WIDTH = 2, 22
# A map of so few regions has their names on it, and is drawn at this share of the size.
MOST_NAMED, SMALL_MAP = 8, 0.85


class Atlas:
    def __init__(self, outlines: Outlines) -> None:
        self.has_names = len(outlines) <= MOST_NAMED
        self.outlines: dict[str, str] = {}
        self.centres: dict[str, tuple[int, int]] = {}  # where to write a name or a number
        flat = _projected(outlines)
        framed = np.concatenate([ring for rings in flat.values() for ring in _mainland(rings)])
        low, high = framed.min(axis=0), framed.max(axis=0)
        upright, scale = (np.array([UPRIGHT, FLAT]) / np.maximum(high - low, 1e-9)).min(axis=1)
        self.is_upright, scale = upright > scale, max(upright, scale)
        scale *= SMALL_MAP if self.has_names else 1
        self.width, self.height = (int(side) + 1 for side in (high - low) * scale)
        corner = np.array([low[0], high[1]])
        for region, rings in flat.items():
            drawn = [(ring - corner) * [scale, -scale] for ring in rings]
            self.outlines[region] = _path(drawn)
            largest = max(drawn, key=lambda ring: np.ptp(ring, axis=0).prod())
            x, y = (largest.min(axis=0) + largest.max(axis=0)) / 2
            self.centres[region] = round(x), round(y)

    def pins(self, regions: Sequence[str]) -> dict[int, tuple[int, int]]:
        """Where to write each region's number in a list. A map with names needs none."""
        pins: dict[int, tuple[int, int]] = {}
        for number, region in enumerate(() if self.has_names else regions, start=1):
            if region in self.centres:
                x, y = self.centres[region]
                while any(math.dist((x, y), other) < PIN_WIDTH for other in pins.values()):
                    y += PIN_WIDTH // 4
                pins[number] = x, y
        return pins

    def shaded(self, shades: Mapping[str, str]) -> dict[str, list[str]]:
        """The regions' paths by shade. Those that are given none are `unknown`."""
        paths: dict[str, list[str]] = {}
        for region, outline in self.outlines.items():
            paths.setdefault(shades.get(region, "unknown"), []).append(outline)
        return dict(sorted(paths.items()))


def _projected(outlines: Outlines) -> Outlines:
    """Degrees east shrink with the latitude. Other coordinates are taken as a plane already."""
    points = np.concatenate([ring for rings in outlines.values() for ring in rings])
    if (np.abs(points) > [360, 90]).any():
        return outlines
    across_date_line = np.ptp(points[:, 0] % 360) < np.ptp(points[:, 0]) - 1
    shrinking = np.cos(np.radians(np.median(points[:, 1])))

    def flat(ring: np.ndarray) -> np.ndarray:
        return np.column_stack(
            [(ring[:, 0] % 360 if across_date_line else ring[:, 0]) * shrinking, ring[:, 1]]
        )

    return {region: list(map(flat, rings)) for region, rings in outlines.items()}


def _mainland(rings: Sequence[np.ndarray]) -> list[np.ndarray]:
    areas = [np.ptp(ring, axis=0).prod() for ring in rings]
    return [ring for ring, area in zip(rings, areas, strict=True) if area >= ISLAND_SHARE * max(areas)]


def _path(rings: list[np.ndarray]) -> str:
    """Points are snapped to a grid, so that neighbours still share their border."""
    shapes = []
    for ring in rings:
        points = ((ring / SMALLEST_DRAWN).round() * SMALLEST_DRAWN).astype(int)
        points = points[np.diff(points, axis=0, prepend=points[-1:]).any(axis=1)]
        if len(points) >= 3:
            shapes.append("M" + " ".join(f"{x},{y}" for x, y in points) + "z")
    if shapes:
        return "".join(shapes)
    x, y = rings[0][0].round().astype(int)
    return f"M{x},{y}h{SMALLEST_DRAWN}v{SMALLEST_DRAWN}h-{SMALLEST_DRAWN}z"
