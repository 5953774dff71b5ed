// Package edgeapi serves the routes that edges call, on the internal listener.
package edgeapi
