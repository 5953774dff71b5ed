// Package wordindex maps a word to blocks of links, of which one at least had that word once.
// It only finds candidates, so nothing needs to be taken out of it.
package wordindex
