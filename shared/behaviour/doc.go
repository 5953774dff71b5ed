// Package behaviour says what a link does beyond a plain redirect. The edge
// acts on it; control validates it and explains it with the same code.
package behaviour
