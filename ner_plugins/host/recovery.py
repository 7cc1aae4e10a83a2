"""A moving average that still follows its model after `--recover`."""

from typing import Any

from allennlp.training.moving_average import MovingAverage


def _restore_averages(self: MovingAverage, state_dict: dict[str, Any]) -> None:
    # The host also takes the saved copies of the parameters, which then never change.
    for name, average in self._shadows.items():
        average.copy_(state_dict["shadows"][name])


MovingAverage.load_state_dict = _restore_averages
