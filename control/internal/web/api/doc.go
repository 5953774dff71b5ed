// Package api is control's public HTTP interface: it decodes, calls a use case and encodes.
package api
