// A-Frame components: `recognizer` on the scene, and `recognizer-target` on each entity that is to lie on a target.
// Load this as a module, after A-Frame.
import { Anchor } from "./anchors/anchor.js";
import { Viewfinder } from "./anchors/viewfinder.js";

const { AFRAME } = /** @type {any} */ (globalThis);
if (!AFRAME) throw new Error("Load A-Frame before recognizer-aframe.js.");

/** @type {Set<any>} The `recognizer-target` components, which may start before their scene's `recognizer` or after. */
const targetsInUse = new Set();

AFRAME.registerComponent("recognizer", {
  sceneOnly: true,
  after: ["look-controls", "wasd-controls"], // They move the scene's camera, which the anchors have to follow.
  schema: {
    targets: { type: "array" }, // An exported site's folder, or .ferns addresses with commas between them.
    smoothing: { default: "responsive", oneOf: ["off", "responsive", "steady"] },
    autoStart: { default: true },
  },

  /** @this {any} */
  update() {
    const [scene, { targets, smoothing, autoStart }] = [this.el, this.data];
    this.viewfinder?.dispose();
    this.report = (/** @type {unknown} */ error) => {
      console.error(error);
      scene.emit("recognizer:error", { error });
    };
    const options = { targets: targets.length === 1 ? targets[0] : targets, smoothing };
    this.viewfinder = new Viewfinder(scene, () => scene.camera, options, this.report);
    for (const target of targetsInUse) if (target.el.sceneEl === scene) target.update();
    if (autoStart) this.start().catch(this.report);
  },

  /** @this {any} */
  async start() {
    await this.viewfinder.start();
    if (this.viewfinder.isStarted) this.el.emit("recognizer:ready");
  },

  /** @this {any} */
  stop() {
    this.viewfinder.stop();
  },

  /** @this {any} */
  tick() {
    this.viewfinder.align();
  },

  /** @this {any} */
  remove() {
    this.viewfinder.dispose();
  },
});

AFRAME.registerComponent("recognizer-target", {
  schema: { name: { type: "string" }, index: { type: "int" } }, // Without a name, its place among the targets, from 0.

  /** @this {any} */
  update() {
    const [{ el, data }, scene] = [this, this.el.sceneEl.components.recognizer];
    this.viewfinder?.remove(this.anchor);
    this.viewfinder = scene?.viewfinder;
    targetsInUse.add(this);
    /** @type {ConstructorParameters<typeof Anchor>[3]} */
    const emit = (kind, detail) => el.emit(`recognizer:${kind}`, detail);
    this.anchor = new Anchor(AFRAME.THREE, data.name || data.index, el.object3D, emit);
    try {
      this.viewfinder?.add(this.anchor);
    } catch (error) {
      scene.report(error);
    }
  },

  /** @this {any} */
  remove() {
    targetsInUse.delete(this);
    this.viewfinder?.remove(this.anchor);
  },
});
