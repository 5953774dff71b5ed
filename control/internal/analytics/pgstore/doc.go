// Package pgstore keeps clicks in Postgres.
//
//	intake ─┬─► link_days       a link's counts: totals, trends, top links
//	        ├─► click_packs     single clicks: filters, exports, odd range ends
//	        │       │ folded once a link has enough of them, or before they expire
//	        │       ▼
//	        └─► click_rollups   breakdowns and visitors by quarter-hour and by day
//
// One transaction writes all of these. It holds one of a few lanes, and every
// row that it updates belongs to that lane, so transactions never queue on a
// row, however hot the link. Readers add the lanes up within one snapshot.
//
// Workspaces, domains, campaigns and tags are rolled up at once. A link is not,
// because most links get a few clicks, and a rollup costs more than they do. A
// link's answer is its rollups plus its loose packs, the ones not yet folded.
package pgstore
