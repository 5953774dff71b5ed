// Package guard bans addresses that guess at codes, and limits plain request rates.
//
//	Hit ──► hits (a sketch) ──┐
//	                          ├─► over the limit, and mostly misses? ─► banList ◄─► Redis
//	Miss ─► tallies (exact) ──┘          ▲                                 │
//	              └─► reports ─► Redis adds up all edges                   ▼
//	Admit ◄── not banned, or a pass (Challenge, Redeem), or within a budget that finding links adds to
//
// An address means origin.Network. What is approximate errs towards the visitor:
// a collision in the sketch only adds hits, and a full table only forgets misses.
// Only Take waits for Redis; all else that is shared moves in the background.
package guard
