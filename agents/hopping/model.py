"""The plant's matrices and its steady-state Kalman filter."""

import functools
from dataclasses import dataclass

import msgspec
import numpy as np

from rfduel.agents.hopping.settings import Matrix, PlantSettings
from rfduel.core.arrays import Floats
from rfduel.core.settings import SettingError

CLOSED_LOOP_RADIUS = 0.9


@dataclass(frozen=True)
class PlantModel:
    """What the plant, the sensor and the estimator all know.

    An unstable plant is held by the remote estimate, u = (closed_loop - A) x_hat, so that packets carry
    numbers that fit a float. The input is known at both ends, so the errors stay those of the paper.

    >>> round(float(PlantModel.from_settings(PlantSettings()).steady_covariance[0, 0]), 4)
    0.3954
    """

    a: Floats
    c: Floats
    process_noise: Floats
    measurement_noise: Floats
    steady_covariance: Floats
    """The sensor's error covariance after each measurement, the paper's P-bar."""
    gain: Floats
    closed_loop: Floats
    process_root: Floats
    """Turns unit draws into process noise. The next two do the same for their covariances."""
    measurement_root: Floats
    steady_root: Floats

    @classmethod
    def from_settings(cls, plant: PlantSettings) -> "PlantModel":
        """Shared between callers, since solving costs as much as a short episode. Leave its arrays alone."""
        return cls._solve(msgspec.json.encode(plant))

    @classmethod
    @functools.lru_cache(maxsize=16)
    def _solve(cls, encoded: bytes) -> "PlantModel":
        plant = msgspec.json.decode(encoded, type=PlantSettings)
        a = _matrix("a", plant.a, 1)
        states = a.shape[0]
        _require_shape("a", a, (states, states), "it must be square")
        c = _matrix("c", plant.c, states)
        _require_shape("c", c, (c.shape[0], states), "it needs one column for each state of plant.a")
        process_noise = _covariance("process_noise", plant.process_noise, states, "state of plant.a")
        measurement_noise = _covariance(
            "measurement_noise", plant.measurement_noise, len(c), "row of plant.c"
        )
        gain, steady = _steady_filter(a, c, process_noise, measurement_noise)
        radius = spectral_radius(a)
        closed_loop = a * (CLOSED_LOOP_RADIUS / radius) if radius >= 1 else a
        roots = map(_root, (process_noise, measurement_noise, steady))
        return cls(a, c, process_noise, measurement_noise, steady, gain, closed_loop, *roots)

    @property
    def states(self) -> int:
        return len(self.a)

    @functools.cached_property
    def spread(self) -> Floats:
        """The standard deviation of each state's remote error after one lost slot."""
        return np.sqrt(np.diag(self.after_loss(self.steady_covariance)))

    def after_loss(self, covariance: Floats) -> Floats:
        """h(P) = A P A' + Q: the remote covariance one lost slot later (POL eq. 5)."""
        return self.a @ covariance @ self.a.T + self.process_noise


def spectral_radius(matrix: Floats) -> float:
    return float(np.abs(np.linalg.eigvals(matrix)).max())


def _root(covariance: Floats) -> Floats:
    """R with R R' = covariance, also where that is singular."""
    variances, axes = np.linalg.eigh(covariance)
    return np.ascontiguousarray(axes * np.sqrt(variances.clip(0)))


def _steady_filter(a: Floats, c: Floats, process: Floats, measurement: Floats) -> tuple[Floats, Floats]:
    from scipy.linalg import solve_discrete_are

    refusal = SettingError(
        "plant",
        "has no steady-state Kalman filter: c must observe every unstable mode of a, "
        "and process_noise must excite every mode on the unit circle",
    )
    try:
        with np.errstate(all="ignore"):
            scale = max(np.abs(process).max(), np.abs(measurement).max())  # the solver wants numbers near 1
            predicted = scale * solve_discrete_are(a.T, c.T, process / scale, measurement / scale)
            gain = np.linalg.solve(c @ predicted @ c.T + measurement, c @ predicted).T
            stable = spectral_radius(a - gain @ c @ a) < 1 - 1e-9
    except (np.linalg.LinAlgError, ValueError):
        raise refusal from None
    if not stable:
        raise refusal
    # Joseph's form stays positive where P - K C P would cancel.
    kept = np.eye(len(a)) - gain @ c
    steady = kept @ predicted @ kept.T + gain @ measurement @ gain.T
    return np.ascontiguousarray(gain), (steady + steady.T) / 2


def _matrix(key: str, value: Matrix, size: int) -> Floats:
    if not isinstance(value, list):
        return value * np.eye(size)
    if len({len(row) if isinstance(row, list) else 0 for row in value}) > 1:
        raise SettingError(f"plant.{key}", "its rows differ in length")
    return np.array(value, dtype=np.float64, ndmin=2)


def _covariance(key: str, value: Matrix, size: int, counted: str) -> Floats:
    matrix = _matrix(key, value, size)
    _require_shape(key, matrix, (size, size), f"it needs one row and one column for each {counted}")
    tolerance = 1e-10 * np.abs(matrix).max()
    if np.abs(matrix - matrix.T).max() > tolerance or np.linalg.eigvalsh(matrix).min() < -tolerance:
        raise SettingError(f"plant.{key}", "a covariance must be symmetric, with no negative eigenvalue")
    return (matrix + matrix.T) / 2


def _require_shape(key: str, matrix: Floats, shape: tuple[int, int], reason: str) -> None:
    if matrix.shape != shape:
        rows, columns = matrix.shape
        raise SettingError(f"plant.{key}", f"is {rows} x {columns}, but {reason} ({shape[0]} x {shape[1]})")
