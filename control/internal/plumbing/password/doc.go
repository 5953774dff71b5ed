// Package password hashes passwords with Argon2id, a few at a time, and limits guesses at them.
package password
