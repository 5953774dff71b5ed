// Package problem has the errors that a caller can act on. Any other error is
// ours, and its text stays in the log.
package problem
