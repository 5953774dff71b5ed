// Package domains keeps the host names that have links, and their settings.
package domains
