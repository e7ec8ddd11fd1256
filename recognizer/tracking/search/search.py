"""Searching a frame for prints, round after round: propose, verify, name, and explain away."""

import math

from recognizer.features.pyramid import Pyramid
from recognizer.tracking.naming.instance import Instance
from recognizer.tracking.reference import Reference
from recognizer.tracking.search.catalogue import Catalogue
from recognizer.tracking.search.growing import grown
from recognizer.tracking.search.hypotheses import STRONG_SUPPORT, Hypothesis
from recognizer.tracking.search.matching import DEPTH, HYPOTHESES, Pool, Request
from recognizer.tracking.search.rounds import FOLLOWING, WAITING, WHOLE, Pace, Round, plan_for
from recognizer.tracking.search.scene import Scene
from recognizer.tracking.search.verification import centre_of, verified
from recognizer.tracking.timing import Stopwatch

MAX_DRAWS = 4  # Of hypotheses in a round. Each further draw finds the prints whose matches the last ones had taken.
_CYCLE = math.lcm(*WAITING, *FOLLOWING)

Candidate = tuple[Hypothesis, Reference]


class Search:
    """Adds instances to scenes. It keeps a frame's corners, so it serves one thread at a time."""

    def __init__(self, catalogue: Catalogue, copies: int) -> None:
        self._catalogue, self._copies = catalogue, copies
        self._frames = 0
        self._pools: dict[bytes, Pool] = {}
        self._pooled_for: object = None
        self._has_lead = False  # Whether many matches have agreed on a print that did not align: it may be half hidden.

    def run(self, scene: Scene, stopwatch: Stopwatch, pace: Pace = WHOLE) -> None:
        """Add what the frame shows in the rounds that are due. The search is hardest while nothing at all is found."""
        form, self._frames, self._has_lead = self._prepare(scene.frame), (self._frames + 1) % _CYCLE, False
        for round_ in plan_for(*form, pace, self._frames):
            if scene.complete or (round_.tier == 2 and scene.instances and pace is not FOLLOWING):
                break
            # A print that is large at a fine level has had its chance at a coarser one, unless that was taken.
            if round_.tier == 1 and scene.instances and not (self._has_lead or self._has_company(scene)):
                round_ = round_._replace(coarse_keypoints=True)
            explaining = scene.explaining
            for pool in self._pools.values():
                if round_.tier == 2:
                    pool.clear()
                for view in round_.views:
                    pool.add(scene.frame, view, explaining)
            stopwatch.lap("corners")
            if round_.seeds or len(self._catalogue) * self._copies == 1:
                self._draw(scene, round_, stopwatch, hurried=pace is FOLLOWING and round_.tier == 1)

    def _prepare(self, frame: Pyramid) -> tuple[int, int, bool, bool]:
        """Give a new frame an empty pool for each pattern, and return what its plan depends on."""
        patterns = self._catalogue.patterns
        form = frame.width, frame.height, any(each.upright for each in patterns.values()), self._catalogue.has_solids
        if self._pooled_for != (wanted := (*form, *patterns)):
            self._pools = {key: Pool(pattern, plan_for(*form), frame) for key, pattern in patterns.items()}
            self._pooled_for = wanted
        for pool in self._pools.values():
            pool.clear()
        return form

    def _has_company(self, scene: Scene) -> bool:
        """One print of a set, or of a target with copies, seldom comes alone."""
        return self._copies > 1 or any(self._catalogue.families.has_others(each.reference) for each in scene.instances)

    def _draw(self, scene: Scene, round_: Round, stopwatch: Stopwatch, *, hurried: bool) -> None:
        """Draw hypotheses from the pools and try them, again and again while that explains corners away.

        A `hurried` round stays shallow: the fine one beside tracked prints would take three times as long.
        """
        settled: set[Reference] = set()  # The targets that another draw has nothing new for.
        asked: set[Reference] = set()

        def wanted(reference: Reference) -> int:
            if not scene.wants(reference) or reference in settled:
                return 0
            asked.add(reference)
            return HYPOTHESES * reference.effort * (1 + unsure.count(reference))

        for _ in range(MAX_DRAWS):
            before = scene.explaining
            unsure = [each.reference for each in scene.instances if each not in before]
            deep = not hurried and (scene.refused or unsure or self._has_company(scene))
            request = Request(round_, DEPTH if deep else 1, wanted)
            matchers = self._catalogue.matchers
            drawn = [
                each for matcher in matchers for each in matcher.candidates(self._pools[matcher.pattern.key], request)
            ]
            stopwatch.lap("matching")
            settled |= asked - self._try(sorted(drawn, key=lambda candidate: -candidate[0].support), scene, round_)
            scene.try_rivals()
            stopwatch.lap("alignment")
            if scene.complete or not (news := [each for each in scene.explaining if each not in before]):
                break
            for pool in self._pools.values():
                pool.drop(news)

    def _try(self, candidates: list[Candidate], scene: Scene, round_: Round) -> set[Reference]:
        """Verify the hypotheses that no print explains. Return the targets whose matches went to a print."""
        admitted: list[Instance] = []
        drawn_away = set()
        seeds = math.ceil(round_.seeds / math.sqrt(sum(each.support == 1 for each, _ in candidates) or 1))
        for proposed, reference in candidates:
            if scene.complete:
                break
            picture, tries = reference.picture.pyramid, seeds * reference.effort
            if not (hypothesis := proposed if proposed.support > 1 else grown(proposed, tries, picture, scene.frame)):
                continue
            if (scene.instances or scene.refused) and self._is_explained(hypothesis, reference, scene, admitted):
                drawn_away.add(reference)
            elif scene.wants(reference):
                found, many = verified(hypothesis, reference, scene.frame, scene.camera, self._catalogue.families)
                self._has_lead |= not found and (many or hypothesis.support >= STRONG_SUPPORT)
                if found:
                    drawn_away.add(reference)
                    if instance := scene.admit(found):
                        admitted.append(instance)
        return drawn_away

    def _is_explained(self, hypothesis: Hypothesis, target: Reference, scene: Scene, admitted: list[Instance]) -> bool:
        """Return whether a hypothesis leads to a known print, or rests on corners that a look-alike just claimed."""
        related = [each for each in admitted if self._catalogue.families.related(each.reference, target)]
        claimed = any(each in scene.sure and each.claims(*centre_of(hypothesis)) for each in related)
        return claimed or scene.has_seen(target, hypothesis)
