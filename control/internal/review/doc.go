// Package review blocks stored links that turn out harmful, takes visitors'
// reports, and lets an admin decide on both.
package review
