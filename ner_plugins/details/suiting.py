"""Which codes a mention of a given label may get."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from ner_plugins.details.term_list import TermList

# A label may take another's codes if it already has this share of its own in common with it.
_KINSHIP = 0.05


class Suiting(NamedTuple):
    """Whether each learnt code suits, and the share of the label's codes to expect in each group of
    the term list. A share of zero rules the group out, with all its `names`."""

    learnt: np.ndarray
    group_shares: np.ndarray
    names: np.ndarray


def suiting_of(
    label: str,
    own: np.ndarray,
    seen: np.ndarray,
    terms: TermList | None,
    model_labels: Collection[str],
    is_served: bool,
) -> Suiting:
    """`seen` tells which label had which code in training, and `own` is this label's row. A
    label `is_served` if the term list has any terminology that it had in training."""
    are_kin = (seen & own).sum(1) >= max(1, _KINSHIP * own.sum())
    learnt = seen[are_kin].any(0)
    if terms is None:
        return Suiting(learnt, np.zeros(0), np.zeros(0, bool))
    is_listed = terms.learnt_rows >= 0
    group_of = terms.group_of_row[terms.learnt_rows]

    def counts(codes: np.ndarray) -> np.ndarray:
        return np.bincount(group_of[codes & is_listed], minlength=len(terms.groups))

    used_here, used_at_all = counts(own), counts(seen.sum(0) > 0)
    known = {each.casefold() for each in model_labels}
    is_named = np.array([label.casefold() in group.labels for group in terms.groups])
    is_unnamed = np.array([known.isdisjoint(group.labels) for group in terms.groups])
    # An unused group is open to the labels that use the terminology, or to all if none does.
    is_open = is_unnamed & (used_at_all == 0) & (own.any() or not (seen.any() or is_served))
    is_usual = is_unnamed & (used_here > 0)
    shares = np.where(is_named, 1, (is_open | is_usual) * (used_here + 1) / (used_here.sum() + 1))
    rows = (shares > 0)[terms.group_of_row]
    return Suiting(learnt | (is_listed & rows[terms.learnt_rows]), shares, rows[terms.row_of_name])
