// Package layout reads links from other shorteners' exports, from Pipit's own,
// and from any table with a column of URLs. Every layout gives the same Records.
package layout
