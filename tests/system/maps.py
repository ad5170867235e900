"""Putting readings on the page's map, and reading its pixels back."""

import io
import time

import numpy as np
from PIL import Image, ImageColor

from tests.server.basemaps.files import LAT, LON

CLEAN = {"so2_ppm": 0.01, "co_ppm": 1, "no2_ppm": 0.01, "h2s_ppm": 0.01, "nh3_ppm": 1, "hcn_ppm": 0.01}


def place(north_m=0, east_m=0):
    return {"lat": LAT + north_m / 111_020, "lon": LON + east_m / 86_560}


def reading(north_m=0, east_m=0, ago_s=0, **values):
    return {"time": time.time() - ago_s, **place(north_m, east_m), "height_m": 1.5, **CLEAN, **values}


def pixels(page):
    """(rows, columns, 3)"""
    png = page.screenshot(clip=page.locator(".map-area").bounding_box())
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB")).astype(int)


def painted(page, *names):
    """How many of the map's pixels have the theme's colour of that name; a list, for several names."""
    picture = pixels(page)
    colour = "name => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`)"
    counts = [(picture == ImageColor.getrgb(page.evaluate(colour, name))).all(axis=2).sum() for name in names]
    return counts if len(names) > 1 else counts[0]


def greenish(page):
    """How many of the map's pixels are of any green, however pale."""
    red, green, blue = np.moveaxis(pixels(page), 2, 0)
    return ((green > red + 8) & (green > blue + 5)).sum()


def spot(page, locator):
    """Where on the map, in its pixels, the pin that holds an element stands."""
    pin, area = page.locator(".pin", has=locator).bounding_box(), page.locator(".map-area").bounding_box()
    return round(pin["x"] - area["x"]), round(pin["y"] - area["y"])


def tap(page, x, y):
    area = page.locator(".map-area").bounding_box()
    page.mouse.click(area["x"] + x, area["y"] + y)
