// Package codes makes short codes: an ID from a leased segment goes through a
// keyed permutation and is spelled in an alphabet. A code is stored and never
// inverted, so the key can change at any time.
package codes
