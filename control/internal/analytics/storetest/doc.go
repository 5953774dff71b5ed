// Package storetest holds the tests that run analytics on each of its stores, and the move between them.
package storetest
