// Package backlog is a pipe whose writer never waits for its reader. What does
// not fit in memory waits in a temporary file.
package backlog
