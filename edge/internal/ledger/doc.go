// Package ledger decides whether a cached link is still true. Nothing is evicted
// when a link changes, since an eviction loses to a fill that is already in
// flight. Every value has a stamp, and is checked when it is read:
//
//	stamp ≥ changed[slot]?  ── yes ─► fresh          (all that a hot redirect pays)
//	        │ no
//	stamp ≥ forgotten[slot], and version ≥ recent[key]?
//	        ├─ yes ─► fresh, and stamped anew        (a neighbour in the slot changed)
//	        └─ no ──► stale
//
// recent is an exact, bounded map of the latest changes. When it drops one, that
// change's position stays behind in forgotten. Below the floor the ledger has
// not seen the feed at all, and a value from there is doubtful.
package ledger
