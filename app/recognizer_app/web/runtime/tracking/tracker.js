// Following prints through a stream of frames.
/** @import {Colour} from "../arrays.js" */
/** @import {Camera, Intrinsics} from "../geometry/camera.js" */
/** @import {Model} from "../targets/model.js" */
/** @import {Instance} from "./naming/instance.js" */
/** @import {Collection} from "./search/indexed.js" */
import { sortedBy, sum } from "../arrays.js";
import { InputError } from "../errors.js";
import { pyramidOf } from "../features/pyramid.js";
import { cameraFor, checkCamera } from "../geometry/camera.js";
import { checkedFrame } from "../io/frames.js";
import { DEFAULT_INTERVAL_S, FOLLOWING, MAX_JUMP, RECHECK_FRAMES, SMOOTHING_PRESETS } from "../kernels.js";
import { nextFocal, RESTING, SUSPECT_DROP, WAITING, WHOLE } from "../kernels.js";
import { Catalogue } from "./search/catalogue.js";
import { checkedCopies, Scene } from "./search/scene.js";
import { Search } from "./search/search.js";
import { Track } from "./track.js";

/** @typedef {{kind: "found" | "lost", name: string, id: number, time: number}} TrackerEvent */

/** Finds prints and follows them, with poses. */
export class Tracker {
  /** @type {TrackerEvent[]} Of the last update: the lost, then the found. */
  events = [];
  /** @type {Camera | null} */
  #camera = null;
  /** @type {Track[]} */
  #tracks = [];
  /** @type {Track[]} Since the last update, which is when they are said to be lost. */
  #ended = [];
  #lastId = 0;
  #frames = 0;
  #searches = 0;
  #timeS = -DEFAULT_INTERVAL_S;
  #options;
  #catalogue;

  /**
   * @param {Iterable<Model> | Collection} models
   * @param {object} options
   * @param {Intrinsics | null} [options.camera] Without one, the field of view is guessed, and then learned.
   * @param {"off" | "responsive" | "steady"} [options.smoothing]
   * @param {number} [options.copies] How many prints of one target may be reported.
   * @param {number} [options.holdS] How long a missing print keeps its id before it is lost.
   */
  constructor(models, { camera = null, smoothing = "responsive", copies = 1, holdS = 0.3 } = {}) {
    if (!Object.hasOwn(SMOOTHING_PRESETS, smoothing)) {
      throw new InputError(`unknown smoothing ${smoothing}: choose from ${Object.keys(SMOOTHING_PRESETS).join(", ")}`);
    }
    if (camera) checkCamera(camera);
    if (!(Number.isFinite(holdS) && holdS >= 0)) throw new InputError("the hold must be a number of seconds from 0 up");
    this.#options = { camera, smoothing: SMOOTHING_PRESETS[smoothing], copies: checkedCopies(copies), holdS };
    this.#catalogue = new Catalogue(models);
  }

  /** The camera of the last frame: the given one at that frame's size, or an estimate. */
  get camera() {
    return this.#camera;
  }

  /**
   * Looks for one more target, after the others. The tracks go on.
   * @param {Model} model
   */
  add(model) {
    this.#catalogue.add(model);
    for (const track of this.#tracks) track.excused = null; // The newcomer may be a better name for it.
  }

  /**
   * Stops looking for a target. Its prints are lost at the next update, and the other tracks go on.
   * @param {string} name
   */
  remove(name) {
    this.#catalogue.remove(name);
    this.#end((track) => track.reference.model.name === name);
  }

  /** Forgets the frames so far, as after a cut. The prints are lost at the next update. */
  reset() {
    this.#end(() => true);
    this.#frames = 0;
  }

  /**
   * Returns the prints in the next frame, in the order of the models, and of copies the oldest first.
   * @param {Colour} frame
   * @param {number} timeS When it was taken, on any clock. Without it, frames are a thirtieth of a second apart.
   * @param {{glance?: boolean}} options Whether to look for further prints while all the known ones are followed.
   */
  update(frame, timeS = this.#timeS + DEFAULT_INTERVAL_S, { glance = true } = {}) {
    if (!Number.isFinite(timeS)) throw new InputError(`a frame's time must be a finite number, got ${timeS}`);
    frame = checkedFrame(frame);
    let camera = this.#cameraFor(frame);
    const elapsedS = timeS - this.#timeS;
    this.#timeS = timeS;
    this.#endTheMissing();
    const shown = this.#catalogue.count ? this.#find(frame, camera, glance) : []; // Else no kernel may be loaded.
    this.#announce(shown);
    this.#frames++;
    if (shown.length && !this.#options.camera) camera = this.#camera = refocused(camera, shown, elapsedS);
    return shown.map((track) => track.sighting(camera));
  }

  /**
   * @param {Colour} frame
   * @param {Camera} camera
   * @param {boolean} glance
   */
  #find(frame, camera, glance) {
    const scene = new Scene(pyramidOf(frame), camera, this.#catalogue, this.#options.copies);
    const tracks = this.#renew(scene, this.#locate(scene, glance));
    const trackOf = (/** @type {Instance} */ instance) => /** @type {Track} */ (tracks.get(instance));
    return scene.reported((a, b) => Track.compare(trackOf(a), trackOf(b))).map(trackOf);
  }

  /** @param {Colour} frame */
  #cameraFor(frame) {
    if (this.#camera?.width !== frame.width || this.#camera.height !== frame.height) {
      this.#camera = cameraFor(frame, this.#options.camera);
      this.reset();
    }
    return this.#camera;
  }

  /**
   * Follows the tracks into the scene, and searches it for other prints. Returns the instances that were followed.
   * @param {Scene} scene
   * @param {boolean} glance
   */
  #locate(scene, glance) {
    /** @type {Map<Instance, Track>} */
    const followed = new Map();
    let disturbed = false;
    for (const track of sortedBy(this.#tracks, ({ missing }) => Number(missing))) {
      const tracked = !track.missing;
      const instance = scene.complete ? null : track.follow(scene.frame, this.#timeS);
      if (!instance) {
        disturbed ||= tracked;
        continue;
      }
      const suspect = instance.alignment.correlation < track.alignment.correlation - SUSPECT_DROP;
      instance.excused = tracked ? track.excused : null;
      const trusted = tracked && !suspect && this.#frames % RECHECK_FRAMES > 0;
      if (scene.admit(instance, { tracked, trusted }) === instance) {
        followed.set(instance, track);
        if (suspect && this.#catalogue.count > 1) scene.suspects.add(instance);
      }
      disturbed ||= tracked && (suspect || !followed.has(instance));
    }
    const pace = disturbed || !this.#frames ? WHOLE : followed.size ? FOLLOWING : WAITING;
    const rests = pace === FOLLOWING && scene.catalogue.count > RESTING[0] && (this.#frames % RESTING[1]) % 2;
    if (!scene.complete && !rests && (glance || !followed.size)) new Search(scene).run(pace, ++this.#searches);
    return followed;
  }

  /**
   * Returns each instance's track: its own, that of the nearest missing print of its target, or a new one.
   * @param {Scene} scene
   * @param {Map<Instance, Track>} followed
   */
  #renew({ instances }, followed) {
    const tracks = new Map([...followed].filter(([instance]) => instances.includes(instance)));
    const missing = new Set(this.#tracks);
    for (const [instance, track] of tracks) {
      track.advance(instance, this.#timeS, !track.missing);
      missing.delete(track);
    }
    const pairs = instances.flatMap((instance) =>
      [...missing]
        .filter((track) => track.reference === instance.reference)
        .map((track) => ({ instance, track, distance: track.distanceTo(instance) })),
    );
    for (const { instance, track, distance } of sortedBy(pairs, (pair) => pair.distance)) {
      if (tracks.has(instance) || !missing.has(track) || (this.#options.copies > 1 && distance >= MAX_JUMP)) continue;
      track.advance(track.sameWayUp(instance), this.#timeS, false);
      tracks.set(instance, track);
      missing.delete(track);
    }
    for (const instance of instances.filter((each) => !tracks.has(each))) {
      const track = new Track(instance, this.#timeS, this.#options.smoothing);
      tracks.set(instance, track);
      this.#tracks.push(track);
    }
    for (const [instance, track] of tracks) track.excused = instance.excused;
    for (const track of missing) track.missing = true;
    return tracks;
  }

  /**
   * Gives ids to the prints that are shown for the first time, and takes them from those that are gone.
   * @param {Track[]} shown
   */
  #announce(shown) {
    /** @type {(kind: TrackerEvent["kind"], track: Track) => unknown} */
    const say = (kind, { reference, id }) =>
      this.events.push({ kind, name: reference.model.name, id, time: this.#timeS });
    this.#endTheMissing();
    this.events = [];
    for (const track of shown) track.reportedS = this.#timeS;
    for (const track of [...this.#ended.splice(0), ...this.#tracks.filter((each) => this.#hasRunOut(each.reportedS))]) {
      if (track.id) say("lost", track);
      track.id = 0;
    }
    for (const track of this.#tracks) track.shown = shown.includes(track);
    for (const track of shown.filter(({ id }) => !id)) {
      track.id = ++this.#lastId;
      say("found", track);
    }
  }

  /** @param {number} sinceS */
  #hasRunOut(sinceS) {
    return Math.abs(this.#timeS - sinceS) > this.#options.holdS + 1e-9; // A clock may also jump back.
  }

  #endTheMissing() {
    this.#end((track) => track.missing && this.#hasRunOut(track.timeS));
  }

  /** @param {(track: Track) => boolean} ends */
  #end(ends) {
    this.#ended.push(...this.#tracks.filter(ends));
    this.#tracks = this.#tracks.filter((track) => !ends(track));
  }
}

/** @type {(camera: Camera, shown: Track[], elapsedS: number) => Camera} */
function refocused(camera, shown, elapsedS) {
  const evidence = shown.map((track) => track.weighFocal(camera, elapsedS));
  const [information, weighted] = [0, 1].map((i) => sum(evidence.map((own) => own[i])));
  const focal = nextFocal(camera.fx, information, weighted, elapsedS, Math.max(camera.width, camera.height));
  return focal === camera.fx ? camera : cameraFor(camera, { ...camera, fx: focal, fy: focal });
}
