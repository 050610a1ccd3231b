"""Geometric means. Workloads that share a boot share its luck, so the error comes from whole boots."""

from dataclasses import dataclass, replace

import numpy as np

from bootmatrix.analysis.arrays import (
    FLAT,
    Flags,
    Floats,
    Integers,
    count_and_mean,
    distinct_rows,
    divide,
    zero_filled,
)
from bootmatrix.analysis.contrasts import Contrasts, Pairs, estimate_contrasts
from bootmatrix.analysis.least_squares import Fit, fit_rounds
from bootmatrix.analysis.looks import Parts


@dataclass(frozen=True)
class Series:
    """What the geometric means are made of. The first axes are host and series."""

    values: Floats
    fit: Fit
    contrasts: Contrasts
    parts: Parts | None = None


@dataclass(frozen=True)
class Geomeans:
    contrasts: Contrasts
    """The axes of the contrasts are host, index and pair."""
    selections: Flags
    """The distinct sets of series that were averaged on each host, by host, selection and series."""
    selection: Integers
    """Which of the selections each mean used, by host, index and pair."""


def geomeans(series: Series, weights: Floats, members: Flags, pairs: Pairs) -> Geomeans:
    """`weights` is by host and series, and `members` by host, index and series."""
    parts = series.contrasts
    comparable = ~np.isnan(parts.effect)
    members = members & (weights > 0)[:, None, :]
    selections, selection = _distinct(members[:, :, None, :] & comparable.mT[:, None, :, :])
    noise = _noise(series, selections * weights[:, None, :], pairs)
    at = (np.arange(len(weights))[:, None, None], selection, np.arange(len(pairs.config)))

    member_weights = members * weights[:, None, :]
    total = member_weights @ comparable
    effect = divide(member_weights @ zero_filled(parts.effect), total)
    # Workloads that missed some boots are known less well than the count of boots suggests.
    dilution = divide(member_weights @ np.where(comparable, parts.dilution, 0), total)
    error = noise.error[at] * np.sqrt(divide(dilution, noise.dilution[at]))
    df = noise.df[at]
    if (staggered := _staggered_noise(series, selections * weights[:, None, :], pairs)) is not None:
        holds = noise.paired[at] & ~np.isnan(staggered[0][at])
        if series.parts:
            # That error takes a pair to be in every round, so after an extension it may only widen.
            holds &= (staggered[0][at] > error) | ~series.parts.rows[:, 1:].any((1, 2))[:, None, None]
        error, df = np.where(holds, staggered[0][at], error), np.where(holds, staggered[1][at], df)
    flat = error < FLAT
    rounding = divide(np.sqrt(member_weights**2 @ np.where(parts.flat, parts.error**2, 0)), total)
    # The workloads' clocks round independently of each other.
    bias = divide(np.sqrt(member_weights**2 @ np.where(comparable, parts.bias**2, 0)), total)
    basis = (noise.paired[at], noise.boots[at], noise.baseline_boots[at], flat)
    means = Contrasts(effect, error, df, dilution, *basis, bias)
    return Geomeans(means.with_rounding(zero_filled(rounding), bias), selections, selection)


def _distinct(chosen: Flags) -> tuple[Flags, Integers]:
    """Most pairs have the same workloads, and each set of workloads needs a fit of its own."""
    hosts, indices, pairs, count = chosen.shape
    rows = chosen.reshape(-1, count)
    host = np.repeat(np.arange(hosts), indices * pairs)
    host_bytes = host.astype(">u4")[:, None].view(np.uint8)
    first, which = distinct_rows(np.hstack([host_bytes, np.packbits(rows, axis=1)]))
    place = np.arange(len(first)) - np.searchsorted(host[first], host[first])
    selections = np.zeros((hosts, place.max() + 1, count), dtype=bool)
    selections[host[first], place] = rows[first]
    return selections, place[which].reshape(hosts, indices, pairs)


def _noise(series: Series, weights: Floats, pairs: Pairs) -> Contrasts:
    """Returns the contrasts of each boot's average over the chosen workloads. Only their errors count.

    Deviations are averaged rather than values, so that a boot that lacks a workload is still comparable.
    """
    count, mean = count_and_mean(series.values, axis=-2)
    has_them_all = (weights @ (count == 0) == 0)[:, :, None, :]

    def average(deviations: Floats) -> Floats:
        flat = deviations.reshape(*deviations.shape[:2], -1)
        by_boot = divide(weights @ zero_filled(flat), weights @ ~np.isnan(flat))
        return np.where(has_them_all, by_boot.reshape(*weights.shape[:2], *deviations.shape[2:]), np.nan)

    fit = fit_rounds(average(series.fit.residuals))
    return estimate_contrasts(fit, average(series.values - mean[..., None, :]), pairs, series.parts)


def _staggered_noise(series: Series, weights: Floats, pairs: Pairs) -> tuple[Floats, Floats] | None:
    """Returns the error and its df on hosts whose workloads stopped at different rounds, and else NaN.

    Each round adds its own share of the variance: that of the workloads which ran in it, each weighed
    by one over its count of rounds. The share is estimated from all the rounds in which those ran.
    """
    ran = ~np.isnan(series.values).all(-1) & weights.any(1)[..., None]
    rounds = ran.sum(-1)
    uneven = ((rounds > 0) & (rounds < rounds.max(-1, keepdims=True))).any(-1)
    if not uneven.any():
        return None
    shared = ran.astype(np.int64) @ ran.mT
    is_nested = (shared == np.minimum(rounds[..., None], rounds[:, None, :])).all((1, 2))
    shares = zero_filled(divide(divide(weights, weights.sum(-1, keepdims=True)), rounds[:, None, :]))
    variance = spread = np.zeros((*weights.shape[:2], len(pairs.config)))
    stops = np.unique(rounds[rounds > 0])
    for stop, length in zip(stops, np.diff(stops, prepend=0), strict=True):
        goes_on = rounds >= stop
        in_all = (ran | ~goes_on[..., None]).all(1)
        kept = np.where(in_all, 1.0, np.nan)[:, None, :, None]
        part = replace(
            series,
            values=series.values * kept,
            fit=replace(series.fit, residuals=series.fit.residuals * kept),
        )
        noise = _noise(part, shares * goes_on[:, None, :], pairs)
        weight = (shares * goes_on[:, None, :]).sum(-1, keepdims=True)
        added = length * weight**2 * noise.error**2 * in_all.sum(-1)[:, None, None]
        variance = variance + np.where(weight > 0, added, 0)
        # Satterthwaite's rule, for estimates that may be fully correlated, as they share rounds.
        spread = spread + np.where(weight > 0, divide(added, np.sqrt(noise.df.clip(0))), 0)
    return np.where((uneven & is_nested)[:, None, None], np.sqrt(variance), np.nan), divide(
        variance, spread
    ) ** 2
