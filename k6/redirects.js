// Hot redirects at a fixed rate.
import { makeLinks, optionsFor, steady } from "./lib/pipit.js";

export { visitPopular } from "./lib/pipit.js";

export const options = optionsFor({ visitors: steady("visitPopular") });

export const setup = () => makeLinks(1000);
