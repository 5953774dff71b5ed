// Package table reads and writes CSV and xlsx files as people save them, one
// row at a time. Where a file can be read in two ways, the error names the option
// that decides it.
package table
