"""What training minimises for each network: backpropagation's loss, and the genetic algorithm's error.

Tensors have readings along the last axis.
"""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from downwind_models.gas.channels import Floats
from downwind_models.gas.networks import MonotoneNetwork

# Of weights, features, levels, and the share of the iterations that is done.
Loss = Callable[[Tensor, Tensor, Tensor, float], Tensor]
# From (population, genes) to each individual's sum of squared errors.
PopulationCost = Callable[[NDArray[np.float64]], Floats]

_FIRST_SHARPNESS, _LAST_SHARPNESS = 4.0, 2000.0


def paper_loss(weights: Tensor, features: Tensor, levels: Tensor, elapsed: float) -> Tensor:
    errors = (weights @ features.flatten(1)).view(features.shape[1:]) - functional.one_hot(levels, 4).T
    return errors.square().sum() / (2 * len(levels))


def paper_sse(features: Tensor, levels: Tensor) -> PopulationCost:
    # The outputs are linear in w, so SSE = w·(R Rᵀ)·w - 2 w·(R t) + t·t, whatever the number of samples.
    relation = features.double().flatten(1)
    gram = (relation @ relation.T).numpy()
    pull = 2 * (relation @ functional.one_hot(levels, 4).T.double().flatten()).numpy()
    samples = len(levels)
    return lambda population: np.maximum(np.vecdot(population @ gram - pull, population) + samples, 0)


def monotone_loss(weights: Tensor, features: Tensor, levels: Tensor, elapsed: float) -> Tensor:
    # Soft outputs find the shape of a boundary, and sharp ones its exact place.
    sharpness = _FIRST_SHARPNESS * (_LAST_SHARPNESS / _FIRST_SHARPNESS) ** elapsed
    units = sharpness * (_stacked(weights) @ features - 1)
    # A soft maximum lets the runners-up learn too. The clamps keep exponentials out of the denormal
    # range, where they add nothing and are slow.
    largest = units.detach().amax(dim=1)
    logits = largest + (units - largest[:, None]).clamp(min=-30).exp().sum(dim=1).log()
    wrong_by = (logits * (1 - 2 * _reached(levels))).clamp(min=-30)
    # The logarithm keeps a few wrong labels, far from any boundary, from dragging it along.
    return functional.softplus(wrong_by).log1p().mean()


def monotone_sse(features: Tensor, levels: Tensor) -> PopulationCost:
    reached = _reached(levels)

    def sse(population: NDArray[np.float64]) -> Floats:
        hidden = _stacked(torch.from_numpy(population).to(features.dtype).view(-1, *MonotoneNetwork.shape))
        # Flat, so that a whole population is one matrix product.
        loads = (hidden.flatten(0, -2) @ features).view(*hidden.shape[:-1], -1).amax(dim=-2)
        outputs = loads.sub_(1).mul_(_FIRST_SHARPNESS).sigmoid_()
        return outputs.sub_(reached).square_().sum(dim=(1, 2)).numpy()

    return sse


def _stacked(weights: Tensor) -> Tensor:
    return weights.flip(-3).cumsum(-3).flip(-3)


def _reached(levels: Tensor) -> Tensor:
    return (levels > torch.arange(3)[:, None]).float()
