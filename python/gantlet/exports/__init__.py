"""Marks and results in the forms that Canvas, Moodle, Gradescope and PrairieLearn take."""

from ._autograder import autograde
from ._gradebook import Gradebook, fill_gradebook
from ._results import Gradescope, PrairieLearn
from ._zip import write_autograder

__all__ = ["Gradebook", "Gradescope", "PrairieLearn", "autograde", "fill_gradebook", "write_autograder"]
