// Package option has the errors that one of a job's options can mend, worded for a command or for a form.
package option
