"""`Classification`: a classifier's predictions, and the figures that follow from them."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import xarray as xr

from discrim_learn.events.weights import Attrs
from discrim_learn.io.storage.frame_packing import pack_frame, unpack_frame
from discrim_learn.io.storage.packing import WholeReport, nest, unnest

LEAST_PROBABILITY = 1e-10  # This stands in for 0 in the likelihood, as in R's ndl.
TIE_DIGITS = 9  # Probabilities that agree to this many digits are tied.

FIGURES = (
    "accuracy",
    "baseline_accuracy",
    "cross_validated_accuracy",
    "log_likelihood",
    "null_log_likelihood",
    "r_squared",
    "nagelkerke_r_squared",
    "concordance",
)


@dataclass(frozen=True, eq=False, repr=False)
class Classification(WholeReport):
    """What `classify` found. Print it for a summary; `tidy` and `export` give its predictions.

    Attributes
    ----------
    predictions : pandas.DataFrame
        A row for each row of the table, with its index: `observed`, `predicted`, `correct`,
        `frequency`, `correct_held_out` if there are folds, and each outcome's `probability_...`
        and `activation_...`.
    weights : xarray.DataArray
        The equilibrium, as (cue, outcome).
    fold_accuracy : xarray.DataArray or None
        The accuracy on each held-out fold.
    curve : xarray.DataArray or None
        With a rule, the incremental classifier's accuracy along `trial`.
    attrs : dict
        How the report was made, with the seed.

    Examples
    --------
    >>> import discrim_learn as dl
    >>> table = pd.DataFrame({"verb": list("aaabb"), "form": list("xxyyy")})
    >>> report = dl.classify(table, "form", ["verb"], folds=None)
    >>> report.accuracy, round(report.concordance, 3), report.confusion.values.tolist()
    (0.8, 0.833, [[2, 0], [1, 2]])
    """

    predictions: pd.DataFrame
    weights: xr.DataArray
    fold_accuracy: xr.DataArray | None
    curve: xr.DataArray | None
    attrs: Attrs

    _kind = "classification"

    @property
    def accuracy(self) -> float:
        """The share of observations whose own outcome has the highest activation."""
        return self._mean("correct")

    @property
    def baseline_accuracy(self) -> float:
        """The accuracy of always choosing the most frequent outcome."""
        counts = self._outcome_counts
        return float(counts.max() / counts.sum())

    @property
    def cross_validated_accuracy(self) -> float:
        """The accuracy of predictions made without the observation's fold; NaN without folds."""
        return math.nan if self.fold_accuracy is None else self._mean("correct_held_out")

    @property
    def confusion(self) -> pd.DataFrame:
        """The number of observations for each observed (row) and predicted (column) outcome."""
        counts = self.predictions.groupby(["observed", "predicted"])["frequency"].sum()
        table = counts.unstack(fill_value=0)
        return table.reindex(index=self._outcomes, columns=self._outcomes, fill_value=0)

    @property
    def log_likelihood(self) -> float:
        """The summed log probability of the observed outcomes, with 0 counted as 1e-10."""
        rows = self.predictions
        probabilities = rows[[f"probability_{outcome}" for outcome in self._outcomes]].to_numpy()
        observed_column = pd.Index(self._outcomes).get_indexer(rows["observed"])
        of_observed = probabilities[np.arange(len(rows)), observed_column]
        log_probabilities = np.log(of_observed.clip(min=LEAST_PROBABILITY))
        return float(rows["frequency"].to_numpy() @ log_probabilities)

    @property
    def null_log_likelihood(self) -> float:
        """The log-likelihood of predicting each outcome at its overall rate."""
        counts = self._outcome_counts
        from scipy.special import xlogy  # This import is late because every figure would wait.

        return float(xlogy(counts, counts / counts.sum()).sum())

    @property
    def r_squared(self) -> float:
        """McFadden's R²: 1 − log-likelihood / null log-likelihood."""
        return 1 - self.log_likelihood / self.null_log_likelihood

    @property
    def nagelkerke_r_squared(self) -> float:
        """Nagelkerke's R²."""
        null = self.null_log_likelihood
        scale = 2 / self._outcome_counts.sum()
        return math.expm1(scale * (null - self.log_likelihood)) / math.expm1(scale * null)

    @property
    def concordance(self) -> float:
        """C, the area under the ROC curve, with ties counted as half; NaN beyond two outcomes."""
        if len(self._outcomes) != 2:
            return math.nan
        rows = self.predictions
        outcome = self._outcomes[0]
        probabilities = rows[f"probability_{outcome}"].round(TIE_DIGITS)
        _, rank = np.unique(probabilities, return_inverse=True)
        # These count the observations with and without the outcome at each distinct probability.
        positives = np.bincount(rank, rows["frequency"] * (rows["observed"] == outcome))
        negatives = np.bincount(rank, rows["frequency"] * (rows["observed"] != outcome))
        negatives_below = negatives.cumsum() - negatives / 2
        return float(positives @ negatives_below / (positives.sum() * negatives.sum()))

    @property
    def figures(self) -> pd.Series:
        """All the figures that are defined, by name."""
        figures = pd.Series({name: getattr(self, name) for name in FIGURES}, name="value")
        return figures.dropna().rename_axis("figure")

    def __repr__(self) -> str:
        observations = self._outcome_counts.sum()
        lines = [
            f"Classification of {self.attrs['outcome']} from {self.attrs['predictors']}",
            f"{observations:,.10g} observations, {self.weights.sizes['cue']:,} cues",
            "",
        ]
        figures = self.figures.to_dict()
        if self.curve is not None:
            figures["accuracy of the learner"] = self.curve[-1].item()
        lines += [f"{name:<26}{value:>12.4f}" for name, value in figures.items()]
        return "\n".join([*lines, "", str(self.confusion)])

    @property
    def _outcomes(self) -> list[str]:
        return self.weights["outcome"].values.tolist()

    @property
    def _outcome_counts(self) -> np.ndarray:
        """How often each outcome was observed."""
        return self.predictions.groupby("observed")["frequency"].sum().to_numpy(np.float64)

    def _mean(self, column: str) -> float:
        """The mean of a column of the predictions, with each row weighted by its frequency."""
        rows = self.predictions
        return float((rows[column] * rows["frequency"]).sum() / rows["frequency"].sum())

    def _table(self) -> pd.DataFrame:
        return self.predictions

    def _pack(self) -> xr.Dataset:
        """The predictions as a table, with each array nested under the name of its field."""
        dataset = pack_frame(self.predictions).assign_attrs(self.attrs)
        arrays = {"weights": self.weights, "fold_accuracy": self.fold_accuracy, "curve": self.curve}
        for name, array in arrays.items():
            if array is not None:
                dataset = nest(dataset, array.to_dataset(), f"{name}_")
        return dataset

    @classmethod
    def _unpack(cls, dataset: xr.Dataset) -> Self:
        dataset, weights = unnest(dataset, "weights_")
        dataset, fold_accuracy = unnest(dataset, "fold_accuracy_")
        dataset, curve = unnest(dataset, "curve_")
        return cls(
            predictions=unpack_frame(dataset.drop_attrs(deep=False)),
            weights=_only_array(weights),
            fold_accuracy=_only_array(fold_accuracy) if fold_accuracy.data_vars else None,
            curve=_only_array(curve) if curve.data_vars else None,
            attrs=dataset.attrs,
        )


def _only_array(dataset: xr.Dataset) -> xr.DataArray:
    (array,) = dataset.data_vars.values()
    return array
