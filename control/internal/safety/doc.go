// Package safety decides whether a link may lead to a destination: by the
// installation's and the workspace's policy, by blocklists, and by Google's
// checkers. It never fetches a destination.
package safety
