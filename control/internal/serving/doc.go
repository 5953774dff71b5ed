// Package serving answers what edges ask of links: look-ups, the admission of visitors, and a Redis that is up to date.
package serving
