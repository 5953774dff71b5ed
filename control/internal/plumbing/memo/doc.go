// Package memo remembers what the database said for half a second, so that a
// busy caller costs two queries a second and a change still shows within one.
package memo
