"""Searching a frame for places: corners, ferns, hypotheses and alignment, round after round."""

import itertools
from collections.abc import Iterable

import cv2
import numpy as np

from recognizer.arrays import Floats
from recognizer.features.looks import Look
from recognizer.geometry.homography import transform
from recognizer.tracking.align.alignment import Start, align, align_part
from recognizer.tracking.align.glimpse import glimpse
from recognizer.tracking.align.place import Place
from recognizer.tracking.align.reference import Reference
from recognizer.tracking.search.catalogue import Catalogue, Voter
from recognizer.tracking.search.hypotheses import Hypothesis, KeypointMatches, hypotheses
from recognizer.tracking.search.rounds import Plan, Round, plan_for
from recognizer.tracking.search.scene import Scene
from recognizer.tracking.timing import Stopwatch

# By chance, four matches agree in most rounds, five in a few, and eight hardly ever. So this many alignments may
# have failed in a round before a hypothesis of each support is passed over. Stronger ones are always tried,
_FAILURES_ALLOWED = {4: 1, 5: 2, 6: 3, 7: 4}
_GOOD_GLIMPSE = 0.5  # and so is one that correlates this well, however many other targets have failed before it.
_HASTY_SUPPORT = 7  # A start from fewer matches takes longer to align than the next round takes to improve it.
_HYPOTHESES_PER_TARGET = 2
_DEPTH = 3  # Corners for each keypoint, where a motif may be in view several times. More only add wrong matches.
_MAX_DRAWS = 4  # Of hypotheses in a round. Each further draw finds the prints whose matches the last ones had taken.
_MANY = 12  # A homography that so many matches agree with is within a pixel or two at the coarsest level.
_PART_MATCHES = 14  # So many matches agree on a homography only where a part of the picture is really there.
_PART_AREA = 0.15  # They span about half of that part, and a shared logo or banner is smaller.
_FEW_TARGETS = 32  # With more, a glance costs many times what following a print does, and some frames go without.
_RIVAL_SUPPORT = 0.5  # A hypothesis with this share of a place's own support may be the better name for it.

Candidate = tuple[Hypothesis, Reference]


class Search:
    """Adds places to scenes. It keeps a frame's votes, so it serves one thread at a time."""

    def __init__(self, catalogue: Catalogue, copies: int) -> None:
        self._catalogue, self._copies = catalogue, copies
        self._glances = itertools.count()

    def sweep(self, scene: Scene, stopwatch: Stopwatch, *, spread: bool = False) -> None:
        """Add all that the frame shows. It searches hardest while nothing at all is found.

        With `spread`, it takes only some of the costly looks unless it finds something, and the others at later calls.
        """
        plan = self._plan(scene)
        if len(self._catalogue) * self._copies == 1 and not spread:
            for round_ in plan.for_one:
                self._run(scene, round_, stopwatch)
                if scene.places:
                    break
            return
        self._run(scene, plan.cheap, stopwatch)
        if spread and not scene.places:
            for round_ in plan.share(next(self._glances)):
                self._run(scene, round_, stopwatch)
            return
        for fine, small in zip(plan.fine, plan.small, strict=True):
            if scene.complete:
                return
            self._run(scene, fine if self._expects_more(scene) else small, stopwatch)
        for round_ in plan.steep:
            if not scene.places:
                self._run(scene, round_, stopwatch)

    def glance(self, scene: Scene, stopwatch: Stopwatch) -> None:
        """Do a small part of a sweep, and another part at the next call."""
        for round_ in self._plan(scene).glance(next(self._glances), sparing=len(self._catalogue) > _FEW_TARGETS):
            self._run(scene, round_, stopwatch)

    def _plan(self, scene: Scene) -> Plan:
        return plan_for(*scene.frame.size, self._catalogue.upright)

    def _expects_more(self, scene: Scene) -> bool:
        """Return whether the finer levels deserve all the keypoints' votes. A lead needs more matches."""
        return not scene.places or scene.has_lead or self._has_company(scene)

    def _may_repeat(self, scene: Scene) -> bool:
        """Return whether a keypoint's best corner may lie on another print than the one that is still sought."""
        return bool(scene.refused) or len(scene.sure) < len(scene.places) or self._has_company(scene)

    def _has_company(self, scene: Scene) -> bool:
        """One print of a set, or of a target with copies, seldom comes alone."""
        return self._copies > 1 or any(self._catalogue.families.has_kin(place.reference) for place in scene.places)

    def _run(self, scene: Scene, round_: Round, stopwatch: Stopwatch) -> None:
        if scene.complete:
            return
        voters = self._catalogue.voters(round_.small_only)
        if round_.afresh:
            for voter in voters:
                voter.clear()
        for look in round_.looks:
            self._match(voters, scene, look, round_.corners_per_cell, stopwatch)

        settled: set[Reference] = set()  # The targets that another draw has nothing new for.

        def wanted(reference: Reference) -> bool:
            return reference not in settled and scene.wants(reference)

        for _ in range(_MAX_DRAWS):
            depth = _DEPTH if self._may_repeat(scene) else 1
            proposals = [proposal for voter in voters for proposal in voter.proposals(wanted, depth)]
            candidates = _candidates(proposals, scene)
            if round_.hasty:
                candidates = [candidate for candidate in candidates[:1] if candidate[0].support >= _HASTY_SUPPORT]
            stopwatch.lap("hypotheses")
            before = scene.explaining
            settled |= {reference for reference, _ in proposals} - self._try(candidates, scene)
            scene.challenge()
            stopwatch.lap("alignment")
            if scene.complete or scene.explaining == before:
                break
            for voter in voters:
                voter.drop(scene.claims)

    def _match(self, voters: list[Voter], scene: Scene, look: Look, per_cell: int, stopwatch: Stopwatch) -> None:
        for voter in voters:
            voter.add(*scene.corners(look, per_cell, voter.pattern, stopwatch), look.frame_from_look)
            stopwatch.lap("ferns")

    def _try(self, candidates: Iterable[Candidate], scene: Scene) -> set[Reference]:
        """Align the hypotheses that deserve it. Return the targets whose matches went to a place."""
        supports: dict[Place, int] = {}
        drawn_away, failures = set(), 0
        for hypothesis, reference in candidates:
            if scene.complete:
                break
            if self._is_explained(hypothesis, reference, scene, supports) or scene.has_seen(reference, hypothesis):
                drawn_away.add(reference)
            elif scene.wants(reference) and (
                failures < _FAILURES_ALLOWED.get(hypothesis.support, failures + 1)
                or glimpse(reference, scene.frame, hypothesis.affine, hypothesis.box) > _GOOD_GLIMPSE
            ):
                start, agreeing_xy = hypothesis.homography(reference.side)
                alignment = align(
                    reference, scene.frame, start, Start.MATCHED if len(agreeing_xy) >= _MANY else Start.GUESSED
                )
                if alignment is None and _vouch_for(reference, agreeing_xy):
                    alignment = align_part(reference, scene.frame, start)
                if alignment is None:
                    failures += 1
                    scene.has_lead |= len(agreeing_xy) >= _MANY
                    continue
                drawn_away.add(reference)
                if (place := scene.admit(Place(reference, alignment, scene.frame))) is not None:
                    supports[place] = hypothesis.support
        return drawn_away

    def _is_explained(
        self, hypothesis: Hypothesis, target: Reference, scene: Scene, supports: dict[Place, int]
    ) -> bool:
        """Return whether a hypothesis rests on corners that a place has claimed since it was drawn."""
        if not supports:
            return False
        centre = transform(hypothesis.affine, hypothesis.box.reshape(2, 2)).mean(axis=0, keepdims=True)
        return any(
            place.claims(centre)[0]
            and (
                hypothesis.support < _RIVAL_SUPPORT * supports[place]
                or self._catalogue.families.related(place.reference, target)
            )
            for place in scene.sure
            if place in supports
        )


def _candidates(proposals: Iterable[tuple[Reference, KeypointMatches]], scene: Scene) -> list[Candidate]:
    """Return the targets' hypotheses, the best supported first. A place that explains nothing is drawn again."""
    sure = scene.sure
    again = [place.reference for place in scene.places if place not in sure]
    drawn = [
        (hypothesis, target)
        for target, matches in proposals
        for hypothesis in hypotheses(matches, _HYPOTHESES_PER_TARGET * (1 + again.count(target)))
    ]
    return sorted(drawn, key=lambda candidate: -candidate[0].support)


def _vouch_for(reference: Reference, agreeing_xy: Floats) -> bool:
    """Return whether matches alone show that a good part of the picture is there."""
    if len(agreeing_xy) < _PART_MATCHES:
        return False
    return cv2.contourArea(cv2.convexHull(agreeing_xy.astype(np.float32))) > _PART_AREA * reference.side**2
