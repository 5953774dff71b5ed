// Package destination reads URLs as browsers do, and gives the bytes that go in
// a Location header.
package destination
