// Package period is arithmetic on Unix milliseconds, quarter-hours and UTC days.
package period
