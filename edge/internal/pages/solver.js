// Finds eight letters such that SHA-256(token + letters) starts with enough zero bits.
// It hashes by itself, since plain http has no crypto.subtle. The 40-character token and the
// letters fit in one block. Lines are joined when served: end each statement with a semicolon.
(() => {
  // Without the cookie, a solved challenge would only lead to the next.
  if (!navigator.cookieEnabled) return;
  const form = document.getElementById("proof");
  const token = form.elements.challenge.value;
  const shift = 32 - Number(form.dataset.difficulty);
  for (const id of ["working", "waiting"]) {
    const element = document.getElementById(id);
    if (element) element.hidden = id === "waiting";
  }

  // The constants are the fractions of the primes' square and cube roots.
  const primes = [];
  for (let n = 2; primes.length < 64; n++) {
    if (primes.every((p) => n % p)) primes.push(n);
  }
  const fractions = (root) => Int32Array.from(primes, (p) => (root(p) % 1) * 2 ** 32);
  const start = fractions(Math.sqrt);
  const k = fractions(Math.cbrt);

  const w = new Int32Array(64);
  for (let i = 0; i < 40; i++) w[i >> 2] = (w[i >> 2] << 8) | token.charCodeAt(i);
  w[12] = 1 << 31;
  w[15] = 48 * 8;

  const turn = (x, n) => (x >>> n) | (x << (32 - n));
  const firstWord = () => {
    for (let i = 16; i < 64; i++) {
      const x = w[i - 15];
      const y = w[i - 2];
      w[i] = w[i - 16] + (turn(x, 7) ^ turn(x, 18) ^ (x >>> 3)) + w[i - 7] + (turn(y, 17) ^ turn(y, 19) ^ (y >>> 10));
    }
    let a = start[0];
    let b = start[1];
    let c = start[2];
    let d = start[3];
    let e = start[4];
    let f = start[5];
    let g = start[6];
    let h = start[7];
    for (let i = 0; i < 64; i++) {
      const t = (h + (turn(e, 6) ^ turn(e, 11) ^ turn(e, 25)) + ((e & f) ^ (~e & g)) + k[i] + w[i]) | 0;
      const u = ((turn(a, 2) ^ turn(a, 13) ^ turn(a, 22)) + ((a & b) ^ (a & c) ^ (b & c))) | 0;
      h = g;
      g = f;
      f = e;
      e = (d + t) | 0;
      d = c;
      c = b;
      b = a;
      a = (t + u) | 0;
    }
    return (a + start[0]) | 0;
  };

  // It works in slices, so that the page stays alive.
  const search = (from) => {
    const to = from + 32768;
    for (let n = from; n < to; n++) {
      w[10] = 0x61616161 + (n & 0x0f0f0f0f);
      w[11] = 0x61616161 + ((n >>> 4) & 0x0f0f0f0f);
      if (firstWord() >>> shift === 0) {
        const letters = [10, 11].flatMap((i) => [24, 16, 8, 0].map((s) => (w[i] >> s) & 255));
        form.elements.answer.value = String.fromCharCode(...letters);
        form.submit();
        return;
      }
    }
    setTimeout(search, 0, to);
  };
  setTimeout(search, 0, 0);
})();
