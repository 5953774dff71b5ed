// Package archive moves idle links to cold storage, and reduces those that expired long ago to tombstones.
package archive
