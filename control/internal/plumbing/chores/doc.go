// Package chores runs background work on one control instance at a time. A
// lease only saves effort: every chore is also correct when two run it at once.
package chores
