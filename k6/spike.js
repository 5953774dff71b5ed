// A link that no edge has seen goes viral, from nothing to the full rate in a second, over a quiet background.
import { destination, makeLinks, optionsFor, seconds, steady, visit, visitPopular } from "./lib/pipit.js";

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

export const setup = () => ({ codes: makeLinks(1000), code: makeLinks(1, `k6-spike-${Date.now()}`)[0] });

/** @param {{codes: string[]}} links */
export const background = ({ codes }) => visitPopular(codes);

/** @param {{code: string}} links */
export const viral = ({ code }) => visit(code, destination(0));
