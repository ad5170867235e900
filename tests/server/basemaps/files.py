"""Base maps as users bring them: grey, with one black square whose place is known."""

import io

import numpy as np
from PIL import Image
from pmtiles.tile import Compression, TileType, zxy_to_tileid
from pmtiles.writer import Writer
from pyproj import Transformer

from tests.models.files.maps import grid_of, tiff

LON, LAT = 117.14, 39.06


def tile_of(lon, lat, zoom):
    """As fractions."""
    return (lon / 360 + 0.5) * 2**zoom, (0.5 - np.arcsinh(np.tan(np.radians(lat))) / (2 * np.pi)) * 2**zoom


def orthophoto(path, dtype=np.uint8, white=200):
    """300 by 200 m in UTM, with a black square of 40 m around LON, LAT. Its last 25 m have no data."""
    east, north = Transformer.from_crs(4326, 32650, always_xy=True).transform(LON, LAT)
    values = np.full((3, 800, 1200), white, dtype)
    values[:, 120:280, 320:480], values[:, :, -100:] = 1, 0
    return tiff(path, values, grid_of(cell=0.25, corner=(east - 100, north + 50)), nodata=0)


def plan(size=(400, 200)):
    """A PNG whose top left quarter is black, and the rest transparent."""
    picture = Image.new("RGBA", size)
    picture.paste("black", (0, 0, size[0] // 2, size[1] // 2))
    picture.save(png := io.BytesIO(), "PNG")
    return png.getvalue()


def vector_tiles(**header):
    """A PMTiles archive with one lake, which fills the tile of zoom 14 that holds LON, LAT."""

    def field(number, data):
        return bytes([number << 3 | 2, len(data)]) + data

    # Move to (0, 0), three lines and close, in a tile that is 32 wide.
    square = field(2, b"\x18\x03" + field(4, bytes([9, 0, 0, 26, 64, 0, 0, 64, 63, 0, 15])))
    writer = Writer(file := io.BytesIO())
    x, y = map(int, tile_of(LON, LAT, 14))
    writer.write_tile(
        zxy_to_tileid(14, x, y), field(3, b"\x78\x02" + field(1, b"water") + square + b"\x28\x20")
    )
    header = {"tile_type": TileType.MVT, "tile_compression": Compression.NONE, **header}
    writer.finalize(header, {"vector_layers": [{"id": "water"}]})
    return file.getvalue()
