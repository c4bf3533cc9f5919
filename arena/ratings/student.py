"""Student's t distribution. scipy has it, but importing that would be a third of a short run's time."""

from statistics import NormalDist

import numpy as np

from arena.ratings.scale import Floats

_STEPS = 64
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(48)
_FARTHEST = 12.0  # In units of the angle's own spread. Beyond it the density is negligible.


def student_quantile(freedom: Floats, probability: float) -> Floats:
    """For a probability above a half, and 3 degrees of freedom or more.

    With t = √freedom * tan(angle), the angle's density goes as cos(angle) ** (freedom - 1). Newton's method finds it.
    """
    root = np.sqrt(freedom)

    def density(angle: Floats) -> Floats:
        return np.asarray(np.exp((freedom - 1) / 2 * np.log1p(-(np.sin(angle) ** 2))))

    def area_to(angle: Floats) -> Floats:
        return np.asarray(_WEIGHTS @ density(np.outer(_NODES + 1, angle / 2)) * angle / 2)

    wanted = (2 * probability - 1) * area_to(np.minimum(np.pi / 2, _FARTHEST / root))
    angle = np.arctan(NormalDist().inv_cdf(probability) / root)  # Too low, so the steps rise steadily.
    for _ in range(_STEPS):
        angle += (step := (wanted - area_to(angle)) / density(angle))
        if np.abs(step / angle).max() < 1e-9:
            break
    return np.asarray(root * np.tan(angle))
