// Package doctor checks an installation and says what to fix. It changes nothing and counts no click.
package doctor
