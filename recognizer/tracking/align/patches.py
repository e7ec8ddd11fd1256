"""Measuring where small patches of the picture really lie in a frame, given roughly where to look.

Each patch is drawn as the warp says it should appear, slid over the frame to its best normalised correlation,
and refined to a fraction of a pixel by Lucas and Kanade's method, with gain and offset projected out. A patch and its
window are flat arrays of one row length, with zero weights beside the patch, so that every sum is one vector loop.
"""

import math

from numpy import float32, float64, int32, uint8

from recognizer.arrays import Matrix, Singles, Vector, Volume
from recognizer.features.pyramid import Pyramid, grey_of, level_of, sample
from recognizer.geometry.least_squares import Linear, inverse
from recognizer.jit import kernel, prefetch, scratch, shared_kernel, view
from recognizer.tracking.align.picture import Picture, anchors_of
from recognizer.tracking.surfaces.points import Points
from recognizer.tracking.surfaces.warp import is_grazing, project

PATCH = 12  # Pixels a side. Larger patches are surer, but fewer fit beside a covering hand.
_ROW = 16  # A patch is drawn with a rim for its gradients, in rows of a whole number of vectors.
_MAX_TAPS = 4  # Of the samples along a streak. More add nothing up to 80 degrees.
_MIN_CORRELATION = 0.4, 0.7  # At whole pixels, for a patch to be refined; and after that, for it to count as found.
_NOISY = 100.0  # At this mean squared slope, a sensor's noise moves a patch as much as all its other errors do.
_SOFTNESS_BIAS = 0.6  # In octaves. Drawn a little enlarged, the picture is about as soft as a camera's frame.


@shared_kernel
def measure(
    picture: Picture,
    frame: Pyramid,
    warp: Vector[float64],
    scale: float,
    level: int,
    radius: int,
    sparse: bool,
    patches: Points,
) -> int:
    """Measure the first anchors in view, within `radius` pixels of a level of the frame. Return how many there were.

    `scale` is the frame's pixels to one of the picture. With `sparse`, the level is not made, but sampled from the
    frame itself. A patch's information counts pixels of the level, across its edges. Its weight is its correlation,
    and its error the variance that noise adds, over that of all else.
    """
    own_level = min(max(math.floor(level - math.log2(scale) + _SOFTNESS_BIAS), 0), len(picture.spans) - 1)
    grey, anchors, step = level_of(picture.pyramid, own_level), anchors_of(picture, own_level), 1 << level
    own_step, width, height = 1 << own_level, picture.pyramid.width, picture.pyramid.height
    source, skip = frame.colour, step
    if not sparse:
        reduced = level_of(frame, level)
        source, skip = view(reduced, 0, (len(reduced), reduced.shape[1], 1), uint8), 1
    half, reach = PATCH // 2, radius + 1  # The refinement may move one pixel past the search.
    stride, right, bottom = PATCH + 2 * reach, frame.width / step - half, frame.height / step - half
    window, patch = scratch(stride * (stride + 2), float32), scratch((4, PATCH * stride), float32)
    narrow, drawing = scratch((4, PATCH * _ROW), float32), scratch((5, _ROW * (PATCH + 2)), float32)
    count = 0
    for anchor in range(len(anchors)):
        if count == len(patches):
            break
        u, v = float(anchors[anchor, 0]), float(anchors[anchor, 1])
        x, y, (xu, xv, yu, yv) = project(warp, (u * own_step + 0.5) / width, (v * own_step + 0.5) / height)
        x, y, ku, kv = x / step, y / step, own_step / (width * step), own_step / (height * step)
        slopes = xu * ku, xv * kv, yu * ku, yv * kv
        if not (half <= x <= right and half <= y <= bottom) or is_grazing(warp, slopes):
            continue

        # Move the patch onto whole pixels of the frame, and draw it there.
        column, row, back = int(x + 0.5), int(y + 0.5), inverse(slopes)
        _ask_for(source, skip, column - half - reach, row - half - reach, stride)
        u, v = u + back[0] * (column - x) + back[1] * (row - y), v + back[2] * (column - x) + back[3] * (row - y)
        _draw(grey, u, v, back, drawing)
        area, energy, tensor = _prepare(drawing, patch if stride == _ROW else narrow)
        if area < 0.45 * PATCH * PATCH or not energy > 4 * area:  # Mostly off the picture, or flat at this scale.
            continue
        for row_of_planes in range(4 * PATCH if stride > _ROW else 0):
            plane, j = row_of_planes // PATCH, row_of_planes % PATCH
            for i in range(PATCH):
                patch[plane, j * stride + i] = narrow[plane, j * _ROW + i]

        _cut(source, frame.red, skip, column - half - reach, row - half - reach, stride, window)
        best, x, y = _slide(window, stride, patch, area, energy)
        if best > _MIN_CORRELATION[0]:
            best, x, y = _refine(window, stride, patch, area, energy, tensor, x, y)

        (xx, xy, _, yy), p = tensor, patches[count]
        strongest = ((xx + yy) / 2 + math.sqrt(((xx - yy) / 2) ** 2 + xy * xy)) * step**2
        p.u, p.v, p.x, p.y = (
            (u * own_step + 0.5) / width,
            (v * own_step + 0.5) / height,
            (column + x - reach) * step,
            (row + y - reach) * step,
        )
        p.xx, p.xy, p.yy, p.weight = xx / strongest, xy / strongest, yy / strongest, best * (best > _MIN_CORRELATION[1])
        p.error = _NOISY * area * step**2 / strongest
        count += 1
    return count


@kernel
def _draw(picture: Matrix[uint8], u: float, v: float, slopes: Linear, drawing: Singles) -> None:
    """Draw the patch whose centre is (u, v) in the picture, where `slopes` is d(u, v) / d(x, y).

    The drawing's first row gets its values, and the second where they count.
    """
    # Under a steep tilt one pixel of the frame covers a streak of the picture, which several taps average.
    ux, uy, vx, vy = slopes
    a, b, c = ux * ux + uy * uy, ux * vx + uy * vy, vx * vx + vy * vy
    longest = (a + c) / 2 + math.sqrt(((a - c) / 2) ** 2 + b * b)
    taps = max(int(min(math.sqrt(longest) * 0.9, _MAX_TAPS)), 1)
    streak_u, streak_v = (longest - c, b) if a > c else (b, longest - a)
    spacing = 1.3 * math.sqrt(longest / (streak_u * streak_u + streak_v * streak_v + 1e-12)) / taps

    values, known, at_u, at_v, size = drawing[0], drawing[1], drawing[2], drawing[3], _ROW * (PATCH + 2)
    for i in range(size):
        values[i], known[i] = 0, 1
    for tap in range(taps):
        along = (tap - (taps - 1) / 2) * spacing
        u0, v0 = float32(u + along * streak_u), float32(v + along * streak_v)
        for i in range(size):
            x, y = (
                float32(int32((i + 1 & (_ROW - 1)) - PATCH // 2 - 1)),
                float32(int32((i + 1) // _ROW - PATCH // 2 - 1)),
            )
            at_u[i], at_v[i] = u0 + float32(ux) * x + float32(uy) * y, v0 + float32(vx) * x + float32(vy) * y
        sample(picture, at_u, at_v, view(drawing, 4 * size, size, int32))
        for i in range(size):
            values[i] += at_u[i] * float32(1 / taps)
            known[i] = known[i] if at_v[i] > 1 else float32(0)


@kernel
def _prepare(drawing: Singles, patch: Singles) -> tuple[float, float, Linear]:
    """Fill in the mask, the template without its mean, and its slopes without their parts along those two.

    Return the area, the template's energy, and the slopes' tensor.
    """
    drawn, known, size, half = drawing[0], drawing[1], _ROW * PATCH, float32(0.5)
    left, centre, right, below = _ROW - 1, _ROW, _ROW + 1, 2 * _ROW
    area = total = squares = sum_x = sum_y = along_x = along_y = float32(0)
    grey = drawn[_ROW * (PATCH // 2 + 1) + PATCH // 2]  # Sums about a grey of the patch keep their precision.
    mask, template, slope_x, slope_y = patch[0], patch[1], patch[2], patch[3]
    for n in range(size):
        mask[n] = known[n + centre] if int32(n) & (_ROW - 1) < PATCH else float32(0)
    for n in range(size):
        inside = mask[n]
        value = inside * (drawn[n + centre] - grey)
        x, y = inside * (drawn[n + right] - drawn[n + left]), inside * (drawn[n + below] - drawn[n])
        area, total, squares = area + inside, total + value, squares + value * value
        sum_x, sum_y, along_x, along_y = sum_x + x, sum_y + y, along_x + x * value, along_y + y * value
    area += float32(1e-6)
    mean, energy = total / area, squares - total * total / area + float32(1e-6)
    along_x, along_y = (along_x - mean * sum_x) / energy, (along_y - mean * sum_y) / energy
    for n in range(size):
        template[n] = mask[n] * (drawn[n + centre] - (grey + mean))
    for n in range(size):  # Loops that write few arrays vectorise.
        slope_x[n] = half * (mask[n] * (drawn[n + right] - drawn[n + left] - sum_x / area) - along_x * template[n])
    for n in range(size):
        slope_y[n] = half * (mask[n] * (drawn[n + below] - drawn[n] - sum_y / area) - along_y * template[n])
    xx = xy = yy = float32(0)
    for n in range(size):
        xx, xy, yy = xx + slope_x[n] * slope_x[n], xy + slope_x[n] * slope_y[n], yy + slope_y[n] * slope_y[n]
    floor = 0.02 * float(xx + yy) + 1e-6  # Keeps a step along an edge finite.
    return float(area), float(energy), (float(xx) + floor, float(xy), float(xy), float(yy) + floor)


@kernel
def _ask_for(frame: Volume[uint8], step: int, left: int, top: int, side: int) -> None:
    """Start fetching what `_cut` will read. A new frame is not in the cache, and drawing the patch hides the wait."""
    _, width, channels = frame.shape
    for j in range(side):
        first = (((top + j) * step + step // 2) * width + left * step) * channels
        for line in range(0, side * step * channels + 64, 64):
            prefetch(frame, first + line)


@kernel
def _cut(frame: Volume[uint8], red: int, step: int, left: int, top: int, side: int, window: Singles) -> None:
    """Fill in a square of the frame in grey. A frame that is `step` times too large is sampled, roughly, in green."""
    height, width, channels = frame.shape
    pixels, green, third = view(frame, 0, frame.size, uint8), int(channels > 1), 2 * (channels > 1)
    within, spread = 0 <= left <= width - side, step // 2
    for j in range(side):
        row = min(max(top + j, 0), height - 1) * width
        if step > 1:
            upper, lower = (top + j) * step - spread, (top + j) * step + spread
            upper, lower = min(max(upper, 0), height - 1) * width, min(max(lower, 0), height - 1) * width
            before = 0
            for i in range(-1, side):
                x = min(max((left + i) * step + spread, 0), width - 1)
                after = pixels[(upper + x) * channels + green] + pixels[(lower + x) * channels + green]
                window[j * side + max(i, 0)] = float32(int32(before + after - 512)) * float32(0.25)
                before = int(after)
        elif within and channels == 1:
            for i in range(side):
                window[j * side + i] = float32(pixels[row + left + i]) - float32(128)
        elif within and channels == 3:
            for i in range(side):
                at = 3 * (row + left + i)
                window[j * side + i] = float32(grey_of(pixels[at], pixels[at + 1], pixels[at + 2], red)) - float32(128)
        else:
            for i in range(side):
                at = (row + min(max(left + i, 0), width - 1)) * channels
                window[j * side + i] = float32(
                    grey_of(pixels[at], pixels[at + green], pixels[at + third], red)
                ) - float32(128)


@kernel
def _slide(window: Singles, stride: int, patch: Singles, area: float, energy: float) -> tuple[float, float, float]:
    """Return the best correlation at whole pixels, and the patch's top-left corner in the window there.

    It tries the black squares of a chessboard, and then the white ones beside the best.
    """
    reach, mask, template = (stride - PATCH) // 2, patch[0], patch[1]
    best, x, y = -1.0, reach, reach
    for white in range(2 if reach > 2 else 1):
        black_x, black_y = x, y
        for j in range(1, 2 * reach):
            for i in range(1 + (j + 1 + white) % 2, 2 * reach, 2):
                if white and abs(i - black_x) + abs(j - black_y) > 1:
                    continue
                total = squares = product = float32(0)
                for n in range(patch.shape[1]):
                    seen = window[j * stride + i + n] * mask[n]
                    total, squares, product = total + seen, squares + seen * seen, product + seen * template[n]
                found = _correlation(float(product), float(squares - total * total / area), area, energy)
                found -= 0.002 * ((i - reach) ** 2 + (j - reach) ** 2)  # Along an edge, stay near the prediction.
                if found > best:
                    best, x, y = found, i, j
    return best, float(x), float(y)


@kernel
def _refine(
    window: Singles, stride: int, patch: Singles, area: float, energy: float, tensor: Linear, x: float, y: float
) -> tuple[float, float, float]:
    """Return what `_slide` does, to a fraction of a pixel. The correlation is zero if the patch runs away."""
    xx, xy, _, yy = tensor
    correlation, mask, template, slope_x, slope_y = 0.0, patch[0], patch[1], patch[2], patch[3]
    for _ in range(5):
        upper, right, down = int(y) * stride + int(x), float32(x - int(x)), float32(y - int(y))
        total = squares = product = pull_x = pull_y = float32(0)
        for n in range(patch.shape[1]):
            p, q = window[upper + n], window[upper + n + 1]
            r, s = window[upper + stride + n], window[upper + stride + n + 1]
            top, bottom = p + right * (q - p), r + right * (s - r)
            seen = (top + down * (bottom - top)) * mask[n]
            total, squares, product = total + seen, squares + seen * seen, product + seen * template[n]
            pull_x, pull_y = pull_x + seen * slope_x[n], pull_y + seen * slope_y[n]
        correlation = _correlation(float(product), float(squares - total * total / area), area, energy)
        scale = product / energy * (xx * yy - xy * xy)  # The first factor is the frame's gain over the template.
        step_x, step_y = (xy * pull_y - yy * pull_x) / scale, (xy * pull_x - xx * pull_y) / scale
        if not (product > 0 and 0 <= x + step_x < stride - PATCH and 0 <= y + step_y < stride - PATCH):
            return 0.0, x, y
        x, y = x + float(step_x), y + float(step_y)
        if step_x * step_x + step_y * step_y < 0.04**2:
            break
    return correlation, x, y


@kernel
def _correlation(product: float, seen_energy: float, area: float, energy: float) -> float:
    return product / math.sqrt(energy * max(seen_energy, 0.1 * area))  # A flat window correlates with nothing.
