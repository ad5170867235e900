"""Reads users' tables, rasters and outlines, and writes CSV, workbooks and maps."""

import warnings

# These hold for the whole process, because `warnings.catch_warnings` is not safe in threads. rasterio uses it
# around its own arrays, so a thread that leaves it would uncover the warning in another.
# A raster with no georeference is a case that every reader and writer here handles.
warnings.filterwarnings("ignore", "Dataset has no geotransform|The given matrix is equal to Affine.identity")
# pyshp remarks on each irregular header and padded name that it reads all the same.
warnings.filterwarnings("ignore", module="shapefile$")
