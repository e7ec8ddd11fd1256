"""Naming an instance. Look-alikes all align with the same print, so only the cells in which they differ can decide."""

from collections.abc import Sequence

import numpy as np

from recognizer.tracking.naming.comparison import compared
from recognizer.tracking.naming.instance import Instance, instance_at
from recognizer.tracking.naming.lookalikes import Families, Lookalike
from recognizer.tracking.naming.occlusion import has_news, is_island, is_unknown
from recognizer.tracking.naming.paper import TWO_TONES
from recognizer.tracking.naming.votes import Votes, vote

CHALLENGERS = 3  # The look-alikes that fit best. Whoever beats these beats the others. So often may a name change.
EXACT_FIT = 0.96  # An instance that fits better leaves no room for a rival that is merely cut differently.
MIN_MAJORITY = 1.3  # Between two instances that each have a name, a narrow lead will do. Below it, the better fit wins.
BEYOND_DOUBT = 0.8  # With this share of its patches or cells agreeing, a target without look-alikes needs no naming.
RIGHT_WAY_UP = 0.45  # If that share exceeds its symmetry by so much, the time to try it upside down is saved.
MIN_TELLING = 0.25  # Of the cells in which two solids differ, this share has to be in view. Less may be misalignment.
SLIVER = 0.15, 0.5  # Less than this share of a print is a sliver, unless it spans this share of the frame's side.


def named(instance: Instance, families: Families, *, tracked: bool = False) -> Instance | None:
    """Return the instance under its right name, or None if it is an unknown print or has no name yet.

    A `tracked` instance keeps its name, and its way up, while what would tell is hidden.
    """
    if not tracked and (families.count > 1 or instance.reference.two_toned) and _is_sliver(instance):
        return None
    for _ in range(CHALLENGERS + 1):
        reference, upright = instance.reference, 1 if tracked else instance.alignment.share - RIGHT_WAY_UP
        family = [alike for alike in families.of(reference) if alike.reference is not reference or alike.fit > upright]
        if not family and _is_beyond_doubt(instance):
            return instance
        excused = (
            np.zeros(instance.comparison.verdicts.size, np.bool_)
            if instance.excused is None
            else instance.excused.copy()
        )
        if not has_news(instance.comparison.verdicts, excused) and instance.excused is not None:
            return instance
        contests = _contests(instance, family)
        if (winner := next((alike for alike, votes in contests if votes.winner < 0), None)) is None:
            instance.excused = excused
            rivals = [votes for alike, votes in contests if alike.reference is not reference and votes.differing]
            return instance if _is_confirmed(instance, rivals, tracked) else None
        if (renamed := _as(winner, instance)) is None:
            return None
        instance, tracked = renamed, False
    return None


def prevails(instance: Instance, rival: Instance) -> bool:
    """Return whether an instance explains the pixels that it shares with a newer rival at least as well."""
    instance, rival = _at_its_best(instance, rival), _at_its_best(rival, instance)
    small, large = sorted((instance, rival), key=lambda each: each.alignment.side)
    votes = vote(small.comparison, small.compared_with(large))
    if max(votes.own, votes.rival) > MIN_MAJORITY * min(votes.own, votes.rival):
        return (votes.own > votes.rival) == (small is instance)
    return instance.comparison.fit * instance.alignment.side >= EXACT_FIT * rival.comparison.fit * rival.alignment.side


def _is_beyond_doubt(instance: Instance) -> bool:
    if not instance.alignment.whole or (share := instance.alignment.share) == 1:
        return instance.alignment.whole
    return not instance.reference.two_toned and (share >= BEYOND_DOUBT or instance.comparison.fit >= BEYOND_DOUBT)


def _is_confirmed(instance: Instance, rivals: Sequence[Votes], tracked: bool) -> bool:
    """A photograph that beats all its look-alikes where they differ may disagree elsewhere: it is worn, or folded."""
    comparison, two_toned = instance.comparison, instance.reference.two_toned
    unbeaten = all(votes.winner > 0 for votes in rivals)
    if (two_toned or not (rivals and unbeaten)) and is_unknown(
        comparison, instance.reference.tones, instance.alignment.blurred
    ):
        return False
    smudged = instance.alignment.blurred and instance.reference.tones > TWO_TONES[1]  # Clubs then pass for spades.
    vague = smudged or (two_toned and comparison.fit < 1 - BEYOND_DOUBT)
    return tracked or (unbeaten and not vague and not is_island(comparison))


def _contests(instance: Instance, family: Sequence[Lookalike]) -> list[tuple[Lookalike, Votes]]:
    """Return the votes against the look-alikes that fit the print best, the best first."""
    own = instance.comparison
    laid = {alike: compared(alike.reference.rectified(instance.grid, alike.quarters), own.seen) for alike in family}
    challengers = sorted(family, key=lambda alike: laid[alike].misfit)[:CHALLENGERS]
    # Pictures are seldom cut quite alike, so these get an alignment of their own. On a can that would cross the seam.
    if own.fit < EXACT_FIT and not instance.alignment.warp.is_posed:
        laid |= {alike: instance.compared_with(rival) for alike in challengers if (rival := _as(alike, instance))}
    return [(alike, _if_in_view(alike, vote(own, laid[alike]))) for alike in challengers]


def _if_in_view(alike: Lookalike, votes: Votes) -> Votes:
    """What tells two solids apart may face away. Then neither wins."""
    return votes if votes.differing >= MIN_TELLING * alike.differing else Votes(alike.differing, 0, 0, 0)


def _as(alike: Lookalike, instance: Instance) -> Instance | None:
    """Return the same print, aligned as another target."""
    start = alike.reference.surface.in_place_of(instance.alignment.warp.turned(alike.quarters))
    return instance_at(alike.reference, instance.frame, start) if start else None


def _at_its_best(instance: Instance, rival: Instance) -> Instance:
    """An instance that is aligned worse than its rival would lose for that alone, so it may start again from there."""
    if instance.reference is rival.reference or instance.alignment.share >= rival.alignment.share:
        return instance
    again = _as(Lookalike(instance.reference, 0), rival)
    return again if again and again.alignment.share > instance.alignment.share else instance


def _is_sliver(instance: Instance) -> bool:
    """The frame's edge may leave too little of a print to tell it from other targets of its brand."""
    alignment, frame = instance.alignment, instance.frame
    whole_side = alignment.scale * instance.reference.side
    if alignment.side**2 >= SLIVER[0] * whole_side**2:
        return False
    doubtful = instance.reference.two_toned and instance.comparison.fit < BEYOND_DOUBT
    return doubtful or alignment.side < SLIVER[1] * min(frame.width, frame.height)
