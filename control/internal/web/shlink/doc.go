// Package shlink translates Shlink's REST API to Pipit's use cases, so that its clients work with Pipit.
package shlink
