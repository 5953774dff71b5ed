// Package checks gives each piece of deploy/ to the tool that will read it. Its
// tests have the build tag deploy, and `make check-deploy` runs them.
package checks
