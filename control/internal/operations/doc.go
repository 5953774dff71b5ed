// Package operations watches and steers a running installation: its database, edges, caches and bans.
package operations
