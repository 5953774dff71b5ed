// Package scratch makes temporary files that have no name, so that even a killed program leaves none behind.
package scratch
