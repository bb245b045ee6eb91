"""Sets one Profile against another."""

from typing import TYPE_CHECKING

from msot_jupyter.profile import Profile

if TYPE_CHECKING:
    from msot_jupyter.views.comparison import Comparison


def compare(baseline: Profile, other: Profile) -> "Comparison":
    """What changed from `baseline` to `other`. Display it, or read `.table`, `.speedup` and `.headline`.

    Either may be a model, a measured run or a part of one. Both must be vector, cube or mix operators.
    With one model and one measured run, `.gaps` has each pipe's predicted and measured time.
    """
    from msot_jupyter.views.comparison import Comparison  # here, so that a star import loads no view

    for role, profile in (("baseline", baseline), ("other", other)):
        if not isinstance(profile, Profile):
            cure = "; open a file with read(path)" * isinstance(profile, str)
            raise TypeError(f"compare takes two Profiles, but `{role}` is a {type(profile).__name__}{cure}")
    return Comparison(baseline.run, other.run)
