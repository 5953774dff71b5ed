// Package display writes answers for a terminal. Titles, referrers and the like
// come from strangers, so nothing that it writes can act on the terminal.
package display
