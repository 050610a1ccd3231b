"""Geometric means. Workloads that share a boot share its luck, so the error comes from whole boots."""

from dataclasses import dataclass

import numpy as np

from bootmatrix.analysis.arrays import Flags, Floats, Integers, distinct_rows, divide, moments, zero_filled
from bootmatrix.analysis.blocks import Fit, fit_rounds
from bootmatrix.analysis.contrasts import Contrasts, Pairs, contrasts


@dataclass(frozen=True)
class Series:
    """What the geometric means are made of. The first axes are host and series."""

    values: Floats
    fit: Fit
    contrasts: Contrasts


@dataclass(frozen=True)
class Geomeans:
    contrasts: Contrasts
    """By host, index and pair."""
    selections: Flags
    """By host, selection and series: the distinct sets of series that were averaged on each host."""
    selection: Integers
    """By host, index and pair: which of those it was."""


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
    rounding = divide(np.sqrt(member_weights**2 @ np.where(parts.flat, parts.error**2, 0)), total)
    means = Contrasts(
        effect, error, noise.df[at], dilution, noise.paired[at], noise.boots[at], noise.baseline_boots[at]
    )
    return Geomeans(means.at_least(zero_filled(rounding)), selections, selection)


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
    """The contrasts of each boot's average over the selected workloads. Only their errors mean anything.

    Deviations are averaged rather than values, so that a boot that lacks a workload is still comparable.
    """
    count, mean, _ = moments(series.values, axis=-2)
    has_them_all = (weights @ (count == 0) == 0)[:, :, None, :]

    def average(deviations: Floats) -> Floats:
        flat = deviations.reshape(*deviations.shape[:2], -1)
        by_boot = divide(weights @ zero_filled(flat), weights @ ~np.isnan(flat))
        return np.where(has_them_all, by_boot.reshape(*weights.shape[:2], *deviations.shape[2:]), np.nan)

    fit = fit_rounds(average(series.fit.residuals))
    return contrasts(fit, average(series.values - mean[..., None, :]), pairs)
