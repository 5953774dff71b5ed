// Package search lists, counts and searches a workspace's links.
package search
