// Package client calls the API for the commands of the CLI.
package client
