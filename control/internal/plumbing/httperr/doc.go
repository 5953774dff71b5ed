// Package httperr turns an error into the status and message that a caller may see.
package httperr
