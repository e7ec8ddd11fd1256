"""What a person wants to know of a target, in words: will it work, how far away, and what to change."""

from recognizer import Camera, Rating, format_length
from recognizer_app.gui.state.entry import Entry

_HEADLINES = {"good": "Yes", "fair": "Mostly", "poor": "Not reliably"}
_NEAREST_FOCUS_M = 0.15  # Few webcams are sharp any nearer.


def will_it_work(entry: Entry, rating: Rating | None) -> tuple[str, str]:
    """Return a headline and a sentence. The list remembers the score, which is shown while the rest is made."""
    if entry.score is None:
        return "Trying it…", ""
    found = f"{entry.verdict.capitalize()}: found in {entry.score}% of hard views"
    tilt = f", and tilted up to {rating.max_tilt_degrees}°" if rating and rating.max_tilt_degrees else ""
    return _HEADLINES.get(entry.verdict, entry.verdict), f"{found}{tilt}."


def how_far(entry: Entry, rating: Rating | None, resolution: tuple[int, int]) -> tuple[str, str]:
    if rating is None:
        return "Measuring…", ""
    if rating.min_width_px is None:
        return "Only up close", "It has to fill much of the frame."
    widths = _reach_in_widths(rating.min_width_px, resolution)
    seen = f"It needs {rating.min_width_px} of a webcam's {resolution[0]} px."
    if entry.width_m is None:
        return f"Up to {widths:.0f} times its width", seen
    reach = format_length(float(f"{widths * entry.width_m:.2g}"))
    return f"Up to {reach}", f"{'It is' if entry.solid else 'Printed'} {format_length(entry.width_m)} wide. {seen}"


def what_to_change(entry: Entry, rating: Rating | None, resolution: tuple[int, int]) -> str:
    if rating is None:
        return ""
    advice = [each.text for each in rating.advice]
    if not advice and rating.verdict != "good":
        advice.append("A picture with more sharp, varied detail would do better.")
    if entry.width_m and rating.min_width_px:
        reach_m = entry.width_m * _reach_in_widths(rating.min_width_px, resolution)
        if reach_m < _NEAREST_FOCUS_M:
            advice.insert(
                0, "The print is too small: it would have to be nearer than a webcam focuses. Print it larger."
            )
    make = "glue it together" if entry.solid else "or show it on a screen"
    return "\n\n".join(advice) or f"Nothing. Print it, {make}, and hold it up to the camera."


def _reach_in_widths(min_width_px: int, resolution: tuple[int, int]) -> float:
    return Camera.guess(*resolution).fx / min_width_px
