"""Marks and results in the forms that Canvas, Moodle, Gradescope and PrairieLearn take."""

from ..course.gradebook import Gradebook
from ..reporters.sites import Gradescope, PrairieLearn
from ._autograder import autograde
from ._bundle import write_bundle
from ._gradebook import fill_gradebook
from ._zip import write_autograder

__all__ = ["Gradebook", "Gradescope", "PrairieLearn", "autograde", "fill_gradebook", "write_autograder", "write_bundle"]
