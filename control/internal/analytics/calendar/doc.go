// Package calendar cuts a range of time into the hours, days, weeks or months of a zone.
package calendar
