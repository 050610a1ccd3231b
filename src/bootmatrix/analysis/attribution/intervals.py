"""The interval of a weighted sum of effects. All share the baseline's boots, so their errors are tied."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields

import numpy as np
from scipy.special import fdtrc

from bootmatrix.analysis.arrays import FLAT, Floats, divide, moments, zero_filled
from bootmatrix.analysis.boots import SERIES, Boots, batches
from bootmatrix.analysis.contrasts import quantile, takes_own_variance, wider
from bootmatrix.analysis.least_squares import (
    Fit,
    centred_in_rounds,
    chance_of_equal_spreads,
    covariance_times,
    fit_rounds,
)
from bootmatrix.analysis.rounding import rounding

Metric = tuple[str, str]
"""A workload and one of its metrics."""


@dataclass(frozen=True)
class HostFit:
    fit: Fit
    """The first axis is the series."""
    equal_spreads: Floats
    bias: Floats
    """By series and slot, how far a coarse clock may have moved the mean."""
    positions: dict[Metric, int]
    slots: dict[str, int]

    def reach(self, metrics: Sequence[Metric], slopes: Floats, confidence: Floats) -> Floats:
        """Returns half the width of each sum's interval, or NaN where the fit gives none.

        `slopes` is by sum, metric and slot, and adds up to zero over the slots. `confidence` is by sum.
        """
        positions = [self.positions[metric] for metric in metrics]
        fit = _part(self.fit, positions)
        noise, df = _noise(fit), fit.df.min()
        pulls = covariance_times(fit.own_variance, fit.loadings, slopes)[:, :, None, :]
        by_boot = zero_filled(centred_in_rounds(np.where(np.isnan(fit.values), np.nan, pulls)))
        pooled = np.einsum("smrc,mn,snrc->s", by_boot, noise, by_boot)

        # As for a pair of configs: where spreads differ, a sum takes its variance from whole rounds.
        terms = np.where(slopes[:, :, None, :] == 0, 0, slopes[:, :, None, :] * fit.values)
        rounds, _, own = moments(terms.sum((1, 3)), axis=-1)
        usual = np.einsum("smc,mn,snc->s", slopes, noise, slopes)
        rest = divide(usual * df - own * (rounds - 1), df - rounds + 1)
        usual_noise = fdtrc(rounds - 1, df - rounds + 1, own / np.maximum(rest, FLAT**2))
        apart = takes_own_variance(
            self.equal_spreads[positions].min(keepdims=True), usual_noise, own > usual
        ) & (rounds > 1)
        own_error, own_df = np.sqrt(pooled.clip(0) * divide(own, usual)), (rounds - 1).astype(np.float64)
        error, error_df = wider(np.sqrt(pooled.clip(0)), np.full(len(pooled), float(df)), own_error, own_df)
        error, error_df = np.where(apart, own_error, error), np.where(apart, own_df, error_df)
        bias = np.linalg.norm((np.abs(slopes) * self.bias[positions]).sum(-1), axis=-1)
        error = np.where(error > FLAT, error, np.nan)
        reach: Floats = quantile(error_df, 1 - (1 - confidence) / 2) * error + bias
        return reach


def host_fits(boots: Boots, configs: Sequence[str], baseline: str) -> Iterator[tuple[str, HostFit]]:
    names = boots.series.select(SERIES).rows()
    rounded = rounding(boots)
    for batch in batches(boots, configs, baseline):
        fit = fit_rounds(batch.in_rounds)
        equal_spreads, bias = chance_of_equal_spreads(fit), rounded.of_slots(batch).bias
        for layer, series in enumerate(batch.series):
            positions = {names[number][1:]: position for position, number in enumerate(series)}
            slots = {configs[number]: slot for slot, number in enumerate(batch.configs[layer])}
            of_host = HostFit(_part(fit, layer), equal_spreads[layer], bias[layer], positions, slots)
            yield names[series[0]][0], of_host


def _part(fit: Fit, at: int | list[int]) -> Fit:
    return Fit(*(getattr(fit, field.name)[at] for field in fields(fit)))


def _noise(fit: Fit) -> Floats:
    """Returns the covariance of the metrics within one boot, whose luck they share."""
    residuals = zero_filled(fit.residuals).reshape(len(fit.df), -1)
    freedom = np.sqrt(fit.freedom.round(9).clip(0)).reshape(residuals.shape)
    return zero_filled(divide(residuals @ residuals.T, freedom @ freedom.T))
