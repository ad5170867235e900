"""The general methods that gas-map is measured against. Each maps (n, 2 or 3) metres and values to points."""

import warnings
from unittest.mock import patch

import numpy as np
from pykrige import OrdinaryKriging, OrdinaryKriging3D
from scipy.interpolate import RegularGridInterpolator
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from td_kernel_dmvw.td_kernel_dmvw import TDKernelDMVW

# The Gaussian process finds its lengths on this many readings, and then predicts from all.
_TUNING_READINGS = 500


def kriging(xyz, values, points, wind):
    kind = OrdinaryKriging if xyz.shape[1] == 2 else OrdinaryKriging3D
    jittered = xyz + np.random.default_rng(0).normal(0, 1e-3, xyz.shape)  # it fails on repeated positions
    # In 3D it always computes diagnostics, which take n⁴ steps and change no estimate.
    with patch("pykrige.ok3d._find_statistics", return_value=np.ones((3, 3))):
        model = kind(*jittered.T, values, variogram_model="exponential", exact_values=False)
    return np.asarray(model.execute("points", *points.T)[0])


def gaussian_process(xyz, values, points, wind):
    """With a length for each axis, and the first axis along the wind."""
    turn = np.eye(xyz.shape[1])
    if wind:
        sin, cos = np.sin(np.radians(wind[0])), np.cos(np.radians(wind[0]))
        turn[:2, :2] = [[sin, cos], [cos, -sin]]
    kernel = ConstantKernel() * Matern(np.ptp(xyz @ turn, axis=0) / 10, nu=1.5) + WhiteKernel(0.1)
    few = np.random.default_rng(0).permutation(len(xyz))[:_TUNING_READINGS]
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        kernel = GaussianProcessRegressor(kernel, normalize_y=True).fit(xyz[few] @ turn, values[few]).kernel_
    model = GaussianProcessRegressor(kernel, normalize_y=True, optimizer=None)
    return model.fit(xyz @ turn, values).predict(points @ turn)


def kernel_dm(xyz, values, points, wind, share):
    """Kernel DM+V with σ as a share of the survey's size. It is 2D, so a height takes the nearest flown."""
    if xyz.shape[1] == 3:
        result = np.empty(len(points))
        for height_m in np.unique(points[:, 2]):
            flown, counts = np.unique(xyz[:, 2].round(), return_counts=True)
            flown = flown[counts > len(xyz) / 20]
            near = np.abs(xyz[:, 2] - flown[np.abs(flown - height_m).argmin()]) < 1.5
            rows = points[:, 2] == height_m
            result[rows] = kernel_dm(xyz[near, :2], values[near], points[rows, :2], wind, share)
        return result
    both = np.vstack([xyz, points])
    size = np.ptp(both, axis=0).max()
    sigma, cell = share * size, max(size / 400, share * size / 3)
    # In cells, since the package's confidence depends on the unit of length.
    xy, at = ((each - both.min(axis=0)) / cell + 3 for each in (xyz, points))
    width, height = np.ceil(np.vstack([xy, at]).max(axis=0) + 3).astype(int).tolist()
    from_deg, speed_ms = wind or (0, 0)
    model = TDKernelDMVW(0, 0, width, height, 1, sigma / cell, 0.1 * sigma / cell, 0, evaluation_radius=5)
    still = np.zeros(len(xy))
    model.set_measurements(*xy.T, values, still, still + speed_ms, still + 270 - from_deg)
    with np.errstate(all="ignore"):
        model.calculate_maps()
    mean = np.nan_to_num(model.mean_map, nan=values.mean())
    return RegularGridInterpolator([np.arange(size) for size in mean.shape], mean)(at)


def estimates(xyz, ppm, points, floor_ppm, wind=None) -> dict[tuple[str, str], np.ndarray]:
    """By method and variant: on raw values and on logarithms, and Kernel DM+V at four widths."""
    methods = {("PyKrige", ""): kriging, ("Gaussian process", ""): gaussian_process}
    for share in (0.008, 0.016, 0.04, 0.1):
        methods["Kernel DM+V", f"σ {share:.1%}, "] = lambda *given, share=share: kernel_dm(*given, share)
    found = {}
    for (name, variant), method in methods.items():
        found[name, variant + "raw"] = method(xyz, ppm, points, wind)
        logs = method(xyz, np.log(np.maximum(ppm, 0) + floor_ppm), points, wind)
        found[name, variant + "logarithms"] = np.exp(logs) - floor_ppm
    return found
