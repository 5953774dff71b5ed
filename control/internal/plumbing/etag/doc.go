// Package etag lets a caller change a thing only if it is still as they read it.
//
// The condition travels in the context, and a use case checks it on the row that it is about to write.
package etag
