"""Moves shapes from one coordinate system to another."""

import numpy as np
import shapely
from numpy.typing import NDArray
from pyproj import CRS

from downwind_models.errors import InputError
from downwind_models.geo.crs import transformer
from downwind_models.messages import tr

Geometries = NDArray[np.object_]


def reprojected(geometries: Geometries, source: CRS, target: CRS) -> Geometries:
    """Returns the geometries in the coordinate system `target`."""
    move = transformer(source, target).transform

    def checked(xy: NDArray[np.float64]) -> NDArray[np.float64]:
        xy = np.column_stack(move(xy[:, 0], xy[:, 1]))
        if not np.isfinite(xy).all():
            raise InputError(
                tr(
                    "The shapes reach too far for {system}. Clip them to the area of interest.",
                    system=target.name,
                )
            )
        return xy

    return shapely.transform(geometries, checked)
