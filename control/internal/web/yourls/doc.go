// Package yourls translates YOURLS's API to Pipit's use cases, so that its clients work with Pipit.
package yourls
