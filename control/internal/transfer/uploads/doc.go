// Package uploads holds the files that people upload, and runs transfer's jobs
// on them. Both live in the instance that took the upload, for a day at most.
// The files have no names, so they end with the process.
package uploads
