// Written by `python -m tools.wasm`, from the Python of the same names, which has the reasons.
/** @import {Tensor} from "./wasm.js" */
import { call, put, putArray } from "./wasm.js";
export const KERNELS = new URL("kernels.wasm?7443494c242d611d", import.meta.url);
/** @typedef {{expected: Rectified, seen: Rectified, verdicts: Tensor, fit: number, overlap: number, misfit: number}} Comparison */
/** @typedef {{frames: Tensor, angles: Tensor, leaves: Tensor, live: Tensor, xy: Tensor, resampled: Tensor, smoothed: Tensor, work: Tensor}} Corners */
/** @typedef {{starts: Tensor, classes: Tensor, values: Tensor, low: number, high: number}} Ferns */
/** @typedef {{level: number, cornersPerCell: number, squeeze: number, direction: number}} FrameView */
/** @typedef {{support: number, affine: Tensor, box: Tensor, table: Tensor, matches: number}} Hypothesis */
/** @typedef {{pyramid: Pyramid, anchors: Tensor, spans: Tensor}} Picture */
/** @typedef {{missPx: number, maxRadius: number, share: number, certain: boolean}} Prior */
/** @typedef {{colour: Tensor, red: number, width: number, height: number, pixels: Tensor, made: Tensor}} Pyramid */
/** @typedef {{grey: Tensor, cells: Tensor}} Rectified */
/** @typedef {{bits: Tensor, keyTests: Tensor, starts: Tensor, entries: Tensor}} Tables */
/** @typedef {{points: Tensor, pairs: Tensor, upright: boolean, margin: number, workSize: number}} Tests */
export const ANCHOR_CELL = 8;
export const ANGLES = 64;
export const BATCH = 128;
export const BENDS = [0.0065, 0.003];
export const BEND_GAIN = 1.18;
export const BENT = 210;
export const BENT_MATCHES = 8;
export const BENT_PATCHES = 3;
export const BENT_SHARES = [0.5, 0.97];
export const BEYOND_DOUBT = 0.8;
export const BITS = 192;
export const CELL = 32;
export const CELLS = 256;
export const CELL_PX = 4;
export const CELL_SIDES = [4, 8, 12];
export const CHALLENGERS = 3;
export const COLOUR_SIDE = 112;
export const COMPARED_SIDE_PX = 128;
export const CONTESTED = 0.5;
export const COPIES = 12;
export const CORNERS_PER_CELL = [7, 5, 3];
export const Cell = 44;
export const DEFAULT_INTERVAL_S = 0.03333333333333333;
export const DEPTH = 3;
export const DIRECTIONS = 6;
export const EXACT_FIT = 0.96;
export const FACES = ["front", "right", "back", "left", "top", "bottom"];
export const FAR = 24;
export const FAR_RADIUS = 9;
export const FERNS = 16;
export const FIRMNESS = 20;
export const FIRMNESSES = [1000000000.0, 10.0, 1.0];
export const FLAT = 9;
export const FOLLOWING = [3, 3, 18];
export const GUESSES = [3, 5, 4];
export const HYPOTHESES = 2;
export const KEPT = 64;
export const LEVEL_PIXELS = [3072, 100000, 600000];
export const LISTED = 8;
export const LONE_QUORUM = [8, 0.5];
export const LONGEST_M = 10000.0;
export const MANY_MATCHES = 12;
export const MAX_ASPECT = 12;
export const MAX_COPIES = 1000;
export const MAX_DRAWS = 4;
export const MAX_FAN = 1000000000000.0;
export const MAX_FERNS = 64;
export const MAX_FRAME_SIDE = 32000;
export const MAX_JUMP = 2.0;
export const MAX_KEYPOINTS = 5000;
export const MAX_KEY_BITS = 20;
export const MAX_LEVELS = 16;
export const MAX_NAME_LENGTH = 255;
export const MAX_OUTLINE = 64;
export const MAX_PATCHES = 64;
export const MAX_POINTS = 4096;
export const MAX_RADIUS = 32;
export const MAX_STEPS_AHEAD = 3;
export const MAX_TARGETS = 10000;
export const MAX_TESTS = 16;
export const MAX_VOTING = 8;
export const MAX_WHOLE_MODELS = 64;
export const MAX_WIDTH_M = 10000.0;
export const MESH_CELLS = 8;
export const MIN_BEND_PX = 1.5;
export const MIN_BREADTH = [0.7, 1.2];
export const MIN_IN_VIEW = 0.05;
export const MIN_KEY_BITS = 8;
export const MIN_MAJORITY = 1.3;
export const MIN_PART = 0.19;
export const MIN_SHARED = 45;
export const MIN_TELLING = 0.25;
export const MIN_WIDTH_M = 0.0001;
export const MOMENTUM = 0.9;
export const MOSTLY_HIDDEN = 0.5;
export const NARROW = 180;
export const NEAR_RADIUS = 4;
export const NEIGHBOURS = 6;
export const PATCH = 12;
export const POSED = 25;
export const Point = 72;
export const QUICK_TABLES = 12;
export const RECHECK_FRAMES = 15;
export const RECOVERY = 0.003;
export const RIGHT_WAY_UP = 0.45;
export const SAME_PART = 0.75;
export const SAME_SHAPE = 1.06;
export const SAME_SPOT = 0.1;
export const SCALE_STEPS = [8, 64];
export const SEEDS = [20, 12, 7];
export const SETTLED = 0.75;
export const SHARED = [0.15, 0.5];
export const SHARP = 0.905;
export const SHORTEST_M = 0.0001;
export const SLIVER = [0.15, 0.5];
export const SMALL_SIDE = 100;
export const SMOOTHING_PRESETS = {"off": [1.0, 1.0, 0.0], "responsive": [0.1, 0.5, 0.4], "steady": [0.4, 0.02, 5.0]};
export const SOLID = 21;
export const SOLID_EFFORT = 3;
export const SPOKE_REACH = 11;
export const SQUEEZES = [4.0, 1.8];
export const STRONG_SUPPORT = 7;
export const SUMS = 8;
export const SURE_FIT = 0.7;
export const SUSPECT_DROP = 0.1;
export const TABLES = 32;
export const TABLE_SHAPE = [9, 512];
export const TESTS = 12;
export const TWINS = [12, 5, 8];
export const TWO_TONES = [0.8, 0.92];
export const USUAL_DROP = 0.15;
export const Verdict = 12;
export const WAITING = [1, 2, 4];
export const WHOLE = [1, 1, 1];
export const WHOLE_TURN = 0.01;
export const WORDS = 3;
/** @type {(affine: Tensor, width: number, height: number, warp: Tensor) => void} */
export const affineWarp = (affine, width, height, warp) => { putArray(affine, 1, 8); put(width); put(height); putArray(warp, 1, 8); call("affineWarp"); };
/** @type {(picture: Picture, frame: Pyramid, prior: Prior, warp: Tensor, patches: Tensor) => [number, number, number, boolean, boolean, number, number, number]} */
export const alignInto = (picture, frame, prior, warp, patches) => { putArray(picture.pyramid.colour, 3, 1); put(picture.pyramid.red); put(picture.pyramid.width); put(picture.pyramid.height); putArray(picture.pyramid.pixels, 1, 1); putArray(picture.pyramid.made, 1, 4); putArray(picture.anchors, 2, 2); putArray(picture.spans, 2, 4); putArray(frame.colour, 3, 1); put(frame.red); put(frame.width); put(frame.height); putArray(frame.pixels, 1, 1); putArray(frame.made, 1, 4); put(prior.missPx); put(prior.maxRadius); put(prior.share); put(prior.certain); putArray(warp, 1, 8); putArray(patches, 1, 72); const r = call("alignInto"); return [r[0], r[1], r[2], !!r[3], !!r[4], r[5], r[6], r[7]]; };
/** @type {(leaves: Tensor, first: number, last: number, answers: Tensor) => void} */
export const answer = (leaves, first, last, answers) => { putArray(leaves, 2, 2); put(first); put(last); putArray(answers, 2, 8); call("answer"); };
/** @type {(patches: Tensor) => number} */
export const breadthOf = (patches) => { putArray(patches, 1, 72); const r = call("breadthOf"); return r[0]; };
/** @type {(hypothesis: Hypothesis) => number[]} */
export const centreOf = (hypothesis) => { put(hypothesis.support); putArray(hypothesis.affine, 1, 8); putArray(hypothesis.box, 1, 8); putArray(hypothesis.table, 2, 4); put(hypothesis.matches); const r = call("centreOf"); return [r[0], r[1]]; };
/** @type {(warp: Tensor, verdicts: Tensor, x: number, y: number) => boolean} */
export const claims = (warp, verdicts, x, y) => { putArray(warp, 1, 8); putArray(verdicts, 2, 12); put(x); put(y); const r = call("claims"); return !!r[0]; };
/** @type {(ferns: Ferns, leaves: Tensor, live: Tensor, first: number, last: number, votes: Tensor) => void} */
export const classify = (ferns, leaves, live, first, last, votes) => { putArray(ferns.starts, 1, 4); putArray(ferns.classes, 1, 2); putArray(ferns.values, 1, 1); put(ferns.low); put(ferns.high); putArray(leaves, 2, 2); putArray(live, 1, 1); put(first); put(last); putArray(votes, 2, 4); call("classify"); };
/** @type {(expected: Rectified, seen: Rectified, grid: Tensor) => number[]} */
export const compare = (expected, seen, grid) => { putArray(expected.grey, 2, 1); putArray(expected.cells, 2, 44); putArray(seen.grey, 2, 1); putArray(seen.cells, 2, 44); putArray(grid, 2, 12); const r = call("compare"); return [r[0], r[1], r[2]]; };
/** @type {(own: Comparison, rival: Comparison) => number[]} */
export const countVotes = (own, rival) => { putArray(own.expected.grey, 2, 1); putArray(own.expected.cells, 2, 44); putArray(own.seen.grey, 2, 1); putArray(own.seen.cells, 2, 44); putArray(own.verdicts, 2, 12); put(own.fit); put(own.overlap); put(own.misfit); putArray(rival.expected.grey, 2, 1); putArray(rival.expected.cells, 2, 44); putArray(rival.seen.grey, 2, 1); putArray(rival.seen.cells, 2, 44); putArray(rival.verdicts, 2, 12); put(rival.fit); put(rival.overlap); put(rival.misfit); const r = call("countVotes"); return [r[0], r[1], r[2], r[3]]; };
/** @type {(hypothesis: Hypothesis, width: number, height: number, warp: Tensor, quarters: number) => number} */
export const distanceFrom = (hypothesis, width, height, warp, quarters) => { put(hypothesis.support); putArray(hypothesis.affine, 1, 8); putArray(hypothesis.box, 1, 8); putArray(hypothesis.table, 2, 4); put(hypothesis.matches); put(width); put(height); putArray(warp, 1, 8); put(quarters); const r = call("distanceFrom"); return r[0]; };
/** @type {(ferns: Ferns, sums: Tensor, bits: Tensor) => void} */
export const encode = (ferns, sums, bits) => { putArray(ferns.starts, 1, 4); putArray(ferns.classes, 1, 2); putArray(ferns.values, 1, 1); put(ferns.low); put(ferns.high); putArray(sums, 3, 4); putArray(bits, 2, 8); call("encode"); };
/** @type {(solid: Tensor, warp: Tensor) => boolean} */
export const exchangeSolid = (solid, warp) => { putArray(solid, 1, 8); putArray(warp, 1, 8); const r = call("exchangeSolid"); return !!r[0]; };
/** @type {(warp: Tensor, verdicts: Tensor, frames: Tensor, live: Tensor, first: number, last: number) => void} */
export const explainAway = (warp, verdicts, frames, live, first, last) => { putArray(warp, 1, 8); putArray(verdicts, 2, 12); putArray(frames, 2, 4); putArray(live, 1, 1); put(first); put(last); call("explainAway"); };
/** @type {(now: Tensor, before: Tensor, patches: Tensor, steps: number, out: Tensor) => void} */
export const extrapolate = (now, before, patches, steps, out) => { putArray(now, 1, 8); putArray(before, 1, 8); putArray(patches, 1, 72); put(steps); putArray(out, 1, 8); call("extrapolate"); };
/** @type {(box: Tensor, face: number) => number[]} */
export const faceRegion = (box, face) => { putArray(box, 1, 8); put(face); const r = call("faceRegion"); return [r[0], r[1], r[2], r[3]]; };
/** @type {(warp: Tensor, face: number, flat: Tensor) => boolean} */
export const faceWarp = (warp, face, flat) => { putArray(warp, 1, 8); put(face); putArray(flat, 1, 8); const r = call("faceWarp"); return !!r[0]; };
/** @type {(warp: Tensor, marginU: number, marginV: number, mesh: Tensor) => void} */
export const fillMesh = (warp, marginU, marginV, mesh) => { putArray(warp, 1, 8); put(marginU); put(marginV); putArray(mesh, 3, 8); call("fillMesh"); };
/** @type {(tables: Tables, costs: Tensor, keys: Tensor) => void} */
export const fillTables = (tables, costs, keys) => { putArray(tables.bits, 2, 8); putArray(tables.keyTests, 2, 1); putArray(tables.starts, 1, 4); putArray(tables.entries, 1, 4); putArray(costs, 2, 2); putArray(keys, 1, 4); call("fillTables"); };
/** @type {(warp: Tensor, patches: Tensor, flat: Tensor) => void} */
export const flatten = (warp, patches, flat) => { putArray(warp, 1, 8); putArray(patches, 1, 72); putArray(flat, 1, 8); call("flatten"); };
/** @type {(warp: Tensor, patches: Tensor) => number} */
export const fullestFace = (warp, patches) => { putArray(warp, 1, 8); putArray(patches, 1, 72); const r = call("fullestFace"); return r[0]; };
/** @type {(table: Tensor, seeds: number, picture: Pyramid, frame: Pyramid, best: Tensor) => boolean} */
export const growBest = (table, seeds, picture, frame, best) => { putArray(table, 2, 4); put(seeds); putArray(picture.colour, 3, 1); put(picture.red); put(picture.width); put(picture.height); putArray(picture.pixels, 1, 1); putArray(picture.made, 1, 4); putArray(frame.colour, 3, 1); put(frame.red); put(frame.width); put(frame.height); putArray(frame.pixels, 1, 1); putArray(frame.made, 1, 4); putArray(best, 1, 8); const r = call("growBest"); return !!r[0]; };
/** @type {(grid: Tensor, excused: Tensor) => boolean} */
export const hasNews = (grid, excused) => { putArray(grid, 2, 12); putArray(excused, 1, 1); const r = call("hasNews"); return !!r[0]; };
/** @type {(comparison: Comparison) => boolean} */
export const isIsland = (comparison) => { putArray(comparison.expected.grey, 2, 1); putArray(comparison.expected.cells, 2, 44); putArray(comparison.seen.grey, 2, 1); putArray(comparison.seen.cells, 2, 44); putArray(comparison.verdicts, 2, 12); put(comparison.fit); put(comparison.overlap); put(comparison.misfit); const r = call("isIsland"); return !!r[0]; };
/** @type {(hypothesis: Hypothesis, picture: Pyramid, frame: Pyramid) => boolean} */
export const isPlausible = (hypothesis, picture, frame) => { put(hypothesis.support); putArray(hypothesis.affine, 1, 8); putArray(hypothesis.box, 1, 8); putArray(hypothesis.table, 2, 4); put(hypothesis.matches); putArray(picture.colour, 3, 1); put(picture.red); put(picture.width); put(picture.height); putArray(picture.pixels, 1, 1); putArray(picture.made, 1, 4); putArray(frame.colour, 3, 1); put(frame.red); put(frame.width); put(frame.height); putArray(frame.pixels, 1, 1); putArray(frame.made, 1, 4); const r = call("isPlausible"); return !!r[0]; };
/** @type {(comparison: Comparison, tones: number, blurred: boolean) => boolean} */
export const isUnknown = (comparison, tones, blurred) => { putArray(comparison.expected.grey, 2, 1); putArray(comparison.expected.cells, 2, 44); putArray(comparison.seen.grey, 2, 1); putArray(comparison.seen.cells, 2, 44); putArray(comparison.verdicts, 2, 12); put(comparison.fit); put(comparison.overlap); put(comparison.misfit); put(tones); put(blurred); const r = call("isUnknown"); return !!r[0]; };
/** @type {(ferns: Ferns, keypoints: Tensor, leastScale: number, out: Ferns) => number[]} */
export const keepCoarse = (ferns, keypoints, leastScale, out) => { putArray(ferns.starts, 1, 4); putArray(ferns.classes, 1, 2); putArray(ferns.values, 1, 1); put(ferns.low); put(ferns.high); putArray(keypoints, 2, 4); put(leastScale); putArray(out.starts, 1, 4); putArray(out.classes, 1, 2); putArray(out.values, 1, 1); put(out.low); put(out.high); const r = call("keepCoarse"); return [r[0], r[1], r[2]]; };
/** @type {(warp: Tensor, points: Tensor, size: number[], camera: number[], pose: Tensor) => boolean} */
export const locatePlane = (warp, points, size, camera, pose) => { putArray(warp, 1, 8); putArray(points, 1, 72); put(size[0]); put(size[1]); put(camera[0]); put(camera[1]); put(camera[2]); put(camera[3]); putArray(pose, 1, 8); const r = call("locatePlane"); return !!r[0]; };
/** @type {(warp: Tensor, patches: Tensor, camera: number[], pose: Tensor) => boolean} */
export const locateSolid = (warp, patches, camera, pose) => { putArray(warp, 1, 8); putArray(patches, 1, 72); put(camera[0]); put(camera[1]); put(camera[2]); put(camera[3]); putArray(pose, 1, 8); const r = call("locateSolid"); return !!r[0]; };
/** @type {(places: Tensor, owners: Tensor, coarse: Tensor) => void} */
export const markCoarse = (places, owners, coarse) => { putArray(places, 2, 4); putArray(owners, 1, 2); putArray(coarse, 1, 1); call("markCoarse"); };
/** @type {(bits: Tensor, allowed: Tensor, answers: Tensor, neighbours: Tensor, first: number, votes: Tensor) => void} */
export const matchInFull = (bits, allowed, answers, neighbours, first, votes) => { putArray(bits, 2, 8); putArray(allowed, 1, 1); putArray(answers, 2, 8); putArray(neighbours, 2, 4); put(first); putArray(votes, 2, 4); call("matchInFull"); };
/** @type {(frame: Tensor, picture: Tensor, mesh: Tensor, before: Tensor, streak: Tensor) => void} */
export const measureStreak = (frame, picture, mesh, before, streak) => { putArray(frame, 3, 1); putArray(picture, 3, 1); putArray(mesh, 3, 8); putArray(before, 3, 8); putArray(streak, 1, 8); call("measureStreak"); };
/** @type {(width: number, height: number) => number} */
export const memorySize = (width, height) => { put(width); put(height); const r = call("memorySize"); return r[0]; };
/** @type {(tables: Tables, allowed: Tensor, answers: Tensor, live: Tensor, first: number, within: number, asked: number, out: Tensor) => void} */
export const nearest = (tables, allowed, answers, live, first, within, asked, out) => { putArray(tables.bits, 2, 8); putArray(tables.keyTests, 2, 1); putArray(tables.starts, 1, 4); putArray(tables.entries, 1, 4); putArray(allowed, 1, 1); putArray(answers, 2, 8); putArray(live, 1, 1); put(first); put(within); put(asked); putArray(out, 2, 4); call("nearest"); };
/** @type {(focal: number, information: number, weighted: number, elapsedS: number, longerSide: number) => number} */
export const nextFocal = (focal, information, weighted, elapsedS, longerSide) => { put(focal); put(information); put(weighted); put(elapsedS); put(longerSide); const r = call("nextFocal"); return r[0]; };
/** @type {(affine: Tensor, box: Tensor, width: number, height: number, solid: Tensor, camera: number[], guessed: boolean, side: number, warp: Tensor) => void} */
export const posedWarp = (affine, box, width, height, solid, camera, guessed, side, warp) => { putArray(affine, 1, 8); putArray(box, 1, 8); put(width); put(height); putArray(solid, 1, 8); put(camera[0]); put(camera[1]); put(camera[2]); put(camera[3]); put(guessed); put(side); putArray(warp, 1, 8); call("posedWarp"); };
/** @type {(pyramid: Pyramid, mask: Tensor, small: Tensor) => number} */
export const prepare = (pyramid, mask, small) => { putArray(pyramid.colour, 3, 1); put(pyramid.red); put(pyramid.width); put(pyramid.height); putArray(pyramid.pixels, 1, 1); putArray(pyramid.made, 1, 4); putArray(mask, 2, 1); putArray(small, 3, 1); const r = call("prepare"); return r[0]; };
/** @type {(image: Tensor, mask: Tensor, width: number, height: number, memory: Tensor) => void} */
export const prepareMatte = (image, mask, width, height, memory) => { putArray(image, 3, 1); putArray(mask, 3, 1); put(width); put(height); putArray(memory, 1, 4); call("prepareMatte"); };
/** @type {(picture: Picture, frame: Pyramid, scale: number, side: number, warp: Tensor) => number} */
export const probeBend = (picture, frame, scale, side, warp) => { putArray(picture.pyramid.colour, 3, 1); put(picture.pyramid.red); put(picture.pyramid.width); put(picture.pyramid.height); putArray(picture.pyramid.pixels, 1, 1); putArray(picture.pyramid.made, 1, 4); putArray(picture.anchors, 2, 2); putArray(picture.spans, 2, 4); putArray(frame.colour, 3, 1); put(frame.red); put(frame.width); put(frame.height); putArray(frame.pixels, 1, 1); putArray(frame.made, 1, 4); put(scale); put(side); putArray(warp, 1, 8); const r = call("probeBend"); return r[0]; };
/** @type {(warp: Tensor, xy: Tensor) => void} */
export const projectAll = (warp, xy) => { putArray(warp, 1, 8); putArray(xy, 2, 8); call("projectAll"); };
/** @type {(corners: Corners, votes: Tensor, keypoints: Tensor, depth: number, oriented: boolean, effort: number, table: Tensor, rows: Tensor) => number[]} */
export const propose = (corners, votes, keypoints, depth, oriented, effort, table, rows) => { putArray(corners.frames, 2, 4); putArray(corners.angles, 1, 1); putArray(corners.leaves, 2, 2); putArray(corners.live, 1, 1); putArray(corners.xy, 2, 4); putArray(corners.resampled, 1, 1); putArray(corners.smoothed, 1, 2); putArray(corners.work, 1, 4); putArray(votes, 2, 4); putArray(keypoints, 2, 4); put(depth); put(oriented); put(effort); putArray(table, 2, 4); putArray(rows, 2, 8); const r = call("propose"); return [r[0], r[1]]; };
/** @type {(corners: Corners, neighbours: Tensor, within: number, places: Tensor, owners: Tensor, but: number, links: Tensor, best: Tensor) => number} */
export const rank = (corners, neighbours, within, places, owners, but, links, best) => { putArray(corners.frames, 2, 4); putArray(corners.angles, 1, 1); putArray(corners.leaves, 2, 2); putArray(corners.live, 1, 1); putArray(corners.xy, 2, 4); putArray(corners.resampled, 1, 1); putArray(corners.smoothed, 1, 2); putArray(corners.work, 1, 4); putArray(neighbours, 2, 4); put(within); putArray(places, 2, 4); putArray(owners, 1, 2); put(but); putArray(links, 1, 4); putArray(best, 2, 4); const r = call("rank"); return r[0]; };
/** @type {(source: Pyramid, mesh: Tensor, masked: boolean, out: Rectified) => void} */
export const rectify = (source, mesh, masked, out) => { putArray(source.colour, 3, 1); put(source.red); put(source.width); put(source.height); putArray(source.pixels, 1, 1); putArray(source.made, 1, 4); putArray(mesh, 3, 8); put(masked); putArray(out.grey, 2, 1); putArray(out.cells, 2, 44); call("rectify"); };
/** @type {(hypothesis: Hypothesis, width: number, height: number, warp: Tensor) => number[]} */
export const refine = (hypothesis, width, height, warp) => { put(hypothesis.support); putArray(hypothesis.affine, 1, 8); putArray(hypothesis.box, 1, 8); putArray(hypothesis.table, 2, 4); put(hypothesis.matches); put(width); put(height); putArray(warp, 1, 8); const r = call("refine"); return [r[0], r[1]]; };
/** @type {(warp: Tensor, patches: Tensor, width: number, height: number, homography: Tensor, corners: Tensor, matches: Tensor) => void} */
export const reportSheet = (warp, patches, width, height, homography, corners, matches) => { putArray(warp, 1, 8); putArray(patches, 1, 72); put(width); put(height); putArray(homography, 2, 8); putArray(corners, 2, 8); putArray(matches, 3, 8); call("reportSheet"); };
/** @type {(warp: Tensor, patches: Tensor, face: number, fan: Tensor, width: number, height: number, homography: Tensor, corners: Tensor) => void} */
export const reportSolid = (warp, patches, face, fan, width, height, homography, corners) => { putArray(warp, 1, 8); putArray(patches, 1, 72); put(face); putArray(fan, 1, 8); put(width); put(height); putArray(homography, 2, 8); putArray(corners, 2, 8); call("reportSolid"); };
/** @type {(frame: Pyramid, seen: FrameView, tests: Tests, corners: Corners, first: number) => number} */
export const scan = (frame, seen, tests, corners, first) => { putArray(frame.colour, 3, 1); put(frame.red); put(frame.width); put(frame.height); putArray(frame.pixels, 1, 1); putArray(frame.made, 1, 4); put(seen.level); put(seen.cornersPerCell); put(seen.squeeze); put(seen.direction); putArray(tests.points, 3, 4); putArray(tests.pairs, 3, 2); put(tests.upright); put(tests.margin); put(tests.workSize); putArray(corners.frames, 2, 4); putArray(corners.angles, 1, 1); putArray(corners.leaves, 2, 2); putArray(corners.live, 1, 1); putArray(corners.xy, 2, 4); putArray(corners.resampled, 1, 1); putArray(corners.smoothed, 1, 2); putArray(corners.work, 1, 4); put(first); const r = call("scan"); return r[0]; };
/** @type {(warp: Tensor, verdicts: Tensor, patches: Tensor) => number} */
export const shareClaimed = (warp, verdicts, patches) => { putArray(warp, 1, 8); putArray(verdicts, 2, 12); putArray(patches, 1, 72); const r = call("shareClaimed"); return r[0]; };
/** @type {(solid: Tensor) => number} */
export const shareInView = (solid) => { putArray(solid, 1, 8); const r = call("shareInView"); return r[0]; };
/** @type {(before: Tensor, after: Tensor, patches: Tensor) => number[]} */
export const shiftBetween = (before, after, patches) => { putArray(before, 1, 8); putArray(after, 1, 8); putArray(patches, 1, 72); const r = call("shiftBetween"); return [r[0], r[1]]; };
/** @type {(bits: Tensor, places: Tensor, frames: Tensor, answers: Tensor) => void} */
export const showCodes = (bits, places, frames, answers) => { putArray(bits, 2, 8); putArray(places, 2, 4); putArray(frames, 2, 4); putArray(answers, 2, 8); call("showCodes"); };
/** @type {(pose: Tensor, timeS: number, extent: number[], focal: number, preset: number[], state: Tensor) => void} */
export const smoothPose = (pose, timeS, extent, focal, preset, state) => { putArray(pose, 1, 8); put(timeS); put(extent[0]); put(extent[1]); put(extent[2]); put(focal); put(preset[0]); put(preset[1]); put(preset[2]); putArray(state, 2, 8); call("smoothPose"); };
/** @type {(warp: Tensor, patches: Tensor) => boolean} */
export const touches = (warp, patches) => { putArray(warp, 1, 8); putArray(patches, 1, 72); const r = call("touches"); return !!r[0]; };
/** @type {(warp: Tensor, xy: Tensor) => number} */
export const traceOutline = (warp, xy) => { putArray(warp, 1, 8); putArray(xy, 2, 8); const r = call("traceOutline"); return r[0]; };
/** @type {(warp: Tensor, one: Tensor, other: Tensor, out: Tensor) => void} */
export const transfer = (warp, one, other, out) => { putArray(warp, 1, 8); putArray(one, 1, 8); putArray(other, 1, 8); putArray(out, 1, 8); call("transfer"); };
/** @type {(warp: Tensor, quarters: number) => void} */
export const turnPicture = (warp, quarters) => { putArray(warp, 1, 8); put(quarters); call("turnPicture"); };
/** @type {(picture: Pyramid) => number} */
export const twoTones = (picture) => { putArray(picture.colour, 3, 1); put(picture.red); put(picture.width); put(picture.height); putArray(picture.pixels, 1, 1); putArray(picture.made, 1, 4); const r = call("twoTones"); return r[0]; };
/** @type {(warp: Tensor, width: number, height: number, mesh: Tensor) => void} */
export const unprojectMesh = (warp, width, height, mesh) => { putArray(warp, 1, 8); put(width); put(height); putArray(mesh, 3, 8); call("unprojectMesh"); };
/** @type {(solid: Tensor) => number[]} */
export const unrolledSize = (solid) => { putArray(solid, 1, 8); const r = call("unrolledSize"); return [r[0], r[1]]; };
/** @type {(frame: Tensor, mesh: Tensor, memory: Tensor, matte: Tensor, light: Tensor) => void} */
export const updateMatte = (frame, mesh, memory, matte, light) => { putArray(frame, 3, 1); putArray(mesh, 3, 8); putArray(memory, 1, 4); putArray(matte, 2, 4); putArray(light, 3, 4); call("updateMatte"); };
/** @type {(warp: Tensor, patches: Tensor, size: number[], sidePx: number, camera: number[], elapsedS: number, sums: Tensor) => number[]} */
export const weighFocal = (warp, patches, size, sidePx, camera, elapsedS, sums) => { putArray(warp, 1, 8); putArray(patches, 1, 72); put(size[0]); put(size[1]); put(sidePx); put(camera[0]); put(camera[1]); put(camera[2]); put(camera[3]); put(elapsedS); putArray(sums, 1, 8); const r = call("weighFocal"); return [r[0], r[1]]; };
