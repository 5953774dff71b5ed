// A link that no edge has seen goes viral, from nothing to the full rate in a second, over a quiet background.
import { codeOf, destination, makeLinks, optionsFor, seconds, steady, visit, visitPopular } from "./lib/pipit.js";

const { rate: peak, preAllocatedVUs } = steady("viral", 0.9);

export const options = optionsFor({
  background: steady("background", 0.1),
  crowd: {
    executor: "ramping-arrival-rate",
    exec: "viral",
    preAllocatedVUs,
    startTime: `${Math.floor(seconds / 4)}s`,
    stages: [
      { target: peak, duration: "1s" },
      { target: peak, duration: `${Math.ceil(seconds / 2)}s` },
      { target: 0, duration: `${Math.ceil(seconds / 5)}s` },
    ],
  },
});

export const setup = () => ({ usual: makeLinks(1000), fresh: makeLinks(1, `k6-spike-${Date.now()}`) });

/** @typedef {Record<"usual" | "fresh", import("./lib/pipit.js").Links>} Both */

/** @param {Both} links */
export const background = ({ usual }) => visitPopular(usual);

/** @param {Both} links */
export const viral = ({ fresh }) => visit(codeOf(fresh, 0), destination(0));
