"""A prediction for each distinct shape of an application, from the ready models."""

from collections.abc import Callable
from contextlib import closing
from typing import Any

from msot_jupyter import ops
from msot_jupyter.analysis.application.ranking import Prediction, Ranking
from msot_jupyter.analysis.application.shapes import shape_numbers
from msot_jupyter.model.surroundings import Surroundings, surrounded
from msot_jupyter.profile import Profile
from msot_jupyter.trace.launch_table import AI_CORE, SHAPE_COLUMNS, UNKNOWN, LaunchTable
from msot_jupyter.views.progress import ProgressBar


class Predictions:
    def __init__(self, table: LaunchTable) -> None:
        self._table = table
        self._shapes = shape_numbers(table.rows, SHAPE_COLUMNS)
        self._known: dict[int, Prediction] = {}
        self._ranking: Ranking | None = None

    def so_far(self) -> Ranking:
        self._ranking = self._ranking or Ranking(self._table, self._shapes, self._known)
        return self._ranking

    def complete(self, advance: Callable[[int, int], None] | None = None) -> Ranking:
        """Predicts what is left, the most time first. An interrupt keeps what was done.

        `advance` takes the place of the progress bar's: it is told 1 after each shape, and their number.
        """
        shapes = self.so_far().shapes.drop(list(self._known))
        with closing(ProgressBar("Predicting", "shapes")) as bar:
            for number, launch in zip(shapes.index, shapes.itertuples(), strict=True):
                self._known[number], self._ranking = self._predict(launch), None
                (advance or bar.advance)(1, len(shapes))
        return self.so_far()

    def _predict(self, launch: Any) -> Prediction:
        try:
            model = self.model(launch)
        except ValueError as error:
            return Prediction(no_prediction=str(error).partition("\n")[0])
        except Exception as error:  # noqa: BLE001 - one odd launch must not cost the whole ranking
            return Prediction(no_prediction=f"its model failed: {error!r}")
        assert model.likely_us is not None
        return Prediction(model.duration_us, *model.likely_us)

    def model(self, launch: Any) -> Profile:
        """The model of a row of the table. If there is none, a ValueError gives the reason."""
        if launch.engine not in (AI_CORE, UNKNOWN):
            raise ValueError("not on the AI Cores")
        if not (launch.input_dtypes or launch.output_dtypes):
            raise ValueError("no shapes were collected")
        if self._table.chip is None:
            raise ValueError("the chip is unknown")
        inputs = described_tensors(launch.input_shapes, launch.input_dtypes, launch.input_formats)
        outputs = described_tensors(launch.output_shapes, launch.output_dtypes, launch.output_formats)
        # These are not the user's models, so a cell's or a command's options and reports leave them out.
        with surrounded(Surroundings()):
            model = ops.predict(launch.op_type, inputs, outputs, chip=self._table.chip)
        if model is None:
            raise ValueError(
                f"no model of {'these shapes' if launch.op_type in ops.OPERATOR_TYPES else 'this operator'}"
            )
        return model


def described_tensors(shapes: str, dtypes: str, formats: str) -> list[ops.Described]:
    if not dtypes:
        return []
    formats = formats or ";" * dtypes.count(";")
    try:
        return [
            ops.Described(
                tuple(map(_length, shape.split(","))) if shape.strip() else (),
                dtype.strip(),
                layout.strip() or "ND",
            )
            for shape, dtype, layout in zip(
                *(text.split(";") for text in (shapes, dtypes, formats)), strict=True
            )
        ]
    except ValueError:
        raise ValueError("the shapes are incomplete") from None


def _length(text: str) -> int:
    if (length := int(text)) < 0:  # an axis that was not known when the graph was built
        raise ValueError(text)
    return length
