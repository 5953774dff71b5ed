// Package linkdb answers what other packages ask of the links' tables, and imports none of them, so that any may ask.
package linkdb
