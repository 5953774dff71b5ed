// Package disk gives the jobs their files: inputs that can be read twice, and
// outputs that appear only when they are whole.
package disk
