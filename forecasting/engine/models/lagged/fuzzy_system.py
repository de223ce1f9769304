"""First-order Sugeno inference, and Jang's (1993) hybrid learning of it, on standardised inputs.

Each input has fuzzy sets with bell memberships 1 / (1 + |(x - centre) / width|^(2 slope)). A rule
names one set of each input and fires with the product of their memberships. The output is the mean
of the rules' linear functions, weighted by their firing.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from forecasting.engine.periods import Floats, Ints

BLOCK_ROWS = 512  # few enough for a block's arrays to stay in the processor's cache


class FuzzySystem(NamedTuple):
    premises: Floats  # centre, log width and log slope; by input; by set
    rules: Ints  # rules by inputs: the set that each rule asks of each input
    consequents: Floats  # rules by inputs, with the constant last

    def predict(self, x: Floats) -> Floats:
        """sum(share_r (a_r . x + b_r)) over the rules r, for each row of `x` (rows by inputs)."""
        outputs = self.consequents[:, :-1] @ x.T + self.consequents[:, -1:]
        return np.einsum("rn,rn->n", self.compute_shares(x), outputs)

    def compute_shares(self, x: Floats) -> Floats:
        """By rule, by row."""
        return np.hstack([Firing(self.premises, self.rules, x[rows]).shares for rows in _split_rows(len(x))])

    def rescale_units(self, mean: Floats, spread: Floats) -> FuzzySystem:
        """The same system for values that are not standardised. The target's figures come last."""
        centre, log_width, log_slope = self.premises
        shift, gain = mean[:-1, None], spread[:-1, None]
        premises = np.array([shift + gain * centre, log_width + np.log(gain), log_slope])
        slopes = self.consequents[:, :-1] * spread[-1] / spread[:-1]
        constant = mean[-1] + spread[-1] * self.consequents[:, -1] - slopes @ mean[:-1]
        return FuzzySystem(premises, self.rules, np.column_stack([slopes, constant]))


class Firing:
    """Each rule's share of each row, kept with what the gradient needs. Rows are the last axis."""

    def __init__(self, premises: Floats, rules: Ints, x: Floats) -> None:
        # Logarithms are most of the work, and single precision takes them several times as fast.
        centre, log_width, log_slope = np.ascontiguousarray(premises[..., None], dtype=np.float32)
        self.offset = np.ascontiguousarray(x.T, dtype=np.float32)[:, None] - centre
        self.offset[self.offset == 0] = 1e-12
        self.power = 2 * np.exp(log_slope)
        # In place, because fresh memory costs more than the arithmetic.
        self.exponent = exponent = np.abs(self.offset)
        np.log(exponent, out=exponent)
        exponent -= log_width
        exponent *= self.power
        self.inverse = np.exp(exponent.clip(-40, 80, out=exponent))  # of the membership
        self.inverse += 1
        self.uses = np.eye(premises.shape[2], dtype=np.float32)[rules].reshape(len(rules), -1)
        # In logarithms, because a product of many memberships underflows far from every rule.
        weakness = self.uses @ np.log(self.inverse).reshape(-1, len(x))
        # The floor keeps products of shares from becoming subnormal numbers, which are slow.
        self.shares = np.exp(np.maximum(weakness.min(axis=0) - weakness, -40), dtype=float)
        self.shares /= self.shares.sum(axis=0)

    def compute_descent(self, outputs: Floats, y: Floats) -> Floats:
        """Minus the gradient of half the squared error by the premises, given each rule's outputs."""
        fitted = np.einsum("rn,rn->n", self.shares, outputs)
        by_set = self.uses.T @ (self.shares * (outputs - fitted) * (y - fitted)).astype(np.float32)
        pull = by_set.reshape(self.offset.shape)
        pull -= pull / self.inverse
        power = self.power[..., 0]
        by_slope = -np.einsum("isn,isn->is", pull, self.exponent)
        return np.array([power * (pull / self.offset).sum(axis=2), power * pull.sum(axis=2), by_slope])


def compute_memberships(premises: Floats, x: Floats) -> Floats:
    """By input, by set, by row."""
    return 1 / Firing(premises, np.zeros((1, x.shape[1]), dtype=int), x).inverse.astype(float)


def partition_by_grid(x: Floats, sets: int) -> tuple[Floats, Ints]:
    """Sets spread evenly over each input, crossing at one half, and a rule for every combination."""
    centres = np.linspace(x.min(axis=0), x.max(axis=0), sets, axis=1)
    rules = np.array(list(product(range(sets), repeat=x.shape[1])))
    return _build_premises(centres, np.ptp(x, axis=0)[:, None] / (2 * sets - 2)), rules


def partition_by_clusters(x: Floats, count: int) -> tuple[Floats, Ints]:
    """A rule for each k-means cluster of the rows (Lloyd 1982), however many inputs there are.

    The clusters start as equal slices along the rows' main axis, so the result needs no seed.
    """
    main_axis = np.linalg.eigh(x.T @ x).eigenvectors[:, -1]
    cluster = np.argsort(np.argsort(x @ main_axis)) * count // len(x)
    for _ in range(30):
        members = cluster == np.unique(cluster)[:, None]
        centres = members @ x / members.sum(axis=1, keepdims=True)
        cluster = (x @ centres.T - (centres**2).sum(axis=1) / 2).argmax(axis=1)
    # Memberships multiply, so the more inputs there are, the wider each must be for rules to overlap.
    width = x.shape[1] ** 0.25
    return _build_premises(centres.T, width), np.tile(np.arange(len(centres))[:, None], x.shape[1])


def iter_hybrid_learning(
    x: Floats, y: Floats, premises: Floats, rules: Ints
) -> Iterator[tuple[FuzzySystem, float]]:
    """Each epoch's system and mean squared error. The first has the memberships as they were given.

    Least squares gives the consequents, and the premises then take a step down the gradient. The step
    has a set length, which grows while the error falls and is halved when it rises.

    The consequents are drawn towards those of one linear model for all rows, so that a rule with few
    rows stays sensible.
    """
    extended, blocks = np.ones((x.shape[1] + 1, len(x))), _split_rows(len(x))
    extended[:-1] = x.T
    unit_shares = np.ones((1, len(x)))
    common = _solve_ridge(
        _compute_products(unit_shares, extended, y), _select_ridge(unit_shares, extended, y)
    )
    residuals = y - common @ extended
    step, last, ridge, direction = 0.05, np.inf, 0.0, np.zeros_like(premises)
    while True:
        firings = [Firing(premises, rules, x[rows]) for rows in blocks]
        shares = np.hstack([firing.shares for firing in firings])
        ridge = ridge or _select_ridge(shares, extended, residuals)
        deviations = _solve_ridge(_compute_products(shares, extended, residuals), ridge)
        consequents = common + deviations.reshape(len(rules), -1)
        outputs = consequents @ extended
        error = float(np.mean((y - np.einsum("rn,rn->n", shares, outputs)) ** 2))
        yield FuzzySystem(premises, rules, consequents), error
        loss = error + ridge * (deviations @ deviations) / len(x)
        descent = sum(
            f.compute_descent(outputs[:, rows], y[rows]) for f, rows in zip(firings, blocks, strict=True)
        )
        step, direction = (
            (min(step * 1.1, 0.5), 0.8 * direction) if loss < last else (step / 2, 0 * direction)
        )
        direction += descent / (np.linalg.norm(descent) or 1)
        premises, last = premises + step * direction, float(loss)


def _compute_products(shares: Floats, extended: Floats, y: Floats) -> Floats:
    """A A', where A has a line for each rule's share times each input, and y as its last."""
    terms = len(shares) * len(extended)
    products = np.zeros((terms + 1, terms + 1))
    for rows in _split_rows(len(y)):
        lines = np.empty((terms + 1, len(y[rows])))
        by_rule = lines[:-1].reshape(len(shares), len(extended), lines.shape[1])
        np.multiply(shares[:, None, rows], extended[:, rows], out=by_rule)
        lines[-1] = y[rows]
        products += lines @ lines.T
    return products


def _solve_ridge(products: Floats, ridge: float) -> Floats:
    damped = products[:-1, :-1] + ridge * np.eye(len(products) - 1)
    return np.asarray(np.linalg.solve(damped, products[-1, :-1]), dtype=float)


def _select_ridge(shares: Floats, extended: Floats, y: Floats) -> float:
    """The strongest ridge within 1 % of the least error on stretches of rows that are left out in turn.

    Whole stretches, because a flood's other days would vouch for a rule that fits that flood alone.
    """
    stretches = zip(*(np.array_split(values, 5, axis=-1) for values in (shares, extended, y)), strict=True)
    parts = np.array([_compute_products(*stretch) for stretch in stretches])
    ridges = np.geomspace(1e-9, 10, 41) * len(y)
    squares = np.zeros(len(ridges))
    for part, others in zip(parts, parts.sum(axis=0) - parts, strict=True):
        values, vectors = np.linalg.eigh(others[:-1, :-1])
        solutions = others[-1, :-1] @ vectors / (values + ridges[:, None]) @ vectors.T
        residual_weights = np.column_stack([solutions, -np.ones(len(ridges))])
        squares += np.abs(np.vecdot(residual_weights @ part, residual_weights))
    return float(ridges[squares <= 1.01 * squares.min()].max())


def _split_rows(rows: int) -> list[slice]:
    return [slice(start, start + BLOCK_ROWS) for start in range(0, rows, BLOCK_ROWS)]


def _build_premises(centres: Floats, widths: Floats | float) -> Floats:
    return np.array(np.broadcast_arrays(centres, np.log(np.maximum(widths, 1e-3)), np.log(2)))
