// Package gate gives every API that takes a key the same authentication, limits, errors and metrics.
package gate
